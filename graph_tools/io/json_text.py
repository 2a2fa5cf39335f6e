"""JSON and JSON Lines, parsed within the limits and without losing digits or repeated keys."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.contents import find_name
from graphwright.graph_tools.io.decoding import read_text
from graphwright.graph_tools.io.limits import JSON_TEXT, check_brackets

_BLANK = re.compile(r"\s*")


@dataclass(frozen=True)
class JsonRows:
    rows: list[Any]
    numbers: Sequence[int]
    unit: str
    """Whether `numbers` count lines or the items of an array."""


def read_json(path: Path) -> JsonRows:
    return parse_json(read_text(path), path)


def parse_json(data: bytes, path: Path) -> JsonRows:
    """The values that follow one another in a file: one for JSON, and many for JSON Lines.

    A fraction is a Decimal, because as an id 2304.07630 is not 2304.0763.
    """
    check_brackets(data, JSON_TEXT, path)
    text = data.decode()
    decoder = json.JSONDecoder(parse_float=Decimal, object_pairs_hook=_object, strict=False)
    values, lines, line, counted_to, end = [], [], 1, 0, 0
    while (blank := _BLANK.match(text, end)) and (start := blank.end()) < len(text):
        line += text.count("\n", counted_to, start)
        counted_to = start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # A line that was cut short is only noticed on the next one.
            cut = error.lineno > line and error.colno == 1 and text.startswith('{"', start)
            place = f"line {line}" if cut else f"line {error.lineno}, column {error.colno}"
            raise InputError(f"{path}, {place}: not JSON ({error.msg}).") from None
        except (ValueError, ArithmeticError) as error:
            cause = error if isinstance(error, InputError) else "a number is too large."
            raise InputError(f"{path}, in the value that starts on line {line}: {cause}") from None
        values.append(value)
        lines.append(line)
    if not values:
        raise InputError(f"{path}: the file is empty.")
    return JsonRows(values, lines, "line")


def as_rows(found: JsonRows, expected: Sequence[Sequence[str]] = ()) -> JsonRows:
    """The rows of JSON Lines, of an array, or of an object that only wraps an array of rows."""
    value = found.rows[0]
    if len(found.rows) == 1 and isinstance(value, dict):
        arrays = [v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        if len(arrays) == 1 and not (expected and all(find_name(value, usual) for usual in expected)):
            value = arrays[0]
    if len(found.rows) == 1 and isinstance(value, list):
        return JsonRows(value, range(1, len(value) + 1), "item")
    return found


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"the key {key[:40]!r} appears twice in one object. Keep one.")
    return value
