"""WITH and RETURN: the items, their groups, the order and the limits."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.cypher import values as v
from graphwright.graph_tools.query.cypher.expressions import Expressions, aggregates_in
from graphwright.graph_tools.query.cypher.functions import signature
from graphwright.graph_tools.query.cypher.rows import MERGED, Rows
from graphwright.graph_tools.query.cypher.syntax import Syntax, made, variables
from graphwright.graph_tools.query.cypher.values import Value
from graphwright.graph_tools.query.operations.base import quoted


def project(rows: Rows, word: str, distinct: str | None, listing: Syntax, *rest: Syntax | None) -> None:
    order, skip, limit, where = rest
    if where and word == "return":
        raise ProgramError("WHERE must follow a MATCH or a WITH.")
    items = _items(rows, word, listing)
    calls = list(dict.fromkeys(call for tree in items.values() for call in aggregates_in(tree)))
    keys = {
        tree: rows.add(Expressions(rows).value(tree))
        for tree in items.values()
        if not any(aggregates_in(tree))
    }
    known = _group(rows, keys, calls) if calls or distinct else {}

    def compiled(tree: Syntax) -> Value:
        # Beside an aggregate, only a variable or a property can stand for a group.
        simple = {t: found for t, found in known.items() if t in calls or t.data == "property"}
        return Expressions(rows, simple if any(aggregates_in(tree)) else known).value(tree)

    scope = {name: keys.get(tree) or rows.add(compiled(tree)) for name, tree in items.items()}
    renamed = {name for name, tree in items.items() if tree != made("variable", name)}
    known = {t: found for t, found in known.items() if t in calls or renamed.isdisjoint(variables(t))}
    # The variables from before still settle ties, and ORDER BY and WHERE may read them.
    rows.scope = {**rows.scope, **scope}
    sorts = []
    for key in order.children if order else ():
        tree, direction = key.children
        down = direction and direction.children[0].startswith("desc")
        sorts.append(f"{rows.add(compiled(tree)).sql} {'DESC NULLS FIRST' if down else 'NULLS LAST'}")
    first, most = _count(rows, skip) or 0, _count(rows, limit)
    if (skip or limit) and rows.base:
        place = f"row_number() OVER (PARTITION BY outside {rows.ordering(*sorts)})"
        rows.select("*", f"QUALIFY {place} - {first} BETWEEN 1 AND {2**62 if most is None else most}")
    elif skip or limit:
        rows.select("*", f"{rows.ordering(*sorts)} LIMIT {'NULL' if most is None else most} OFFSET {first}")
    if sorts or word == "return":
        rows.number(*sorts)
    if where:
        rows.keep(v.need(compiled(where), v.BOOLEAN, "A condition"))
    rows.scope = scope if word == "return" else rows.imports | scope
    rows.select(", ".join(dict.fromkeys(["outside, place, behind", *(x.sql for x in rows.scope.values())])))


def _items(rows: Rows, word: str, listing: Syntax) -> dict[str, Syntax]:
    found: dict[str, Syntax] = {}
    starred: dict[str, Syntax] = {}
    for item in listing.children:
        if item.data == "star":
            starred = {name: made("variable", name) for name in sorted(rows.scope)}
            continue
        tree, alias, text = item.children
        named = alias or (tree if tree.data == "variable" else None)
        if not named and word == "with":
            raise ProgramError(f"In WITH, {quoted(text[:60])} needs a name. Add AS and one.")
        if (name := named.children[0] if named else text) in found:
            raise ProgramError(f"Two columns are called {quoted(name[:60])}.")
        if tree.data == "pattern_test":
            raise ProgramError("A pattern is not a value. Put it in EXISTS { ... } or COUNT { ... }.")
        if word == "with" and name in rows.imports and tree != named:
            raise ProgramError(f"The variable {quoted(name[:60])} is in use outside the subquery.")
        found[name] = tree
    if word == "return" and not (found or starred):
        raise ProgramError("RETURN * has no variables to return.")
    return starred | found


def _group(rows: Rows, keys: Mapping[Syntax, Value], calls: list[Syntax]) -> dict[Syntax, Value]:
    """Merges the rows with equal keys. Gives the keys and the aggregates."""
    known, columns = dict(keys), []
    grouped = list(dict.fromkeys(["outside", *(value.sql for value in keys.values())]))
    if any(call.children[:1] == ["collect"] for call in calls):
        rows.number()
    for call in calls:
        name, distinct, *trees = call.children or ("count", False, made("boolean", "true"))
        arguments = [Expressions(rows).value(tree) for tree in trees]
        arguments[:1] = map(rows.add, arguments[:1])
        if name.startswith("percentile") and arguments[1:]:
            share = _constant(rows, trees[1], (v.INTEGER, v.FLOAT), "A percentile", 1)
            arguments[1] = Value(f"{share}::DOUBLE", v.FLOAT)
        if name == "collect" and distinct and arguments:
            groups = ", ".join([*grouped, arguments[0].sql])
            first = f"CASE WHEN place = min(place) OVER (PARTITION BY {groups}) THEN {arguments[0].sql} END"
            arguments[0] = rows.add(replace(arguments[0], sql=first))
        template, parts, kind = signature(name, arguments)
        sql, _, default = template.replace("#", "DISTINCT" * distinct).format(*parts).partition(";")
        columns.append(f"({sql})::{kind.sql} AS {(column := rows.store.name())}")
        known[call] = Value(f"coalesce({column}, {default or 'NULL'}::{kind.sql})", kind)
    rows.select(", ".join([*grouped, MERGED, *columns]), f"GROUP BY {', '.join(grouped)}")
    # With no keys there is a row even where nothing matched.
    imports = "".join({f", base.{x.sql}": None for x in rows.imports.values() if x.sql not in grouped})
    if imports or not keys:
        base = rows.base or "(SELECT 0::BIGINT AS outside)"
        join = f"{'RIGHT' * (not keys)} JOIN {base} AS base ON here.outside = base.outside"
        rows.select(f"here.* REPLACE (base.outside AS outside, coalesce(place, 0) AS place){imports}", join)
    rows.scope = rows.imports | {t.children[0]: value for t, value in keys.items() if t.data == "variable"}
    return known


def _count(rows: Rows, tree: Syntax | None) -> int | None:
    return int(_constant(rows, tree, (v.INTEGER,), "SKIP or LIMIT", 2**61)) if tree else None


def _constant(rows: Rows, tree: Syntax, kinds: tuple[v.Kind, ...], user: str, most: int) -> float:
    alone = Rows(rows.store)
    value = Expressions(alone).value(tree)
    found = rows.store.run(f"SELECT {value.sql} FROM ({alone.sql})") if value.kind in kinds else None
    if found is None or not 0 <= found <= most:
        raise ProgramError(f"{user} needs {'a number from 0 to 1' if most == 1 else 'an integer from 0 up'}.")
    return found  # type: ignore[no-any-return]
