"""The tables that a graph was made from, so that SQL can show them as they were.

A store keeps these as JSON.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict

import pyarrow as pa


class Reference(TypedDict):
    """A foreign key."""

    columns: list[str]
    table: str
    to: list[str]
    relation: NotRequired[str]
    """What its edges are called. The two references of a table that is itself a relation have none."""


class SourceTable(TypedDict):
    table: str
    label: str
    """The type of its rows, or the relation that they are."""
    is_relation: bool
    key: list[str]
    name: list[str]
    references: list[Reference]
    columns: dict[str, str | None]
    """Each column's attribute. It has none if the node's name or an edge says it all."""
    has_header: bool


class OriginColumn(TypedDict):
    name: str
    type: str | None
    """The DuckDB type to cast its cells to, or in SQLite the declared type."""
    collation: NotRequired[str]
    """Under which two texts are equal."""
    order: NotRequired[str]
    """The language in whose order text is sorted."""
    is_text: NotRequired[bool]
    """Whether the database holds as text what the graph may hold as dates."""


class Origin(TypedDict):
    """A table or a view as its database has it."""

    engine: Literal["sqlite", "duckdb", "postgres"]
    schema: str
    name: str
    rank: int | None
    """Its schema's place in the search path."""
    zone: str | None
    columns: dict[str, OriginColumn]
    """By their names in the graph."""
    row_id: NotRequired[str]
    """SQLite's INTEGER PRIMARY KEY."""


def packed(origin: Origin, cells: Mapping[str, pa.Array]) -> pa.RecordBatch:
    """An entry of `Graph.source_data`: the columns that the graph does not hold exactly, in its row order."""
    return pa.record_batch(dict(cells)).replace_schema_metadata({"origin": json.dumps(origin)})


def origin_of(data: pa.RecordBatch) -> Origin:
    origin: Origin = json.loads(data.schema.metadata[b"origin"])
    return origin


def as_iso_text(cells: pa.Array) -> pa.Array:
    """Dates and times as SQLite writes them."""
    if pa.types.is_timestamp(cells.type):
        cells = cells.cast(pa.timestamp("s"), safe=False)
    return cells.cast(pa.large_string())


def mixed(values: Sequence[Any]) -> pa.Array:
    """Numbers, text and bytes in one column, each as it is."""
    kinds = {int: pa.int64(), float: pa.float64(), str: pa.large_string(), bytes: pa.large_binary()}
    codes = {kind: code for code, kind in enumerate(kinds)}
    parts = [pa.array([v if type(v) is kind else None for v in values], to) for kind, to in kinds.items()]
    which = pa.array([codes.get(type(value), 0) for value in values], pa.int8())
    return pa.UnionArray.from_sparse(which, parts, [kind.__name__ for kind in kinds])
