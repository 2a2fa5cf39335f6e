"""The labels that a person has corrected or confirmed, kept in memory and never written to the graph."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from graphwright.agents.memory import Memory
from graphwright.agents.memory.records import RecordFormat
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.labelling.amending import amended, given_label, read_label
from graphwright.graph_tools.labelling.task import JOINER, Task, check_classes
from graphwright.graph_tools.progress import log
from graphwright.graph_tools.query.operations.base import quoted


class Stored(TypedDict):
    labels: Annotated[list[str], Field(min_length=1)]
    given: str
    """The graph's visible label at the time, or empty."""


class Correction(TypedDict):
    id: str
    label: str
    given: str | None
    """The graph's own label, if it has a visible one."""
    created: str
    unused: str | None
    """Why it does not count, if the graph has changed since."""


_STORED = RecordFormat(Stored, version=1)


def shelf(column: str) -> str:
    """The memory's task for the corrections of one column."""
    return f"labels:{column.lower()}"


class Corrections:
    """Threads may share one. It sees at once what other processes keep in the same memory."""

    def __init__(self, given: Task, memory: Memory) -> None:
        self.given, self.memory, self._shelf = given, memory, shelf(given.column)
        self._revision, self._task, self._lock = 0, given, threading.Lock()

    def task(self) -> Task:
        """The given task with the corrections. It is the same object until they change."""
        with self._lock:
            if (revision := self.memory.revision(self._shelf)) != self._revision:
                found = self._read()
                if unused := [each for each, _ in found if each["unused"]]:
                    log.warning(
                        f"{len(unused):,} of the corrected labels cannot be used, such as that of "
                        f"{quoted(unused[0]['id'])}. {unused[0]['unused']} --corrections lists them."
                    )
                labels = {self.given.node(each["id"]): names for each, names in found if not each["unused"]}
                self._revision, self._task = revision, amended(self.given, labels)
            return self._task

    def all(self) -> list[Correction]:
        """In the order of their ids."""
        return [each for each, _ in self._read()]

    def keep(self, labels: Iterable[tuple[object, object]], *, new_class: bool = False) -> list[Correction]:
        """Keeps every `(id, label)`, or none. It replaces any earlier correction of the node."""
        task = self.task()
        read = {
            task.wanted_node(node): read_label(task, label, new_class=new_class) for node, label in labels
        }
        classes = {*task.classes, *(name for names in read.values() for name in names)}
        check_classes(sorted(classes), task.column, several=task.sets is not None)
        stored = {
            task.id_of(node): Stored(labels=names, given=given_label(self.given, node))
            for node, names in read.items()
        }
        kept = self.memory.add_many(self._shelf, [(key, "", _STORED.data(s), 0) for key, s in stored.items()])
        return [self._described(entry.key, stored[entry.key], entry.created) for entry in kept]

    def undo(self, nodes: Iterable[object]) -> list[Correction]:
        """Takes back the corrections of all these ids, or of none."""
        keys = dict.fromkeys(str(node).strip() for node in nodes)
        known = {each["id"]: each for each in self.all()}
        if missing := [key for key in keys if key not in known]:
            raise InputError(f"The node {quoted(missing[0][:100])} has no correction to take back.")
        self.memory.forget(entry.id for entry in self.memory.all(self._shelf) if entry.key in keys)
        return [known[key] for key in keys]

    def _read(self) -> list[tuple[Correction, list[str]]]:
        entries = ((entry, _STORED.read(entry)) for entry in self.memory.all(self._shelf))
        return [(self._described(e.key, data, e.created), data["labels"]) for e, data in entries if data]

    def _described(self, node: str, data: Stored, created: str) -> Correction:
        given, unused = "", None
        try:
            given = given_label(self.given, self.given.wanted_node(node))
            names = read_label(self.given, data["labels"], new_class=True)
            if given and _set(given) not in (_set(data["given"]), _set(JOINER.join(names))):
                unused = f"The graph has since given it the label {quoted(given)}."
        except InputError as error:
            unused = str(error)
        label = JOINER.join(data["labels"])
        return Correction(id=node, label=label, given=given or None, created=created, unused=unused)


def _set(label: str) -> set[str]:
    return set(label.split(JOINER))
