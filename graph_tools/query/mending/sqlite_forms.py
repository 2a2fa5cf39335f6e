"""SQLite's forms of SQL, which models write and DuckDB refuses or reads otherwise."""

from __future__ import annotations

import pyarrow as pa
from sqlglot import exp

from graphwright.graph_tools.query.guidance.contents import is_text
from graphwright.graph_tools.query.mending.scope import Scope, conjuncts, set_where
from graphwright.graph_tools.query.sql.meanings import survives_cast
from graphwright.graph_tools.query.sql.provenance import is_grouped, is_windowed

_ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_ARITHMETIC = (exp.Sum, exp.Avg, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Round, exp.Abs)
_PICKS = (exp.ArgMax, exp.ArgMin, exp.AnyValue)
_DATE_PARTS = (exp.TimeToStr, exp.Year, exp.Month, exp.Day, exp.Extract)


def plain_dialect(query: exp.Query) -> None:
    """A share is not rounded down, text matches in any case, and a missing value is never the smallest."""
    for node in reversed(list(query.walk())):
        if isinstance(node, exp.Div):
            node.set("typed", False)
            node.set("safe", False)
        elif isinstance(node, exp.Ordered):
            node.set("nulls_first", False)
        elif isinstance(node, exp.Like):
            node.replace(exp.ILike(**node.args))
        elif isinstance(node, exp.TsOrDsToTimestamp):
            node.replace(node.this)
        elif isinstance(node, exp.DataType) and node.is_type("float"):
            node.set("this", exp.DataType.build("double").this)
        elif isinstance(node, exp.Anonymous) and node.name.lower() == "julianday" and node.expressions:
            node.replace(exp.func("julian", _cast(node.expressions[0], "timestamp")))
        elif node.is_string and node.name == "now":
            node.replace(exp.CurrentDate())


def settle_types(scope: Scope) -> None:
    for node in scope.columns():
        found, use = scope.lookup(node), node.parent
        if found is None or use is None:
            continue
        column, others = found[1], [part for part in use.iter_expressions() if part is not node]
        if isinstance(
            use, exp.ILike | exp.Substring | exp.Length | exp.Lower
        ) and not pa.types.is_large_string(column.type):
            node.replace(exp.cast(node, "text"))
        elif pa.types.is_temporal(column.type) and isinstance(use, (*_ORDERINGS, exp.EQ, exp.NEQ, exp.In)):
            _compare_dates(node, others)
        elif isinstance(use, _DATE_PARTS) and pa.types.is_integer(column.type):
            use.replace(node)
        elif isinstance(use, _DATE_PARTS) and is_text(column) and survives_cast(*found, "timestamp"):
            node.replace(_cast(node, "timestamp"))
        elif (
            is_text(column)
            and _is_used_as_number(scope, node, others)
            and (isinstance(use, exp.EQ | exp.NEQ | exp.In) or survives_cast(*found, "double"))
        ):
            node.replace(_cast(node, "double"))
    for test in scope.own(exp.EQ, *_ORDERINGS):
        if isinstance(test.this, exp.TimeToStr) and any(part.is_number for part in test.iter_expressions()):
            test.this.replace(_cast(test.this, "int"))


def _cast(value: exp.Expr, kind: str) -> exp.Expr:
    return exp.TryCast(this=value.copy(), to=exp.DataType.build(kind))


def _compare_dates(node: exp.Column, others: list[exp.Expr]) -> None:
    texts = [part.name if isinstance(part, exp.Literal) else "" for part in others]
    if all(len(text) == 4 and text.isdigit() for text in texts):
        node.replace(exp.func("year", node.copy()))
    elif all(len(text) == 7 and text[4] == "-" for text in texts):
        node.replace(exp.func("left", exp.cast(node, "text"), exp.Literal.number(7)))


def _is_used_as_number(scope: Scope, node: exp.Column, others: list[exp.Expr]) -> bool:
    found, use = scope.lookup(node), node.parent
    assert found is not None
    numeric = scope.repair.guide.contents.is_numeric_text(*found)
    if isinstance(use, (*_ORDERINGS, exp.EQ, exp.NEQ, exp.In)) and any(part.is_number for part in others):
        return True
    if isinstance(use, _ORDERINGS) and not any(part.is_string and not part.name.isdigit() for part in others):
        return numeric
    return numeric and isinstance(use, (*_ARITHMETIC, exp.Max, exp.Min, exp.Ordered))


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
    for test in scope.own(exp.In):
        inner = test.args["query"].unnest() if test.args.get("query") else None
        if isinstance(test.parent, exp.Not) and isinstance(inner, exp.Select):
            # One missing value among them would make NOT IN true of nothing.
            selected = inner.selects[0].unalias()
            if (
                isinstance(selected, exp.Column)
                and not selected.is_star
                and _has_gaps(scope, selected, inner)
            ):
                inner.where(selected.is_(exp.null()).not_(), copy=False)


def _has_gaps(scope: Scope, column: exp.Column, inner: exp.Select) -> bool:
    views = (scope.repair.guide.catalog.find(table.name) for table in inner.find_all(exp.Table))
    name = column.name.lower()
    return any(view.cells(view.columns[name]).null_count for view in views if view and name in view.columns)


def settle_groups(scope: Scope) -> None:
    select = scope.select
    conditions = conjuncts(select.args.get("where"))
    if totals := [part for part in conditions if _aggregates(part, select)]:
        set_where(select, [part for part in conditions if not any(part is total for total in totals)])
        select.having(*totals, copy=False)
    if not is_grouped(select) and not select.args.get("having"):
        return
    loose = [
        node
        for node in scope.columns()
        if scope.lookup(node) and node.table in scope.views and _is_loose(node)
    ]
    if not select.args.get("group"):
        _group_or_pick(select, loose)
    keys = select.args["group"].expressions if select.args.get("group") else []
    if not keys:
        return
    named = {part.alias.lower(): part.this for part in select.selects if isinstance(part, exp.Alias)}
    meant = [named.get(k.name.lower(), k) if isinstance(k, exp.Column) and not k.table else k for k in keys]
    meant = [
        select.selects[int(k.name) - 1].unalias() if k.is_int and int(k.name) <= len(select.selects) else k
        for k in meant
    ]
    for counted in scope.own(exp.Count):
        # Within its own group, a key has just one value.
        if isinstance(counted.this, exp.Distinct) and counted.this.expressions == meant:
            counted.set("this", exp.Star())
    for node in loose:
        if not any(part in meant for part in _enclosing(node)):
            if any(
                key.table == node.table and _is_key(scope, key)
                for key in meant
                if isinstance(key, exp.Column)
            ):
                select.group_by(node.copy(), copy=False)
                meant.append(node)
            else:
                _pick(select, node)


def _group_or_pick(select: exp.Select, loose: list[exp.Column]) -> None:
    """Unless the row of one MAX or MIN is meant, the GROUP BY was forgotten."""
    if _extreme(select):
        for node in loose:
            _pick(select, node)
    elif keys := [
        p.unalias().copy() for p in select.selects if p.find(exp.Column) and not _aggregates(p, select)
    ]:
        select.group_by(*keys, copy=False)


def _pick(select: exp.Select, node: exp.Column) -> None:
    """For an ungrouped column, SQLite takes the row of the query's one MAX or MIN, or else any row."""
    picked: exp.Expr = exp.AnyValue(this=node.copy())
    if extreme := _extreme(select):
        picked = exp.func(f"arg_{extreme.key}", node.copy(), extreme.this.copy())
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
