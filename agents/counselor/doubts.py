"""Doubts about a query that runs. They go to the model and to the user, and never change the query."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations

from rapidfuzz.fuzz import ratio
from sqlglot import exp

from graphwright.agents.counselor.misfits import misfits
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.guidance.contents import is_text, plain
from graphwright.graph_tools.query.guidance.describing import literal
from graphwright.graph_tools.query.guidance.guide import Guide
from graphwright.graph_tools.query.mending.literals import compared_texts, folded, spellings
from graphwright.graph_tools.query.mending.scope import Repair, Scope, conjuncts, scopes_of
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.results import Result
from graphwright.graph_tools.query.sql.checking import written
from graphwright.graph_tools.query.sql.tables import Column, View

NO_ROW = "No row has"
_FEW, _CODE = 12, 5
"""A column of kinds has at most so many values, and a code so many letters."""


@dataclass(frozen=True)
class Doubt:
    sign: str
    remark: str = ""
    """What the model could write instead."""
    assumption: str = ""
    """What the user should know, if the query stands."""
    missing: str = ""
    """A name that the graph does not hold."""


def doubts_about(repair: Repair, question: str, run: Callable[[str], Result]) -> list[Doubt]:
    scopes = list(scopes_of(repair.query, repair))
    found = []
    for scope in scopes:
        found += [*_absent_values(scope, question), *_joins(scope, scopes), *_conditions(scope, scopes)]
        if scope.select is repair.query:
            found += _made_up_names(scope)
            found += [*_tie(scope.select, run), *(Doubt("misfit", said) for said in misfits(scope, question))]
    return list(dict.fromkeys(found))


def _absent_values(scope: Scope, question: str) -> Iterator[Doubt]:
    guide = scope.repair.guide
    for node, view, column in compared_texts(scope):
        text, place = node.name, f"{view.name}.{column.name}"
        # Times and numbers are compared by their meaning.
        if re.fullmatch(r"[\d\W]+(T[\d\W]+Z?)?", text):
            continue
        if text in (alike := spellings(scope, view, column, text)):
            if chain := _chain_above(guide, view, column, text):
                said = f"Nothing under {quoted(text)} by {quoted(chain)} is counted."
                yield Doubt("misplaced", "", said)
            continue
        said, fact = f"{NO_ROW} {quoted(text)} in {place}.", f"{NO_ROW} {literal(text)} in {place}"
        homes = [p for p in guide.contents.places(text) if folded(p.value) == folded(text)]
        if homes and not alike:
            read = {table.name for table in scope.tables.values()}
            home = min(
                homes, key=lambda p: (p.table not in column.refers, p.table != view.name, p.table not in read)
            )
            if view.holds != "result":
                yield Doubt("misplaced", f"{fact}; it is in {home.table}.{home.column}.", said)
            continue
        held = guide.contents.spellings(view, column)
        is_kind = len(held) <= _FEW and len(held) < view.size and not column.refers
        offered = alike or _nearest(held, text, is_kind)
        if (
            is_kind
            and not offered
            and text.lower() not in question.lower()
            and all(len(k) <= _CODE for k in held)
        ):
            offered = [value for values in held.values() for value in values]
        remark = f"{fact}. It has {', '.join(map(literal, offered))}." if offered else ""
        yield Doubt("missing", remark, said, "" if is_kind or alike else text)


def _nearest(held: Mapping[str, list[str]], text: str, is_kind: bool) -> list[str]:
    """A code for the text, a fuller name or a near spelling. Never the same letters with another sign."""
    key = plain(text)
    near = [
        other
        for other in held
        if other and other != key
        if (key.startswith(other) or other.startswith(key) if is_kind else f" {key} " in f" {other} ")
        or (ratio(key, other) >= 85 and not other.endswith(key))
    ]
    return held[near[0]] if len(near) == 1 else []


def _chain_above(guide: Guide, view: View, column: Column, text: str) -> str | None:
    """The hierarchy in which a node has parts, where a relation leads to such parts and never to it."""
    if view.holds != "edges" or column.name != "target_name" or not view.is_whole(column):
        return None
    held = guide.contents.spellings(view, column)
    for chain in guide.chains if plain(text) not in held else ():
        table = guide.catalog.find(chain.relation)
        if chain.is_hierarchy and chain.relation != view.label and table:
            parts, wholes = (
                guide.contents.spellings(table, end) if is_text(end) else {} for end in table.shown[:2]
            )
            if plain(text) in wholes and not held.keys().isdisjoint(parts):
                return chain.relation
    return None


def _joins(scope: Scope, scopes: list[Scope]) -> Iterator[Doubt]:
    pairs = [
        (scope.lookup(test.this), scope.lookup(test.expression))
        for test in scope.own(exp.EQ)
        if isinstance(test.parent, exp.Join | exp.Where | exp.And)
    ]
    pairs += [
        (scope.lookup(test.this), inner.lookup(given)) for test, inner, given in _members(scope, scopes)
    ]
    paths = scope.repair.guide.paths
    for left, right in pairs:
        if not left or not right or left[0] is right[0] or not scope.is_plain or right[0].holds == "result":
            continue
        if paths.domain(*left) & paths.domain(*right) or not (left[1].shown or right[1].shown):
            continue
        link = " = ".join(f"{view.name}.{column.name}" for view, column in (left, right))
        path = paths.path([left[0].name], right[0].name) or []
        remark = f"{link} is no key. Join on {' and '.join(map(str, path))}." if path else ""
        yield Doubt("no_key", remark, f"The rows are matched on {link}, which is not a key between them.")


def _members(scope: Scope, scopes: list[Scope]) -> Iterator[tuple[exp.Expr, Scope, exp.Expr]]:
    """Each `IN (SELECT x ...)`, with the scope of that SELECT and its x."""
    for test in scope.own(exp.In):
        select = test.args["query"].unnest() if test.args.get("query") else None
        for inner in (each for each in scopes if each.select is select and each.select.selects):
            yield test, inner, inner.select.selects[0].unalias()


def _conditions(scope: Scope, scopes: list[Scope]) -> Iterator[Doubt]:
    for test, inner, given in _members(scope, scopes):
        found = inner.lookup(given)
        if not found or not isinstance(given, exp.Column):
            continue
        if inner.alias_of(given) not in inner.views and inner.tables:
            table = next(iter(inner.tables.values())).name
            path = scope.repair.guide.paths.path([found[0].name], table) or []
            said = f"{table} has no column {given.name}."
            yield Doubt("no_key", f"{said} Join on {' and '.join(map(str, path))}." if path else said, said)
        elif isinstance(test.parent, exp.Not) and found[0].cells(found[1]).null_count:
            tested = conjuncts(inner.select.args.get("where"))
            if not inner.select.args.get("joins") and not any(given in part.walk() for part in tested):
                said = (
                    f"{found[0].name}.{given.name} has missing values, and NOT IN is never true beside one."
                )
                yield Doubt("never_true", f"Add WHERE {given.name} IS NOT NULL inside NOT IN.", said)
    tests = [t for t in conjuncts(scope.select.args.get("where")) if isinstance(t, exp.EQ)]
    for one, other in combinations((t for t in tests if isinstance(t.expression, exp.Literal)), 2):
        if one.this == other.this and one != other:
            said = f"No row can have both {written(one)} and {written(other)}."
            yield Doubt("never_true", f"{said} Write one SELECT for each, with INTERSECT between them.", said)


def _made_up_names(scope: Scope) -> Iterator[Doubt]:
    """Rows with no name are called by their type and a number, which tells the asker nothing."""
    catalog = scope.repair.guide.catalog
    for view, column in filter(None, (scope.lookup(part.unalias()) for part in scope.select.selects)):
        if view.holds == "nodes" and column.name == "name" and not column.shown:
            named = [t for c in view.shown for t in c.refers if catalog.has_names(catalog.tables[t].label)]
            said = f"The rows of {view.name} have no names of their own."
            yield Doubt("no_key", f"{said} Join {named[0]} and select its name." if named else said, said)


def _tie(select: exp.Select, run: Callable[[str], Result]) -> Iterator[Doubt]:
    limit, order = select.args.get("limit"), select.args.get("order")
    if not order or not limit or limit.expression != exp.Literal.number(1) or select.args.get("offset"):
        return
    tied, keys = select.copy(), order.copy()
    for key in (key for key in keys.expressions if key.this.is_int and not select.is_star):
        key.set("this", select.selects[int(key.this.name) - 1].unalias().copy())
    first = exp.Window(this=exp.func("rank"), order=keys).eq(1)
    tied.set("limit", None)
    tied.set("order", None)
    with suppress(ProgramError):
        if (size := len(run(written(tied.qualify(first).distinct())))) > 1:
            remark = f"{size:,} rows tie. In place of ORDER BY and LIMIT, end with QUALIFY {written(first)}."
            yield Doubt("cut_tie", remark, f"{size:,} tie for first place, and only one of them is given.")
