"""From the text of a query to its table."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

import pyarrow as pa
from sqlglot import exp

from graphwright.graph_tools.graph.amounts import usable_amounts
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.results import Result, Table
from graphwright.graph_tools.query.sql.catalogs import catalog_of
from graphwright.graph_tools.query.sql.checking import checked, parse_query
from graphwright.graph_tools.query.sql.engine import every_row, execute
from graphwright.graph_tools.query.sql.meanings import by_meaning
from graphwright.graph_tools.query.sql.provenance import trace
from graphwright.graph_tools.query.sql.tables import view_of


def run_query(graph: Graph, text: str, inputs: Mapping[str, tuple[Result, pa.Table]]) -> Table:
    query = parse_query(text)
    views = checked(
        query,
        catalog_of(graph),
        {name: view_of(name, _with_amounts(data)) for name, (_, data) in inputs.items()},
    )
    query = by_meaning(query, views)
    _settle_order(query)
    data, total = execute(query, views)
    used = tuple(result for name, (result, _) in inputs.items() if name in views)
    return Table(data, total, partial(trace, graph, query, views), used, partial(every_row, query, views))


def _with_amounts(data: pa.Table) -> pa.Table:
    """Amounts such as `$980` are numbers in an input, as they are in the graph's own tables."""
    for at, name in enumerate(data.column_names):
        cells = data.column(at).combine_chunks()
        if name == "value" and pa.types.is_large_string(cells.type) and (found := usable_amounts(cells)):
            data = data.set_column(at, name, found)
    return data


def _settle_order(query: exp.Query) -> None:
    """Groups and ties have no order of their own, and a program must give the same rows every time."""
    order = query.args.get("order")
    if order is None and isinstance(query, exp.Union) and not query.args.get("distinct"):
        # UNION ALL gives its parts in turn, which is how a total is put last.
        for side in ("this", "expression"):
            _settle_order(part := query.args[side].unnest())
            if part.parent is query and part.args.get("order"):
                query.set(side, exp.Subquery(this=part))
        return
    if query.is_star or any(isinstance(part.unalias(), exp.Explode) for part in query.selects):
        return
    if order is None and not (
        isinstance(query, exp.SetOperation) or query.args.get("group") or query.args.get("distinct")
    ):
        return
    if order is None or not any(
        isinstance(key.this, exp.Var) or key.name.upper() == "ALL" for key in order.expressions
    ):
        query.order_by(*map(str, range(1, len(query.selects) + 1)), dialect="duckdb", copy=False)
