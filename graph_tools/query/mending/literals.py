"""Spells a value as the graph does, where the two differ only in case, accents or spacing."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from graphwright.graph_tools.graph.names import normalise
from graphwright.graph_tools.graph.values import present
from graphwright.graph_tools.query.guidance.contents import is_text
from graphwright.graph_tools.query.mending.scope import Scope
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.sql.tables import Column, View


def respell(scope: Scope) -> None:
    for literal, view, column in compared_texts(scope):
        if len(found := spellings(scope, view, column, literal.name)) == 1 and literal.name not in found:
            scope.repair.say("value", f"{quoted(literal.name)} was read as {quoted(found[0])}.")
            literal.set("this", found[0])


def compared_texts(scope: Scope) -> Iterator[tuple[exp.Expr, View, Column]]:
    """Each text that a column of text is tested for."""
    for test in scope.own(exp.EQ, exp.NEQ, exp.In):
        sides = list(test.iter_expressions())
        columns = [side for side in sides if not isinstance(side, exp.Literal)]
        if len(columns) == 1 and (found := scope.lookup(columns[0])) and is_text(found[1]):
            yield from ((side, *found) for side in sides if side.is_string and side.name.strip())


def spellings(scope: Scope, view: View, column: Column, text: str) -> list[str]:
    """The text alone if the column holds it, and else the column's other spellings of it.

    A key that its own table holds is real, even where nothing refers to it.
    """
    catalog = scope.repair.guide.catalog
    homes = [(catalog.tables[table], catalog.key_of(table)) for table in column.refers] or [(view, column)]
    parts = []
    for values in (part for home in homes if is_text(home[1]) for part in _values(*home)):
        if pc.index(values, text).as_py() >= 0:
            return [text]
        parts.append(values)
    letters = _letters(pa.array([text], pa.large_string()))[0]
    near = {value for part in parts for value in part.filter(pc.equal(_letters(part), letters)).to_pylist()}
    return sorted(value for value in near if folded(value) == folded(text))


def folded(text: str) -> str:
    """Without case, accents and spaces. Signs and punctuation stay, and so does a space between digits."""
    bare = re.sub(r"(?<=[^\W\d])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", text.lower()))
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(bare.split()))


def _values(view: View, column: Column) -> Iterator[pa.Array]:
    parts = [view.cells(column)] if view.is_whole(column) else map(column.read, view.chunks())
    return (pc.unique(present(cells.cast(column.type))[1]) for cells in parts)


def _letters(texts: pa.Array) -> pa.Array:
    return pc.replace_substring(normalise(texts.cast(pa.large_string())), " ", "")
