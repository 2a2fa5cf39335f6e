"""Whether an answer is the gold one."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice, product
from typing import Any

Rows = Sequence[Sequence[Any]]

_SPARE_COLUMNS = 2
_ARRANGEMENTS = 5000
_DATES = ("%B %d, %Y", "%d %B %Y", "%Y/%m/%d", "%d-%b-%Y")


def gold_items(gold: str | Sequence[str], answer: Sequence[str] = ()) -> set[str]:
    """A gold answer as a set. One string is a list joined with ", ", which names may also hold."""
    if not isinstance(gold, str):
        return {_plain(item) for item in gold}
    given, parts, items = {_plain(item) for item in answer}, gold.split(", ") if gold else [], set()
    while parts:
        size = next((n for n in range(min(len(parts), 8), 1, -1) if _plain(", ".join(parts[:n])) in given), 1)
        items.add(_plain(", ".join(parts[:size])))
        parts = parts[size:]
    return items


def is_exact(answer: Sequence[str], gold: str | Sequence[str]) -> bool:
    """The same set, apart from letter case and the spelling of numbers."""
    return {_plain(item) for item in answer} == gold_items(gold, answer)


def rows_in(answer: Mapping[str, Any]) -> Rows:
    """An answer's table, or else its items as one column."""
    rows: Rows = answer["table"]["rows"] if answer.get("table") else [[item] for item in answer["answer"]]
    return rows


def same_rows(given: Rows, gold: Rows, ordered: bool = False) -> bool:
    """The distinct rows agree, with the columns in any order and up to two more than the gold has."""
    ours, theirs = ([tuple(map(_comparable, row)) for row in rows] for rows in (given, gold))
    wanted = _filled(theirs)
    if not ours or not wanted:
        return not _filled(ours) and not wanted
    if len(ours[0]) > len(wanted[0]) + _SPARE_COLUMNS:
        return False
    held = [set(column) - {""} for column in zip(*ours, strict=True)]
    choices = [
        [at for at, values in enumerate(held) if values == set(column) - {""}]
        for column in zip(*wanted, strict=True)
    ]
    for columns in islice(product(*choices), _ARRANGEMENTS):
        picked = _filled([tuple(row[at] for at in columns) for row in ours])
        if len(set(columns)) == len(columns) and (
            picked == wanted if ordered else set(picked) == set(wanted)
        ):
            return True
    return False


def _filled(rows: Sequence[tuple[str, ...]]) -> list[tuple[str, ...]]:
    return [row for row in dict.fromkeys(rows) if any(row)]


def _comparable(cell: Any) -> str:
    """Numbers count to five figures, and to two decimals at most above 1.

    Dates count however they are spelt.
    """
    text = "" if cell is None else str(cell).strip()
    if any(map(str.isdigit, text)):
        with suppress(ValueError, OverflowError):
            number = float(text)
            return (
                str(int(number))
                if number.is_integer()
                else f"{round(number, 2 if abs(number) > 1 else 20):.5g}"
            )
        for form in ("", "%Y-%m", *_DATES):
            with suppress(ValueError):
                return (datetime.strptime(text, form) if form else datetime.fromisoformat(text)).isoformat()
    return text.lower()


def _plain(item: str) -> str:
    text = str(item).strip().casefold()
    if "." not in text:
        return text
    try:
        number = float(text)
    except ValueError:
        return text
    return f"{number:.6f}".rstrip("0").removesuffix(".") if math.isfinite(number) else text
