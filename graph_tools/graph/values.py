"""Attribute values: their kinds, how they are written, and how they compare."""

from __future__ import annotations

import datetime as dt
import math
import re
from decimal import Decimal
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.amounts import amounts_in, filled, usable_amounts
from graphwright.graph_tools.graph.readings import (
    CLOCK,
    MOMENT,
    NUMBER,
    WHOLE,
    as_written,
    in_utc,
    keys_of,
    reading_of,
)
from graphwright.graph_tools.graph.texts import is_text, matches_all

Kind = Literal["text", "number", "date", "boolean"]

_NUMBER = r"^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$"
_ORDERINGS = {
    "=": "equal",
    "<": "less",
    "<=": "less_equal",
    ">": "greater",
    ">=": "greater_equal",
}
COMPARISONS = ("=", "!=", "<", "<=", ">", ">=", "contains")


def is_list(values: pa.Array) -> bool:
    return bool(pa.types.is_list(values.type) or pa.types.is_large_list(values.type))


def kind_of(values: pa.Array) -> Kind:
    element = values.type.value_type if is_list(values) else values.type
    if pa.types.is_integer(element) or pa.types.is_floating(element) or pa.types.is_decimal(element):
        return "number"
    if pa.types.is_temporal(element):
        return "date"
    return "boolean" if pa.types.is_boolean(element) else "text"


def is_numbers(values: pa.Array) -> bool:
    """Whether each cell is one number, of any width."""
    return kind_of(values) == "number" and not is_list(values)


def spell(value: Any) -> str:
    """A value as it stands in an answer."""
    if isinstance(value, float):
        return np.format_float_positional(rounded(value), trim="-")
    if isinstance(value, Decimal):
        return f"{value:f}"
    return value.isoformat() if isinstance(value, dt.date) else str(value)


def rounded(value: float) -> float:
    """Fifteen digits hide the noise of binary arithmetic: 0.1 + 0.2 is 0.3. A large sum keeps its cents."""
    return float(f"{value:.15g}") if abs(value) < 1e12 else round(value, 3)


def present(column: pa.Array) -> tuple[NDArray[np.int64], pa.Array]:
    """The values that are not missing, with lists unpacked, and the position that each came from."""
    positions = np.arange(len(column))
    if is_list(column):
        positions, column = pc.list_parent_indices(column).to_numpy(), pc.list_flatten(column)
    valid = pc.invert(pc.is_null(column, nan_is_null=True))
    return positions[_mask(valid)], column.filter(valid)


def numbers_if_possible(values: pa.Array) -> pa.Array:
    """Text that is all numbers, as numbers. Triples keep years and prices as the names of nodes."""
    if kind_of(values) != "text":
        return values
    numbers = _numbers_in(values)
    return values if numbers.null_count else numbers


def for_ordering(values: pa.Array) -> pa.Array:
    """What to rank values by. `$980` is a number, `9:20` a time, and a spreadsheet's error is null."""
    reading = reading_of(values) if is_text(values.type) else None
    if reading is None:
        return values
    if reading is WHOLE:
        digits = pc.utf8_ltrim(filled(values), "+")
        return digits.cast(pa.int64() if pc.max(pc.utf8_length(digits)).as_py() < 19 else pa.decimal128(38))
    if reading.kind == "number":
        return _numbers_in(values) if reading is NUMBER else amounts_in(values)
    if reading is MOMENT:
        return in_utc(values)
    return _durations(keys_of(values, reading))


def moment_in(number: int) -> dt.datetime | None:
    """The time that a number such as 20240131 or a Unix time stands for, where times are compared with it."""
    days = compact_dates(pa.array([str(number)]))
    if days is not None:
        return dt.datetime.combine(days[0].as_py(), dt.time())
    unit = next((unit for unit in (1, 10**3, 10**6, 10**9) if 10**8 <= number / unit < 10**10), None)
    return dt.datetime(1970, 1, 1) + dt.timedelta(microseconds=number * 10**6 // unit) if unit else None


def _durations(seconds: pa.Array) -> pa.Array:
    return pc.round(pc.multiply(seconds.cast(pa.float64()), 1e6)).cast(pa.int64()).cast(pa.duration("us"))


def compare(values: pa.Array, comparison: str, wanted: Any) -> NDArray[np.bool_]:
    """Which of the values stand in that comparison (any but `!=`) to the wanted one."""
    if comparison == "contains":
        return _mask(pc.match_substring(values.cast(pa.large_string()), spell(wanted), ignore_case=True))
    values, wanted = _alike(values, comparison, wanted)
    return _mask(pc.call_function(_ORDERINGS[comparison], [values, pa.scalar(wanted)]))


def among(values: pa.Array, wanted: pa.Array) -> NDArray[np.bool_]:
    """Which of the values equal any of the wanted ones."""
    if kind_of(values) == kind_of(wanted) == "text":
        return _mask(pc.is_in(pc.utf8_lower(values), value_set=pc.utf8_lower(wanted).cast(values.type)))
    if values.type == wanted.type:
        return _mask(pc.is_in(values, value_set=wanted))
    found = np.zeros(len(values), dtype=bool)
    for one in wanted.to_pylist():
        found |= compare(values, "=", one)
    return found


def _alike(values: pa.Array, comparison: str, wanted: Any) -> tuple[pa.Array, Any]:
    kind, text = kind_of(values), spell(wanted).strip()
    # A float is taken as it is, because its spelling is rounded.
    number = wanted if isinstance(wanted, float) else _number(text)
    if kind == "text":
        return _text_alike(values, comparison, wanted, text, number)
    if kind == "number":
        if number is None:
            raise ProgramError(f'These values are numbers, and "{text}" is not one.')
        if isinstance(number, int) and pa.types.is_integer(values.type):
            return values, number
        if pa.types.is_decimal(values.type) and len(exact := f"{Decimal(text):f}") < 38:
            return values.cast(pa.decimal256(values.type.precision, values.type.scale)), Decimal(exact)
        return _floats(values), float(number)
    if pa.types.is_time(values.type) or pa.types.is_duration(values.type):
        if pa.types.is_time(values.type):
            values = values.cast(pa.time64("us"), safe=False).cast(pa.int64()).cast(pa.duration("us"))
        if isinstance(wanted, dt.timedelta):
            return values, wanted
        if not CLOCK.fits(text):
            raise ProgramError(f'These values are times, and "{text}" is not one. Write it as H:MM:SS.')
        return values, for_ordering(pa.array([text]))[0].as_py()
    if kind == "boolean":
        if text.lower() not in ("true", "false"):
            raise ProgramError(f'These values are true or false, and "{text}" is neither.')
        return values, text.lower() == "true"
    if isinstance(number, int):
        moment = moment_in(number)
        if moment is None:
            return pc.year(values), number
        text = str(moment.date() if number < 10**8 else moment)
    return _dates_alike(values, text)


def _text_alike(
    values: pa.Array, comparison: str, wanted: Any, text: str, number: float | None
) -> tuple[pa.Array, Any]:
    try:
        by_letters = comparison == "=" and number is None and not text[:1].isdigit()
        reading = reading_of(values) if is_text(values.type) and not by_letters else None
    except ProgramError:
        if comparison != "=":
            raise
        reading = None
    if reading is MOMENT:
        zoned = re.search(r":\d\d(\.\d+)?(Z|[-+][\d:]+)$", text)
        return _alike(in_utc(values) if zoned else as_written(values), comparison, wanted)
    if reading is not None and reading.kind != "number":
        if reading.fits(text):
            return for_ordering(values), _durations(keys_of(pa.array([text]), reading))[0].as_py()
        if comparison != "=":
            raise ProgramError(f'"{text}" is not {reading.noun}, as these values are.')
    elif comparison != "=" or not isinstance(wanted, str):
        limit = _amount(text, number)
        if reading is not None and limit is not None:
            return _alike(for_ordering(values), comparison, limit if number is None else wanted)
        if number is not None:
            return _numbers_in(values), float(number)
    return pc.utf8_lower(values), pc.utf8_lower(text).as_py()


def _floats(numbers: pa.Array) -> pa.Array:
    # By way of text, a decimal becomes the float that is nearest to it.
    numbers = numbers.cast(pa.string()) if pa.types.is_decimal(numbers.type) else numbers
    return numbers.cast(pa.float64(), safe=False)


def _amount(text: str, number: float | None) -> float | None:
    found = usable_amounts(pa.array([text])) if number is None else pa.array([float(number)])
    return None if found is None else found[0].as_py()


def _dates_alike(values: pa.Array, text: str) -> tuple[pa.Array, Any]:
    try:
        moment = dt.datetime.fromisoformat(text)
    except ValueError:
        raise ProgramError(
            f'These values are dates, and "{text}" is not one. Write a year, or a date as YYYY-MM-DD.'
        ) from None
    if len(text) <= len("YYYY-MM-DD"):
        return values.cast(pa.date32()), moment.date()
    if moment.tzinfo:
        moment = moment.astimezone(dt.UTC).replace(tzinfo=None)
    return values.cast(pa.timestamp("us"), safe=False), moment


def _number(text: str) -> int | float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    if not math.isfinite(number):
        return None
    return int(text) if text.lstrip("+-").isdecimal() and abs(number) < 2**63 else number


def _numbers_in(texts: pa.Array) -> pa.Array:
    numeric = pc.if_else(pc.match_substring_regex(texts, _NUMBER), texts, None)
    return pc.utf8_trim_whitespace(numeric).cast(pa.float64())


def _mask(flags: pa.Array) -> NDArray[np.bool_]:
    return np.asarray(flags.fill_null(False).to_numpy(zero_copy_only=False), dtype=bool)


def compact_dates(cells: pa.Array) -> pa.Array | None:
    """The dates, if every cell is one such as 20240131. As numbers, a month's end would be 70 days long."""
    texts = cells.cast(pa.string())
    pattern = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])$"
    if not all(matches_all(part, pattern) for part in (texts[:50], texts)):
        return None
    try:
        return pc.replace_substring_regex(texts, r"(....)(..)(..)", r"\1-\2-\3").cast(pa.date32())
    except ValueError:
        return None
