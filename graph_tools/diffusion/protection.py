"""Chooses whom to protect. Several methods propose, the simple rules among them, and simulations decide."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.diffusion import messages
from graphwright.graph_tools.diffusion.engine import simulate
from graphwright.graph_tools.diffusion.models import EXPOSED, INFECTED, SUSCEPTIBLE
from graphwright.graph_tools.diffusion.network import Floats, Network
from graphwright.graph_tools.diffusion.plans import Plan
from graphwright.graph_tools.diffusion.scenarios import Scenario
from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices
from graphwright.graph_tools.progress import progress
from graphwright.graph_tools.stopping import check_stop

_EIGENVECTOR_WORK, _ITERATIONS = 3_000_000_000, 30
# Nodes and contacts, times runs, in one round of cutting.
_TREE_WORK, _TREE_ROUNDS, _TREE_STEPS = 30_000_000, 12, 1_000


@dataclass(frozen=True, eq=False)
class Chooser:
    """For `count` of the `allowed` nodes, on top of what `plan` already does."""

    scenario: Scenario
    plan: Plan
    allowed: NDArray[np.bool_]
    count: int
    seed: int

    @cached_property
    def network(self) -> Network:
        return self.scenario.contacts(self.plan)

    @cached_property
    def rules(self) -> dict[str, Indices]:
        """What one would do without a simulator."""
        strength = self.network.matrix.sum(axis=1)
        rules = {"most contacts": self._top(strength), "greedy eigenvector": self._by_eigenvector()}
        if len(self.scenario.infected):
            sick = np.bincount(self.scenario.infected, minlength=self.network.size).astype(float)
            near = self.network.reverse.matrix @ sick + 1e-9 * strength
            rules["contacts of the infected"] = self._top(near + (near.max() + 1 + strength) * sick)
        return rules | {"random": self._top(self._random(0).random(self.network.size))}

    def best(self, runs: int) -> Indices:
        """The most useful first. The runs that decide are not those that later measure the choice."""
        proposals = [*self._by_messages(), *self._by_trees()]
        proposals += [nodes for name, nodes in self.rules.items() if name != "random"]
        left = list({np.sort(nodes).tobytes(): nodes for nodes in reversed(proposals)}.values())[::-1]
        sizes = np.zeros(len(left))
        for turn, share in enumerate((4, 1)):
            if len(left) > 1:
                seed, some = int(self._random(1 + turn).integers(2**62)), max(64, runs // share)
                plans = progress([self.plan.protecting(nodes) for nodes in left], "Comparing plans")
                sizes += [self.scenario.play(plan, some, seed).reached.sum() for plan in plans]
                kept = np.argsort(sizes, kind="stable")[:3]
                kept = kept[sizes[kept] <= 1.3 * sizes.min()]
                left, sizes = [left[place] for place in kept], sizes[kept]
        return np.asarray(left[0])

    def _by_messages(self) -> Iterator[Indices]:
        """Far above its threshold, a spread hides which nodes carry it. So weaker ones are tried too."""
        scenario, network = self.scenario, self.network
        dynamics = scenario.draws[0]
        passing = messages.transmissibility(network, dynamics, scenario.steps)
        start = scenario.start(self.plan, 64, self._random(3))
        first, open_ = np.isin(start, (INFECTED, EXPOSED)).mean(axis=0), np.ones(network.size)
        if scenario.under_way:
            open_ = first + (start == SUSCEPTIBLE).mean(axis=0) if not dynamics.rules.reinfects else open_
            first = first / np.maximum(open_, 1e-9)
        else:
            first = np.full(network.size, first.mean())
        first = 1 - (1 - first) * (1 - dynamics.outside) ** (scenario.steps or 0)
        for scale in (1, 0.7, 0.4, 0.15) if len(passing) < 200_000 else (1, 0.4):
            yield messages.propose(network, scale * passing, first, open_, self.allowed, self.count)

    def _by_trees(self) -> Iterator[Indices]:
        """Cuts simulated chains of infection where most cases hang. It sees order, deadlines and loops."""
        scenario, size, random = self.scenario, self.network.size, self._random(4)
        runs = min(2_048, _TREE_WORK // (size + len(self.network.targets)))
        if runs < 256 or scenario.draws[0].rules.reinfects:
            return
        chosen = NO_INDICES
        for turn, wanted in enumerate(_instalments(self.count, _TREE_ROUNDS)):
            plan = self.plan.protecting(chosen)
            start = scenario.start(plan, runs, random)
            events = simulate(
                scenario.contacts(plan),
                scenario.draws[turn % len(scenario.draws)],
                start,
                min(scenario.steps or _TREE_STEPS, _TREE_STEPS),
                seed=int(random.integers(2**62)),
                at=[],
                infections=True,
                since=scenario.since,
                protected=plan.protected,
                until_over=True,
            ).infections
            assert events is not None
            below = np.zeros(start.shape)
            run, step, source, target = events[np.argsort(-events[:, 1], kind="stable")].T
            for low, high in pairwise(np.flatnonzero(np.diff(step, prepend=-1, append=-1))):
                now = slice(low, high)
                below[run[now], target[now]] += 1
                np.add.at(below, (run[now], source[now]), below[run[now], target[now]])
            gains = below.sum(axis=0) + (0 if scenario.under_way else (start == INFECTED).sum(axis=0))
            gains[chosen] = -np.inf
            chosen = np.append(chosen, self._top(gains, wanted))
        yield chosen

    def _by_eigenvector(self) -> Indices:
        """The node with most of the leading eigenvector goes, and the eigenvector is worked out again."""
        matrix, size = self.network.matrix, self.network.size
        matrix = (matrix + matrix.T if self.network.directed else matrix).astype(np.float32)
        present, vector, chosen = np.ones(size, np.float32), np.ones(size, np.float32), NO_INDICES
        for wanted in _instalments(
            self.count, max(8, _EIGENVECTOR_WORK // (_ITERATIONS * (matrix.nnz + size)))
        ):
            check_stop()
            # A little of everything is mixed in, as the next eigenvector may lie in another component.
            vector = (vector + np.float32(0.05)) * present
            for _ in range(_ITERATIONS):
                pushed = (matrix @ vector) * present
                vector = 0.2 * vector + pushed / max(pushed.max(), np.float32(1e-30)) + np.float32(1e-20)
            chosen = np.append(chosen, self._top(np.where(present > 0, vector, -np.inf), wanted))
            present[chosen] = 0
        return chosen

    def _top(self, scores: Floats, count: int | None = None) -> Indices:
        candidates = np.flatnonzero(self.allowed)
        if count == 1:
            return candidates[[scores[candidates].argmax()]]
        return candidates[np.argsort(-scores[candidates], kind="stable")[: count or self.count]]

    def _random(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, 1, purpose])


def _instalments(count: int, most: int) -> list[int]:
    return [len(part) for part in np.array_split(np.arange(count), min(count, most))]
