"""Snapshots whose past and future are known, from records or simulations, to learn from and test on."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from graphwright.graph_tools.diffusion.engine import MAX_STEPS, States, simulate, start_from
from graphwright.graph_tools.diffusion.models import DEAD, EXPOSED, INFECTED, RECOVERED, Dynamics
from graphwright.graph_tools.diffusion.network import Network
from graphwright.graph_tools.forecasting.records import History
from graphwright.graph_tools.graph.arrays import Indices

_BATCHES, _ANCHORS = 24, 10
# An empty snapshot teaches little, and most are empty once a spread has died out.
_KEEP_EMPTY = 0.1
# A spread that is first seen later than this is taken to have begun this long before.
_MAX_LEAD = 20


@dataclass(frozen=True, eq=False)
class Transition:
    nodes: Indices
    interval: int
    # Who is infected this many intervals later (negative: earlier), where that is known.
    others: Mapping[int, Indices]
    # Known only in simulations: who can no longer catch or pass on the infection, and who is incubating.
    hidden: tuple[Indices, Indices] | None = None


@dataclass(frozen=True, eq=False)
class Origin:
    """How simulated spreads begin: at `interval`, with about one of these sizes (none: any size)."""

    interval: int
    sizes: tuple[int, ...]


def recorded(history: History, offsets: Sequence[int], after: int = -1) -> list[Transition]:
    """Every snapshot with another at one of the offsets, counting only others later than `after`."""
    examples = []
    for run in history:
        for t, nodes in run.snapshots.items():
            others = {k: run.snapshots[t + k] for k in offsets if t + k in run.snapshots and t + k > after}
            if others:
                examples.append(Transition(nodes, t, others))
    return examples


def origin_of(network: Network, dynamics: Dynamics, history: History, rng: np.random.Generator) -> Origin:
    firsts = []
    for run in history:
        if seen := [(t, len(nodes)) for t, nodes in run.snapshots.items() if len(nodes)]:
            firsts.append(min(seen))
    if not firsts:
        return Origin(0, ())
    first = min(firsts)[0]
    sizes = tuple(size for t, size in firsts if t == first)
    if first == 0:
        return Origin(0, sizes)
    # Nobody saw the start, so take the size that leads to what was first seen.
    lead, runs = min(first, _MAX_LEAD), 8 if network.size < 100_000 else 1
    ladder = np.unique(np.geomspace(1, max(network.size // 2, 1), 12).astype(int))
    start = np.stack([_start(network.size, size, rng) for size in ladder.repeat(runs)])
    later = simulate(
        network, dynamics, start, lead, seed=int(rng.integers(2**62)), at=[], since=first - lead
    ).sizes[:, -1]
    misses = np.abs(np.log1p(later.reshape(-1, runs).mean(axis=1)) - np.log1p(np.mean(sizes)))
    return Origin(first - lead, (int(ladder[misses.argmin()]),))


def simulated(
    network: Network,
    draws: Sequence[Dynamics],
    origin: Origin,
    horizon: int,
    offsets: Sequence[int],
    count: int,
    rng: np.random.Generator,
    reported: float = 1.0,
) -> Iterator[Transition]:
    """Up to `count` snapshots from the origin to the horizon, in batches that take turns with the draws.

    A snapshot lists the `reported` share of the cases, and its past and future list them all.
    """
    per_batch = max(3, count // _BATCHES)
    anchors = min(per_batch, _ANCHORS)
    reach = max(0, *offsets)
    span = max(0, min(horizon - origin.interval, MAX_STEPS - reach))

    def batches() -> Iterator[Transition]:
        for dynamics in islice(cycle(draws), 4 * _BATCHES):
            moments = (rng.random(anchors) + np.arange(anchors)) / anchors
            # Over a long horizon most of the change comes early.
            times = ((span + 1) * moments ** (1 if span <= 64 else 2)).astype(int).tolist()
            at = sorted({t + k for t in times for k in (-1, 0, *offsets) if 0 <= t + k <= MAX_STEPS})
            sizes = [_first_size(network.size, origin, reported, rng) for _ in range(per_batch // anchors)]
            start = np.stack([_start(network.size, size, rng) for size in sizes])
            seed = int(rng.integers(2**62))
            runs = simulate(
                network, dynamics, start, at[-1], seed=seed, at=at, history=True, since=origin.interval
            ).history
            assert runs is not None
            for run in runs:
                states = dict(zip(at, run, strict=True))
                infected = {t: np.flatnonzero(row == INFECTED).astype(np.int32) for t, row in states.items()}
                told = rng.random(network.size) < reported if reported < 1 else np.ones(network.size, bool)
                for t in times:
                    if len(infected[t]) or t == times[0] or rng.random() < _KEEP_EMPTY:
                        others = {k: infected[t + k] for k in offsets if t + k in infected}
                        hidden = _hidden(dynamics, states[t], infected.get(t - 1, infected[t][:0]))
                        yield Transition(infected[t][told[infected[t]]], origin.interval + t, others, hidden)

    return islice(batches(), count)


def _hidden(dynamics: Dynamics, states: States, before: Indices) -> tuple[Indices, Indices]:
    exposed = np.flatnonzero(states == EXPOSED)
    if dynamics.rules.spread != "contact":
        # In a cascade, whoever was active an interval ago has had their turn.
        return before, exposed
    return np.flatnonzero((states == RECOVERED) | (states == DEAD)), exposed


def _first_size(nodes: int, origin: Origin, reported: float, rng: np.random.Generator) -> int:
    if not origin.sizes:
        return round(math.exp(rng.uniform(0, math.log(max(nodes / 4, 1)))))
    # The next spread need not begin like the recorded ones.
    factor = 4 ** rng.uniform(-1, 1) if rng.random() < 0.2 else 1
    return min(max(round(origin.sizes[rng.integers(len(origin.sizes))] * factor / reported), 1), nodes)


def _start(nodes: int, size: int, rng: np.random.Generator) -> States:
    return start_from(nodes, rng.choice(nodes, size, replace=False))
