"""Gives a column of text its real type, but only when every cell agrees and nothing is lost."""

from __future__ import annotations

import json
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.amounts import ERROR_CELL
from graphwright.graph_tools.graph.build import Column
from graphwright.graph_tools.graph.readings import ID_NAME
from graphwright.graph_tools.io.dates import counted_times, times_in
from graphwright.graph_tools.io.objects import column_of

# These mean "missing" among numbers, dates and booleans. In a column of text they are text.
_MISSING = pa.array(
    [
        *("NA", "N/A", "n/a", "n.a.", "NaN", "nan", "NaT", "<NA>", "null", "NULL", "None", "\\N", "-", "--"),
        *("\u2013", "\u2014", "0000-00-00", "0000-00-00 00:00:00"),
    ]
)

_WHOLE = r"(0|[1-9]\d*)"
_EXPONENT = r"([eE][-+]?\d+)?"
_INTEGER = rf"[-+]?{_WHOLE}"
_DECIMAL = rf"[-+]?({_WHOLE}(\.\d*)?|\.\d+){_EXPONENT}"
_POINT_STYLE = rf"{_DECIMAL}|[-+]?[1-9]\d{{0,2}}(,\d{{3}})+(\.\d+)?"
_COMMA_STYLE = rf"[-+]?({_WHOLE}(,\d+)?{_EXPONENT}|[1-9]\d{{0,2}}(\.\d{{3}})+(,\d+)?)"
_NUMBER = f"{_POINT_STYLE}|{_COMMA_STYLE}"
# An ordinary space is left out: it also parts phone numbers and codes.
_GROUP_MARK = "[\u00a0\u202f\u2009]"
_GROUPED = rf"[-+]?[1-9]\d{{0,2}}({_GROUP_MARK}\d{{3}})+([.,]\d+)?"
# More digits than a float holds. A program that prints a float writes up to 17, which lose nothing.
_TOO_LONG = r"-?(\d{16,}.*|[1-9]\d{11}[\d.]{4,}[1-9]0*|[0.]*[1-9](\.?\d){16,}\.?[1-9]0*)"
_PHONE = r"\+\d{7,}"
_LOCAL_DATE = r"\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})( \d\d?:\d\d.*)?"


def is_missing(text: Column) -> Column:
    """Which cells stand for no value, as `NA` and `#DIV/0!` do."""
    missing = pc.is_in(text, _MISSING)
    if pc.any(pc.or_(pc.starts_with(text, "#"), pc.starts_with(text, "Err:"))).as_py():
        return pc.or_(missing, _matches(text, ERROR_CELL))
    return missing


def infer_type(name: str, text: Column, *, decimal_comma: bool) -> tuple[Column, str | None]:
    """The typed column, and the reason if it stays text only because it can be read in two ways."""
    if text.null_count == len(text):
        return text, None
    cells = text
    missing = is_missing(text)
    if pc.any(missing).as_py():
        cells = pc.if_else(missing, None, text)
    try:
        if _all(cells, r"(?s)\[.*\]"):
            return _lists(cells), None
        if ID_NAME.search(name):
            return text, None
        if _all(cells, f"{_NUMBER}|{_GROUPED}") and not _any(cells, _PHONE):
            if not pc.all(pc.string_is_ascii(cells)).as_py():
                cells = pc.replace_substring_regex(cells, _GROUP_MARK, "")
            if doubt := _doubt_about_numbers(cells, decimal_comma):
                return text, doubt
            numbers = _numbers(cells, decimal_comma)
            return numbers if pa.types.is_decimal(numbers.type) else counted_times(name, numbers), None
        if _all(cells, "(?i)true|false"):
            return pc.equal(pc.utf8_lower(cells), "true"), None
        if (times := times_in(cells, name)) is not None:
            return times, None
    except (ValueError, RecursionError):
        # The shape fits and the value does not: a number of more than 38 digits.
        return text, None
    if _all(cells, _LOCAL_DATE):
        return text, f"{_example(cells, '.+')!r} is not an ISO date; write dates as YYYY-MM-DD"
    return text, _odd_one_out(cells)


def _odd_one_out(cells: Column) -> str | None:
    """One stray cell keeps a column of numbers as text, and nobody would notice."""
    if pc.mean(_matches(cells[:1000], _NUMBER).cast(pa.int8())).as_py() in (None, 0):
        return None
    odd = cells.filter(pc.invert(_matches(cells, rf"{_NUMBER}|\d+")))
    if 0 < len(odd) <= (len(cells) - cells.null_count) / 4:
        return f"{odd[0].as_py()[:40]!r} is not a number, as most of its cells are"
    return None


def _matches(cells: Column, pattern: str) -> Column:
    return pc.match_substring_regex(cells, f"^(?:{pattern})$")


def _all(cells: Column, pattern: str) -> bool:
    # The top rows rule out most patterns without a pass over the whole column.
    if pc.all(_matches(cells[:100], pattern)).as_py() is False:
        return False
    return bool(pc.all(_matches(cells, pattern)).as_py())


def _any(cells: Column, pattern: str) -> bool:
    return bool(pc.any(_matches(cells, pattern)).as_py())


def _example(cells: Column, pattern: str) -> str:
    return str(cells.filter(_matches(cells, pattern))[0].as_py())


def _doubt_about_numbers(cells: Column, decimal_comma: bool) -> str | None:
    if _all(cells, _INTEGER):
        return None
    point, comma = _all(cells, _POINT_STYLE), _all(cells, _COMMA_STYLE)
    if point and not comma:
        return None
    if not point and not comma:
        return "it mixes decimal points and decimal commas"
    # Semicolons announce decimal commas, which makes the point the doubtful mark.
    mark = r".*\..*" if decimal_comma else ".*,.*"
    if not _any(cells, mark) or (not point and (decimal_comma or _any(cells, r".*\..*"))):
        return None
    return (
        f"{_example(cells, mark)!r} can be read in two ways; "
        f"write numbers as {'1234,5' if decimal_comma else '1234.5'}"
    )


def _numbers(cells: Column, decimal_comma: bool) -> Column:
    if not _all(cells, _INTEGER):
        comma = _all(cells, _COMMA_STYLE) if decimal_comma else not _all(cells, _POINT_STYLE)
        cells = pc.replace_substring(cells, "." if comma else ",", "")
        cells = pc.replace_substring(cells, ",", ".")
    cells = pc.utf8_ltrim(cells, "+")
    if _all(cells, _INTEGER):
        try:
            return cells.cast(pa.int64())
        except ValueError:
            return cells.cast(pa.decimal128(38))
    numbers = cells.cast(pa.float64())
    if pc.any(pc.is_inf(numbers)).as_py():
        raise ValueError("too large for a float")
    digits = pc.binary_length(pc.ascii_ltrim(cells, "-0."))
    long = cells.filter(pc.or_(pc.greater(digits, 17), pc.greater(pc.abs(numbers), 1e11)))
    if len(long) and _any(long, _TOO_LONG) and not _any(cells, ".*[eE].*"):
        scale = pc.max(pc.binary_length(pc.replace_substring_regex(cells, r"^[^.]*\.?", ""))).as_py()
        with suppress(ValueError):
            return cells.cast(pa.decimal128(38, scale))
    return numbers


def _lists(cells: Column) -> Column:
    distinct = pc.unique(cells).drop_null()
    lists = column_of([json.loads(cell) for cell in distinct.to_pylist()])
    if not pa.types.is_nested(lists.type):
        raise ValueError("not flat lists")
    return lists.take(pc.index_in(cells, distinct))
