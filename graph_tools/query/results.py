"""What operations return. A result remembers the edges and the attribute values that produced it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import spell

ANSWER_LIMIT = 100_000


@dataclass(frozen=True, eq=False)
class Links:
    """Edges that were followed: `edges[i]` led from `origins[i]`, a member of `parent`, to `nodes[i]`."""

    edges: Indices
    origins: Indices
    nodes: Indices
    parent: Nodes | None
    read: tuple[str, ...] = ()
    """The edge attributes that were read."""

    def rows(self, chosen: Indices) -> Links:
        return replace(self, edges=self.edges[chosen], origins=self.origins[chosen], nodes=self.nodes[chosen])

    def only(self, members: Indices) -> Links:
        return self.rows(np.flatnonzero(np.isin(self.nodes, members)))


@dataclass(frozen=True, eq=False)
class Read:
    """An attribute that was read on some nodes."""

    attribute: str
    nodes: Indices

    def only(self, members: Indices) -> Read:
        return Read(self.attribute, self.nodes[np.isin(self.nodes, members)])


@dataclass(frozen=True, eq=False)
class Trails:
    """One shortest way to each of `ends`. They share a table, since a way may be thousands of edges long."""

    tree: Links
    before: Indices
    """For each row of `tree`, the row that led to its origin, or -1 where that is a start."""
    ends: Indices

    def only(self, members: Indices) -> Trails:
        return replace(self, ends=self.ends[np.isin(self.ends, members)])

    def walked(self) -> Links:
        needed = np.zeros(len(self.before), dtype=bool)
        rows: Indices = np.flatnonzero(np.isin(self.tree.nodes, self.ends))
        while len(rows):
            needed[rows] = True
            rows = self.before[rows]
            rows = rows[(rows >= 0) & ~needed[rows]]
        return self.tree.rows(np.flatnonzero(needed))


@dataclass(frozen=True, eq=False)
class Nodes:
    """An ordered set of nodes."""

    members: Indices
    links: tuple[Links, ...] = ()
    """The last hop, which `tally` counts and edge attributes are read from."""
    grounds: tuple[Links | Read | Trails, ...] = ()
    """Whatever else justifies single members."""
    context: tuple[Result, ...] = ()
    """Results that justify the set as a whole."""
    note: str | None = None
    """How a figure was computed. It stands in the context of the nodes that have the figure."""

    def __len__(self) -> int:
        return len(self.members)

    def only(self, members: Indices) -> Nodes:
        """These members, in this order, with their own evidence alone."""
        links = tuple(link.only(members) for link in self.links)
        return Nodes(members, links, tuple(ground.only(members) for ground in self.grounds), self.context)


@dataclass(frozen=True, eq=False)
class Values:
    """Values that come from a set of nodes: `values[i]` belongs to `owners[i]`. A summary has no owners."""

    values: pa.Array
    of: Nodes
    owners: Indices | None = None
    edges: Indices | None = None
    """For an edge attribute, the edge that each value was read on."""
    name: str = "value"
    """What the values are, as the heading of their column."""

    def __len__(self) -> int:
        return len(self.values)


@dataclass(frozen=True)
class Traced:
    nodes: Nodes
    """The nodes behind a table's rows, with the edges and the values as their grounds."""
    note: str | None = None
    """Why that is not all of the evidence."""


@dataclass(frozen=True, eq=False)
class Table:
    """Rows with named, typed columns."""

    data: pa.Table
    total: int
    """The number of rows, of which `data` holds at most ANSWER_LIMIT."""
    trace: Callable[[], Traced]
    inputs: tuple[Result, ...] = ()
    parts: Callable[[], Iterable[pa.Table]] | None = None
    """Gives all the rows, where `data` may not hold them."""

    def __len__(self) -> int:
        return self.total

    @property
    def traced(self) -> Traced:
        """Tracing costs a second query, so it waits until the evidence is wanted."""
        # In Python 3.11 a cached_property would hold a lock on all tables while this waits for memory.
        if (found := vars(self).get("traced")) is None:
            found = self.trace()
            nodes = replace(found.nodes, context=(*found.nodes.context, *self.inputs))
            found = vars(self)["traced"] = replace(found, nodes=nodes)
        return found


Result = Nodes | Values | Table


def nodes_behind(result: Result) -> Nodes:
    if isinstance(result, Table):
        return result.traced.nodes
    return result if isinstance(result, Nodes) else result.of


def answer_of(graph: Graph, result: Result) -> list[str]:
    """A result as strings: node names, distinct values, or a table's rows."""
    if isinstance(result, Nodes):
        return graph.names_of(result.members[:ANSWER_LIMIT])
    if isinstance(result, Table):
        return [row_text(row) for row in rows_of(result.data)]
    # Equal counts are different facts, while a value that several nodes share is one answer.
    values = result.values if result.name == "count" else pc.unique(result.values)
    return [spell(value) for value in values[:ANSWER_LIMIT].to_pylist()]


def table_of(graph: Graph, result: Result) -> tuple[pa.Table, int] | None:
    """The rows and their number, where a plain list would not say it all: values keep their owners."""
    if isinstance(result, Table):
        return result.data, result.total
    if isinstance(result, Nodes) or result.owners is None or len(result.of) < 2 or not len(result):
        return None
    kinds = graph.types_of(result.owners)
    owner = kinds[0] if len(kinds) == 1 and len(graph.type_names) > 1 else "node"
    columns = [graph.names.take(result.owners[:ANSWER_LIMIT]), result.values[:ANSWER_LIMIT]]
    return pa.table(columns, [owner, result.name if result.name != owner else "value"]), len(result)


def rows_of(data: pa.Table) -> list[list[Any]]:
    """Cells as JSON holds them. Dates are ISO text."""
    columns = ([_cell(value) for value in _values(column)] for column in data.columns)
    return [list(row) for row in zip(*columns, strict=True)]


def row_text(row: Sequence[Any]) -> str:
    return " | ".join(map(cell_text, row))


def cell_text(cell: Any) -> str:
    if isinstance(cell, list):
        return ", ".join(map(cell_text, cell))
    return "" if cell is None else spell(cell)


def fits_float(value: Decimal) -> bool:
    return Decimal(f"{float(value):.15g}") == value


def _values(column: pa.ChunkedArray) -> list[Any]:
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):
        if not pa.types.is_temporal(column.type):
            raise ProgramError("The result holds a date outside the years 1 to 9999.") from None
        return [_moment(cell) for cell in column]


def _moment(cell: pa.Scalar) -> Any:
    """Python's dates have the years 1 to 9999, and a database's go on to infinity."""
    try:
        return cell.as_py()
    except (OverflowError, ValueError):
        if abs(cell.value) == 2 ** (cell.type.bit_width - 1) - 1:
            return "infinity" if cell.value > 0 else "-infinity"
        return str(np.datetime64(cell.value, getattr(cell.type, "unit", "D")))


def _cell(value: Any) -> Any:
    if isinstance(value, Decimal):
        # Readers of JSON would round a longer fraction, so that is text.
        return int(value) if value == int(value) else float(value) if fits_float(value) else f"{value:f}"
    if isinstance(value, float):
        return float(spell(value)) if math.isfinite(value) else None if math.isnan(value) else spell(value)
    if isinstance(value, bytes):
        return f"\\x{value.hex()}"
    if isinstance(value, list | tuple):
        return [_cell(item) for item in value]
    return value if value is None or isinstance(value, str | int) else spell(value)
