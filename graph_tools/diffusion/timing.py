"""Contacts that have times: which interval each falls in, and what happens past the last."""

from __future__ import annotations

import math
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
_TIME_NAMES = {"t", "time", "timestamp", "ts", "datetime", "date", "when", "minute", "hour", "day", "week"}


@dataclass(frozen=True)
class Clock:
    """An event table's time. Interval k begins at `origin + k * length`; dates count in days."""

    origin: float
    length: float
    end: float
    dated: bool


@dataclass(frozen=True)
class Timing:
    """How to read the edge attribute `column` as the times of contacts."""

    column: str
    length: float | None = None
    after: str = "repeat"
    clock: Clock | None = None
    """With an event table, whose intervals are then the ones that count."""
    scale: float = 1.0
    """How many units of the contacts' time make one of the event table's."""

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
        if not 0 <= slot < self.slots and self.after != "repeat":
            return None if self.after == "average" else slice(0, 0)
        return slice(int(self.starts[slot % self.slots]), int(self.starts[slot % self.slots + 1]))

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
        times, origin, length = times / timing.scale, clock.origin, clock.length
        _check_clocks(timing, clock, first / timing.scale, last / timing.scale, dated=dated)
    if (times.max() - times.min()) / length > MAX_INTERVALS:
        raise InputError(
            f"The contacts' {timing.column!r} would make over {MAX_INTERVALS:,} intervals of {length:g}. "
            "Make them longer with --interval-length."
        )
    intervals = np.floor((times - origin) / length + 1e-9).astype(np.int64)
    low, high = int(intervals.min()), int(intervals.max())
    if not quiet:
        then = {"repeat": "they repeat", "average": "their average holds", "stop": "there are none"}
        days = " day" if length == 1 else " days"
        log.info(
            f"The contacts lie in intervals {low:,} to {high:,}, each {length:g}{days * dated} long. "
            f"After that {then[timing.after]}."
        )
    return intervals - low, -low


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


def _check_clocks(timing: Timing, clock: Clock, first: float, last: float, *, dated: bool) -> None:
    if dated != clock.dated and timing.scale == 1:
        kinds = ("dates", "plain numbers") if dated else ("plain numbers", "dates")
        raise InputError(
            f"The contacts' times are {kinds[0]} and the cases' are {kinds[1]}. Use one kind, or for seconds "
            "since 1970 beside dates, give --time-scale 86400."
        )
    advice = "If they count in other units, give --time-scale: 24 for contacts in hours and cases in days."
    spans = (
        f"The contacts' {timing.column!r} runs from {first:.10g} to {last:.10g}, and the cases from "
        f"{clock.origin:.10g} to {clock.end:.10g}"
    )
    if first > clock.end + clock.length or last < clock.origin - 10 * (last - first + clock.length):
        raise InputError(f"{spans}, so they do not seem to share a clock. {advice}")
    if not dated and last - first > 10 * (clock.end - clock.origin + clock.length):
        log.warning(f"{spans}. {advice}")
