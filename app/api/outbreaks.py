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
from graphwright.graph_tools.progress import log

UNTIMED = "none"

_MOMENTS = {"t", "ts", "timestamp", "datetime", "date", "when", "day", "week"}


@dataclass(frozen=True)
class Spread:
    """What is known of how something spreads. `flow_predictor` describes each field."""

    history: History = ()
    diffusion: str | None = None
    rates: Mapping[str, float] | None = None
    weight: str | None = None
    time: str | None = None
    interval_length: float | None = None
    time_scale: float = 1
    after: str | None = None
    reported: float | Literal["fit"] = 1

    def contacts(self, graph: Graph) -> Contacts:
        clock = self.history[0].clock if self.history else None
        time = self.time
        # A history counts intervals of its own, and only the user knows how the contacts' times fit them.
        if time is None and not self.history and (time := _time_of_contacts(graph, self.weight)):
            log.info(f"The contacts follow their {time!r}. --time {UNTIMED} has them all in every interval.")
        if time is None or (time == UNTIMED and time not in graph.edge_attributes):
            if self.after is not None or self.time_scale != 1:
                raise InputError(
                    "--after and --time-scale are about the times of contacts, so they need --time."
                )
            return Contacts(graph, self.weight)
        if clock is None and self.time_scale != 1:
            raise InputError(
                "--time-scale relates contacts to an event table. Without one, use --interval-length."
            )
        # Nobody knows who will meet next in a real outbreak, and the first day's contacts are a poor guess.
        after = self.after or ("average" if clock and not self.rates else "repeat")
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
        counted = is_numbers(column)
        named = (name.lower() in _MOMENTS and (dated or counted)) or (name.lower() == "time" and dated)
        if named and name != weight and not column.null_count and len(pc.unique(column)) > 1:
            return name
    return None


def dynamics_from(diffusion: str | None, rates: Mapping[str, float] | None) -> Dynamics:
    if rates is not None and not isinstance(rates, Mapping):
        raise InputError(f"The rates must be a dictionary, such as {{'beta': 0.1}}, not {rates!r}.")
    return Dynamics.of(diffusion, rates or {})
