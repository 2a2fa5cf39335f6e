"""The user's tables and views under their own names, with the very values that their database holds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.source_tables import Origin, as_iso_text, origin_of
from graphwright.graph_tools.query.sql.catalog import Catalog
from graphwright.graph_tools.query.sql.naming import snake, unused
from graphwright.graph_tools.query.sql.own_tables import OwnTables
from graphwright.graph_tools.query.sql.rows import take_unsigned
from graphwright.graph_tools.query.sql.tables import Column, Exact, View, counting


@dataclass(frozen=True)
class Source:
    origin: Origin
    exact: View
    """As the database has it."""
    typed: View
    """As the graph has it, in which text may have been read as dates or amounts."""


def sources_in(catalog: Catalog) -> list[Source]:
    """In the order of the search path. Tables from files, or in an older store, have the engine DuckDB."""
    graph, found = catalog.graph.as_written, []
    taken, described = set(catalog.tables), {table["table"]: table for table in graph.tables}
    for name in dict.fromkeys([*described, *graph.source_data]):
        data = graph.source_data.get(name)
        if name not in described and data is not None:
            view = _whole(unused(taken, snake(name)), data)
            found.append(Source(origin_of(data), view, view))
        elif isinstance(catalog, OwnTables):
            view = catalog.own[name]
            if data is None:
                origin = Origin(engine="duckdb", schema="main", name=name, rank=0, zone=None, columns={})
                found.append(Source(origin, view, view))
            else:
                columns = partial(_columns, catalog, name, view, data)
                found.append(Source(origin_of(data), replace(view, make_columns=columns, _cells={}), view))
    return sorted(found, key=lambda source: (source.origin["rank"] is None, source.origin["rank"]))


def _whole(name: str, data: pa.RecordBatch) -> View:
    origin, taken = origin_of(data), set[str]()
    columns = [
        _exactly(Column(own, data.column(own).take), own, data.column(own).take, origin, taken)
        for own in origin["columns"]
    ]
    return View(name, name, "result", len(data), partial(counting, len(data)), lambda: columns)


def _columns(catalog: OwnTables, table: str, view: View, data: pa.RecordBatch) -> list[Column]:
    origin, graph, taken = origin_of(data), catalog.graph, set[str]()
    shown = {column.label or column.name: column for column in view.columns.values() if not column.extra}
    columns = []
    for own in origin["columns"]:
        column = shown.get(own) or Column(own, pa.nulls(0).take)
        read = catalog.copy_of(table, own) or column.read
        if own not in data.schema.names and column.attribute:
            attributes = graph.edge_attributes if view.holds == "edges" else graph.node_attributes
            read = partial(take_unsigned, attributes[column.attribute])
        columns.append(_exactly(column, own, read, origin, taken))
    others = (column for name, column in view.columns.items() if name not in taken)
    return [*columns, *(replace(column, extra=True, label=None) for column in others)]


def _exactly(
    column: Column, own: str, read: Callable[[Indices], pa.Array], origin: Origin, taken: set[str]
) -> Column:
    stated = origin["columns"][own]
    name = unused(taken, own) if own.lower() in taken else own
    taken.add(name.lower())
    exact = Exact(
        (lambda rows: as_iso_text(read(rows))) if stated.get("is_text") else read,
        None if origin["engine"] == "sqlite" else stated["type"],
        stated.get("collation"),
        origin["zone"],
        stated.get("order"),
    )
    return replace(column, name=name, label=own, exact=exact)
