"""What a user says about a spread, in the one form that forecasts, plans and servers take."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from graphwright.graph_tools.diffusion.models import Dynamics
from graphwright.graph_tools.diffusion.plans import Contacts
from graphwright.graph_tools.diffusion.timing import Timing
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting.records import History
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.progress import log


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
        if self.time is None:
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
        return Contacts(
            graph, self.weight, Timing(self.time, self.interval_length, after, clock, self.time_scale)
        )

    def given(self) -> Dynamics | None:
        """None if the rates are to be fitted."""
        if self.diffusion and self.history and not self.rates:
            log.warning(
                f"No rates were given for {self.diffusion}, so the diffusion model "
                "is chosen from the history."
            )
            return None
        return dynamics_from(self.diffusion, self.rates) if self.diffusion or self.rates else None


def dynamics_from(diffusion: str | None, rates: Mapping[str, float] | None) -> Dynamics:
    if rates is not None and not isinstance(rates, Mapping):
        raise InputError(f"The rates must be a dictionary, such as {{'beta': 0.1}}, not {rates!r}.")
    return Dynamics.of(diffusion, rates or {})
