"""A person's query means what it would in their database. A comment in front of it says which that is."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.dialects.postgres import Postgres

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.source_tables import origin_of
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.sql.catalogs import catalog_of
from graphwright.graph_tools.query.sql.tables import Exact, View

_MARK = re.compile(r"/\* (sqlite|duckdb|postgres) \*/ ")
_JSON_TYPES = {
    "OBJECT": "object",
    "ARRAY": "array",
    "VARCHAR": "string",
    "BOOLEAN": "boolean",
    "NULL": "null",
}
_JSON_TYPES |= dict.fromkeys(("BIGINT", "UBIGINT", "DOUBLE"), "number")


class PlainPostgres(Postgres):
    """In a function's argument too, `->` reads JSON."""

    class Parser(Postgres.parser_class):  # type: ignore[valid-type,misc]
        LAMBDAS: ClassVar[dict[Any, Any]] = {}


def marked(graph: Graph, text: str) -> str:
    """The text to run for a query that a person wrote."""
    if _MARK.match(text):
        return text
    for data in graph.as_written.source_data.values():
        return f"/* {origin_of(data)['engine']} */ {text}"
    for name in (table["table"].lower() for table in graph.tables):
        ours = catalog_of(graph).tables.get(name)
        if ours and name in text.lower() and (name in ("nodes", "edges") or ours.label.lower() != name):
            return f"/* duckdb */ {text}"
    return text


def unmarked(text: str) -> tuple[str | None, str]:
    """The database that a query was written for, if it says, and the query."""
    found = _MARK.match(text)
    return (found[1], text[found.end() :]) if found else (None, text)


def as_sqlite_means(query: exp.Query, text: str) -> None:
    """For a query that SQLite itself cannot run, since it has a function or a table that SQLite lacks."""
    for node in reversed(list(query.walk())):
        if isinstance(node, exp.Div):
            node.replace(_whole_division(node))
        elif isinstance(node, exp.Like):
            node.replace(exp.ILike(**node.args))
        elif isinstance(node, exp.Ordered) and not re.search(r"\bnulls\s+(first|last)\b", text, re.I):
            node.set("nulls_first", not node.args.get("desc"))


def as_postgres_means(query: exp.Query, views: Mapping[str, View]) -> None:
    """What sqlglot's own translation leaves out."""

    def exact(node: exp.Expr) -> Exact | None:
        if isinstance(node, exp.Literal) and node.is_int and isinstance(node.parent, exp.Ordered):
            select = node.parent.parent and node.parent.parent.parent
            if (
                isinstance(select, exp.Select)
                and not select.is_star
                and 0 < int(node.name) <= len(select.selects)
            ):
                return exact(select.selects[int(node.name) - 1].unalias())
        if not isinstance(node, exp.Column):
            return None
        for alias in node.parent_select.selects if node.parent_select and not node.table else ():
            if alias.alias.lower() == node.name.lower() and isinstance(node.parent, exp.Ordered):
                return exact(alias.unalias())
        tables = [
            t.name for t in query.find_all(exp.Table) if node.table.lower() in ("", t.alias_or_name.lower())
        ]
        found = (views[name].columns.get(node.name.lower()) for name in tables if name in views)
        return next((column.exact for column in found if column), None)

    def kind(node: exp.Expr) -> str:
        return ((found := exact(node)) and found.type) or ""

    for node in reversed(list(query.walk())):
        if isinstance(node, exp.Div):
            # Both of these are numeric there, and whole numbers here.
            sums = (each for each in node.find_all(exp.Sum) if kind(each.this) == "BIGINT")
            if not node.find(exp.Extract) and not any(sums):
                node.replace(_whole_division(node))
        elif isinstance(node, exp.Like | exp.ILike) and not isinstance(node.parent, exp.Escape):
            if node.expression.is_string and "\\" in node.expression.name:
                node.replace(exp.Escape(this=node.copy(), expression=exp.Literal.string("\\")))
        elif isinstance(node, exp.DataType) and node.is_type("decimal") and not node.expressions:
            node.replace(exp.DataType.build("DECIMAL(38, 12)"))
        elif isinstance(node, exp.DataType) and node.is_type("jsonb"):
            node.replace(exp.DataType.build("JSON"))
        elif isinstance(node, exp.GT | exp.GTE | exp.LT | exp.LTE | exp.Between):
            sides = list(node.iter_expressions())
            if enum := next((each for each in map(kind, sides) if each.startswith("ENUM")), None):
                for side in (side for side in sides if side.is_string):
                    side.replace(exp.cast(side.copy(), enum, dialect="duckdb"))
        elif isinstance(node, exp.Ordered | exp.Min | exp.Max):
            if (found := exact(node.this)) and found.order and not found.collation:
                key = node.this
                if key.is_int and node.parent_select:
                    key = node.parent_select.selects[int(key.name) - 1].unalias()
                node.set("this", exp.Collate(this=key.copy(), expression=exp.var(found.order)))
        elif isinstance(node, exp.ArrayContainsAll | exp.ArrayContainedBy):
            whole, part = (node.this, node.expression)[:: 1 if isinstance(node, exp.ArrayContainsAll) else -1]
            literal = part.this if isinstance(part, exp.Cast) else part
            if kind(whole).endswith("]") and literal.is_string:
                part.replace(_list(literal.name, kind(whole)))
            elif literal.is_string:
                node.replace(exp.paren(_contains(whole, _json(literal.name))))
        elif (call := _json_call(node)) is not None:
            node.replace(call)


def _whole_division(node: exp.Div) -> exp.Expr:
    """DuckDB's `//` drops the remainder of whole numbers alone."""
    return exp.IntDiv(this=node.this, expression=node.expression)


def _call(name: str, *arguments: exp.Expr | str) -> exp.Expr:
    parts = [exp.Literal.string(each) if isinstance(each, str) else each.copy() for each in arguments]
    return exp.Anonymous(this=name, expressions=parts)


def _list(text: str, kind: str) -> exp.Expr:
    return exp.cast(exp.Literal.string(f"[{text.strip()[1:-1]}]"), kind, dialect="duckdb")


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise ProgramError(f"{text[:60]!r} is not JSON.") from None


def _pointer(*keys: str) -> str:
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys)


def _contains(whole: exp.Expr, part: Any, depth: int = 0) -> exp.Expr:
    """PostgreSQL's `@>` looks at the same depth, where DuckDB's json_contains looks at every depth."""
    if isinstance(part, dict):
        tests = [_contains(_call("json_extract", whole, _pointer(key)), part[key], depth) for key in part]
    elif isinstance(part, list):
        item, items = exp.to_identifier(f"item{depth}"), _call("json_extract", whole, "$[*]")
        lambdas = (
            exp.Lambda(this=_contains(item, each, depth + 1), expressions=[item], colon=True) for each in part
        )
        tests = [_call("len", _call("list_filter", items, each)) > 0 for each in lambdas]
    elif isinstance(part, int | float) and not isinstance(part, bool):
        number = exp.TryCast(this=exp.cast(whole, "text"), to=exp.DataType.build("double"))
        return exp.NullSafeEQ(this=number, expression=exp.Literal.number(part))
    else:
        return exp.NullSafeEQ(this=_call("json", whole), expression=_call("json", json.dumps(part)))
    own = _call("json_type", whole).eq("OBJECT" if isinstance(part, dict) else "ARRAY")
    return exp.and_(own, *tests)


def _json_call(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.JSONBExtract | exp.JSONBExtractScalar) and node.expression.is_string:
        path = _pointer(*(key.strip().strip('"') for key in node.expression.name.strip("{}").split(",")))
        return _call("json_extract" + "_string" * isinstance(node, exp.JSONBExtractScalar), node.this, path)
    if node.key in ("jsonbcontains", "jsonbcontainstopkey"):
        names = _call(
            "list_concat", _call("json_keys", node.this), _call("json_extract_string", node.this, "$[*]")
        )
        found = _call("list_contains", names, node.expression)
        return exp.case().when(node.this.is_(exp.null()).not_(), found)
    if not isinstance(node, exp.Anonymous) or len(node.expressions) != 1:
        return None
    value = node.expressions[0]
    match re.sub("^jsonb_", "json_", node.name.lower()):
        case "json_array_length":
            return _call("json_array_length", value)
        case "json_object_keys":
            return exp.Explode(this=_call("json_keys", value))
        case "json_array_elements":
            return exp.Explode(this=_call("json_extract", value, "$[*]"))
        case "json_array_elements_text":
            return exp.Explode(this=_call("json_extract_string", value, "$[*]"))
        case "json_typeof":
            cases = exp.case(_call("json_type", value))
            for ours, theirs in _JSON_TYPES.items():
                cases = cases.when(exp.Literal.string(ours), exp.Literal.string(theirs))
            return cases
    return None
