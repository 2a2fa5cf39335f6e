"""Runs a query as the database that it was written for would, on that database's tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

import pyarrow as pa
from sqlglot import exp

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import NO_INDICES
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.results import Nodes, Result, Table, Traced, row_text, rows_of
from graphwright.graph_tools.query.sql import sqlite_engine
from graphwright.graph_tools.query.sql.catalogs import catalog_of
from graphwright.graph_tools.query.sql.checking import checked, parse_query, stored_tables
from graphwright.graph_tools.query.sql.dialects import PlainPostgres, as_postgres_means, as_sqlite_means
from graphwright.graph_tools.query.sql.engine import OverLimit, every_row, execute
from graphwright.graph_tools.query.sql.provenance import trace
from graphwright.graph_tools.query.sql.running import _settle_order, run_query
from graphwright.graph_tools.query.sql.source_views import Source, sources_in
from graphwright.graph_tools.query.sql.tables import View, view_of

Inputs = Mapping[str, tuple[Result, pa.Table]]


def run_as(engine: str, graph: Graph, text: str, inputs: Inputs) -> Table:
    """What that database could not run is read as DuckDB's SQL, on the values as the graph has typed them."""
    sources = sources_in(catalog_of(graph))
    if not sources:
        return run_query(graph, text, inputs)
    try:
        if engine == "sqlite":
            return _in_sqlite(graph, text, sources)
        query = parse_query(text, PlainPostgres if engine == "postgres" else engine)
        return _in_duckdb(engine, graph, query, text, sources, inputs, exactly=True)
    except OverLimit:
        raise
    except ProgramError as error:
        if isinstance(error, sqlite_engine.Failed):
            raise
        try:
            return _in_duckdb(engine, graph, parse_query(text), text, sources, inputs, exactly=False)
        except ProgramError as second:
            raise second if engine == "sqlite" or isinstance(second, OverLimit) else error from None


def _in_sqlite(graph: Graph, text: str, sources: Sequence[Source]) -> Table:
    query = parse_query(text, "sqlite")
    if _is_for_duckdb(query):
        raise ProgramError("SQLite has no such types.")
    named = {table.name.lower() for table in query.find_all(exp.Table)}
    read = [source for source in sources if source.origin["name"].lower() in named]
    data, total = sqlite_engine.execute(text, read)

    def traced() -> Traced:
        with suppress(ProgramError):
            twin = _in_duckdb("sqlite", graph, query, text, read, {}, exactly=False)
            if twin.total == total and _rows(twin.data) == _rows(data):
                return twin.trace()
        return Traced(Nodes(NO_INDICES), "The edges and values behind these rows could not be traced.")

    return Table(data, total, traced, parts=partial(sqlite_engine.every_row, text, read))


def _is_for_duckdb(query: exp.Query) -> bool:
    """SQLite would take these without a word, and give the year or nothing."""
    dates = any(cast.to.is_type(*exp.DataType.TEMPORAL_TYPES) for cast in query.find_all(exp.Cast))
    return dates or any(
        (time := call.this.find(exp.Literal)) and "%" in time.name and not call.args["format"].is_string
        for call in query.find_all(exp.TimeToStr)
    )


def _rows(data: pa.Table) -> Counter[str]:
    plain = ([int(cell) if isinstance(cell, bool) else cell for cell in row] for row in rows_of(data))
    return Counter(row_text(row).replace("T", " ") for row in plain)


def _in_duckdb(
    engine: str,
    graph: Graph,
    query: exp.Query,
    text: str,
    sources: Sequence[Source],
    inputs: Inputs,
    *,
    exactly: bool,
) -> Table:
    own = {name: view_of(name, data) for name, (_, data) in inputs.items()}
    views = checked(query, catalog_of(graph), own | _own_tables(query, sources, exactly), functions=False)
    if engine == "sqlite":
        as_sqlite_means(query, text)
    elif engine == "postgres":
        as_postgres_means(query, views)
    checked(query, catalog_of(graph), views)
    _settle_order(query)
    data, total = execute(query, views, exactly=exactly)
    used = tuple(result for name, (result, _) in inputs.items() if name in views)
    parts = partial(every_row, query, views, exactly=exactly)
    return Table(data, total, partial(trace, graph, query, views), used, parts)


def _own_tables(query: exp.Query, sources: Sequence[Source], exactly: bool) -> dict[str, View]:
    """Puts SQL's names for the user's tables into the query. They win over ours of the same name."""
    views, tables = {}, list(stored_tables(query))
    repeated = Counter(table.name.lower() for table in tables if table.db and not table.alias)
    for table in tables:
        if not table.catalog and (source := _source_of(table, sources)):
            view = source.exact if exactly else source.typed
            alias = view.name if repeated[table.name.lower()] > 1 else table.name
            for column in query.find_all(exp.Column):
                if column.db and (column.db.lower(), column.table.lower()) == (
                    table.db.lower(),
                    table.name.lower(),
                ):
                    column.set("db", None)
                    column.set("table", exp.to_identifier(alias))
            table.set("alias", table.args.get("alias") or exp.TableAlias(this=exp.to_identifier(alias)))
            table.set("db", None)
            table.set("this", exp.to_identifier(view.name))
            views[view.name] = view
    return views


def _source_of(table: exp.Table, sources: Sequence[Source]) -> Source | None:
    found = [
        source
        for source in sources
        if source.origin["name"].lower() == table.name.lower()
        and table.db.lower() in ("", source.origin["schema"].lower())
    ]
    spelt = table.name if table.this and table.this.args.get("quoted") else table.name.lower()
    found = [source for source in found if source.origin["name"] == spelt] or found
    if found[1:] and found[0].origin["rank"] is None and not table.db:
        choices = " or ".join(f"{source.origin['schema']}.{source.origin['name']}" for source in found)
        raise ProgramError(f"Several schemas have a table {table.name}. Write {choices}.")
    return found[0] if found else None
