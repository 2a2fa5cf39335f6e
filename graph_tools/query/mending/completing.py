"""Makes a query's rows say what they are about, and mends conditions that no row could meet."""

from __future__ import annotations

import re

from sqlglot import exp

from graphwright.graph_tools.query.guidance.guide import stems
from graphwright.graph_tools.query.mending.scope import Scope, conjuncts, set_where
from graphwright.graph_tools.query.sql.provenance import is_grouped

_ASKS_FIGURE = re.compile(
    r"(?i)\bhow (?:many|much)\b|(?:\band|,|\bwith) (?:the |its |their )?(?:number|count|total)\b"
)


def expand_stars(scope: Scope) -> None:
    """To the columns that the model was shown."""
    if not scope.is_plain:
        return
    parts: list[exp.Expr] = []
    for part in scope.select.selects:
        only = part.table.lower() if isinstance(part, exp.Column) else ""
        tables = [
            (alias, view) for alias, view in scope.tables.items() if only not in scope.tables or alias == only
        ]
        parts += (
            [exp.column(c.name, alias) for alias, view in tables for c in view.shown]
            if part.is_star
            else [part]
        )
    scope.select.set("expressions", parts)


def add_owners(scope: Scope) -> None:
    """A figure for each group comes with its group, and an id that was not asked for comes with its name."""
    select, catalog = scope.select, scope.repair.guide.catalog
    shown = [part.unalias() for part in select.selects]
    if select.args.get("group") and all(part.find(exp.AggFunc) for part in shown):
        keys = [key.copy() for key in select.args["group"].expressions if not key.is_int]
        if not any(key.this.is_int for key in select.find_all(exp.Ordered)):
            select.set("expressions", [*keys, *select.selects])
            shown = [*keys, *shown]
    columns = [part for part in shown if isinstance(part, exp.Column)]
    found = scope.lookup(columns[0]) if len(columns) == 1 and scope.is_plain else None
    if (
        found is None
        or stems(found[1].name) <= stems(scope.repair.question)
        or "id" in stems(scope.repair.question)
    ):
        return
    view, column = found
    is_key = catalog.of_type.get(view.label) is view and catalog.key_of(view.name) is column
    owner = view if is_key else catalog.tables[column.refers[0]] if len(column.refers) == 1 else None
    if owner is None or catalog.key_of(owner.name).name == "name" or not catalog.has_names(owner.label):
        return
    if is_grouped(select) and not select.args.get("group"):
        return
    name: exp.Expr = exp.column("name", columns[0].table)
    if not is_key:
        alias = owner.name + "_named"
        link = columns[0].eq(exp.column(catalog.key_of(owner.name).name, alias))
        select.join(exp.table_(owner.name, alias=alias), on=link, join_type="left", copy=False)
        scope.views[alias], name = owner, exp.column("name", alias)
    select.select(name, copy=False)


def add_figure(scope: Scope) -> None:
    """The figure that the rows are ranked by is given too, where the question asks for it."""
    select, order = scope.select, scope.select.args.get("order")
    figure = order.expressions[0].this if order else None
    shown = any(part.find(exp.AggFunc) for part in select.selects)
    if figure and figure.find(exp.AggFunc) and not shown and _ASKS_FIGURE.search(scope.repair.question):
        select.select(figure.copy(), copy=False)


def intersect_contradictions(scope: Scope) -> exp.Query:
    """`x = 'a' AND x = 'b'` is true of no row. What is meant is what has a row for each."""
    select = scope.select
    conditions = conjuncts(select.args.get("where"))
    tests = [c for c in conditions if isinstance(c, exp.EQ) and isinstance(c.expression, exp.Literal)]
    clash = [test for test in tests if any(test.this == other.this and test != other for other in tests)]
    if (
        not clash
        or select.find(exp.AggFunc)
        or any(select.args.get(part) for part in ("order", "limit", "with_"))
    ):
        return select
    sides = []
    for test in clash:
        sides.append(side := select.copy())
        set_where(side, [c.copy() for c in conditions if c is test or not any(c is other for other in clash)])
    scope.repair.changes.append("No row has both values, so each was looked for in turn.")
    return exp.intersect(*sides)


def with_ties(query: exp.Query) -> exp.Query | None:
    """The query for all that share first place, if it asks for the first alone."""
    limit, order = query.args.get("limit"), query.args.get("order")
    if (
        not isinstance(query, exp.Select)
        or not order
        or not limit
        or limit.expression != exp.Literal.number(1)
    ):
        return None
    if (
        query.args.get("offset")
        or query.args.get("qualify")
        or any(key.this.is_int for key in order.expressions)
    ):
        return None
    tied = query.copy()
    tied.set("limit", None)
    tied.set("order", None)
    return tied.qualify(exp.Window(this=exp.func("rank"), order=order.copy()).eq(1), copy=False)
