"""Parses a query, and refuses all but one SELECT that reads the graph's tables with pure functions.

The engine is locked down as well. This check is what gives a refusal its clear message.
"""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.dialects.dialect import DialectType
from sqlglot.errors import ErrorLevel, ParseError

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.operations.base import listed, quoted
from graphwright.graph_tools.query.sql.catalog import Catalog
from graphwright.graph_tools.query.sql.functions import check_function, known_functions, makes_rows
from graphwright.graph_tools.query.sql.tables import View

MAX_LENGTH = 20_000

_REFUSED = (
    exp.DDL,
    exp.DML,
    exp.Command,
    exp.Into,
    exp.Lock,
    exp.Placeholder,
    exp.Parameter,
    exp.TableSample,
)
_VERBS = (TokenType.SELECT, TokenType.FROM, TokenType.PIVOT, TokenType.UNPIVOT)
_AFTER_PIVOT = (TokenType.ORDER_BY, TokenType.LIMIT, TokenType.SEMICOLON)
_ROWS = (exp.Query, exp.Unnest, exp.Explode)
_STATEMENTS = (exp.Describe, exp.Summarize, exp.Show, exp.Pragma)

logging.getLogger("sqlglot").setLevel(logging.ERROR)


def parse_query(text: str, dialect: DialectType = "duckdb") -> exp.Query:
    if len(text) > MAX_LENGTH:
        raise ProgramError(f"The query has {len(text):,} characters, and the limit is {MAX_LENGTH:,}.")
    try:
        text = _pivot_as_select(text) if "pivot" in text.lower() else text
        statements = [s for s in sqlglot.parse(text, dialect) if s and not isinstance(s, exp.Semicolon)]
    except ParseError as error:
        place = error.errors[0] if error.errors else {}
        near = quoted(str(place.get("highlight", ""))[:40])
        raise ProgramError(
            f"The query cannot be read at line {place.get('line', 1)}, "
            f"column {place.get('col', 1)}, near {near}."
        ) from None
    except Exception:  # Unclosed quotes, deep nesting and odd arguments each raise something else.
        raise ProgramError("The query cannot be read. Check its quotes and brackets.") from None
    query = statements[0] if len(statements) == 1 else None
    if not isinstance(query, exp.Query):
        raise ProgramError("Only a single SELECT can be run: the graph is read, and never changed.")
    for call in reversed(list(query.find_all(exp.Func))):
        if isinstance(call, exp.Anonymous):
            if call.name.lower() in known_functions().aggregates:
                call.replace(exp.AnonymousAggFunc(this=call.name, expressions=call.expressions))
        elif (start := call.meta.get("start")) is not None:
            call.meta["spelling"] = text[start : call.meta["end"] + 1]
    return query


def _pivot_as_select(text: str) -> str:
    """sqlglot reads PIVOT as a statement with no ORDER BY or LIMIT, and not as a query."""
    depth, outer = 0, []
    for token in sqlglot.tokenize(text, "duckdb"):
        depth += (token.token_type == TokenType.L_PAREN) - (token.token_type == TokenType.R_PAREN)
        if not depth:
            outer.append(token)
    verb = next((token for token in outer if token.token_type in _VERBS), None)
    if verb is None or verb.token_type not in (TokenType.PIVOT, TokenType.UNPIVOT):
        return text
    end = next((token.start for token in outer if token.token_type in _AFTER_PIVOT), len(text))
    return f"{text[: verb.start]}SELECT * FROM ({text[verb.start : end]}\n) {text[end:]}"


def written(query: exp.Expr, *, quote: bool = False) -> str:
    """As DuckDB's SQL, without comments. What was checked is what runs."""
    try:
        return query.sql("duckdb", identify=quote, comments=False, unsupported_level=ErrorLevel.IGNORE)
    except Exception:  # As in parsing.
        raise ProgramError("The query is nested too deeply, or a function has the wrong arguments.") from None


def checked(
    query: exp.Query, catalog: Catalog, inputs: Mapping[str, View], *, functions: bool = True
) -> dict[str, View]:
    """The tables that the query reads. Where it uses the graph's own labels, it is given SQL's names."""
    for node in query.walk():
        if isinstance(node, (*_REFUSED, *_STATEMENTS)):
            raise ProgramError(f"{node.key.upper()} cannot be used: only a plain SELECT is run.")
        if functions and isinstance(node, exp.Func):
            check_function(node, written)
        if isinstance(node, exp.Lateral) and not (isinstance(node.this, _ROWS) or makes_rows(node.this)):
            raise ProgramError("LATERAL can be followed only by a subquery, unnest or a series.")
    views = {}
    for table in stored_tables(query):
        if not isinstance(table.this, exp.Identifier) or table.db:
            raise ProgramError(
                f"Only the graph's own tables can be read: {listed(list(catalog.tables), '', str)}."
            )
        view = inputs.get(table.name.lower()) or catalog.find(table.name)
        if view is None:
            choices = listed([*inputs, *catalog.tables], table.name, str)
            raise ProgramError(f"There is no table {quoted(table.name[:100])}. The tables are {choices}.")
        if view.name != table.name.lower():
            table.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this.copy()))
            table.set("this", exp.to_identifier(view.name))
        views[view.name] = view
    _rename_attributes(query, list(views.values()))
    return views


def stored_tables(query: exp.Expr) -> Iterator[exp.Table]:
    """Those that are not the query's own, from a WITH or a series."""
    tables = list(query.find_all(exp.Table))
    return (table for table in tables if definition_of(table) is None and not makes_rows(table.this))


def definition_of(table: exp.Table) -> exp.CTE | None:
    node: exp.Expr = table
    inside: list[exp.Expr] = []
    name = table.name.lower() if isinstance(table.this, exp.Identifier) else None
    while node.parent is not None and not table.db:
        inside.append(node)
        node = node.parent
        if clause := node.args.get("with_"):
            for cte in clause.expressions:
                own = any(cte is part for part in inside)
                if cte.alias.lower() == name and (not own or clause.recursive):
                    found: exp.CTE = cte
                    return found
                if own:
                    break
    return None


def _rename_attributes(query: exp.Query, views: list[View]) -> None:
    columns = [column for view in views for column in view.columns.values()]
    real = {column.name.lower() for column in columns} | {a.alias.lower() for a in query.find_all(exp.Alias)}
    renamed = {
        own.lower(): c.name for c in columns if (own := c.label or c.attribute) and own.lower() not in real
    }
    for column in query.find_all(exp.Column):
        if name := renamed.get(column.name.lower()):
            column.set("this", exp.to_identifier(name))
