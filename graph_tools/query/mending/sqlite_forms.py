"""SQLite's forms of SQL: those that DuckDB reads otherwise are translated, and those it refuses mended."""

from __future__ import annotations

import re

import pyarrow as pa
from sqlglot import exp

from graphwright.graph_tools.query.guidance.contents import is_text
from graphwright.graph_tools.query.guidance.guide import Guide
from graphwright.graph_tools.query.mending.scope import Repair, Scope, conjuncts, scopes_of, set_where
from graphwright.graph_tools.query.sql.checking import parse_query
from graphwright.graph_tools.query.sql.meanings import survives_cast
from graphwright.graph_tools.query.sql.provenance import is_grouped, is_windowed

_ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_COMPARISONS = (*_ORDERINGS, exp.EQ, exp.NEQ, exp.In)
_PICKS = (exp.ArgMax, exp.ArgMin, exp.AnyValue)
_DATE_PARTS = (exp.TimeToStr, exp.Year, exp.Month, exp.Day, exp.Extract)


def translated(guide: Guide, text: str) -> exp.Query:
    """A query in SQLite's dialect, for DuckDB. Division and the place of missing values stay DuckDB's."""
    query = parse_query(text, "sqlite")
    for node in reversed(list(query.walk())):
        if isinstance(node, exp.Div):
            node.set("typed", False)
            node.set("safe", False)
        elif isinstance(node, exp.Ordered) and not re.search(r"(?i)\bnulls\s+first\b", text):
            node.set("nulls_first", False)
        elif isinstance(node, exp.Like):
            node.replace(exp.ILike(**node.args))
        elif isinstance(node, exp.TsOrDsToTimestamp):
            node.replace(node.this)
        elif isinstance(node, exp.DataType) and node.is_type("float"):
            node.set("this", exp.DataType.build("double").this)
        elif isinstance(node, exp.Anonymous) and node.name.lower() == "julianday" and node.expressions:
            node.replace(exp.func("julian", _cast(node.expressions[0], "timestamp")))
        elif node.is_string and node.name == "now" and not isinstance(node.parent, exp.Predicate | exp.If):
            node.replace(exp.CurrentDate())
    for scope in scopes_of(query, Repair(guide, {}, query)):
        _expand_stars(scope)
    return query


def _expand_stars(scope: Scope) -> None:
    """To the columns of the tables as the model was shown them."""
    joins = scope.select.args.get("joins") or ()
    if not scope.is_plain or any(join.method or join.args.get("using") for join in joins):
        return
    parts: list[exp.Expr] = []
    for part in scope.select.selects:
        tables = [(a, view) for a, view in scope.tables.items() if part.text("table").lower() in ("", a)]
        columns = [exp.column(c.name, alias) for alias, view in tables for c in view.shown if part.is_star]
        parts += columns or [part]
    scope.select.set("expressions", parts)


def settle_types(scope: Scope) -> None:
    for node in scope.columns():
        found, use = scope.lookup(node), node.parent
        if found and use and (kind := _retyped(scope, node, use)):
            scope.repair.say("type", f"{found[0].name}.{found[1].name} was read as {kind}.")
    for test in scope.own(exp.EQ, *_ORDERINGS):
        if isinstance(test.this, exp.TimeToStr) and any(part.is_number for part in test.iter_expressions()):
            test.this.replace(_cast(test.this, "int"))
            scope.repair.say("type", "A part of a date was read as a number.")


def _retyped(scope: Scope, node: exp.Column, use: exp.Expr) -> str | None:
    """Fits a column to a use that DuckDB refuses for its type. Returns what it is now read as."""
    found, others = scope.lookup(node), [part for part in use.iter_expressions() if part is not node]
    assert found is not None
    column, is_compared = found[1], isinstance(use, _COMPARISONS)
    if isinstance(use, exp.ILike | exp.Like | exp.Substring | exp.Length | exp.Lower):
        if pa.types.is_large_string(column.type):
            return None
        node.replace(exp.cast(node, "text"))
        return "text"
    if (
        pa.types.is_nested(column.type)
        and isinstance(use, exp.EQ | exp.In)
        and all(o.is_string for o in others)
    ):
        use.replace(exp.Anonymous(this="list_has_any", expressions=[node.copy(), exp.array(*others)]))
        return "a list, of which any item may match"
    if pa.types.is_temporal(column.type) and is_compared:
        if not all(part.is_string and re.fullmatch(r"\d{4}-\d\d", part.name) for part in others):
            return None
        node.replace(exp.func("left", exp.cast(node, "text"), exp.Literal.number(7)))
        return "its month"
    if isinstance(use, _DATE_PARTS) and pa.types.is_integer(column.type):
        use.replace(node)
        return "a part of a date already"
    if isinstance(use, _DATE_PARTS) and is_text(column) and survives_cast(*found, "timestamp"):
        node.replace(_cast(node, "timestamp"))
        return "a date"
    if is_text(column) and is_compared and any(part.is_number for part in others):
        if isinstance(use, _ORDERINGS) and not survives_cast(*found, "double"):
            return None
        node.replace(_cast(node, "double"))
        return "a number"
    return None


def _cast(value: exp.Expr, kind: str) -> exp.Expr:
    return exp.TryCast(this=value.copy(), to=exp.DataType.build(kind))


def settle_subqueries(scope: Scope) -> None:
    for test in scope.own(exp.EQ, exp.NEQ):
        inner = test.expression.unnest() if isinstance(test.expression, exp.Subquery) else None
        if (
            isinstance(inner, exp.Select)
            and not inner.args.get("limit")
            and (inner.args.get("group") or not is_grouped(inner))
        ):
            among = exp.In(this=test.this, query=test.expression)
            test.replace(among.not_() if isinstance(test, exp.NEQ) else among)
            scope.repair.say(
                "subquery", f"{test.this.sql('duckdb')} is compared with several values, not one."
            )


def settle_groups(scope: Scope) -> None:
    select = scope.select
    conditions = conjuncts(select.args.get("where"))
    if totals := [part for part in conditions if _aggregates(part, select)]:
        set_where(select, [part for part in conditions if not any(part is total for total in totals)])
        select.having(*totals, copy=False)
        scope.repair.say("having", "A condition on a total was applied to the groups.")
    if not is_grouped(select) and not select.args.get("having"):
        return
    loose = [
        node
        for node in scope.columns()
        if scope.lookup(node) and node.table in scope.views and _is_loose(node)
    ]
    if not select.args.get("group"):
        _group_or_pick(scope, loose)
    keys = select.args["group"].expressions if select.args.get("group") else []
    if not keys:
        return
    named = {part.alias.lower(): part.this for part in select.selects if isinstance(part, exp.Alias)}
    meant = [named.get(k.name.lower(), k) if isinstance(k, exp.Column) and not k.table else k for k in keys]
    meant = [
        select.selects[int(k.name) - 1].unalias() if k.is_int and int(k.name) <= len(select.selects) else k
        for k in meant
    ]
    for node in loose:
        if not any(part in meant for part in _enclosing(node)):
            if any(
                key.table == node.table and _is_key(scope, key)
                for key in meant
                if isinstance(key, exp.Column)
            ):
                select.group_by(node.copy(), copy=False)
                meant.append(node)
                scope.repair.say("group", f"The rows are grouped by {node.name} too, which changes no group.")
            else:
                _pick(scope, node)


def _group_or_pick(scope: Scope, loose: list[exp.Column]) -> None:
    """Unless the row of one MAX or MIN is meant, the GROUP BY was forgotten."""
    select = scope.select
    if _extreme(select):
        for node in loose:
            _pick(scope, node)
    elif keys := [
        p.unalias().copy() for p in select.selects if p.find(exp.Column) and not _aggregates(p, select)
    ]:
        select.group_by(*keys, copy=False)
        scope.repair.say("grouping", f"The rows were grouped by {', '.join(k.sql('duckdb') for k in keys)}.")


def _pick(scope: Scope, node: exp.Column) -> None:
    """For an ungrouped column, SQLite takes the row of the query's one MAX or MIN, or else any row."""
    select = scope.select
    picked: exp.Expr = exp.AnyValue(this=node.copy())
    if extreme := _extreme(select):
        picked = exp.func(f"arg_{extreme.key}", node.copy(), extreme.this.copy())
        scope.repair.say("extreme", f"{node.name} is taken from one row that has {extreme.sql('duckdb')}.")
    else:
        scope.repair.say("any_row", f"{node.name} is taken from any one row of each group.")
    node.replace(picked.as_(node.name) if node.parent is select else picked)


def _extreme(select: exp.Select) -> exp.AggFunc | None:
    calls = [c for part in select.selects for c in _aggregates(part, select) if not isinstance(c, _PICKS)]
    return calls[0] if len(calls) == 1 and isinstance(calls[0], exp.Max | exp.Min) else None


def _aggregates(part: exp.Expr, select: exp.Select) -> list[exp.AggFunc]:
    return [
        call for call in part.find_all(exp.AggFunc) if call.parent_select is select and not is_windowed(call)
    ]


def _is_loose(node: exp.Column) -> bool:
    holder = node.find_ancestor(exp.AggFunc, exp.Filter, exp.Where, exp.Join, exp.Group, exp.Select)
    return isinstance(holder, exp.Select)


def _enclosing(node: exp.Expr | None) -> list[exp.Expr]:
    return [] if node is None or isinstance(node, exp.Select) else [node, *_enclosing(node.parent)]


def _is_key(scope: Scope, node: exp.Column) -> bool:
    found, catalog = scope.lookup(node), scope.repair.guide.catalog
    return (
        found is not None
        and catalog.of_type.get(found[0].label) is found[0]
        and catalog.key_of(found[0].name) is found[1]
    )
