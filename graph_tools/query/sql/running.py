"""From the text of a query to its table."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.amounts import amounts_in
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.results import Result, Table
from graphwright.graph_tools.query.sql.catalogs import catalog_of
from graphwright.graph_tools.query.sql.checking import checked, parse_query
from graphwright.graph_tools.query.sql.engine import execute
from graphwright.graph_tools.query.sql.provenance import trace
from graphwright.graph_tools.query.sql.tables import View, view_of


def run_query(graph: Graph, text: str, inputs: Mapping[str, tuple[Result, pa.Table]]) -> Table:
    query = parse_query(text)
    views = checked(
        query, catalog_of(graph), {name: view_of(name, data) for name, (_, data) in inputs.items()}
    )
    _refuse_text_as_numbers(query, views)
    _settle_order(query)
    data, total = execute(query, views)
    used = tuple(result for name, (result, _) in inputs.items() if name in views)
    return Table(data, total, partial(trace, graph, query, views), used)


def _refuse_text_as_numbers(query: exp.Query, views: Mapping[str, View]) -> None:
    """Text that looks like amounts, but has mixed units or a stray cell, would be ranked by its letters."""
    ranking = (exp.Ordered, exp.Min, exp.Max, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
    names = {
        column.name.lower() for column in query.find_all(exp.Column) if isinstance(column.parent, ranking)
    }
    for order in query.find_all(exp.Ordered):
        place = int(order.this.name) if order.this.is_int else 0
        names |= {
            part.unalias().name.lower()
            for at, part in enumerate(query.selects, 1)
            if isinstance(part.unalias(), exp.Column) and (at == place or part.alias.lower() in names)
        }
    for view in views.values():
        for column in (view.columns[name] for name in names & view.columns.keys()):
            if column.attribute and not column.extra and pa.types.is_large_string(column.type):
                _check_amounts(column.name, view.cells(column))


def _check_amounts(name: str, cells: pa.Array) -> None:
    try:
        # Codes of one length have the same order either way.
        if len(pc.unique(pc.utf8_length(cells)).drop_null()) > 1:
            amounts_in(cells)
    except ProgramError as error:
        raise ProgramError(
            f"Column {name}: {error} Or rank by its letters, with CAST({name} AS TEXT)."
        ) from None


def _settle_order(query: exp.Query) -> None:
    """Groups and ties have no order of their own, and a program must give the same rows every time."""
    if query.is_star or any(isinstance(part.unalias(), exp.Explode) for part in query.selects):
        return
    order = query.args.get("order")
    if order is None and not (
        isinstance(query, exp.SetOperation) or query.args.get("group") or query.args.get("distinct")
    ):
        return
    if order is None or not any(
        isinstance(key.this, exp.Var) or key.name.upper() == "ALL" for key in order.expressions
    ):
        query.order_by(*map(str, range(1, len(query.selects) + 1)), dialect="duckdb", copy=False)
