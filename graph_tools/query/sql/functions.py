"""Which functions a query may call: those of DuckDB's own catalogue that depend on their arguments alone."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache

import duckdb
from sqlglot import exp

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.operations.base import quoted

_GRAMMAR = """array_contained_by array_contains_all array_overlaps array_size at_time_zone coalesce
current_time current_timestamp date extract grouping grouping_id ifnull initcap localtime localtimestamp
percentile_cont percentile_disc regexp_i_like try unnest"""
"""The parser knows these, so the catalogue has no function for them."""
_NOT_PURE = re.compile(
    r"__|pg_|current_(?!date|local)|getenv|getvariable|version|txid_|in_search_path|\w*user$|index_key"
    r"|json_(de)?serialize|combine|finalize|to_aggregate_state|variant_bytes"
)
"""The catalogue does not mark these, which read the engine's state or take its inner formats."""
_SIZED = "array_resize bitstring equi_width_bins generate_series list_resize lpad range repeat rpad"
"""These make a value as large as a number says, which DuckDB's limit on memory does not count."""
_LARGEST = 1000
_MOST_FIELDS = 100
_TABLE_FUNCTIONS = ("generate_series", "range", "json_each", "json_tree")
_SYNTAX = (
    *(exp.Cast, exp.Case, exp.If, exp.Exists, exp.Connector, exp.Array, exp.Collate, exp.Struct),
    *(exp.CurrentDate, exp.CurrentTimestamp),
)
_UNPARSED = (exp.Anonymous, exp.AnonymousAggFunc)


@dataclass(frozen=True)
class Functions:
    pure: frozenset[str]
    others: frozenset[str]
    aggregates: frozenset[str]


@cache
def known_functions() -> Functions:
    with duckdb.connect(config={"threads": 1}) as database:
        rows = database.execute(
            "SELECT DISTINCT lower(function_name), function_type, has_side_effects, schema_name, "
            "macro_definition FROM duckdb_functions()"
        ).fetchall()
    values = [row for row in rows if row[1] in ("scalar", "aggregate", "window", "macro")]
    pure = {name for name, _, _, schema, _ in values if schema == "main" and not _NOT_PURE.match(name)}
    pure -= {name for name, _, has_effects, _, _ in values if has_effects} | set(_SIZED.split())
    pure |= set(_GRAMMAR.split())
    others = {row[0] for row in rows} - pure
    aggregates = {row[0] for row in values if row[1] == "aggregate"}
    macros = [(name, _called(body)) for name, _, _, _, body in values if body]
    while tainted := {name for name, called in macros if called & others} - others:
        others |= tainted
    aggregates |= {name for name, called in macros if called & aggregates}
    return Functions(frozenset(pure - others), frozenset(others), frozenset(aggregates))


def makes_rows(source: exp.Expr | None) -> bool:
    """Whether it is a table function that reads nothing. Its rows stream, within the query's limits."""
    if not isinstance(source, exp.Func) or not isinstance(source.parent, exp.Table | exp.Lateral):
        return False
    known = isinstance(source, exp.GenerateSeries) or _names(source)[0] in _TABLE_FUNCTIONS
    return known and not source.parent.args.get("db")


def check_function(call: exp.Func, written: Callable[[exp.Expr], str]) -> None:
    known, names = known_functions(), _names(call)
    if {"format", "printf"} & set(names) and not _is_narrow(call):
        raise ProgramError(
            "printf and format cannot be used unless the query itself states its format, "
            f"with up to {_MOST_FIELDS} fields and widths of up to {_LARGEST:,}."
        )
    if isinstance(call, _SYNTAX) or not known.pure.isdisjoint(names) or makes_rows(call) or _is_small(call):
        return
    if not isinstance(call, _UNPARSED):
        # sqlglot has its own name for it, or it is an operator. What counts is what DuckDB is given.
        called = _called(written(_alone(call)))
        if not called & (known.others | set(names)):
            return
    name = call.meta.get("spelling", names[0]).lower()
    refusal = f"The function {quoted(name[:60])} cannot be used"
    if name in ("generate_series", "range"):
        raise ProgramError(
            f"{refusal} for a list, except on whole numbers up to {_LARGEST:,}. Use it in FROM."
        )
    if name in ("lpad", "rpad", "repeat"):
        raise ProgramError(f"{refusal} unless the query itself states its width, of up to {_LARGEST:,}.")
    if name in known.others:
        raise ProgramError(f"{refusal}: a query reads the graph alone, within limits, and is never random.")
    like = ", ".join(get_close_matches(name[:60], known.pure, 8, cutoff=0))
    raise ProgramError(f"{refusal}. Those that can include {like}.")


def _names(call: exp.Func) -> list[str]:
    return [name.lower() for name in ([call.name] if isinstance(call, _UNPARSED) else call.sql_names())]


def _called(sql: str) -> set[str]:
    """Some functions, such as CURRENT_USER, have no brackets."""
    bare = re.sub(r"'[^']*'", "''", sql).replace('"', "").lower()
    return set(re.findall(r"\w+(?=\()|^\w+$", bare))


def _alone(call: exp.Func) -> exp.Expr:
    """Less the calls in its arguments, which are checked by themselves."""
    own = call.copy()
    for part in list(own.find_all(exp.Func, exp.Query))[1:]:
        part.replace(exp.column("x"))
    return own


def _is_narrow(call: exp.Func) -> bool:
    """As with `_SIZED`, a width makes a value as large as it says, in one step."""
    if not isinstance(call, exp.Format) or not call.this.is_string:
        return False
    # Each function's fields are plain text to the other.
    pattern = r"\{\{|(\{[^}]*)" if call.args.get("is_fmt") else r"%%|(%[^a-zA-Z%]*)"
    fields = [field for field in re.findall(pattern, call.name) if field]
    widths = [float(digits) for field in fields for digits in re.findall("[0-9]+", field)]
    is_open = any("{" in field[1:] if field[0] == "{" else "*" in field for field in fields)
    return len(fields) <= _MOST_FIELDS and max(widths, default=0) <= _LARGEST and not is_open


def _is_small(call: exp.Func) -> bool:
    def within(size: exp.Expr | None, most: int = _LARGEST) -> bool:
        return size is not None and size.is_int and abs(int(size.to_py())) <= most

    if isinstance(call.parent, exp.Dot):  # `x.f(y)` has one more argument than it shows.
        return False
    match call:
        case exp.Pad():
            return within(call.expression)
        case exp.Repeat():
            return call.this.is_string and within(call.args["times"], _LARGEST // (len(call.name) or 1))
        case exp.GenerateSeries():
            return all(map(within, call.iter_expressions()))
    return False
