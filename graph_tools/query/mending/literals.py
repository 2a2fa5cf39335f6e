"""Spells each value as the graph does, and compares it with the column that holds it."""

from __future__ import annotations

import pyarrow as pa
from sqlglot import exp

from graphwright.graph_tools.query.guidance.contents import Place, is_text, plain
from graphwright.graph_tools.query.mending.scope import Scope, point
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.sql.tables import Column, View

_FEW = 12


def settle_values(scope: Scope) -> None:
    for test in scope.own(exp.EQ, exp.NEQ, exp.In):
        node = test.this.this if isinstance(test.this, exp.Lower | exp.Upper) else test.this
        values = test.expressions if isinstance(test, exp.In) else [test.expression]
        if not scope.lookup(node) or not values or not all(value.is_string for value in values):
            continue
        spelled = list(dict.fromkeys(v for value in values for v in _spelled(scope, node, value.name)))
        literals = [exp.Literal.string(value) for value in spelled]
        found = scope.lookup(node)
        mended: exp.Expr
        if found and pa.types.is_nested(found[1].type):
            mended = exp.Anonymous(this="list_has_any", expressions=[node.copy(), exp.array(*literals)])
        elif len(literals) > 1 or isinstance(test, exp.In):
            mended = node.isin(*literals)
        else:
            test.replace(type(test)(this=node.copy(), expression=literals[0]))
            continue
        test.replace(mended.not_() if isinstance(test, exp.NEQ) else mended)


def _spelled(scope: Scope, node: exp.Column, text: str) -> list[str]:
    found, repair = scope.lookup(node), scope.repair
    assert found is not None
    view, column = found
    if not is_text(column) and (any(map(str.isdigit, text)) or pa.types.is_boolean(column.type) or not text):
        return [text]
    if view.holds == "result" and (places := repair.guide.contents.places(text)):
        return list(dict.fromkeys(place.value for place in places))
    # A value that its own table holds is real, even where nothing refers to it.
    homes = [
        (repair.guide.catalog.tables[table], repair.guide.catalog.key_of(table)) for table in column.refers
    ]
    homes = [(v, c) for v, c in homes or [(view, column)] if is_text(c)]
    held = {key: values for home in homes for key, values in repair.guide.contents.spellings(*home).items()}
    if spellings := held.get(plain(text)) or held.get(plain(text).removesuffix("s")):
        return [value for value in spellings if value.casefold() == text.casefold()] or spellings
    if not text or len(text) > 100 or not all(v.is_whole(c) for v, c in homes):
        return [text]
    if scope.is_plain and (place := _elsewhere(scope, view, column, text)):
        repair.changes.append(
            f"{quoted(text)} is in {place.table}.{place.column}, not in {view.name}.{column.name}."
        )
        same = place.table == view.name and place.table not in column.refers
        point(
            node,
            node.table if same else scope.alias_for(repair.guide.catalog.tables[place.table]),
            place.column,
        )
        return [place.value]
    if guess := _guess(scope, text, held, names=any(c.name == "name" for _, c in homes)):
        repair.changes.append(f"{view.name}.{column.name} has no {quoted(text)}.")
        repair.assumptions.append(f"{quoted(text)} was read as {' or '.join(map(quoted, guess))}.")
        return guess
    repair.missing.append(text)
    return [text]


def _elsewhere(scope: Scope, view: View, column: Column, text: str) -> Place | None:
    guide = scope.repair.guide
    places = guide.contents.places(text)
    if not places:
        return None
    inside = [known.name for known in scope.tables.values()]
    order = [*column.refers, view.name, *inside, *(path[-1].end for path in guide.paths.outwards(inside))]
    return min(
        (place for place in places if place.table in order), key=lambda p: order.index(p.table), default=None
    )


def _guess(scope: Scope, text: str, held: dict[str, list[str]], *, names: bool) -> list[str]:
    key, graph = plain(text), scope.repair.guide.graph
    if len(held) <= _FEW:
        # A code of one letter, or a word cut short.
        short = [
            v for k, v in held.items() if k and (key.startswith(k) or k.startswith(key)) and not key.isdigit()
        ]
        if len(short) == 1 and not names:
            return short[0]
    within = [values for other, values in held.items() if f" {key} " in f" {other} "]
    if len(within) == 1:
        return within[0]
    near = graph.names_of(graph.name_index.misspelled(key)) if names else []
    return list(dict.fromkeys(name for name in near if plain(name) in held))[:1]
