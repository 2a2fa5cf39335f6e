"""Parses a query, and refuses all but one SELECT that reads the graph's tables with plain functions.

The engine is locked down as well. This check is what gives a refusal its clear message.
"""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping

import sqlglot
from sqlglot import exp
from sqlglot.dialects.dialect import DialectType
from sqlglot.errors import ErrorLevel, ParseError

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.operations.base import listed, quoted
from graphwright.graph_tools.query.sql.catalog import Catalog
from graphwright.graph_tools.query.sql.tables import View

MAX_LENGTH = 20_000

_FUNCTIONS = """
abs acos age any_value approx_count_distinct arg_max arg_min argmax argmin array_agg array_contained_by
array_contains array_contains_all array_length array_overlaps array_position array_size array_to_string ascii
asin at_time_zone atan atan2 avg bit_and bit_or bool_and bool_or cbrt ceil ceiling char_length chr coalesce
concat concat_ws contains corr cos count count_if covar_pop covar_samp cume_dist date date_add date_diff
date_part date_sub date_trunc datediff datepart day dayname dayofmonth dayofweek dayofyear degrees dense_rank
encode ends_with enum_code epoch epoch_ms exp extract first first_value flatten floor format from_hex greatest
group_concat hex hour if ifnull initcap instr isfinite isinf isnan isodow jaccard jaro_winkler_similarity json
json_array json_array_length json_contains json_exists json_extract json_extract_scalar json_extract_string
json_keys json_object json_type json_valid json_value julian lag last last_day last_value lead least left len
length levenshtein list list_aggregate list_append list_concat list_contains list_distinct list_extract
list_filter list_has list_has_all list_has_any list_intersect list_max list_min list_position list_prepend
list_reverse list_slice list_sort list_sum list_transform list_unique list_value ln log log10 log2 lower ltrim
make_date make_timestamp max max_by md5 median min min_by minute mod mode month monthname nth_value ntile
nullif octet_length percent_rank percentile_cont percentile_disc pi position pow power product quantile
quantile_cont quantile_disc quarter radians rank regexp_extract regexp_extract_all regexp_full_match
regexp_i_like regexp_matches regexp_replace regr_intercept regr_slope replace reverse right round row_number
rtrim second sign sin split_part sqrt starts_with stddev stddev_pop stddev_samp str_split str_split_regex
strftime string_agg string_split strip_accents strpos strptime substr substring sum tan time_bucket timezone
to_days to_hex to_json to_months to_timestamp to_years today translate trim trunc try_strptime typeof unhex
unnest upper var_pop var_samp variance week weekofyear year
"""
FUNCTIONS = frozenset(_FUNCTIONS.split())
"""None of these reads a file or a setting, is random, or makes data out of a number alone."""

_SYNTAX = (exp.Cast, exp.Case, exp.If, exp.Exists, exp.Connector, exp.Array, exp.Collate, exp.Struct)
_CLOCK = (exp.CurrentDate, exp.CurrentTimestamp)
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
_STATEMENTS = (exp.Pivot, exp.Describe, exp.Summarize, exp.Show, exp.Pragma)

logging.getLogger("sqlglot").setLevel(logging.ERROR)


def parse_query(text: str, dialect: DialectType = "duckdb") -> exp.Query:
    if len(text) > MAX_LENGTH:
        raise ProgramError(f"The query has {len(text):,} characters, and the limit is {MAX_LENGTH:,}.")
    try:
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
    if len(statements) != 1 or not isinstance(statements[0], exp.Query):
        raise ProgramError("Only a single SELECT can be run: the graph is read, and never changed.")
    return statements[0]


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
        if functions and isinstance(node, exp.Func) and not isinstance(node, (*_SYNTAX, *_CLOCK)):
            _check_function(node)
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
    """Those that are not the query's own, from a WITH."""
    return (table for table in list(query.find_all(exp.Table)) if definition_of(table) is None)


def definition_of(table: exp.Table) -> exp.CTE | None:
    node: exp.Expr = table
    inside: list[exp.Expr] = []
    while node.parent is not None and not table.db:
        inside.append(node)
        node = node.parent
        if clause := node.args.get("with_"):
            for cte in clause.expressions:
                own = any(cte is part for part in inside)
                if cte.alias.lower() == table.name.lower() and (not own or clause.recursive):
                    found: exp.CTE = cte
                    return found
                if own:
                    break
    return None


def _check_function(call: exp.Func) -> None:
    names = {call.name.lower()} if isinstance(call, exp.Anonymous | exp.AnonymousAggFunc) else set()
    if not names:
        names = {*map(str.lower, call.sql_names()), written(call).partition("(")[0].lower()}
    if names.isdisjoint(FUNCTIONS):
        name = quoted(min(names, key=len)[:60])
        raise ProgramError(f"The function {name} cannot be used. Those that can include {_like(min(names))}.")


def _like(name: str) -> str:
    from difflib import get_close_matches

    return ", ".join(get_close_matches(name, FUNCTIONS, 8, cutoff=0))


def _rename_attributes(query: exp.Query, views: list[View]) -> None:
    columns = [column for view in views for column in view.columns.values()]
    real = {column.name.lower() for column in columns} | {a.alias.lower() for a in query.find_all(exp.Alias)}
    renamed = {
        own.lower(): c.name for c in columns if (own := c.label or c.attribute) and own.lower() not in real
    }
    for column in query.find_all(exp.Column):
        if name := renamed.get(column.name.lower()):
            column.set("this", exp.to_identifier(name))
