"""Dates as people write them, made ISO where the column leaves only one way to read them."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Sequence

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september", "october"),
    *("november", "december"),
)
_TIME = r"(?:[T ](\d\d?)(:\d\d(?::\d\d)?))?"
WRITTEN = rf"(\d{{1,4}}|[A-Za-z]{{3,9}})[-/. ] ?(\d\d?|[A-Za-z]{{3,9}})[-/., ] ?(\d{{1,4}}){_TIME}"
_WRITTEN = re.compile(WRITTEN, re.ASCII)
# Where the year, the month and the day stand.
_ORDERS = ((0, 1, 2), (2, 1, 0), (2, 0, 1))


def iso_dates(cells: Sequence[str]) -> list[str] | None:
    """None unless exactly one reading fits every cell: 22/01/2024 settles what 03/11/2023 means."""
    matches = [match for cell in cells if (match := _WRITTEN.fullmatch(cell))]
    readings = []
    for order in _ORDERS if len(matches) == len(cells) else ():
        try:
            readings.append([_iso(match, order) for match in matches])
        except ValueError:
            continue
    return readings[0] if readings and all(reading == readings[0] for reading in readings) else None


def _iso(match: re.Match[str], order: tuple[int, int, int]) -> str:
    year, month, day = (match[at + 1] for at in order)
    # 2024.1.2 is more often the version of a program than a date.
    if len(year) != 4 or (not order[0] and "." in match[0] and len(month + day) < 4):
        raise ValueError("not a year")
    named = [number for number, name in enumerate(_MONTHS, 1) if name.startswith(month.lower())]
    date = dt.date(int(year), named[0] if named else int(month), int(day))
    return f"{date} {int(match[4]):02}{match[5]}" if match[4] else str(date)
