"""From what a model wrote to a query that fits the graph."""

from __future__ import annotations

from collections.abc import Mapping

from sqlglot import exp
from sqlglot.errors import SqlglotError

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.guidance.guide import Guide
from graphwright.graph_tools.query.mending import completing, intent, sqlite_forms
from graphwright.graph_tools.query.mending.joins import settle_joins
from graphwright.graph_tools.query.mending.literals import settle_values
from graphwright.graph_tools.query.mending.names import settle_columns, settle_tables
from graphwright.graph_tools.query.mending.scope import Repair, Scope
from graphwright.graph_tools.query.sql.checking import parse_query, written
from graphwright.graph_tools.query.sql.tables import View


def mend(
    guide: Guide, question: str, text: str | exp.Query, dialect: str, inputs: Mapping[str, View] | None = None
) -> tuple[str, Repair]:
    """The query as DuckDB's SQL, and what was done to it. It is checked again when it runs."""
    query = parse_query(text, dialect) if isinstance(text, str) else text
    repair = Repair(guide, question, inputs or {})
    try:
        sqlite_forms.plain_dialect(query)
        return written(_mended(query, repair, None, top=True)), repair
    except (SqlglotError, RecursionError, AttributeError, LookupError, TypeError) as error:
        # sqlglot parses many a malformed query, and the parts that it lacks show only here.
        raise ProgramError("The query is not well formed.") from error


def _mended(query: exp.Expr, repair: Repair, outer: Scope | None, *, top: bool = False) -> exp.Expr:
    if not isinstance(query, exp.Select):
        _mend_parts(query, repair, outer)
        if isinstance(query, exp.SetOperation) and (order := query.args.get("order")):
            for column in order.find_all(exp.Column):
                column.set("table", None)
        return query
    scope = Scope(query, repair, outer)
    settle_tables(scope)
    settle_columns(scope)
    _mend_parts(query, repair, scope)
    completing.expand_stars(scope)
    settle_values(scope)
    settle_joins(scope)
    intent.match_members(scope)
    intent.prefer_named_columns(scope)
    if top:
        intent.keep_to_kind(scope)
        intent.regroup(scope)
        intent.require_both(scope)
        completing.add_owners(scope)
        completing.add_figure(scope)
    sqlite_forms.settle_types(scope)
    sqlite_forms.settle_groups(scope)
    sqlite_forms.settle_subqueries(scope)
    if len(scope.views) == 1 and outer is None:
        for column in scope.columns():
            column.set("table", None)
    return completing.intersect_contradictions(scope) if top else query


def _mend_parts(whole: exp.Expr, repair: Repair, scope: Scope | None) -> None:
    inner = whole.walk(
        prune=lambda node: node is not whole and isinstance(node, exp.Select | exp.SetOperation)
    )
    for part in [
        node for node in inner if node is not whole and isinstance(node, exp.Select | exp.SetOperation)
    ]:
        _mended(part, repair, scope)
