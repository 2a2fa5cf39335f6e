"""Contacts that have times: which interval each falls in, and what happens past the last."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.readings import are_moments, in_utc
from graphwright.graph_tools.graph.values import compact_dates, is_numbers
from graphwright.graph_tools.progress import log

if TYPE_CHECKING:
    from graphwright.graph_tools.graph.store import Graph

AFTER = ("repeat", "average", "stop")
MAX_INTERVALS = 100_000

_USUAL_INTERVALS, _MOST_BY_DEFAULT = 200, 1_000
_SECONDS = {"second": 1, "minute": 60, "hour": 3_600, "day": 86_400, "week": 604_800, "month": 2_629_800}
_SECONDS |= {"year": 31_557_600}
_TIME_NAMES = {"t", "time", "timestamp", "ts", "datetime", "date", "when", "minute", "hour", "day", "week"}


@dataclass(frozen=True)
class Clock:
    """An event table's time. Interval k begins at `origin + k * length`; dates count in days."""

    origin: float
    length: float
    end: float
    dated: bool
    column: str = ""
    """The name of the onsets' column, which may say their unit."""


@dataclass(frozen=True)
class Timing:
    """How to read the edge attribute `column` as the times of contacts."""

    column: str
    length: float | None = None
    after: str = "repeat"
    clock: Clock | None = None
    """With an event table, whose intervals are then the ones that count."""
    scale: float | None = None
    """How many units of the contacts' time make one of the event table's, if the user says."""
    until: int | None = None
    """Contacts after this interval are left out."""

    def __post_init__(self) -> None:
        if self.after not in AFTER:
            raise InputError(f"Past their end, contacts can {', '.join(AFTER)}; not {self.after!r}.")
        for name, value in (("interval length", self.length), ("time scale", self.scale)):
            if value is not None and not (isinstance(value, Real) and 0 < value < math.inf):
                raise InputError(f"The {name} must be a number above 0, not {value!r}.")


@dataclass(frozen=True, eq=False)
class Schedule:
    """Slot `s` has the contacts `pairs[starts[s]:starts[s + 1]]`, which are places in a network's targets."""

    starts: Indices
    pairs: Indices
    weights: NDArray[np.float64]
    shift: int
    """The slot of interval 0."""
    after: str

    @property
    def slots(self) -> int:
        return len(self.starts) - 1

    def at(self, interval: int) -> slice | None:
        """The contacts that act in the step from this interval to the next. None stands for their average."""
        slot = interval + self.shift
        if slot < 0 or (slot >= self.slots and self.after == "stop"):
            return slice(0, 0)
        if slot >= self.slots and self.after == "average":
            return None
        return slice(int(self.starts[slot % self.slots]), int(self.starts[slot % self.slots + 1]))

    def described(self) -> str:
        then = {"repeat": "they repeat", "average": "their average holds", "stop": "nobody meets"}[self.after]
        return (
            f"The contacts lie in intervals {-self.shift:,} to {self.slots - self.shift - 1:,}. "
            f"After that {then}, which --after changes."
        )

    def only(self, kept: NDArray[np.bool_]) -> Schedule:
        """For the network that has only these of its pairs."""
        mine = kept[self.pairs]
        starts = np.append(0, np.cumsum(mine))[self.starts]
        pairs = (np.cumsum(kept) - 1)[self.pairs[mine]]
        return Schedule(starts, pairs, self.weights[mine], self.shift, self.after)


def slots_of(graph: Graph, timing: Timing, *, quiet: bool) -> tuple[NDArray[np.int64], int]:
    """Each edge's slot, from 0, and the slot of interval 0."""
    times, dated = _times(graph, timing.column)
    first, last, clock = float(times.min()), float(times.max()), timing.clock
    if clock is None:
        length = timing.length or _usual_length(first, last - first, dated=dated)
        # Days begin at midnight, and not at the hour of the first contact.
        origin = first - (first % 1 if dated and length >= 1 else 0)
    else:
        scale = timing.scale or _scale(graph, timing.column, clock, dated=dated)
        times, origin, length = times / (scale or 1), clock.origin, clock.length
        _check_clocks(timing.column, clock, times, sure=scale is not None)
    if (times.max() - times.min()) / length > MAX_INTERVALS:
        raise InputError(
            f"The contacts' {timing.column!r} would make over {MAX_INTERVALS:,} intervals of {length:g}. "
            "Make them longer with --interval-length."
        )
    intervals = np.floor((times - origin) / length + 1e-9).astype(np.int64)
    if not quiet:
        days = " day" if length == 1 else " days"
        log.info(f"The contacts follow their {timing.column!r}, in intervals of {length:g}{days * dated}.")
    return intervals - intervals.min(), -int(intervals.min())


def warn_of_unused_times(graph: Graph, weight: str | None) -> None:
    for name, column in graph.edge_attributes.items():
        words = name.lower().replace("_", " ").split()
        dated = pa.types.is_temporal(column.type) or are_moments(column)
        if name != weight and (dated or _TIME_NAMES.intersection(words)):
            log.warning(
                f"The edges' {name!r} looks like a time, and is ignored: every contact counts in every "
                f"interval. To follow the contacts in order, give --time {name}."
            )
            return


def _times(graph: Graph, name: str) -> tuple[NDArray[np.float64], bool]:
    if name not in graph.edge_attributes:
        known = ", ".join(map(repr, graph.edge_attributes)) or "none"
        raise InputError(f"The edges have no attribute {name!r} to use as a time. They have: {known}.")
    column = graph.edge_attributes[name]
    if not len(column):
        raise InputError(f"There are no edges, so there is no {name!r} to use as a time.")
    if are_moments(column):
        column = in_utc(column)
    elif pa.types.is_timestamp(column.type) and column.type.unit != "us":
        # These were written as Unix times, and lengths of time are given in the same numbers.
        counts = column.cast(pa.int64()).cast(pa.float64(), safe=False)
        column = pc.divide(counts, 1e9) if column.type.unit == "ns" else counts
    elif pa.types.is_integer(column.type) and (days := compact_dates(column)) is not None:
        column = days
    if dated := bool(pa.types.is_temporal(column.type)):
        column = column.cast(pa.timestamp("us", getattr(column.type, "tz", None)), safe=False).cast(
            pa.int64()
        )
    elif not is_numbers(column):
        raise InputError(
            f"The edge attribute {name!r} is the time, so it must hold only numbers, or only dates such as "
            "2025-03-01 or 2025-03-01 09:30."
        )
    times = np.asarray(column.to_numpy(zero_copy_only=False), np.float64)
    if len(wrong := np.flatnonzero(~np.isfinite(times))):
        source, _, target = graph.triples(wrong[:1])[0]
        raise InputError(
            f"The edge from {source!r} to {target!r} has no {name!r}. Each contact needs a time."
        )
    return times / 86_400e6 if dated else times, dated


def _usual_length(first: float, span: float, *, dated: bool) -> float:
    if 0 < span < 1:
        return span / 20
    if span <= _MOST_BY_DEFAULT:
        return 1.0
    # Numbers this large are seconds since 1970, in which people think by the minute, the hour or the day.
    round_lengths = (60, 3_600, 86_400) if 1e8 < first < 1e10 and not dated else ()
    fitting = (length for length in round_lengths if span / length <= _USUAL_INTERVALS)
    return float(next(fitting, math.ceil(span / _USUAL_INTERVALS)))


def _scale(graph: Graph, column: str, clock: Clock, *, dated: bool) -> float | None:
    """How many units of the contacts' time make one of the cases', where types or names settle that."""
    kind = graph.edge_attributes[column].type
    if dated and clock.dated:
        return 1
    if clock.dated and pa.types.is_timestamp(kind):
        return 86_400_000 if kind.unit == "ms" else 86_400
    if dated or clock.dated:
        kinds = ("dates", "plain numbers") if dated else ("plain numbers", "dates")
        raise InputError(
            f"The contacts' {column!r} holds {kinds[0]} and the cases' times are {kinds[1]}. Use one kind. "
            "For seconds since 1970 beside dates, give --time-scale 86400. --time none ignores the times."
        )
    ours, theirs = _unit(column), _unit(clock.column)
    return theirs / ours if ours and theirs else None


def _unit(name: str) -> int | None:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)
    return next(filter(None, (_SECONDS.get(word.lower().removesuffix("s")) for word in words)), None)


def _check_clocks(column: str, clock: Clock, times: NDArray[np.float64], *, sure: bool) -> None:
    first, last = float(times.min()), float(times.max())
    ratio = (last - first + clock.length) / (clock.end - clock.origin + clock.length)
    near = 10 * (last - first + clock.length)
    apart = first > clock.end + (near if sure else clock.length) or last < clock.origin - near
    # Cases are mostly counted in days, so contacts that are named for another unit get less benefit of doubt.
    unit = _unit(column)
    unlike = ratio > 10 if unit is None else unit != _SECONDS["day"] and not 1 / 3 < ratio < 3
    if apart or (unlike and not sure):
        raise InputError(
            f"The contacts' {column!r} runs from {first:.10g} to {last:.10g}, and the cases from "
            f"{clock.origin:.10g} to {clock.end:.10g}, so they may not share a clock. Give --time-scale: 24 "
            "for contacts in hours and cases in days, or 1 for one unit. --time none ignores the times."
        )
