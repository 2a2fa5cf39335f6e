"""Runs a query's clauses in turn, and the subqueries within them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.cypher import values as v
from graphwright.graph_tools.query.cypher.expressions import Expressions, aggregates_in
from graphwright.graph_tools.query.cypher.matching import Match
from graphwright.graph_tools.query.cypher.projection import project
from graphwright.graph_tools.query.cypher.rows import MERGED, Rows
from graphwright.graph_tools.query.cypher.syntax import Syntax, contains, made, variables
from graphwright.graph_tools.query.cypher.values import Value
from graphwright.graph_tools.query.operations.base import quoted


def query(start: Rows, union: Syntax, *, once: bool = False, returns: bool = True) -> Rows:
    """Its variables are then the columns returned. With `once`, repeated rows make no difference."""
    joints = {len(joint.children) for joint in union.children[1::2]}
    if len(joints) > 1:
        raise ProgramError("UNION and UNION ALL cannot be mixed.")
    parts = []
    for part in union.children[::2]:
        parts.append(rows := replace(start, scope=dict(start.scope)))
        clauses = part.children
        if any(map(_is_return, clauses[:-1])) or (returns and not _is_return(clauses[-1])):
            raise ProgramError("A query must end with its one RETURN.")
        for at, clause in enumerate(clauses):
            if clause.data == "projection":
                project(rows, *clause.children)
            elif clause.data == "match":
                _match(rows, *clause.children, once=_is_once(clauses[at + 1 :], once or joints == {1}))
            else:
                (_unwind if clause.data == "unwind" else _call)(rows, *clause.children)
        if not _is_return(clauses[-1]):
            rows.scope = {}
    return _united(parts, distinct=joints == {1}) if joints else parts[0]


def _is_return(clause: Syntax) -> bool:
    return bool(clause.data == "projection" and clause.children[0] == "return")


def _is_once(clauses: Sequence[Syntax], at_the_end: bool) -> bool:
    """Whether repeated rows are merged before anything counts them."""
    for clause in clauses:
        if clause.data == "projection":
            _, distinct, items, _, skip, limit, _ = clause.children
            if calls := list(aggregates_in(items)):
                return all(c.children and (c.children[1] or c.children[0] in ("min", "max")) for c in calls)
            if distinct or skip or limit:
                return bool(distinct)
    return at_the_end


def _united(parts: Sequence[Rows], *, distinct: bool) -> Rows:
    first = parts[0]
    if any(part.scope.keys() != first.scope.keys() for part in parts):
        raise ProgramError("Each part of a UNION must return the same columns.")
    scope = {
        n: Value(first.store.name(), v.common(part.scope[n].kind for part in parts)) for n in first.scope
    }
    selects = []
    for at, part in enumerate(parts):
        columns = "".join(f", {v.cast(part.scope[name], to.kind)} AS {to.sql}" for name, to in scope.items())
        selects.append(f"SELECT outside, place + {at << 40} AS place, behind{columns} FROM ({part.sql})")
    rows = replace(first, sql=" UNION ALL ".join(selects), scope=scope)
    if distinct:
        keys = ", ".join(["outside", *(value.sql for value in scope.values())])
        rows.select(f"{keys}, {MERGED}", f"GROUP BY {keys}")
    return rows


def _match(rows: Rows, optional: str | None, patterns: Syntax, where: Syntax | None, *, once: bool) -> None:
    if not optional:
        Match(rows, patterns, where, once=once).run()
        return
    key, inner = rows.nested(variables(patterns) + variables(where))
    Match(inner, patterns, where, once=once).run()
    new = {name: value for name, value in inner.scope.items() if name not in rows.scope}
    rows.scope |= rows.attach(key, inner, new, optional=True)


def _declare(rows: Rows, name: str, value: Value) -> None:
    if name in rows.scope:
        raise ProgramError(f"The variable {quoted(name[:60])} is in use already.")
    rows.scope[name] = value


def _unwind(rows: Rows, source: Syntax, variable: Syntax) -> None:
    whole, item, at = Expressions(rows).value(source), rows.store.name(), rows.store.name()
    if whole.kind.name != "list":
        whole = Value(f"list_filter([{whole.sql}], lambda x: x IS NOT NULL)", v.list_of(whole.kind))
    whole = rows.add(whole)
    rows.number()
    rows.select(f"*, unnest({whole.sql}) AS {item}, generate_subscripts({whole.sql}, 1) AS {at}")
    rows.number("outside", "place", at)
    _declare(rows, variable.children[0], Value(item, whole.kind.item, stored=whole.stored))


def _call(rows: Rows, optional: str | None, imports: Syntax | None, union: Syntax) -> None:
    if imports:
        names = list(rows.scope) if contains(imports, "star") else variables(imports)
        for variable in imports.find_data("variable"):
            Expressions(rows).value(variable)
    else:
        # Each part sees the outer variables in its first WITH, and only there.
        firsts = [part.children[0] for part in union.children[::2]]
        withs = [c.children[2] for c in firsts if c.data == "projection" and c.children[0] == "with"]
        names = [n for items in withs for n in (rows.scope if contains(items, "star") else variables(items))]
        if len(withs) < len(firsts) and rows.scope.keys() & names:
            raise ProgramError("Import variables into every part of the UNION, or with CALL (x) { ... }.")
    rows.number()
    key, inner = rows.nested(names)
    inner = query(inner if imports else replace(inner, imports={}), union)
    found = rows.attach(key, inner, {**inner.scope, "": Value("place", v.INTEGER)}, optional=bool(optional))
    rows.number("outside", "place", found.pop("").sql)
    for name, value in found.items():
        _declare(rows, name, value)


def subquery(rows: Rows, tree: Syntax) -> Value:
    """The value of EXISTS, COUNT or COLLECT, or of a pattern that stands for one of them."""
    word, union = _as_subquery(rows, tree)
    key, inner = rows.nested(rows.scope if contains(union, "star") else variables(union))
    inner = query(inner, union, once=word == "exists", returns=word == "collect")
    sql, kind, default = "count(*)", v.INTEGER, "0"
    if word == "collect":
        if len(inner.scope) != 1:
            raise ProgramError("A COLLECT subquery must return one column.")
        [item] = inner.scope.values()
        sql, kind, default = f"list({item.sql} ORDER BY place)", v.list_of(item.kind), "[]"
    merged = "min(behind) AS behind" if word == "exists" else MERGED
    inner.select(f"outside, {merged}, {sql} AS found", "GROUP BY outside")
    column = rows.attach(key, inner, {"": Value("found", kind)}, optional=True)[""].sql
    if word == "exists":
        return Value(f"({column} IS NOT NULL)", v.BOOLEAN)
    if tree.data == "shortest_value" and tree.children[0].children[0] == "shortestpath":
        return Value(f"{column}[1]", v.PATH)
    return Value(f"coalesce({column}, {default})", kind)


def _as_subquery(rows: Rows, tree: Syntax) -> tuple[str, Syntax]:
    word, where, item = "collect", None, None
    if tree.data == "subquery":
        word, patterns, where = tree.children
        if patterns.data == "union":
            if where:
                raise ProgramError("WHERE must follow a MATCH or a WITH.")
            return word, patterns
    elif tree.data == "pattern_list":
        pattern, where, item = tree.children
        patterns = made("patterns", pattern)
    else:
        for part in (*tree.find_data("node"), *tree.find_data("detail")):
            if part.children[0]:
                Expressions(rows).value(part.children[0])  # Such a pattern cannot bring in a variable.
        if tree.data == "pattern_test":
            word = "exists"
        else:
            item = made("variable", rows.store.name("`"))
            rows.store.mentions[item.children[0]] = 2
        patterns = made("patterns", made("pattern", item, tree.children[0]))
    clauses = [made("match", None, patterns, where)]
    if item:
        items = made("items", made("item", item, made("variable", "`"), ""))
        clauses.append(made("projection", "return", None, items, None, None, None, None))
    return word, made("union", made("clauses", *clauses))
