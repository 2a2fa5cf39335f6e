"""Tells the user what a task goes by, and warns of what looks like a mistake. Only the user can tell."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.labelling.lists import is_bracketed, items_of, separator_of
from graphwright.graph_tools.labelling.task import Task
from graphwright.graph_tools.progress import log
from graphwright.graph_tools.query.operations.base import quoted

_LISTED = 12


def announce(graph: Graph, task: Task) -> None:
    _classes(task)
    _types(graph, task)
    _evidence(task)


def _classes(task: Task) -> None:
    mark = separator_of(task.classes) or "|"
    lists = [
        name for name in task.classes if (is_bracketed(name) or mark in name) and items_of(name, mark)[1:]
    ]
    if lists and task.sets is None:
        log.warning(
            f"{quoted(lists[0][:60])} looks like a list of labels, but counts as one class. "
            "For several labels a node, give --multi-label (multi_label=True in Python)."
        )


def _types(graph: Graph, task: Task) -> None:
    if len(others := np.flatnonzero(~task.wanted)):
        types = _listed([quoted(name) for name in graph.types_of(others)])
        log.info(f"Nodes of the type {types} count as links, and are not labelled.")


def _evidence(task: Task) -> None:
    features = task.features
    if features.used:
        used = _listed([f"{quoted(column.name)} ({column.kind})" for column in features.used])
        log.info(f"Columns used as evidence: {used}.")
    if left_out := [
        f"{quoted(n)} ({why})" for n, why in features.left_out.items() if n not in features.telling
    ]:
        log.info(f"Columns left out: {_listed(left_out)}.")
    edges = ["types"] * (len(task.graph.relation_names) > 1) + ["weights"] * (task.weights is not None)
    if edges:
        log.info(f"The edges' {' and '.join(edges)} count as evidence.")
    for name in features.telling[:_LISTED]:
        if name in features.left_out:
            then = "It is left out. To use it all the same, name it with --features."
        else:
            then = "It is used. If it was made from the labels, name the other columns with --features."
        log.warning(f"The column {quoted(name)} gives the label away. {then}")


def _listed(items: Sequence[str]) -> str:
    return ", ".join(items[:_LISTED]) + (
        f" and {len(items) - _LISTED:,} more" if len(items) > _LISTED else ""
    )
