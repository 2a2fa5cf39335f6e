"""Follows a record of cases interval by interval, and keeps the chance of each state that cannot be seen.

Every array has a column for each set of parameters. With complete reporting, nodes are independent given the
record and this is exact. With unreported cases it is a mean-field approximation.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.diffusion.network import Floats, Network
from graphwright.graph_tools.forecasting.cases import NEVER, Cases
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.stopping import check_stop

_PRIOR_CASES = 5

Parameters: TypeAlias = Mapping[str, Floats]
"""Each has a value for each column.

- `contact`, `mixing`, `outside`: hazards in an interval, from one unit of contact with an infected node,
  from everyone's being infected, and from beyond the network
- `latency`: the mean number of intervals that each stage of the latent period lasts beyond its first
- `fading`: the hazard of ceasing to be infectious, where recoveries are not recorded
- `recovery`: the chance of recovering in an interval, for unreported cases
- `reported`: the chance that a case is in the record
"""


@dataclass(frozen=True)
class Shape:
    """The choices in a model that are not numbers to fit."""

    stages: int = 0
    """Of the latent period. With several, its length varies less."""
    power: float = 1.0
    """To which the weights are raised."""
    lag: int = 0
    """With 1, a case shows in the interval of the contact that caused it, and not in the next."""


@dataclass(eq=False)
class Unseen:
    """For each node that is not a case: these add up to 1. For a case they are 0."""

    susceptible: Floats
    incubating: Floats
    """(stages, nodes, columns)."""
    infected: Floats
    recovered: Floats


def infectiousness(cases: Cases, nodes: Indices, interval: int, fading: Floats) -> Floats:
    age = (interval - cases.onset[nodes])[:, None]
    return np.asarray(((age >= 0) & (interval < cases.removal[nodes, None])) * np.exp(-fading * age.clip(0)))


def track(
    network: Network, cases: Cases, shape: Shape, given: Parameters, rows: Indices | None = None
) -> Iterator[tuple[Floats, NDArray[np.bool_], Unseen]]:
    """For each interval from the first: each node's chance to be a new case, who was, and the states then.

    `rows` are the nodes to follow, if not all. That needs complete reporting.
    """
    onset, known = cases.onset if rows is None else cases.onset[rows], cases.nodes
    reported, hidden = given["reported"], bool((given["reported"] < 1).any())
    free = np.outer(onset > cases.first, np.ones_like(reported))
    state = Unseen(free, np.zeros((shape.stages, *free.shape)), np.zeros_like(free), np.zeros_like(free))
    if hidden:
        state.infected += _unreported_at_first(network, cases, reported) * free
        state.susceptible -= state.infected
    yield np.zeros_like(free), np.zeros(len(free), bool), state
    onward = 1 / (1 + given["latency"])
    sampled = contacts = network.reverse.matrix[:0]
    for interval in range(cases.first, cases.last):
        check_stop()
        exposure = network.exposure(interval + shape.lag)
        if exposure is not sampled:
            sampled, contacts = exposure, exposure if rows is None else exposure[rows][:, known]
        giving = infectiousness(cases, known, interval, given["fading"])
        if rows is None:
            giving, seen = state.infected.copy(), giving
            giving[known] += seen
        hazard = given["contact"] * (contacts @ giving)
        hazard += given["mixing"] * giving.sum(axis=0) / network.size + given["outside"]
        shown = state.susceptible * -np.expm1(-hazard)
        state.susceptible -= shown
        for stage in state.incubating:
            moved = onward * stage
            stage += shown - moved
            shown = moved
        new = onset == interval + 1
        if hidden:
            if not shape.stages:
                # A new case speaks for its contacts' being infected, and the lack of one against it.
                surprise = new[:, None] / np.maximum(hazard, 1e-9)
                spared = reported * state.susceptible * ~new[:, None]
                state.infected *= 1 + given["contact"] * (exposure.T @ surprise)
                state.infected *= np.exp(-given["contact"] * (exposure.T @ spared))
            recovery = given["recovery"]
            if cases.recoveries:
                # Unreported cases are of the same ages as the reported, so as many of them recover.
                ended, ill = np.count_nonzero(cases.removal == interval + 1), len(cases.infected(interval))
                recovery = (ended + _PRIOR_CASES * recovery) / (ill + _PRIOR_CASES)
            healed = (1 - (1 - recovery) * np.exp(-given["fading"])) * state.infected
            state.recovered += healed
            state.infected += (1 - reported) * shown - healed
        state.susceptible += 1e-12
        total = state.susceptible + state.incubating.sum(axis=0)
        if hidden:
            total += state.infected + state.recovered
        scale = (onset > interval + 1)[:, None] / total
        for part in (state.susceptible, state.incubating, *((state.infected, state.recovered) * hidden)):
            part *= scale
        yield reported * shown, new, state


def _unreported_at_first(network: Network, cases: Cases, reported: Floats) -> Floats:
    """As many as the first cases imply, mostly among their contacts."""
    first = cases.onset == cases.first
    near = network.reverse.matrix @ first.astype(float) * (cases.onset == NEVER)
    share = 0.8 * near / max(near.sum(), 1e-300) + 0.2 / network.size
    return np.asarray(-np.expm1(-np.outer(share, first.sum() * (1 - reported) / reported)))
