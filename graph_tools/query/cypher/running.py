"""From the text of a query to its table and its evidence."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import NO_INDICES
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.allowance import in_turn
from graphwright.graph_tools.query.cypher import values as v
from graphwright.graph_tools.query.cypher.clauses import query
from graphwright.graph_tools.query.cypher.rows import Rows
from graphwright.graph_tools.query.cypher.store import SPAN, Store
from graphwright.graph_tools.query.cypher.syntax import Syntax, contains, parse, variables
from graphwright.graph_tools.query.cypher.values import Value
from graphwright.graph_tools.query.results import ANSWER_LIMIT, Links, Nodes, Read, Table, Traced
from graphwright.graph_tools.query.sql.engine import OverLimit, fetched, sandbox

_TRACE_SECONDS = 10.0


def run_cypher(graph: Graph, text: str) -> Table:
    graph, tree = graph.as_written, parse(text)

    def fetch() -> tuple[pa.Table, int]:
        with matched(graph, tree) as rows:
            data, total = fetched(_result(rows), exactly=False)
            return data.rename_columns(list(rows.scope)), total

    def every_row() -> Iterator[pa.Table]:
        with matched(graph, tree, math.inf) as rows:
            for batch in _result(rows).to_arrow_reader(8192):
                yield pa.Table.from_batches([batch]).rename_columns(list(rows.scope))

    data, total = in_turn(fetch)
    return Table(data, total, partial(in_turn, partial(_trace, graph, tree, total)), (), every_row)


@contextmanager
def matched(
    graph: Graph, tree: Syntax, seconds: float | None = None, *, tracing: bool = False
) -> Iterator[Rows]:
    """The rows that the query returns, in a database that is open meanwhile."""
    mentions = Counter([*variables(tree), *["*"] * contains(tree, "star")])
    with sandbox({}, seconds) as (database, interrupted):
        yield query(Rows(Store(graph, database, interrupted, mentions, tracing)), tree)


def _result(rows: Rows) -> Any:
    columns = ", ".join(
        f"{_shown(rows.store, value)} AS r{at}" for at, value in enumerate(rows.scope.values())
    )
    return rows.store.database.sql(f"SELECT {columns} FROM ({rows.sql}) {rows.ordering()}")


def _shown(store: Store, value: Value) -> str:
    """A node is its name, a relationship its ends and type, a path its nodes, and a map is JSON."""
    kind, sql, item = value.kind, value.sql, store.name("x")
    if kind == v.NODE:
        return store.name_of(sql)
    if kind == v.EDGE:
        source, target = (store.name_of(store.end_of(sql, end)) for end in ("sources", "targets"))
        return f"({source} || ' -' || {store.type_of(sql)} || '-> ' || {target})"
    if kind == v.PATH:
        return _shown(store, Value(f"struct_extract({sql}, 'nodes')", v.list_of(v.NODE)))
    if kind.name == "list":
        return f"list_transform({sql}, lambda {item}: {_shown(store, Value(item, kind.item))})"
    if kind.name in ("map", "properties"):
        entries = ", ".join(f"{v.string(key).sql}, {_shown(store, v.field(value, key))}" for key in kind.keys)
        whole = f"json_object({entries})"
        whole = whole if kind.name == "map" else f"json_merge_patch('{{}}', {whole})"
        return f"CASE WHEN {sql} IS NOT NULL THEN {whole} END"
    return sql


def _trace(graph: Graph, tree: Syntax, total: int) -> Traced:
    """Runs the query again, with the matches behind each row carried along."""
    try:
        with matched(graph, tree, _TRACE_SECONDS, tracing=True) as rows:
            first = f"SELECT behind FROM ({rows.sql}) {rows.ordering()} LIMIT {ANSWER_LIMIT}"
            found = rows.store.database.sql(f"SELECT unnest(behind) AS code FROM ({first})").fetchnumpy()
    except ProgramError as error:
        cause = "are too many to trace" if isinstance(error, OverLimit) else "could not be traced"
        return Traced(Nodes(NO_INDICES), f"The edges and values behind these rows {cause}.")
    codes = np.asarray(found["code"], np.int64)
    uses, owners = np.divmod(codes[np.sort(np.unique(codes, return_index=True)[1])], SPAN)
    grounds: list[Links | Read] = []
    for number, use in enumerate(rows.store.uses):
        mine, read = owners[uses == number], tuple(sorted(use.read))
        if use.kind == v.EDGE:
            owners[uses == number] = graph.sources[mine]
            grounds.append(Links(mine, graph.targets[mine], graph.sources[mine], None, read))
        else:
            grounds += [Read(attribute, mine) for attribute in read]
    nodes = Nodes(owners[np.sort(np.unique(owners, return_index=True)[1])], grounds=tuple(grounds))
    return Traced(nodes, "The evidence covers the first rows only." if total > ANSWER_LIMIT else None)
