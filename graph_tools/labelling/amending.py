"""Lays a person's labels over those that the graph gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.labelling.screening import select
from graphwright.graph_tools.labelling.task import HIDDEN, JOINER, Task, check_classes, one_spelling
from graphwright.graph_tools.query.operations.base import listed, quoted

_LONGEST = 1000


def given_label(task: Task, node: int) -> str:
    """Empty for a node with no visible label."""
    return "" if task.labels[node] == HIDDEN else task.label_of(node)


def read_label(task: Task, label: object, *, new_class: bool) -> list[str]:
    """The classes that a person means. A name that is no class is taken for a slip, unless `new_class`."""
    items = list(label) if isinstance(label, list | tuple) else [label]
    if not all(isinstance(item, str | int | float) for item in items):
        raise InputError("A label is the name of a class, or a list of names.")
    names = [str(item).encode(errors="replace").decode().strip() for item in items]
    if task.sets is not None:
        parts = (name.split(JOINER) if name not in task.classes else [name] for name in names)
        names = [part.strip() for some in parts for part in some]
    if not names or not all(0 < len(name) <= _LONGEST for name in names):
        raise InputError(f"A label needs from 1 to {_LONGEST:,} characters.")
    spelt = one_spelling(names, task.classes)
    names = list(dict.fromkeys(spelt[name] for name in names))
    if len(names) > 1 and task.sets is None:
        raise InputError("A node has one label here. For several, give --multi-label (multi_label=True).")
    if not new_class and (new := [name for name in names if name not in task.classes]):
        raise InputError(
            f"There is no class {quoted(new[0][:100])}. The classes are {listed(task.classes, new[0])}. "
            "To add it, give --new-class (new_class in Python and on the server)."
        )
    return names


def amended(task: Task, labels: Mapping[int, Sequence[str]]) -> Task:
    """The task with these nodes' labels, which count as any given label does."""
    if not labels:
        return task
    spelt = one_spelling({name for names in labels.values() for name in names}, task.classes)
    new = sorted(set(spelt.values()) - set(task.classes))
    classes, codes = (*task.classes, *new), task.labels.copy()
    check_classes(classes, task.column, several=task.sets is not None)
    places = {name: place for place, name in enumerate(classes)}
    sets = None if task.sets is None else np.pad(task.sets, ((0, 0), (0, len(new))))
    for node, names in labels.items():
        codes[node] = places[spelt[names[0]]]
        if sets is not None:
            sets[node] = np.isin(np.arange(len(classes)), [places[spelt[name]] for name in names])
    made = replace(
        task,
        classes=classes,
        descriptions=task.descriptions + ("",) * len(new),
        labels=codes,
        sets=sets,
        corrected={node: given_label(task, node) for node in labels},
    )
    # Which columns count depends on the labels, of which there may have been none.
    firsts, before = [classes[code] for code in codes[made.labelled]], task.features
    chosen = select(task.offered, made.labelled, firsts, made.peers, named=before.named)
    copies = {name: why for name, why in before.left_out.items() if name not in task.offered}
    features = replace(chosen, left_out={**copies, **chosen.left_out}, telling=(*copies, *chosen.telling))
    return replace(made, features=features)
