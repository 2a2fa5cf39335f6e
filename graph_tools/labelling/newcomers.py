"""Nodes that are not in the graph: what a caller says of them, checked, as the prior sees it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.labelling.columns import Cells
from graphwright.graph_tools.labelling.features import Features, Nodes
from graphwright.graph_tools.labelling.links import Edges
from graphwright.graph_tools.labelling.task import Task, joined_text
from graphwright.graph_tools.query.operations.base import listed, quoted

FIELDS = ("text", "columns", "neighbours")
MAX_NEIGHBOURS = 100_000

_TEXT = 100_000
"""No more characters are read."""
_LINK_FIELDS = ("id", "relation", "direction", "weight")


@dataclass(frozen=True, eq=False)
class Newcomer:
    text: str
    cells: list[Cells]
    """One row for each column that is evidence."""
    links: list[tuple[int, bool, int, float]]
    """The other node, whether the link goes out, its relation and its weight."""


def is_new(given: Mapping[str, Any]) -> bool:
    return any(given.get(field) is not None for field in FIELDS)


def read_newcomer(task: Task, given: Mapping[str, Any]) -> Newcomer:
    text, columns, neighbours = (given.get(field) for field in FIELDS)
    if not isinstance(text, str | None):
        raise InputError('A new node\'s "text" must be a string.')
    if not isinstance(columns, Mapping | None):
        raise InputError('A new node\'s "columns" must map the names of columns to values.')
    if not isinstance(neighbours, list | tuple | np.ndarray | None):
        raise InputError('A new node\'s "neighbours" must be a list of ids.')
    neighbours = [] if neighbours is None else list(neighbours)
    if len(neighbours) > MAX_NEIGHBOURS:
        raise InputError(
            f"A new node has {len(neighbours):,} neighbours, and the limit is {MAX_NEIGHBOURS:,}."
        )
    exact = {str(name): value for name, value in (columns or {}).items()}
    values = {name.lower(): value for name, value in exact.items()}
    if unknown := [name for name in exact if name.lower() not in task.known_columns]:
        usable = [*task.text_columns, *(column.name for column in task.features.used)]
        raise InputError(
            f"The nodes have no column {quoted(unknown[0][:100])}. "
            f"Those that count are {listed(usable, unknown[0])}."
        )
    written = joined_text([*(values.get(name.lower()) for name in task.text_columns), text])
    cells = [c.read([exact.get(c.name, values.get(c.name.lower()))]) for c in task.features.used]
    return Newcomer(written[:_TEXT], cells, [_link(task, other) for other in neighbours])


def described(features: Features, newcomers: Sequence[Newcomer]) -> Nodes:
    links = [(at, *link) for at, newcomer in enumerate(newcomers) for link in newcomer.links]
    kinds = (np.int32, np.int32, bool, np.int32, np.float64)
    parts: list[Any] = [np.array([link[at] for link in links], kind) for at, kind in enumerate(kinds)]
    cells = [
        np.concatenate(rows) if isinstance(rows[0], np.ndarray) else sparse.vstack(rows, format="csr")
        for rows in zip(*(newcomer.cells for newcomer in newcomers), strict=True)
    ]
    return features.describe([newcomer.text for newcomer in newcomers], cells, Edges(*parts))


def _link(task: Task, given: Any) -> tuple[int, bool, int, float]:
    if not isinstance(given, Mapping):
        given = {"id": given}
    if "id" not in given or not set(given) <= set(_LINK_FIELDS):
        raise InputError(f'A neighbour is an id, or has an "id" and any of {listed(_LINK_FIELDS[1:])}.')
    other, direction, weight = task.node(given["id"]), given.get("direction") or "out", given.get("weight")
    if direction not in ("out", "in"):
        raise InputError(f'A link\'s direction is "out" or "in", not {quoted(str(direction)[:60])}.')
    if weight is not None and not (
        isinstance(weight, int | float | np.number) and bool(-1e300 < weight < 1e300)
    ):
        raise InputError(f"A link's weight must be a number, not {quoted(str(weight)[:60])}.")
    return (
        other,
        direction == "out",
        _relation(task, other, given.get("relation")),
        math.nan if weight is None else float(weight),
    )


def _relation(task: Task, other: int, name: Any) -> int:
    """Where none is given, the one that the neighbour has most, as a director has "directed by"."""
    graph = task.graph
    if name is not None:
        if name not in graph.relation_names:
            known = listed(graph.relation_names, str(name))
            raise InputError(f"There is no relation {quoted(str(name)[:100])}. The relations are {known}.")
        return graph.relation_names.index(name)
    if len(graph.relation_names) < 2:
        return 0
    edges = np.concatenate([graph.edges_at(np.array([other]), way) for way in ("out", "in")])
    return int(np.bincount(graph.relations[edges], minlength=1).argmax())
