"""Text that stands for a number or a time, such as an id or `9:20 AM`. It is kept, and compared by meaning.

SQL and the operations both ask `reading_of`, so they rank alike and refuse alike.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.amounts import amounts_in, filled, usable_amounts
from graphwright.graph_tools.graph.texts import matches_any

ID_NAME = re.compile(r"(?i:(^|[\W_])id)$|[a-z]I[dD]$")
MONTH_NAME = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)

_SAMPLE = 1000
_MONTH = "month(try_strptime(left(trim(x), 3), '%b'))"
_YEAR = r"TRY_CAST(regexp_extract(x, '\d{4}') AS INT)"
_CLOCK_PART = r"coalesce(TRY_CAST(regexp_extract(split_part(x, ':', {}), '[\d.]*\d') AS DOUBLE), 0)"
_HOUR = r"TRY_CAST(regexp_extract(x, '\d+') AS INT)"
_DAY = r"(?:[0-2]?\d|3[01])"
_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+Z?)?"
_LIKE_A_DATE = (
    rf"(?:{_DAY}[-/]{_DAY}[-/]\d\d(?:\d\d)?|{_DAY}\. ?{_DAY}\. ?\d{{4}}|[0-3]\d\.[01]\d\.\d\d"
    rf"|\d{{4}}[-/]{_DAY}[-/]{_DAY}|(?:[a-z]+,? )?{_DAY}(?:st|nd|rd|th)?[-/. ]*{MONTH_NAME}(?:[-/., ]+\d+)?"
    rf"|(?:[a-z]+,? )?{MONTH_NAME}[-/. ]+\d\d?(?:st|nd|rd|th)?(?:[-/, ]+\d+)?)(?:(?:[T:]|,? | at )\d\d?:.*)?"
)
_UNREAD_QUANTITY = (
    r"\d{1,3}(?: \d{3})+[.,]\d+|\d{1,2}(?: \d{3})+|P(?:\d+D)?T[\d.HMS]+"
    r"|(?:\d+ ?(?:d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?),? ?){2,}"
)
_NAMED_ZONE = r"[\w ,./-]{6,20}\d:\d\d(?::\d\d)?(?: ?[ap]m)? (?-i:[A-Z]{2,3}T)(?: \d{4})?"
_FORMULA = r"=.*[A-Z]\$?\d.*"


@dataclass(frozen=True)
class Reading:
    kind: Literal["number", "clock", "period", "moment"]
    noun: str
    pattern: str
    key: str
    """SQL for what the text `x` is ranked by."""

    def fits(self, text: str) -> bool:
        return bool(re.fullmatch(self.pattern, text.strip(), re.IGNORECASE))


WHOLE = Reading("number", "a number", r"[-+]?\d{1,38}", "TRY_CAST(x AS HUGEINT)")
NUMBER = Reading("number", "a number", r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", "TRY_CAST(x AS DOUBLE)")
CLOCK = Reading(
    "clock",
    "a time of day",
    r"\d+:[0-5]\d(?::[0-5]\d)?(?:\.\d+)?|\d\d?(?::[0-5]\d){0,2}[^\w:]?[ap]\.?m\.?",
    f"to_seconds(3600 * (CASE WHEN x ILIKE '%p%' THEN {_HOUR} % 12 + 12 WHEN x ILIKE '%a%' THEN {_HOUR} % 12 "
    f"WHEN x LIKE '%:%' THEN {_HOUR} END) + 60 * {_CLOCK_PART.format(2)} + {_CLOCK_PART.format(3)})",
)
MOMENT = Reading(
    "moment",
    "a time with an offset",
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?[-+]\d\d:\d\d",
    "make_timestamp(epoch_us(TRY_CAST(x AS TIMESTAMPTZ)))",
)
NANOSECONDS = (
    "CAST(epoch_us(TRY_CAST(x AS TIMESTAMPTZ)) AS HUGEINT) * 1000 "
    r"+ CAST(rpad(regexp_extract(x, '\.\d{6}(\d+)', 1), 3, '0') AS INT)"
)
"""SQL that ranks moments within a microsecond too."""
AS_WRITTEN = "TRY_CAST(left(x, -6) AS TIMESTAMP)"
"""SQL for a moment's day and hour where it happened."""

_PERIODS = (
    Reading("period", "a month", rf"{MONTH_NAME}\.?", _MONTH),
    Reading("period", "a month and a year", rf"{MONTH_NAME}[-/., ]*\d{{4}}", f"{_YEAR} * 12 + {_MONTH}"),
    Reading(
        "period",
        "a month or a quarter, and a year",
        r"(?:0?[1-9]|1[0-2])[-/]\d{4}|q[1-4][-/ ]\d{4}",
        f"{_YEAR} * 12 + {_HOUR}",
    ),
)
_YEAR_AND_MONTH = Reading(
    "period",
    "a year and a month",
    r"\d{4}[-/](?:0?[1-9]|1[0-2])",
    "TRY_CAST(left(x, 4) AS INT) * 12 + TRY_CAST(substr(x, 6) AS INT)",
)
_AMOUNT = (
    "(CASE WHEN regexp_matches(x, '[-(\u2212]') THEN -1 ELSE 1 END) * CASE WHEN x NOT LIKE '#%' THEN "
    "TRY_CAST(replace(regexp_replace(x, '[^0-9{}]', '', 'g'), ',', '.') AS DOUBLE) END"
)


def reading_of(texts: pa.Array) -> Reading | None:
    """What the text stands for, or None if it is words. Raises ProgramError where it takes a guess."""
    top = pc.unique(filled(texts.drop_null()[:_SAMPLE])).drop_null()
    if not len(top) or not matches_any(top, rf"(?i)\d|^{MONTH_NAME}\.?$"):
        return None
    if len(formulas := top.filter(_matches(top, _FORMULA))):
        raise _refusal(f"{_shown(formulas)} is a formula with no saved value", "Save it from a spreadsheet")
    for reading in (MOMENT, CLOCK, *_PERIODS):
        # May and June are names too, so months must be nearly all.
        if _is_usual(top, reading.pattern, 0.8 if reading is _PERIODS[0] else 0.5):
            cells = _agreeing(texts, reading)
            timed = cells.filter(_matches(cells, r"[\d:.]+")) if reading is CLOCK else cells[:0]
            if len(pc.unique(pc.count_substring(timed, ":"))) > 1:
                short = timed.filter(pc.equal(pc.count_substring(timed, ":"), 1))
                raise _refusal(f"{_shown(short)} may be hours or minutes", "Write them all as H:MM:SS")
            return reading
    if _is_usual(top, _NAMED_ZONE):
        named = top.filter(_matches(top, _NAMED_ZONE))
        raise _refusal(f"{_shown(named)} names its time zone, and such names are shared", "Write an offset")
    if _is_usual(top, _LIKE_A_DATE):
        cells = filled(texts).drop_null()
        if len(odd := cells.filter(pc.invert(_matches(cells, _LIKE_A_DATE)))):
            raise _refusal(f"{_shown(odd)} is not a date, as most of them are")
        if len(odd := cells.filter(pc.invert(_matches(cells, _ISO)))):
            raise _refusal(
                f"dates such as {_shown(odd)} can be read in two ways, or in none", "Write them as YYYY-MM-DD"
            )
        return None
    if _all(top, _YEAR_AND_MONTH.pattern) and len(pc.unique(pc.utf8_length(top))) > 1:
        _agreeing(texts, _YEAR_AND_MONTH)
        return _YEAR_AND_MONTH
    unread = top.filter(_matches(top, _UNREAD_QUANTITY))
    if len(unread) and _all(top, rf"{_UNREAD_QUANTITY}|[\d.,]+ ?[a-z]*"):
        raise _refusal(f"{_shown(unread)} is a quantity in several parts", "Write each as one number")
    for reading in (WHOLE, NUMBER):
        if _all(top, reading.pattern) and _all(filled(texts), reading.pattern):
            return reading
    # Postcodes and the like mix digits with letters, and are in order as they are.
    lengths = pc.unique(pc.utf8_length(top))
    coded = _matches(top, r"0\d{3}.*").true_count or (len(lengths) == 1 and _all(top, r"\w*\d\w*"))
    if coded and not usable_amounts(top):
        return None
    if (amounts := amounts_in(texts)) is None:
        words = top.filter(pc.invert(_matches(top, NUMBER.pattern)))
        usual = len(top) - len(words) >= max(2, len(words))
        if usual and _matches(words, r"\D+|[<>~]=? ?[\d.]+|[\d.]+\+").true_count == len(words):
            _agreeing(texts, NUMBER)
        return None
    pointed = replace(NUMBER, key=_AMOUNT.format("."))
    same = pc.all(pc.equal(keys_of(texts[:_SAMPLE], pointed), amounts[:_SAMPLE])).as_py()
    return pointed if same else replace(NUMBER, key=_AMOUNT.format(","))


def keys_of(texts: pa.Array, reading: Reading) -> pa.Array:
    """What SQL would rank each text by. Times of day are seconds."""
    key = f"epoch({reading.key})" if reading is CLOCK else reading.key
    with _database().cursor() as cursor:
        return cursor.from_arrow(pa.table({"x": texts})).select(key).to_arrow_table()[0].combine_chunks()


def are_moments(values: pa.Array) -> bool:
    """Whether these are times with an offset, which are kept as text so that they keep their day."""
    if values.type not in (pa.string(), pa.large_string()) or values.null_count == len(values):
        return False
    first = values[pc.index(values.is_valid(), True).as_py()].as_py()
    return MOMENT.fits(first) and _all(values, MOMENT.pattern)


def as_written(moments: pa.Array) -> pa.Array:
    """The day and the hour where each happened."""
    return _parsed(pc.utf8_slice_codeunits(filled(moments), 0, -6), None)


def in_utc(moments: pa.Array) -> pa.Array:
    return _parsed(filled(moments), "UTC")


def _parsed(texts: pa.Array, zone: str | None) -> pa.Array:
    unit = "ns" if matches_any(texts, r"\.\d{7}") else "us"
    return texts.cast(pa.timestamp(unit, zone)).cast(pa.timestamp(unit))


@cache
def _database() -> Any:
    import duckdb

    closed = {"enable_external_access": False, "autoinstall_known_extensions": False, "threads": 1}
    return duckdb.connect(config=dict[str, Any](closed))


def _agreeing(texts: pa.Array, reading: Reading) -> pa.Array:
    cells = filled(texts).drop_null()
    if len(odd := cells.filter(pc.invert(_matches(cells, reading.pattern)))):
        raise _refusal(f"{_shown(odd)} is not {reading.noun}, as most of them are")
    return cells


def _is_usual(distinct: pa.Array, pattern: str, share: float = 0.5) -> bool:
    return bool(_matches(distinct, pattern).true_count >= share * len(distinct))


def _all(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.all(_matches(cells, pattern)).as_py())


def _matches(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(cells, f"(?i)^(?:{pattern})$")


def _shown(cells: pa.Array) -> str:
    return repr(cells[0].as_py()[:40])


def _refusal(cause: str, remedy: str = "Mend that in the data") -> ProgramError:
    return ProgramError(f"These values are text and cannot be compared or added: {cause}. {remedy}.")
