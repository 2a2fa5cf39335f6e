"""The jobs whose items are nodes to label, and the table of their results."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from graphwright.agents.labeller.corrections import shelf
from graphwright.agents.labeller.options import AgentOptions
from graphwright.agents.memory import open_memory
from graphwright.api.labelling import Labeller, labeller_for, task_for
from graphwright.evaluation.classify import ClassifyProtocol, Trial, trials
from graphwright.graph_tools.labelling.notices import announce
from graphwright.graph_tools.labelling.task import Task, TaskOptions
from graphwright.jobs.batch import Work
from graphwright.jobs.job import GraphSource, Job
from graphwright.workflows.labeller.outcome import Row, known

_COLUMNS = ("label", "confidence", "decided_by", "reason")
_SOURCES = {"graph": "given", "user": "corrected", "none": "none"}


@dataclass(frozen=True)
class ClassifyJob(Job):
    source: GraphSource
    label: str
    text: Sequence[str] | None
    classes: Mapping[str, str] | None
    options: AgentOptions
    budget: int | None
    task_options: TaskOptions
    corrected: ClassVar[bool] = True

    @cached_property
    def tasks(self) -> list[Task]:
        return [task_for(self.source.graph, self.label, self.text, self.classes, self.task_options)]

    def labellers(self, *, elsewhere: bool = False) -> list[Labeller]:
        chosen = self.settings, self.options, self.budget
        source = self.source.graph if self.corrected else None
        return [labeller_for(task, *chosen, elsewhere=elsewhere, source=source) for task in self.tasks]

    def open(self) -> Work:
        return work_of(self.labellers())

    def depends_on(self) -> object:
        task = self.label, self.text, self.classes, self.task_options
        memory = open_memory(self.source.graph, self.corrected and self.settings.memory)
        corrections = memory.revision(shelf(self.label))
        return self.source.graph.fingerprint, task, self.options, self.budget, corrections


@dataclass(frozen=True)
class EvalClassifyJob(ClassifyJob):
    protocol: ClassifyProtocol
    corrected: ClassVar[bool] = False
    """A correction could show the label of a node that is scored."""

    @cached_property
    def trials(self) -> list[Trial]:
        made = trials(
            self.source.graph, self.protocol, self.label, self.text, self.classes, self.task_options
        )
        announce(self.source.graph, made[0].task)
        return made

    @cached_property
    def tasks(self) -> list[Task]:
        return [trial.task for trial in self.trials]

    def depends_on(self) -> object:
        return super().depends_on(), self.protocol


def work_of(labellers: Sequence[Labeller]) -> Work:
    """There is a labeller for each seed of an evaluation, and otherwise one."""
    return lambda item: labellers[item.get("seed", 0)].work(item)


def label_table(
    task: Task, predicted: Sequence[Row], *, every: bool = False, probabilities: bool = False
) -> tuple[list[str], Iterator[list[object]]]:
    """The header and the rows, in the graph's order. `predicted` has a row for each of `task.unlabelled`.

    Corrected nodes are always among them. `every` adds those with a given label, and the column `source`.
    """
    rows = dict(zip(task.unlabelled.tolist(), predicted, strict=True))
    classes = task.classes if probabilities else ()

    def cells(node: int) -> list[object]:
        row = rows.get(node) or known(task, node)
        source = [_SOURCES.get(row["decided_by"], "predicted")] * every
        return [task.id_of(node), *map(row.get, _COLUMNS), *source, *map(row["probabilities"].get, classes)]

    header = ["id", *_COLUMNS, *["source"] * every, *(f"p_{name}" for name in classes)]
    return header, map(cells, sorted([*rows, *(task.labelled.tolist() if every else task.corrected)]))
