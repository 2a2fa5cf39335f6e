"""Ranks the likely origins of a snapshot, by learning from spreads simulated on the same network."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.diffusion.clues import Clues, clues_of
from graphwright.graph_tools.diffusion.counting import MOST_LEARNED, fewest_origins, fit_counter, scatter_of
from graphwright.graph_tools.diffusion.engine import MAX_STEPS, check_count, follow, run_bits, run_mask
from graphwright.graph_tools.diffusion.logit import Choice, Ranker, choice_of, fit_ranker
from graphwright.graph_tools.diffusion.models import EXPOSED, INFECTED, DiffusionModel, Dynamics, model_named
from graphwright.graph_tools.diffusion.network import Floats, Network
from graphwright.graph_tools.diffusion.onsets import (
    EARLIEST,
    Onsets,
    clues_in_time,
    in_order,
    in_time,
)
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices
from graphwright.graph_tools.progress import log, progress
from graphwright.graph_tools.stopping import check_stop

MAX_ORIGINS = 50
_EXAMPLES, _FEWEST_EXAMPLES = 700, 32
# Contacts read over all the examples. Large snapshots get fewer examples, so that the time stays bounded.
_WORK = 30_000_000
# When no candidate stands out, the likeliest is often far from the rest and so from the truth. The best
# guess gives up this much probability to be one hop nearer on average.
_PRICE_OF_A_HOP = 0.2
# A simulated origin reaches every case, so nothing is learned about one that does not. These are in log odds,
# for leaving all the cases unreached, and for being reported after the first case.
_PRICE_OF_MISSING, _PRICE_OF_LATENESS = 30.0, 3.0
# A number of origins with less than this share of the likeliest one's odds is not worth its simulations.
_RIVAL = 0.3
_MOST_INFERRED = 10


@dataclass(frozen=True, eq=False)
class Ranking:
    """Candidates, likeliest first. A group stands for one origin, and a probability is that of being one."""

    nodes: Indices
    probabilities: Floats
    groups: Indices
    origins: Indices
    """The best guess in each group."""
    count_probability: float = 1.0


@dataclass(frozen=True, eq=False)
class Locator:
    """Finds `count` origins, or with None as many as there seem to be.

    `dynamics` is a model with rates, a model's name, or None for SI or SIR.
    `steps` is the age of the spread, if known. What is learned is kept for snapshots of a similar size.
    `reported` is the share of the cases that a snapshot or a record lists.
    """

    network: Network
    dynamics: Dynamics | str | None = None
    count: int | None = 1
    steps: int | None = None
    seed: int = 0
    reported: float = 1.0
    _learned: dict[tuple[int | None, ...], Any] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.count is not None:
            check_count("The number of origins", self.count, 1, MAX_ORIGINS)
        check_count("The seed", self.seed, 0)
        if self.steps is not None:
            check_count("The number of steps", self.steps, 1, MAX_STEPS)

    @property
    def recovers(self) -> bool:
        """Whether a node that has passed the infection on may be missing from a snapshot."""
        if self.reported < 1:
            return True
        if isinstance(self.dynamics, Dynamics):
            return self.dynamics.leaving(INFECTED) > 0
        return any(move.before == INFECTED for move in model_named(self.dynamics or "sir").moves)

    def rank(self, infected: Indices) -> Ranking:
        infected = np.unique(infected)
        self._check(infected)
        size = 2 ** round(math.log2(len(infected)))

        def clues(count: int) -> Clues:
            random = np.random.default_rng(self.seed)
            return clues_of(self.network, infected, count, random, recovers=self.recovers, steps=self.steps)

        def ranked(count: int) -> Ranking:
            own = clues(count)
            return _ranking(own, self._kept((count, size), self._learn).scores(own), timed)

        def odds() -> Floats:
            shuffled = np.random.default_rng(self.seed).permutation(infected)
            return np.asarray(
                self._kept((None, size), self._learn)(
                    scatter_of(self.network, shuffled, hidden=self.recovers)
                )
            )

        single = clues(1)
        timed = in_time(self.network, infected, self.steps, single.candidates)
        return self._over_counts(ranked, odds, np.hstack([single.reach, timed]), len(infected))

    def rank_in_time(self, cases: Onsets, barred: Indices = NO_INDICES) -> Ranking:
        """From when each case began, and not only from where. The `barred` have a known infector."""
        self._check(cases.nodes)
        key = (min(len(cases.nodes), EARLIEST), int(cases.times[0]) if self.network.schedule else 0)
        hidden = self.reported < 1

        def ranked(count: int) -> Ranking:
            own = clues_in_time(self.network, cases, count, hidden=hidden)
            late = np.isin(own.candidates, cases.nodes[cases.times > cases.times[0]]) * (count == 1)
            scores = self._kept((count, *key), self._learn_in_time).scores(own) - _PRICE_OF_LATENESS * late
            return _ranking(own, scores - _PRICE_OF_MISSING * np.isin(own.candidates, barred), timed)

        def odds() -> Floats:
            scatter = scatter_of(self.network, cases.nodes[:EARLIEST], hidden=hidden)
            return np.asarray(self._kept((None, *key), self._learn_in_time)(scatter))

        single = clues_in_time(self.network, cases, self.count or 1, hidden=hidden)
        timed = in_order(self.network, cases, single.candidates)
        # A real record lacks some contacts, so cases out of reach do not prove more origins.
        return self._over_counts(ranked, odds, single.reach[:, :1], len(cases.nodes))

    def _check(self, infected: Indices) -> None:
        if not len(infected):
            raise InputError("The snapshot is empty. Give the nodes that are infected.")
        if len(infected) < (self.count or 1):
            raise InputError(f"{self.count} origins cannot be told from {len(infected)} infected nodes.")

    def _kept(self, key: tuple[int | None, ...], learn: Callable[..., Any]) -> Any:
        if key not in self._learned:
            self._learned[key] = learn(*key)
        return self._learned[key]

    def _over_counts(
        self,
        ranked: Callable[[int], Ranking],
        odds: Callable[[], Floats],
        reach: NDArray[np.bool_],
        cases: int,
    ) -> Ranking:
        """The likeliest number of origins gives the groups. Its rivals have a say in the probabilities."""
        least = self.count or min(fewest_origins(reach), _MOST_INFERRED)
        if self.count or least >= min(MOST_LEARNED, cases):
            return ranked(least)
        counts = np.arange(least, min(MOST_LEARNED, cases) + 1)
        chances = odds()[counts - 1]
        rivals = {k: p for k, p in zip(counts.tolist(), chances, strict=True) if p >= _RIVAL * chances.max()}
        rankings = {count: ranked(count) for count in rivals}
        best, shares = rankings[int(counts[chances.argmax()])], np.zeros(self.network.size)
        for count, ranking in rankings.items():
            shares[ranking.nodes] += ranking.probabilities * rivals[count] / sum(rivals.values())
        order = np.argsort(-shares[best.nodes], kind="stable")
        nodes, sure = best.nodes[order], float(chances.max() / chances.sum())
        return Ranking(nodes, shares[nodes], best.groups[order], best.origins, sure)

    def paths(
        self, origins: Indices, infected: Indices, times: Indices | None = None
    ) -> tuple[Indices, Indices]:
        """The likeliest way to each infected node, as (source, target) rows from the origins outwards;
        and the infected nodes to which there is no way. With `times`, no case infects an earlier one."""
        from scipy.sparse.csgraph import dijkstra

        network, healthy = self.network, np.ones(self.network.size, bool)
        healthy[infected] = False
        costs = network.matrix.copy()
        beta = self.dynamics.rates["beta"] if isinstance(self.dynamics, Dynamics) else _even_beta(network)
        # A step costs its surprise. One through a node that shows no infection must also assume a recovery.
        surprise = 0.1 - np.log(np.maximum(network.chances(beta), 1e-300))
        costs.data = surprise * np.where(healthy[network.targets], 3.0 if self.recovers else 0.0, 1.0)
        if times is not None:
            onset = np.full(network.size, np.nan)
            onset[infected] = times
            costs.data[onset[network.sources] > onset[network.targets]] = 0
        costs.eliminate_zeros()
        lengths, parents, _ = dijkstra(costs, indices=origins, min_only=True, return_predecessors=True)
        order = lengths.copy()
        if self.steps:
            far = np.isinf(dijkstra(costs, indices=origins, min_only=True, unweighted=True, limit=self.steps))
            lengths[far] = np.inf
        used, ends = np.zeros(network.size, bool), infected[np.isfinite(lengths[infected])]
        while len(ends := ends[(parents[ends] >= 0) & ~used[ends]]):
            used[ends] = True
            ends = parents[ends]
        targets = np.flatnonzero(used)
        targets = targets[np.argsort(order[targets], kind="stable")]
        return np.column_stack([parents[targets], targets]), infected[np.isinf(lengths[infected])]

    def _learn(self, count: int | None, size: int) -> Ranker | Callable[[Floats], Floats]:
        """Where that many origins are, or with None, how many there are."""
        random = np.random.default_rng([self.seed, size])
        degree = max(1.0, len(self.network.targets) / self.network.size)
        read = degree * min(self.network.size, 6 * size if self.recovers else size)
        wanted = int(np.clip(_WORK / read, _FEWEST_EXAMPLES, _EXAMPLES))
        choices, scatters, counts = [], [], []
        for origins, infected in progress(
            self._examples(count, round(size / self.reported), wanted, random), "Simulating", wanted
        ):
            check_stop()
            if self.reported < 1:
                infected = infected[random.random(len(infected)) < self.reported]
            if len(infected) < (count or 1):
                continue
            if count is None:
                scatters.append(scatter_of(self.network, random.permutation(infected), hidden=self.recovers))
                counts.append(len(set(origins)))
            else:
                clues = clues_of(self.network, infected, count, random, recovers=self.recovers)
                choices += _choices(clues, origins, random)
        return _fitted(choices) if count else fit_counter(scatters, counts)

    def _learn_in_time(self, count: int | None, size: int, since: int) -> Ranker | Callable[[Floats], Floats]:
        random, nodes, hidden = (
            np.random.default_rng([self.seed, size, 1]),
            self.network.size,
            self.reported < 1,
        )
        read = max(1.0, len(self.network.targets) / nodes) * min(nodes, 1_500)
        wanted = int(np.clip(2 * _WORK / read, _FEWEST_EXAMPLES, 2 * _EXAMPLES))
        choices: list[Choice] = []
        scatters, counts = [], []
        for _ in progress(range(int(np.clip(1e7 / nodes, 12, 120))), "Simulating"):
            dynamics, origins = self._draw_dynamics(random), _origins(nodes, count, 64, random)
            times, most = np.full((64, nodes), -1, np.int16), math.ceil(1.5 * size / self.reported)
            steps = min(_patience(self.network, dynamics, most), 400)
            for step, _, plane in follow(
                self.network, dynamics, origins, steps, random, abandon_above=most, since=since
            ):
                touched = np.flatnonzero(plane[0])
                run, place = np.nonzero(run_bits(plane[:, touched]) & (times[:, touched] < 0))
                times[run, touched[place]] = step
            made = 0
            for own, row in zip(origins, times, strict=True):
                check_stop()
                told = np.flatnonzero(row >= 0)
                told = random.permutation(told[random.random(len(told)) < self.reported])
                if len(told) >= max(size / 2, count or 1) and made < max(4, wanted // 30):
                    made, cases = made + 1, Onsets.of(told, row[told])
                    if count is None:
                        scatters.append(scatter_of(self.network, cases.nodes[:size], hidden=hidden))
                        counts.append(len(set(own)))
                    else:
                        clues = clues_in_time(self.network, cases, count, hidden=hidden, most=size)
                        choices += _choices(clues, own, random)
            if len(choices) + 2 * len(counts) >= wanted:
                break
        return _fitted(choices) if count else fit_counter(scatters, counts)

    def _examples(
        self, count: int | None, size: int, wanted: int, random: np.random.Generator
    ) -> Iterator[tuple[Indices, Indices]]:
        """Origins, each with a snapshot within a factor of two of `size`."""
        nodes = self.network.size
        blocks = 1 if nodes > 20_000 else 2
        runs = 64 * blocks
        # Unknown rates are drawn afresh for each batch, so no batch may supply too many.
        share = runs if isinstance(self.dynamics, Dynamics) else max(4, wanted // 40)
        # Rates that never come to this size are given up on after this many steps in all.
        steps_left = int(np.clip(2e8 / nodes, 1_000, 15_000))
        for _ in range(int(np.clip(2e7 / nodes, 12, 160))):
            dynamics = self._draw_dynamics(random)
            origins = _origins(nodes, count, runs, random)
            best, chosen = np.full(runs, -np.inf), np.zeros((blocks, nodes), np.uint64)
            # Where nodes recover, a snapshot may also be from after the peak, unless that was far larger.
            limit = max(4 * size, 2_000) if dynamics.leaving(INFECTED) else 2 * size
            steps, before = self.steps or _patience(self.network, dynamics, size), np.zeros(runs, np.int64)
            for step, sizes, plane in follow(
                self.network, dynamics, origins, steps, random, abandon_above=limit
            ):
                steps_left -= 1
                fits = (sizes >= max(size / 2, count or 1)) & (sizes <= 2 * size)
                # A spread that stands still for ever would otherwise crowd out the moments before.
                fits &= step == self.steps if self.steps else sizes != before
                # The largest of uniform draws picks evenly among the steps that fit.
                draws, before = np.where(fits, random.random(runs), -np.inf), sizes
                if (better := draws > best).any():
                    best = np.maximum(best, draws)
                    chosen ^= (chosen ^ plane) & run_mask(better)
            for run in np.flatnonzero(best >= 0)[: min(share, wanted)]:
                wanted -= 1
                yield origins[run], np.flatnonzero(chosen[run // 64] >> np.uint64(run % 64) & np.uint64(1))
            if not wanted or steps_left <= 0:
                return

    def _draw_dynamics(self, random: np.random.Generator) -> Dynamics:
        if isinstance(self.dynamics, Dynamics):
            return self.dynamics
        name = self.dynamics or ("si" if random.random() < 0.35 else "sir")
        return Dynamics(name, _plausible_rates(self.network, model_named(name), random))


def _ranking(clues: Clues, scores: Floats, timed: NDArray[np.bool_]) -> Ranking:
    """`timed` is the candidates' reach along timed contacts. The largest part of the cases comes first."""
    count, reach = int(clues.groups.max()) + 1, np.hstack([clues.reach, timed])
    missed = (clues.own & ~clues.reach).sum(axis=1) / clues.own.sum(axis=1)
    if count == 1 and timed.size:
        missed = np.maximum(missed, 1 - timed.mean(axis=1))
    chances, merits = np.zeros(len(scores)), []
    parts = sorted(range(count), key=lambda group: -clues.own[np.argmax(clues.groups == group)].sum())
    for group in parts:
        mine = clues.groups == group
        # Whatever was learned, an origin must explain at least half as many cases as another would.
        able = mine & (1 - missed >= (1 - missed[mine].min()) / 2)
        if count == 1 and not missed.min():
            able = missed == 0
        own = np.where(able, scores - _PRICE_OF_MISSING * missed, -np.inf)
        odds = np.exp(own - own.max())
        odds /= odds.sum()
        chances += odds
        merits.append(np.where(odds > 1e-12, odds - _PRICE_OF_A_HOP * clues.expected_hops(odds), -np.inf))
    guesses = np.argmax(merits, axis=1)
    # Each guess gives way to the best of those that reach most of what the other guesses cannot.
    for place in range(count) if count > 1 else ():
        left = ~reach[np.delete(guesses, place)].any(axis=0)
        covered = np.where(np.isfinite(merits[place]), reach[:, left].sum(axis=1), -1)
        guesses[place] = np.where(covered == covered.max(), merits[place], -np.inf).argmax()
    order = np.argsort(-chances, kind="stable")
    groups = np.argsort(parts)[clues.groups[order]]
    return Ranking(clues.candidates[order], chances[order], groups, clues.candidates[guesses])


def _origins(nodes: int, count: int | None, runs: int, random: np.random.Generator) -> Indices:
    """A row for each run. With no count, each draws its own, and repeats its nodes to fill the row."""
    counts = [count or min(nodes, 1 + int(random.integers(MOST_LEARNED))) for _ in range(runs)]
    return np.array(
        [np.resize(random.choice(nodes, k, replace=False), count or MOST_LEARNED) for k in counts]
    )


def _choices(clues: Clues, origins: Indices, random: np.random.Generator) -> list[Choice]:
    return [
        choice_of(clues, int(true), random) for true in np.flatnonzero(np.isin(clues.candidates, origins))[:3]
    ]


def _fitted(choices: list[Choice]) -> Ranker:
    if len(choices) < _FEWEST_EXAMPLES / 2:
        log.warning(
            "Simulated spreads seldom come to a snapshot of this size, so the ranking rests mostly on "
            "distances and its probabilities are rough. Check the rates and the number of steps."
        )
    return fit_ranker(choices)


def _even_beta(network: Network) -> float:
    """The rate at which a typical infected node infects about one other in a step."""
    strengths = network.matrix.sum(axis=1)
    typical = strengths[network.targets].mean() if len(network.targets) else 1.0
    return float(-np.expm1(-1 / max(typical, 1e-9)))


def _plausible_rates(
    network: Network, rules: DiffusionModel, random: np.random.Generator
) -> dict[str, float]:
    def between(low: float, high: float) -> float:
        return float(np.exp(random.uniform(np.log(low), np.log(high))))

    pace = between(0.3, 4) if rules.spread == "contact" else between(1, 4)
    rates = {name: between(0.05, 0.5) for name in rules.rates}
    rates |= {name: min(0.5, pace * between(0.02, 0.4)) for name in ("gamma", "mu") if name in rates}
    return rates | {"beta": 1 - (1 - _even_beta(network)) ** pace} | dict(rules.defaults)


def _patience(network: Network, dynamics: Dynamics, size: int) -> int:
    """Steps enough for most spreads to pass this size."""
    chance = network.chances(dynamics.rates["beta"]).mean() if len(network.targets) else 1.0
    generation = 1 / max(chance, 1e-9)
    if dynamics.rules.caught == EXPOSED:
        generation += 1 / max(dynamics.leaving(EXPOSED), 1e-9)
    hops = 3 + size / max(1.0, len(network.targets) / network.size) ** 2
    return int(np.clip(generation * hops, 20, 2_000))
