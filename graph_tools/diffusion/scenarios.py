"""A spread to try plans on: how it starts, how it moves and how long it has."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from graphwright.graph_tools.diffusion.engine import MAX_STEPS, States, Totals, totals
from graphwright.graph_tools.diffusion.models import DEAD, INFECTED, RECOVERED, SUSCEPTIBLE, Dynamics
from graphwright.graph_tools.diffusion.network import Network
from graphwright.graph_tools.diffusion.plans import Plan
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices

# Nodes and contacts, times runs.
_WORK = 200_000_000
_START_CELLS = 2**25


@dataclass(frozen=True, eq=False)
class Scenario:
    draws: Sequence[Dynamics]
    """The runs are shared among these."""
    starts: Callable[[int, np.random.Generator], States]
    """A row for each of that many runs."""
    steps: int | None
    """None is until the spread is over."""
    since: int = 0
    under_way: bool = False
    """If not, the first cases have yet to happen, and protection prevents them too."""
    infected: Indices = field(default_factory=NO_INDICES.copy)
    """Who is known to be."""

    def usual_runs(self, network: Network) -> int:
        work = (network.size + len(network.targets)) * max(1, (self.steps or 0) / 50)
        return 64 * int(np.clip(_WORK / work / 64, 4, 256))

    def contacts(self, plan: Plan) -> Network:
        return contacts_under(plan, self.draws[0], self.infected)

    def start(self, plan: Plan, runs: int, random: np.random.Generator) -> States:
        start = self.starts(runs, random)
        if not self.under_way:
            start[:, plan.protected] = SUSCEPTIBLE
        return start

    def play(self, plan: Plan, runs: int, seed: int) -> Totals:
        """One seed gives the same starts under every plan. Those who have already had it count as reached."""
        random, network, parts = np.random.default_rng(seed), self.contacts(plan), []
        pieces = max(len(self.draws), -(-runs * network.size // _START_CELLS))
        share = 64 * -(-runs // (64 * pieces))
        for piece, first in enumerate(range(0, runs, share)):
            dynamics = self.draws[piece % len(self.draws)]
            start = self.start(plan, min(share, runs - first), random)
            how = {"runs": len(start), "seed": int(random.integers(2**62)), "since": self.since}
            part = totals(network, dynamics, start, self.steps or MAX_STEPS, protected=plan.protected, **how)
            if self.under_way and dynamics.rules.spread == "contact" and not dynamics.rules.reinfects:
                past = (start == RECOVERED) | (start == DEAD)
                part = replace(
                    part, reached=part.reached + past.sum(axis=1), ever=part.ever + past.sum(axis=0)
                )
            parts.append(part)
        return sum(parts[1:], parts[0])


def contacts_under(plan: Plan, dynamics: Dynamics, infected: Indices) -> Network:
    """Under a threshold, a protected contact still counts among those that have not adopted."""
    gone = plan.protected
    if dynamics.rules.spread == "threshold":
        if plan.closes:
            raise InputError(
                "Under lt, closing some contacts would only strengthen the rest. Protect nodes instead."
            )
        gone = np.intersect1d(gone, infected)
    return plan.network.without(gone) if len(gone) else plan.network


def from_anywhere(size: int, count: int) -> Callable[[int, np.random.Generator], States]:
    """Starts in which `count` random nodes are infected."""
    return partial(_random_starts, size, count)


def _random_starts(size: int, count: int, runs: int, random: np.random.Generator) -> States:
    start = np.zeros((runs, size), np.int8)
    if count == 1:
        # The nodes take turns, which is less noisy than drawing them.
        start[np.arange(runs), np.resize(random.permutation(size), runs)] = INFECTED
    else:
        for row in start:
            row[random.choice(size, count, replace=False)] = INFECTED
    return start
