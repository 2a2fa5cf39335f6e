"""A table as a view of the graph's arrays. Its cells are made a chunk at a time, and only when read."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices

CHUNK = 1_000_000


@dataclass(frozen=True)
class Exact:
    """A column as its database has it, where that is more than an attribute can say."""

    read: Callable[[Indices], pa.Array]
    type: str | None = None
    """The DuckDB type that the cells are cast to."""
    collation: str | None = None
    zone: str | None = None
    """The database's time zone."""
    order: str | None = None
    """The language in whose order text is sorted."""


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    read: Callable[[Indices], pa.Array]
    """The cells of these rows."""
    refers: tuple[str, ...] = ()
    """The tables whose keys it holds."""
    attribute: str | None = None
    """The attribute that it shows."""
    relation: str | None = None
    """The relation that it stands for, where each node has at most one such edge."""
    edges: Callable[[Indices], Indices] | None = None
    """That edge for each row, or -1."""
    shown: bool = True
    """Models are not told of a column that says nothing new."""
    extra: bool = False
    """A query gets it by name, and not by `*`."""
    label: str | None = None
    """Its name in the user's own table."""
    exact: Exact | None = None

    def for_engine(self, rows: Indices) -> pa.Array:
        return self.exact.read(rows) if self.exact else self.read(rows)

    @cached_property
    def type(self) -> pa.DataType:
        kind = self.read(NO_INDICES).type
        return kind.value_type if pa.types.is_dictionary(kind) else kind


@dataclass(frozen=True, eq=False)
class View:
    """A row is a node's number or an edge's. `~edge` is an undirected edge seen from its other end."""

    name: str
    label: str
    """The graph's own name for it."""
    holds: Literal["nodes", "edges", "result"]
    size: int
    chunks: Callable[[], Iterator[Indices]]
    make_columns: Callable[[], Sequence[Column]]
    mirrored: bool = False
    """Whether it lists each edge from both ends."""
    _cells: dict[str, pa.Array] = field(default_factory=dict)

    @cached_property
    def columns(self) -> Mapping[str, Column]:
        """By their names in lower case."""
        return {column.name.lower(): column for column in self.make_columns()}

    @property
    def shown(self) -> list[Column]:
        return [column for column in self.columns.values() if column.shown]

    def cells(self, column: Column) -> pa.Array:
        """The first cells of a column, which in all but a very large table are all of them."""
        if column.name not in self._cells:
            parts = []
            for rows in self.chunks():
                parts.append(rows)
                if sum(map(len, parts)) >= CHUNK // 5:
                    break
            rows = np.concatenate([NO_INDICES, *parts])[: CHUNK // 5]
            self._cells[column.name] = column.read(rows).cast(column.type)
        return self._cells[column.name]

    def is_whole(self, column: Column) -> bool:
        return len(self.cells(column)) >= self.size


def counting(size: int) -> Iterator[Indices]:
    for start in range(0, size, CHUNK):
        yield np.arange(start, min(size, start + CHUNK))


def view_of(name: str, data: pa.Table) -> View:
    """Another operation's result."""
    columns = [
        Column(label, cells.combine_chunks().take)
        for label, cells in zip(data.column_names, data.columns, strict=True)
    ]
    return View(name, name, "result", len(data), lambda: counting(len(data)), lambda: columns)


@dataclass(frozen=True)
class Stream:
    """Some columns of a view, for an engine that reads Arrow. Each scan starts afresh."""

    view: View
    columns: Sequence[Column]

    @cached_property
    def schema(self) -> pa.Schema:
        """Without it, the engine starts a scan whenever it wants the types."""
        return self._batch(NO_INDICES).schema

    def _batch(self, rows: Indices) -> pa.RecordBatch:
        return pa.record_batch([c.for_engine(rows) for c in self.columns], [c.name for c in self.columns])

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        reader = pa.RecordBatchReader.from_batches(self.schema, map(self._batch, self.view.chunks()))
        return reader.__arrow_c_stream__(requested_schema)
