"""What a user says about a spread, in the one form that forecasts, plans and servers take."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.diffusion.models import Dynamics, model_named
from graphwright.graph_tools.diffusion.plans import Contacts
from graphwright.graph_tools.diffusion.timing import Timing
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting.records import History
from graphwright.graph_tools.graph.readings import are_moments
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import is_numbers
from graphwright.graph_tools.io.contents import words_of

UNTIMED = "none"

_MOMENTS = {"t", "ts", "timestamp", "datetime", "date", "when", "day", "week"}
_MEETING = {"contact", "meeting", "met", "exposure", "encounter", "visit", "interaction", "of", "at", "on"}


@dataclass(frozen=True)
class Spread:
    """What is known of how something spreads. `flow_predictor` describes each field."""

    history: History = ()
    diffusion: str | None = None
    rates: Mapping[str, float] | None = None
    weight: str | None = None
    time: str | None = None
    interval_length: float | None = None
    time_scale: float | None = None
    after: str | None = None
    reported: float | Literal["fit"] = 1

    def graph(self, graph: Graph) -> Graph:
        """With the cases that it lacks."""
        listing = self.history[0].listing if self.history else None
        return listing.graph if listing else graph

    def contacts(self, graph: Graph, *, under_way: bool = False) -> Contacts:
        """A spread that is `under_way` is a real one, for which the log has the meetings that took place."""
        graph, clock = self.graph(graph), self.history[0].clock if self.history else None
        time = self.time or _time_of_contacts(graph, self.weight)
        if time is None or (time == UNTIMED and time not in graph.edge_attributes):
            if self.after is not None or self.time_scale not in (None, 1):
                raise InputError(
                    "--after and --time-scale are about the times of contacts, so they need --time."
                )
            return Contacts(graph, self.weight)
        if clock is None and self.time_scale not in (None, 1):
            raise InputError(
                "--time-scale relates contacts to an event table. Without one, use --interval-length."
            )
        # An event table runs to the present. Its first day is a poor guess at who will meet next.
        after = self.after or ("average" if clock else "stop" if under_way and not self.history else "repeat")
        return Contacts(graph, self.weight, Timing(time, self.interval_length, after, clock, self.time_scale))

    def given(self) -> Dynamics | None:
        """None if the rates are to be fitted."""
        if self.diffusion and self.history and not self.rates and not model_named(self.diffusion).defaults:
            rates = " and ".join(f"--{name}" for name in model_named(self.diffusion).rates)
            raise InputError(
                f"--diffusion {self.diffusion} needs {rates}. Leave it out to have the model and its rates "
                "fitted to the history."
            )
        return dynamics_from(self.diffusion, self.rates) if self.diffusion or self.rates else None


def _time_of_contacts(graph: Graph, weight: str | None) -> str | None:
    """A column that can only say when each contact was. A number called "time" may say how long it took."""
    for name, column in graph.edge_attributes.items():
        dated = pa.types.is_date(column.type) or pa.types.is_timestamp(column.type) or are_moments(column)
        words = {*words_of(name)} - _MEETING
        counted = is_numbers(column) and len(words) == 1 and words <= _MOMENTS
        # A number below 24 called "hour" may be the time of day.
        counted |= is_numbers(column) and words == {"hour"} and (pc.max(column).as_py() or 0) > 24
        named = counted or (dated and words <= _MOMENTS | {"time", "dt"})
        if named and name != weight and not column.null_count and len(pc.unique(column)) > 1:
            return name
    return None


def dynamics_from(diffusion: str | None, rates: Mapping[str, float] | None) -> Dynamics:
    if rates is not None and not isinstance(rates, Mapping):
        raise InputError(f"The rates must be a dictionary, such as {{'beta': 0.1}}, not {rates!r}.")
    return Dynamics.of(diffusion, rates or {})
