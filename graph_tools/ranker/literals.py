"""The numbers and dates that a question spells out."""

from __future__ import annotations

import calendar
import re
from dataclasses import dataclass

from graphwright.graph_tools.ranker.english import Token

NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SCALES = {"k": 10**3, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_MONTHS = {
    name.lower(): n
    for names in (calendar.month_name, calendar.month_abbr)
    for n, name in enumerate(names)
    if n
}
_MONTH = "|".join(sorted(_MONTHS, key=len, reverse=True))
_LITERAL = re.compile(
    rf"""(?<![^\W_])(?:(?P<iso>\d{{4}}-\d\d-\d\d)
    |(?:(?P<day>\d\d?)(?:st|nd|rd|th)?\s+)?(?P<month>{_MONTH})\s+(?:(?P<day2>\d\d?)(?:st|nd|rd|th)?,?\s+)?(?P<year>\d{{4}})
    |(?P<decade>\d{{3}}0)s
    |(?P<number>(?:(?<=\s)-)?\d{{1,18}}(?:,\d{{3}}){{0,5}}(?:\.\d+)?)(?:\s*(?P<scale>{"|".join(_SCALES)}))?
    |(?P<word>{"|".join(NUMBER_WORDS)}))(?![^\W_])""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)


@dataclass(frozen=True)
class Written:
    """A number or a day has low == high; a month or a decade is a range."""

    start: int
    end: int
    low: int | float | str
    high: int | float | str


def find_literals(text: str, tokens: list[Token]) -> list[Written]:
    found = []
    for match in _LITERAL.finditer(text):
        inside = [
            at for at, token in enumerate(tokens) if token.start < match.end() and token.end > match.start()
        ]
        if inside:
            found.append(Written(inside[0], inside[-1] + 1, *_bounds(match)))
    return found


def _bounds(match: re.Match[str]) -> tuple[int | float | str, int | float | str]:
    if match["month"]:
        year, month, day = (
            max(1, int(match["year"])),
            _MONTHS[match["month"].lower()],
            match["day"] or match["day2"],
        )
        first, last = (int(day), int(day)) if day else (1, calendar.monthrange(year, month)[1])
        return f"{year:04}-{month:02}-{first:02}", f"{year:04}-{month:02}-{last:02}"
    if match["decade"]:
        year = int(match["decade"])
        return year, year + (99 if year % 100 == 0 and year < 2000 else 9)
    if match["number"]:
        number = float(match["number"].replace(",", "")) * _SCALES.get((match["scale"] or "").lower(), 1)
        return (int(number),) * 2 if number.is_integer() else (number, number)
    value = match["iso"] or NUMBER_WORDS.index(match["word"].lower()) + 1
    return value, value


def tests_for(operator: str, literal: Written) -> tuple[tuple[str, int | float | str], ...]:
    if operator == "=" and literal.low != literal.high:
        return (">=", literal.low), ("<=", literal.high)
    return ((operator, literal.high if operator in (">", "<=") else literal.low),)
