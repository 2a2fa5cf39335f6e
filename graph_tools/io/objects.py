"""Turns Python values of any sort into one of the store's column types."""

from __future__ import annotations

import datetime as dt
import json
import numbers
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from typing import Any

import numpy as np
import pyarrow as pa

_TYPES = {
    frozenset({bool}): pa.bool_(),
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
    frozenset({dt.date}): pa.date32(),
    frozenset({dt.datetime}): pa.timestamp("us"),
}


class _Zoned(str):
    """A time with an offset, which is kept as ISO text."""


def column_of(values: Sequence[Any]) -> pa.Array:
    """The narrowest type that holds all the values. When they disagree, that is text."""
    values = [_plain(value) for value in values]
    if not any(isinstance(value, list) for value in values):
        return _scalars(values)
    # A lone value among lists is a list of one.
    rows = [value if isinstance(value, list) else [] if value is None else [value] for value in values]
    items = [item for row in rows for item in row]
    if any(isinstance(item, list | dict) for item in items):
        return text_column(values)
    offsets = pa.array(np.cumsum([0, *map(len, rows)]), pa.int32())
    return pa.ListArray.from_arrays(offsets, _scalars(items), mask=pa.array([v is None for v in values]))


def text_column(values: Sequence[Any]) -> pa.Array:
    """The values as text, with null for those that are missing or empty."""
    return pa.array([_text(_plain(value)) for value in values], pa.large_string())


def id_text(value: Any) -> str | None:
    """A value as an id. Spreadsheets and data frames turn 7 into 7.0, and it is still the node 7."""
    if isinstance(value, str):
        return valid_text(value).strip() or None
    if isinstance(value, float | Decimal) and abs(float(value)) < 2**53 and value == int(value):
        return str(int(value))
    return str(value) if isinstance(value, Decimal) else _text(_plain(value))


def valid_text(text: str) -> str:
    """Python allows lone surrogates in a string, and UTF-8 does not."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _scalars(values: list[Any]) -> pa.Array:
    kinds = frozenset(type(value) for value in values if value is not None)
    if kinds == {dt.date, dt.datetime}:
        return _scalars([dt.datetime.combine(v, dt.time()) if type(v) is dt.date else v for v in values])
    if kinds == {_Zoned, dt.datetime}:
        values = [f"{v.isoformat()}+00:00" if type(v) is dt.datetime else v for v in values]
    if kinds in _TYPES:
        try:
            return pa.array(values, _TYPES[kinds])
        except (OverflowError, pa.ArrowInvalid):
            kinds |= {Decimal}
    if Decimal in kinds and kinds <= {Decimal, int, float}:
        # A number too long even for a decimal keeps its digits as text.
        with suppress(TypeError, ValueError):
            exact = pa.array([None if value is None else Decimal(str(value)) for value in values])
            return exact.cast(pa.decimal128(38, exact.type.scale))
    return pa.array(map(_text, values), pa.large_string())


def _plain(value: Any, depth: int = 0) -> Any:
    """The value as built-in types only. NaN and the empty string are missing, as in a table."""
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[D]" if value.dtype == "datetime64[D]" else "datetime64[us]").item()
    elif isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    elif isinstance(value, Enum):
        value = value.name
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return valid_text(str(value)) or None
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, Decimal) and value.is_finite() and Decimal(f"{float(value):.15g}") != value:
        return value
    if isinstance(value, dt.timedelta):
        return _clock(value)
    if isinstance(value, numbers.Real | Decimal):
        return float(value) if value == value else None
    if isinstance(value, dt.date):
        return _moment(value) if value == value else None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    # The limit stops a container that holds itself.
    if depth < 8 and isinstance(value, Mapping):
        return {valid_text(str(key)): _plain(item, depth + 1) for key, item in value.items()}
    if depth < 8 and isinstance(value, list | tuple | Set):
        return [_plain(item, depth + 1) for item in (_ordered(value) if isinstance(value, Set) else value)]
    return valid_text(str(value))


def _moment(value: dt.date) -> dt.date | _Zoned:
    if not isinstance(value, dt.datetime):
        return dt.date(value.year, value.month, value.day)
    local = dt.datetime.combine(value.date(), value.time())
    offset = value.utcoffset()
    return _Zoned(local.replace(tzinfo=dt.timezone(offset)).isoformat()) if offset else local


def _clock(span: dt.timedelta) -> str:
    hours, rest = divmod(abs(span), dt.timedelta(hours=1))
    return f"{'-' if span < dt.timedelta() else ''}{hours}{str(rest)[1:]}"


def _ordered(items: Set[Any]) -> list[Any]:
    try:
        return sorted(items)
    except TypeError:
        return sorted(items, key=str)


def _text(value: Any) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return None if value is None else str(value)
