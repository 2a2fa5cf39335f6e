"""Tables as CREATE TABLE lines, with a few of their values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.readings import are_moments
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import is_list, present, spell
from graphwright.graph_tools.query.guidance.chains import verb_of
from graphwright.graph_tools.query.guidance.contents import is_text
from graphwright.graph_tools.query.previews import clip
from graphwright.graph_tools.query.sql.catalog import EITHER_WAY, Catalog
from graphwright.graph_tools.query.sql.catalogs import catalog_of
from graphwright.graph_tools.query.sql.naming import snake, words_of
from graphwright.graph_tools.query.sql.own_tables import OwnTables
from graphwright.graph_tools.query.sql.tables import Column, View

_FEW = 5
_SAMPLE = 24
_DOZENS = 48


def literal(text: str, length: int = 120) -> str:
    """A value in quotes and on one line, so that it cannot pass for part of a prompt."""
    shown = "".join(c if c.isprintable() else " " for c in clip(text, length))
    return "'" + shown.replace("'", "''").replace("*/", "* /").replace("```", "` ` `") + "'"


def sql_type(view: View, column: Column) -> str:
    if column.attribute and is_text(column) and are_moments(view.cells(column)):
        return "TIMESTAMP"
    kind = getattr(column.type, "value_type", column.type)
    tests = (
        (pa.types.is_integer, "INT"),
        (pa.types.is_floating, "REAL"),
        (pa.types.is_decimal, "DECIMAL"),
        (pa.types.is_boolean, "BOOLEAN"),
        (pa.types.is_date, "DATE"),
        (pa.types.is_timestamp, "TIMESTAMP"),
    )
    plain = next((name for test, name in tests if test(kind)), "TEXT")
    return plain if kind == column.type else f"{plain}[]"


def create_table(catalog: Catalog, view: View, columns: Sequence[Column] | None = None) -> str:
    key = catalog.key_of(view.name) if catalog.of_type.get(view.label) is view else None
    chosen = sorted(view.shown if columns is None else columns, key=lambda column: column is not key)
    parts = [_definition(catalog, view, column, column is key) for column in chosen]
    return f"CREATE TABLE {view.name} ({', '.join(parts)});{_remark(catalog, view)}"


def tables_of(graph: Graph, limit: int | None = None) -> list[dict[str, Any]]:
    """For people and their agents. The tables that say everything once come first."""
    catalog = catalog_of(graph)
    return [
        {
            "name": view.name,
            "rows": view.size,
            "columns": [{"name": column.name, "type": sql_type(view, column)} for column in view.shown],
            "definition": create_table(catalog, view),
        }
        for view in list(dict.fromkeys([*catalog.shown, *catalog.tables.values()]))[:limit]
    ]


def _definition(catalog: Catalog, view: View, column: Column, is_key: bool) -> str:
    parts = [column.name, sql_type(view, column), *["PRIMARY KEY"] * is_key]
    if len(column.refers) == 1:
        parts.append(f"REFERENCES {column.refers[0]}({catalog.key_of(column.refers[0]).name})")
    if column.relation and not column.label and not _is_in_name(column.relation, column.name):
        parts.append(f"/* {snake(column.relation)} */")
    elif len(column.refers) > 1:
        parts.append(f"/* {' or '.join(column.refers[:6])} */")
    elif not column.refers and column.name != "id" and (values := _values(view, column)):
        parts.append(f"/* {values} */")
    return " ".join(parts)


def _is_in_name(relation: str, name: str) -> bool:
    return "".join(words_of(relation)) in "".join(words_of(name))


def _values(view: View, column: Column) -> str | None:
    cells = view.cells(column)
    values = present(cells[:5000] if is_list(cells) else cells)[1]
    if not len(values):
        return None
    if pa.types.is_floating(values.type):
        low, high = pc.min(values).as_py(), pc.max(values).as_py()
        return (
            f"a fraction, {spell(round(low, 2))} to {spell(round(high, 2))}" if 0 <= low < high <= 1 else None
        )
    if not is_text(column):
        return None
    distinct = pc.unique(values)
    first = distinct[: _FEW + 1].to_pylist()
    if len(distinct) <= _FEW and len(distinct) < len(values) and sum(map(len, first)) <= 12 * _FEW:
        return ", ".join(map(literal, first))
    shortest = min(first, key=len)
    return f"e.g. {literal(shortest)}" if len(shortest) <= _SAMPLE else None


def value_lists(view: View) -> Iterator[str]:
    """All the values of each column that has a few dozen, which are too many for its table's line."""
    for column in (c for c in view.shown if is_text(c) and not c.refers and view.is_whole(c)):
        values = present(view.cells(column))[1]
        distinct = pc.unique(values)
        if _FEW < len(distinct) <= min(_DOZENS, len(values) - 1):
            texts = sorted(distinct.to_pylist())
            if max(map(len, texts)) <= 2 * _SAMPLE:
                yield f"{view.name}.{column.name}: {', '.join(map(literal, texts))}"


def _remark(catalog: Catalog, view: View) -> str:
    if view.holds != "edges" or view.name == "edges" or isinstance(catalog, OwnTables):
        return ""
    source, target = (column.name for column in view.shown[:2])
    if view.mirrored:
        return " -- mutual: each link is listed from both ends"
    verb, graph = verb_of(view.label), catalog.graph
    if graph.directed is False and (twin := view.name + EITHER_WAY) in catalog.tables:
        return (
            " -- mutual: each link is listed once, from either end, so use it for totals. "
            f"For a node's links use {twin}, which has these columns and lists each link from both ends"
        )
    if len(graph.type_names) == 1 < len(graph.relation_names):
        # With no types, only an example shows what kind of thing stands at each end.
        ends = next(r.example for r in graph.schema.relations if r.name == view.label)
        return f" -- e.g. {literal(ends[0], 40)} {verb} {literal(ends[1], 40)}"
    if source.startswith("source") or view.name != snake(view.label):
        return f" -- {source} {verb} {target}"
    return ""
