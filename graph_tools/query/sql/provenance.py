"""Finds the nodes and edges behind a query's rows, by running it again with their numbers carried along."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.results import Links, Nodes, Read, Traced
from graphwright.graph_tools.query.sql.checking import definition_of, parse_query, written
from graphwright.graph_tools.query.sql.engine import OverLimit, execute, is_large
from graphwright.graph_tools.query.sql.rows import unsigned
from graphwright.graph_tools.query.sql.tables import Column, View

_ROW, _BEHIND = "_row", "_behind"
_SPAN = 1 << 40
"""A row's code is its number, plus this times the number of the table's appearance in the query."""
_SECONDS, _LARGE_SECONDS = 10.0, 2.0


class _Untraceable(Exception):
    pass


def trace(graph: Graph, query: exp.Query, views: Mapping[str, View]) -> Traced:
    try:
        tracer = _Tracer(views)
        codes, whole = tracer.codes(_qualified(query, views))
    except _Untraceable as cause:
        return Traced(Nodes(NO_INDICES), f"The edges and values behind these rows are not shown: {cause}.")
    except OverLimit:
        return Traced(Nodes(NO_INDICES), "The edges and values behind these rows are too many to trace.")
    except (ProgramError, SqlglotError, RecursionError):
        return Traced(Nodes(NO_INDICES), "The edges and values behind these rows could not be traced.")
    return Traced(tracer.grounds(graph, codes), None if whole else "The evidence covers the first rows only.")


def _qualified(query: exp.Query, views: Mapping[str, View]) -> exp.Query:
    schema: dict[str, object] = {name: dict.fromkeys(view.columns, "unknown") for name, view in views.items()}
    found: exp.Query = qualify(
        query.copy(), dialect="duckdb", schema=schema, validate_qualify_columns=False, quote_identifiers=False
    )
    return found


def is_grouped(select: exp.Select) -> bool:
    """Whether each of its rows stands for a group of rows."""
    return bool(select.args.get("group")) or any(
        call.parent_select is select and not is_windowed(call) for call in select.find_all(exp.AggFunc)
    )


def is_windowed(call: exp.Expr) -> bool:
    return isinstance(call.parent.parent if isinstance(call.parent, exp.Filter) else call.parent, exp.Window)


def sources_of(select: exp.Select) -> list[exp.Expr]:
    first = select.args.get("from_")
    return [part.this for part in (first, *(select.args.get("joins") or ())) if part]


@dataclass
class _Tracer:
    views: Mapping[str, View]
    uses: list[tuple[View, set[str]]] = field(default_factory=list)
    """Each appearance of a table, with the columns that are read there."""

    def codes(self, query: exp.Query) -> tuple[Indices, bool]:
        if any(clause.recursive for clause in query.find_all(exp.With)):
            raise _Untraceable("the query is recursive")
        if query.find(exp.Pivot):
            raise _Untraceable("the query has a pivot")
        query = _inlined(query)
        codes, whole = self._run(query)
        # A value or a list that the rows were compared with has grounds of its own.
        for part in query.find_all(exp.Subquery):
            if not isinstance(part.parent, exp.From | exp.Join | exp.SetOperation) and not _is_correlated(
                part
            ):
                codes = np.concatenate([codes, self._run(part.unnest())[0]])
        return codes, whole

    def grounds(self, graph: Graph, codes: Indices) -> Nodes:
        codes = codes[np.sort(np.unique(codes, return_index=True)[1])]
        uses, rows = np.divmod(codes + _SPAN // 2, _SPAN)
        rows = rows - _SPAN // 2
        owners = np.full(len(rows), -1)
        grounds: list[Links | Read] = []
        for number, (view, names) in enumerate(self.uses):
            mine, columns = rows[uses == number], [c for name, c in view.columns.items() if name in names]
            read = tuple(column.attribute for column in columns if column.attribute)
            if view.holds == "edges":
                edges = unsigned(mine)
                owners[uses == number] = graph.sources[edges]
                grounds.append(Links(edges, graph.targets[edges], graph.sources[edges], None, read))
                continue
            owners[uses == number] = mine
            grounds += [Read(attribute, mine) for attribute in read]
            for edges in (column.edges(mine) for column in columns if column.edges):
                grounds.append(Links(edges[edges >= 0], mine[edges >= 0], mine[edges >= 0], None))
        return Nodes(owners[np.sort(np.unique(owners, return_index=True)[1])], grounds=tuple(grounds))

    def _run(self, query: exp.Expr) -> tuple[Indices, bool]:
        numbers = dict.fromkeys(self.views, Column(_ROW, lambda rows: pa.array(rows, pa.int64())))
        seconds = _LARGE_SECONDS if is_large(self.views) else _SECONDS
        carrying = exp.Select(
            expressions=[exp.column(_BEHIND)],
            from_=exp.From(this=exp.Subquery(this=self._carrying(query.copy()))),
        )
        data, total = execute(carrying, self.views, numbers, seconds)
        codes = pc.list_flatten(data.column(0)).drop_null()
        return np.asarray(codes.to_numpy(), dtype=np.int64), total == len(data)

    def _carrying(self, query: exp.Expr) -> exp.Query:
        """The query with one more column, which lists the codes of the rows behind each of its own."""
        while isinstance(query, exp.Subquery) and not query.args.get("limit"):
            query = query.this
        if isinstance(query, exp.Union) and not query.args.get("distinct"):
            query.set("this", self._carrying(query.this).subquery(copy=False))
            query.set("expression", self._carrying(query.expression).subquery(copy=False))
            return query
        if isinstance(query, exp.SetOperation):
            sides = [query.this] if isinstance(query, exp.Except) else [query.this, query.expression]
            return _matched(query, [self._carrying(side.copy()) for side in sides])
        if not isinstance(query, exp.Select):
            raise _Untraceable("the query has brackets around a part with its own limit")
        if (distinct := query.args.get("distinct")) and not distinct.args.get("on"):
            every = query.copy()
            for clause in ("distinct", "order", "limit", "offset"):
                every.set(clause, None)
            return _matched(query, [self._carrying(every)])
        behind = f"list_concat({', '.join(['[]::BIGINT[]'] * 2 + self._lists(query))})"
        behind = f"flatten(list({behind}))" if is_grouped(query) else behind
        return query.select(f"{behind} AS {_BEHIND}", dialect="duckdb", copy=False)

    def _lists(self, select: exp.Select) -> list[str]:
        lists = []
        for source in sources_of(select):
            if isinstance(source.parent, exp.Join) and source.parent.kind in ("SEMI", "ANTI"):
                continue
            alias = written(exp.to_identifier(source.alias_or_name), quote=True)
            if isinstance(source, exp.Subquery):
                source.set("this", self._carrying(source.this))
                lists.append(f"coalesce({alias}.{_BEHIND}, [])")
            elif not isinstance(source, exp.Table) or not isinstance(source.this, exp.Identifier):
                continue
            elif self.views[source.name].holds != "result":
                read = {c.name for c in select.find_all(exp.Column) if c.table == source.alias_or_name}
                lists.append(f"[{alias}.{_ROW} + {len(self.uses) * _SPAN}]")
                self.uses.append((self.views[source.name], read))
        return lists


def _matched(query: exp.Query, parts: list[exp.Query]) -> exp.Query:
    """Each distinct row of the query, with what is behind the equal rows of the parts."""
    names = [written(exp.to_identifier(name), quote=True) for name in query.named_selects]
    equal = " AND ".join(f"kept.c{n} IS NOT DISTINCT FROM found.c{n}" for n in range(len(names)))
    columns = ", ".join(f"c{n}" for n in range(len(names)))
    kept = ", ".join(f"kept.c{n} AS {name}" for n, name in enumerate(names))
    found = " UNION ALL ".join(f"({written(part, quote=True)})" for part in parts)
    return parse_query(
        f"SELECT {kept}, flatten(list(found.{_BEHIND})) AS {_BEHIND} "
        f"FROM ({written(query, quote=True)}) AS kept({columns}) "
        f"JOIN ({found}) AS found({columns}, {_BEHIND}) ON {equal} GROUP BY ALL ORDER BY ALL"
    )


def _inlined(query: exp.Query) -> exp.Query:
    """With each table of a WITH written out where it is used."""
    for _ in range(50):
        pairs = ((table, definition_of(table)) for table in query.find_all(exp.Table))
        table, cte = next(((t, c) for t, c in pairs if c is not None), (None, None))
        if table is None or cte is None:
            for clause in list(query.find_all(exp.With)):
                clause.pop()
            return query
        table.replace(cte.this.copy().subquery(table.alias_or_name))
    raise _Untraceable("the query has too many parts")


def _is_correlated(part: exp.Expr) -> bool:
    inside = {source.alias_or_name for source in part.find_all(exp.Table, exp.Subquery)}
    return any(column.table and column.table not in inside for column in part.find_all(exp.Column))
