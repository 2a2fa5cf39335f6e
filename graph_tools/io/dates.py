"""Dates and times as people write them, read where the column leaves only one way to read them."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.build import Column
from graphwright.graph_tools.graph.readings import MONTH_NAME
from graphwright.graph_tools.graph.texts import matches_all
from graphwright.graph_tools.graph.values import compact_dates

_MONTHS = pa.array(["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"])
_ISO_DAY = r"\d{4}-\d\d-\d\d"
_ISO_TIME = r"[T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?"
_WRITTEN = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    rf"(?P<a>\d{{1,4}}|{MONTH_NAME})(?:st|nd|rd|th)?(?P<mark>[-/. ]) ?"
    rf"(?P<b>\d\d?|{MONTH_NAME})(?:st|nd|rd|th)?[-/., ]{{1,3}}(?P<c>\d{{1,4}})"
    r"(?:(?:[T:]|,? +| at )(?P<hour>\d\d?)(?P<minute>:\d\d)(?P<second>:\d\d|)"
    r"(?P<part>\.\d{1,6}(?:\d{0,2}[1-9])?|)0*"
    r"(?:[ \x{202f}]?(?P<half>[ap])\.?m\.?)?"
    r" ?(?:Z|UTC|GMT)?(?:(?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d|))?(?:\[[\w/+-]+\])?)?$"
)
_YEAR_LAST = r"^(?:\pL{3} )?(\pL{3}) +(\d\d?) (\d\d:\d\d:\d\d(?: \S+)?) (\d{4})$"
"""As C, Git and Twitter write it: `Wed Oct 10 20:19:24 +0000 2018`."""
_ZONES = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}
"""Other names, such as IST and BST, are in wide use for several zones."""
_ZONED = r"(?i):\d\d.*(Z|UTC|GMT|[-+]\d\d)"
_NAMES_A_DAY = re.compile(r"(date|birth|birthday|dob|born|\b(at|on))$|^date\b")
_NAMES_A_TIME = re.compile(
    r"(time|stamp|\b(ts|dt|epoch|unix|created|updated|modified|deleted|opened|closed|posted|published|joined"
    r"|since|until|expires|expiry|deadline|login|seen))$"
)
_NAMES_A_SPAN = re.compile(
    r"elapsed|duration|total|cpu|\b(run|up|down|life|wait|response|exec\w*|wall) ?time"
)
_BIRTH = re.compile(r"(?i)birth|born|dob")
_LAST_YEAR = 2049
"""The latest that a year of two digits can be, as in a spreadsheet."""


def times_in(cells: Column, name: str = "") -> Column | None:
    """None unless exactly one reading fits every cell: 22/01/2024 settles what 03/11/2023 means.

    Times with an offset other than zero, or with nanoseconds, are ISO text, which keeps all that they say.
    """
    top = cells[:100].drop_null() or cells.drop_null()[:100]
    if matches_all(top, _YEAR_LAST):
        cells, top = (pc.replace_substring_regex(part, _YEAR_LAST, r"\1 \2 \4 \3") for part in (cells, top))
    if matches_all(top, r"\d:\d\d.* [A-Z]{2,3}T$"):
        # CST is China's too, but only America's has a summer time.
        zones = _ZONES | ({"CST": -6} if pc.any(pc.ends_with(cells, "CDT")).as_py() else {})
        for zone, hours in zones.items():
            cells, top = (pc.replace_substring(part, f" {zone}", f" {hours:+03}") for part in (cells, top))
    if not matches_all(top, _WRITTEN):
        return None
    for pattern, kind in (
        (_ISO_DAY, pa.date32()),
        (f"{_ISO_DAY}({_ISO_TIME})?", pa.timestamp("us")),
        (rf"{_ISO_DAY}{_ISO_TIME}(Z|\+00(:?00)?)", pa.timestamp("us", "UTC")),
        (rf"{_ISO_DAY}[T ]\d\d:\d\d:\d\d(\.\d{{1,6}})?(Z|[-+]\d\d(:?\d\d)?)", None),
    ):
        if matches_all(top, f"^{pattern}$") and matches_all(cells, f"^{pattern}$"):
            try:
                times = cells.cast(kind or pa.timestamp("us", "UTC"))
            except ValueError:
                return None
            if kind is None:
                return _with_full_offsets(pc.replace_substring(cells, " ", "T"))
            return times if kind == pa.date32() else times.cast(pa.timestamp("us"))
    distinct = pc.unique(cells).drop_null()
    times = _written_times(distinct.cast(pa.string()), name)
    return None if times is None else times.take(pc.index_in(cells, distinct))


def iso_dates(cells: Sequence[str]) -> list[str] | None:
    times = times_in(pa.array(cells, pa.string()))
    return None if times is None else list(map(str, times.to_pylist()))


def with_offsets(times: Column) -> Column:
    """Timestamps of a time zone, in the form that `times_in` gives."""
    finer = _are_finer(times)
    times = times.cast(pa.timestamp("ns" if finer else "us", times.type.tz))
    utc = times.cast(pa.timestamp(times.type.unit))
    local = pc.local_timestamp(times) if times.type.tz else utc
    if not finer and local.equals(utc):
        return utc
    minutes = pc.minutes_between(utc, local)
    distinct = pc.unique(minutes).drop_null()
    zones = pa.array(
        [f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in distinct.to_pylist()]
    )
    text = pc.replace_substring(pc.replace_substring_regex(local.cast(pa.string()), r"\.0+$", ""), " ", "T")
    return _joined(text, zones.take(pc.index_in(minutes, distinct)))


def counted_times(name: str, numbers: Column) -> Column:
    """Unix times, and days such as 20240131, in a column that is named as a time. Others stay numbers."""
    words = re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).lower().strip()
    words = re.sub(r"( (utc|gmt|ms|millis|s|secs?|seconds|us|ns))+$", "", words)
    is_day = _NAMES_A_DAY.search(words)
    if not (is_day or _NAMES_A_TIME.search(words)) or _NAMES_A_SPAN.search(words):
        return numbers
    top = (numbers[:1000].drop_null() or numbers.drop_null()[:1000]).cast(pa.float64(), safe=False)
    sizes = np.abs(np.asarray(top))
    if not sizes.any():
        return numbers
    digits = pa.array([f"{size:.0f}" for size in sizes[:100]])
    if matches_all(digits, r"^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d([0-2]\d([0-5]\d){0,2})?$"):
        days = compact_dates(numbers)
        return numbers if days is None else days
    usual = float(np.median(sizes[sizes > 0]))
    # Nine digits may be a count of something, unless the name says that they are a day.
    least, most = 1e8 if is_day else 6e8, 4.2e9
    unit = next((unit for unit in (1, 10**3, 10**6, 10**9) if least <= usual / unit < most), None)
    ends = pc.min_max(numbers).as_py()
    if unit is None or not -1e10 < ends["min"] / unit <= ends["max"] / unit < 253402300800:
        return numbers
    # The unit tells these from times that were written as dates, so a spread can still count in seconds.
    with suppress(ValueError):
        if unit <= 1000:
            return numbers.cast(pa.int64()).cast(pa.timestamp("s" if unit == 1 else "ms"))
    with suppress(ValueError):
        if pa.types.is_floating(numbers.type):
            numbers, unit = pc.round(pc.multiply(numbers, 1e6 / unit)).cast(pa.int64()), 10**6
        times = pc.multiply_checked(numbers, 10**9 // unit).cast(pa.timestamp("ns"))
        return with_offsets(times) if _are_finer(times) else times
    return numbers


def _are_finer(times: Column) -> bool:
    """Whether any has a part of a microsecond, which Python's own times cannot hold."""
    if times.type.unit != "ns":
        return False
    return not times.cast(pa.timestamp("us", times.type.tz), safe=False).cast(times.type).equals(times)


def _with_full_offsets(cells: Column) -> Column:
    """`Z`, `+02` and `+0200` all become `+HH:MM`."""
    cells = pc.replace_substring(cells, "Z", "+00:00")
    signs = pa.array(["+", "-"])
    hours, joined = (pc.is_in(pc.utf8_slice_codeunits(cells, at, at + 1), signs) for at in (-3, -5))
    if pc.any(hours).as_py():
        cells = pc.if_else(hours, _joined(cells, ":00"), cells)
    if pc.any(joined).as_py():
        cells = pc.if_else(joined, pc.binary_replace_slice(cells, -2, -2, ":"), cells)
    return cells


def _written_times(cells: pa.Array, name: str) -> pa.Array | None:
    found = pc.extract_regex(cells, _WRITTEN)
    if found.null_count:
        return None
    if len(pc.unique(pc.match_substring_regex(cells, _ZONED))) > 1:
        return None  # Nothing says where the times without an offset were taken.
    a, mark, b, c, hour, minute, second, part, half, zone, zone_minute = found.flatten()
    if (days := _days(a, b, c, mark, name)) is None or matches_all(hour, "^$"):
        return days
    hours = _or(hour, "0").cast(pa.int64())
    after_noon = pc.multiply(pc.equal(pc.utf8_lower(half), "p").cast(pa.int64()), 12)
    of_twelve = pc.add(pc.if_else(pc.less(hours, 12), hours, pc.subtract(hours, 12)), after_noon)
    hours = pc.if_else(pc.equal(half, ""), hours, of_twelve)
    text = _joined(days.cast(pa.string()), "T", _padded(hours), _or(minute, ":00"), _or(second, ":00"), part)
    zones = _joined(_or(zone, "+00"), ":", _or(zone_minute, "00"))
    unit = "ns" if pc.max(pc.binary_length(part)).as_py() > len(".123456") else "us"
    try:
        if matches_all(zones, "^.00:00$"):
            return with_offsets(text.cast(pa.timestamp(unit)))
        _joined(text, zones).cast(pa.timestamp(unit, "UTC"))
    except ValueError:
        return None
    return _joined(text, zones)


def _days(a: pa.Array, b: pa.Array, c: pa.Array, mark: pa.Array, name: str) -> pa.Array | None:
    """Each cell's own form settles what it can, and the column must settle the rest."""
    long_first = pc.match_substring_regex(a, r"\d{4}")
    named_first, named_second = pc.utf8_is_alpha(a), pc.utf8_is_alpha(b)
    dotted = pc.and_not(pc.equal(mark, "."), pc.or_(named_first, named_second))
    short = pc.and_not(pc.less(pc.utf8_length(c), 4), long_first)
    # 2024.1.2 and 1.2.10 are more often versions of a program than dates.
    unpadded = pc.less(pc.utf8_length(_joined(a, b, c)), pc.if_else(long_first, 8, 6))
    if (
        pc.any(pc.and_(dotted, unpadded)).as_py()
        or pc.any(pc.and_(short, pc.not_equal(pc.utf8_length(c), 2))).as_py()
    ):
        return None
    # Two digits stand last for the year, but 24-01-22 may be an ISO date cut short.
    may_lead = pc.and_not(pc.and_(short, pc.equal(mark, "-")), pc.or_(named_first, named_second))
    last = dt.date.today().year if _BIRTH.search(name) else _LAST_YEAR
    readings = []
    for order in ("dmy", "mdy", "ymd") if pc.all(may_lead).as_py() else ("dmy", "mdy"):
        leads = pc.or_(long_first, order == "ymd")
        month_first = pc.or_(named_first, pc.and_not(pc.and_not(order == "mdy", named_second), leads))
        with suppress(ValueError):
            year = pc.if_else(leads, a, c).cast(pa.int64()).to_numpy()
            year = np.where(np.asarray(short), last - (last - year) % 100, year)
            month, day = pc.if_else(month_first, a, b), pc.if_else(leads, c, pc.if_else(month_first, b, a))
            named = pc.add(pc.index_in(pc.utf8_lower(pc.utf8_slice_codeunits(month, 0, 3)), _MONTHS), 1)
            month = pc.coalesce(named.cast(pa.string()), month)
            text = _joined(_padded(pa.array(year), 4), "-", _padded(month), "-", _padded(day))
            readings.append(text.cast(pa.date32()))
    return readings[0] if readings and all(reading == readings[0] for reading in readings) else None


def _or(cells: pa.Array, default: str) -> pa.Array:
    return pc.if_else(pc.equal(cells, ""), default, cells)


def _padded(cells: pa.Array, width: int = 2) -> pa.Array:
    return pc.utf8_lpad(cells.cast(pa.string()), width, "0")


def _joined(*parts: Column | str) -> Column:
    kind = next(part.type for part in parts if not isinstance(part, str))
    texts = (pa.scalar(part, kind) if isinstance(part, str) else part for part in (*parts, ""))
    return pc.binary_join_element_wise(*texts)
