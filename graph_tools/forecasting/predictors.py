"""The ways to turn a snapshot into probabilities. A new one needs a method and an entry in PREDICTORS."""

from __future__ import annotations

import threading
import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from graphwright.graph_tools.diffusion.engine import States, simulate, start_from
from graphwright.graph_tools.diffusion.models import EXPOSED, INFECTED, RECOVERED
from graphwright.graph_tools.diffusion.network import Network
from graphwright.graph_tools.diffusion.plans import Plan
from graphwright.graph_tools.diffusion.scenarios import Scenario
from graphwright.graph_tools.forecasting import examples, learning
from graphwright.graph_tools.forecasting.examples import Transition
from graphwright.graph_tools.forecasting.features import Describer
from graphwright.graph_tools.forecasting.fitting import Fit, plausible_rates
from graphwright.graph_tools.forecasting.learning import INCUBATING, REMOVED, Learner, size_and_scale
from graphwright.graph_tools.forecasting.perceptron import Floats
from graphwright.graph_tools.forecasting.records import History
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.stopping import check_stop

T = TypeVar("T")

# In order of preference, where backtests tie.
PREDICTORS: Mapping[str, str] = {
    "record": "follows each case of an event table, and carries that outbreak on under every plausible model",
    "simulate": "infers who has already recovered, then runs the diffusion model many times (forward only)",
    "trained": "a neural network on each node's neighbourhood, trained on simulations of the diffusion model",
    "blend": "the average of trained and learned",
    "learned": "the same network trained on the recorded runs alone, with no diffusion model",
    "copy": "the known set stays as it is, with the chances of change that the history shows",
}

# One network answers every gap up to this, in both directions.
_NEAR = 8
_MIN_HORIZON, _DRAWS = 20, 4
# Contacts and nodes visited in describing the snapshots for one network.
_WORK = 300_000_000
_COPY_PRIOR = np.array([0.01, 0.1, 0.9], np.float32)


@dataclass(frozen=True, eq=False)
class Outlook:
    probabilities: Floats
    # The mean size and its 90% bounds at some offsets up to the target's, which is always there.
    sizes: Mapping[int, tuple[float, float, float]]
    # If not the set with the highest expected F1.
    nodes: Indices | None = None


class Cache:
    """Makes each value once, however many threads ask."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._values:
            # Whoever holds the lock may be working for another request, which outlives this one.
            while not self._lock.acquire(timeout=0.1):
                check_stop()
            try:
                if key not in self._values:
                    self._values[key] = make()
            finally:
                self._lock.release()
        return cast(T, self._values[key])


def offsets_for(offset: int) -> tuple[int, ...]:
    if abs(offset) <= _NEAR:
        return tuple(k for k in range(-_NEAR, _NEAR + 1) if k)
    return tuple(round(offset * part / _NEAR) for part in range(1, _NEAR + 1))


class Predictors:
    """Every predictor, fitted to one history. An offset is the target's interval minus the known one's."""

    def __init__(
        self,
        network: Network,
        describe: Describer,
        history: History,
        fits: Iterable[Fit],
        seed: int,
        reported: float = 1.0,
    ) -> None:
        self._network, self._describe, self._history, self._seed = network, describe, history, seed
        self._fits = {fit.model: fit for fit in fits}
        self._cache, self._reported = Cache(), reported
        self.horizon = max([_MIN_HORIZON, *(t for run in history for t in run.snapshots)])
        self.budget = int(np.clip(_WORK // (len(network.targets) + 10 * network.size), 24, 1200))

    def choices(self, offset: int) -> list[tuple[str, str | None]]:
        """The predictors that can answer, each with its diffusion model."""
        recorded = self._reported == 1 and bool(examples.recorded(self._history, [offset]))
        names = ["simulate"] * (offset > 0) + ["trained"] + ["blend"] * recorded
        free: list[tuple[str, str | None]] = [(name, None) for name in ["learned"] * recorded + ["copy"]]
        return [(name, model) for name in names for model in self._fits] + free

    def outlook(
        self,
        predictor: str,
        model: str | None,
        nodes: Indices,
        interval: int,
        offset: int,
        sizes: bool = True,
        removed: Floats | None = None,
        plan: Plan | None = None,
    ) -> Outlook:
        """Without `sizes`, which take a calibration, only the probabilities are sure to be there.

        Only `simulate` takes a `plan`, and the chances that nodes are `removed` if a record shows them.
        """
        if predictor == "copy":
            return self._copy(nodes, offset)
        if predictor == "simulate" and model is not None:
            return self._simulate(self.scenario(model, nodes, interval, offset, removed), offset, plan, sizes)
        if predictor != "blend":
            return self._read(model, nodes, interval, offset, sizes)
        one, two = (self._read(source, nodes, interval, offset, sizes) for source in (model, None))
        both = {k: np.add(one.sizes[k], two.sizes[k]) / 2 for k in one.sizes if k in two.sizes}
        return Outlook((one.probabilities + two.probabilities) / 2, {k: tuple(v) for k, v in both.items()})

    def hidden(self, model: str, nodes: Indices, interval: int) -> tuple[Floats, Floats]:
        """Each node's chance of having recovered, and of incubating."""
        rules = self._fits[model].dynamics.rules
        removed, incubating = np.zeros((2, self._network.size), dtype=np.float32)
        if interval > 0 and RECOVERED in rules.states:
            chances = self._learner(model, offsets_for(1), self._horizon_for(interval))(nodes, interval)
            infected = start_from(self._network.size, nodes) == INFECTED
            removed = chances[:, REMOVED] * (~infected if rules.spread == "contact" else infected)
            if EXPOSED in rules.states:
                incubating = np.minimum(chances[:, INCUBATING] * ~infected, 1 - removed)
        return removed, incubating

    def simulations(
        self, purpose: str, model: str, offsets: tuple[int, ...], horizon: int, count: int
    ) -> Iterator[Transition]:
        """Each purpose gets runs of its own."""
        fit, rng = self._fits[model], self._random(purpose, model, offsets, horizon)
        origin = self._cache.get(
            ("origin", model),
            lambda: examples.origin_of(self._network, fit.dynamics, self._history, self._random("origin")),
        )
        draws = plausible_rates(fit, 2 * _DRAWS, rng)
        return examples.simulated(self._network, draws, origin, horizon, offsets, count, rng, self._reported)

    def scenario(
        self, model: str, nodes: Indices, interval: int, steps: int | None, known: Floats | None = None
    ) -> Scenario:
        """The spread from a snapshot, with what it does not show drawn afresh for each run."""
        size, latent = self._network.size, EXPOSED in self._fits[model].dynamics.rules.states
        removed, incubating = self.hidden(model, nodes, interval if known is None or latent else 0)
        removed = removed if known is None else known
        unreported = np.zeros(size, np.float32)
        if self._reported < 1:
            unreported = self._learner(model, (0,), self._horizon_for(interval))(nodes, interval)[:, 0].copy()
            unreported[nodes] = 0
        incubating = np.minimum(incubating, 1 - removed)
        unreported = np.minimum(unreported, 1 - removed - incubating)

        def starts(runs: int, rng: np.random.Generator) -> States:
            start = np.tile(start_from(size, nodes), (runs, 1))
            for rows in np.array_split(start, min(runs, 1 + start.size // 2**22)):
                luck = rng.random(rows.shape, dtype=np.float32)
                # Sums, because masked assignment is several times slower.
                if unreported.any():
                    rows += (luck < removed + unreported) * (INFECTED - rows)
                rows += (luck < removed) * (RECOVERED - rows)
                if incubating.any():
                    rows += (1 - luck < incubating) * (EXPOSED - rows)
            return start

        draws = plausible_rates(self._fits[model], _DRAWS, self._random("draws", model, _digest(nodes)))
        return Scenario(draws, starts, steps, interval, True, nodes)

    def _simulate(self, scenario: Scenario, offset: int, plan: Plan | None, final: bool) -> Outlook:
        size, plan = self._network.size, plan or Plan(self._network)
        rng = self._random("simulate", scenario.draws[0].model, scenario.since, _digest(scenario.infected))
        runs = 128 if size <= 10_000 else 64 if size <= 200_000 else 16
        runs = 1024 if final and size <= 250 else runs
        counts, sizes, network = np.zeros(size, dtype=np.float32), [], scenario.contacts(plan)
        for dynamics in scenario.draws:
            start, seed = scenario.starts(runs, rng), int(rng.integers(2**62))
            outcome = simulate(
                network,
                dynamics,
                start,
                offset,
                seed=seed,
                at=[offset],
                since=scenario.since,
                protected=plan.protected,
            )
            counts += outcome.counts[0]
            sizes.append(outcome.sizes[:, 1:])
        every = np.concatenate(sizes)
        curve = zip(every.mean(axis=0), *np.quantile(every, [0.05, 0.95], axis=0), strict=True)
        return Outlook(counts / np.float32(len(every)), dict(enumerate(curve, 1)))

    def _read(self, model: str | None, nodes: Indices, interval: int, offset: int, sizes: bool) -> Outlook:
        offsets = offsets_for(offset)
        if offset > 0 and not len(nodes) and model and not self._has_unseen_sources(model):
            nobody = np.zeros(self._network.size, dtype=np.float32)
            return Outlook(nobody, {k: (0, 0, 0) for k in offsets if 0 < k <= offset})
        horizon = self._horizon_for(max(interval, -2 * offset)) if model else 0
        chances = self._learner(model, offsets, horizon)(nodes, interval)
        curve = {}
        if sizes:
            key = (model, offsets, horizon)
            for k, (low, high) in self._cache.get(("bounds", key), lambda: self._bounds(*key)).items():
                if 0 < k / offset <= 1:
                    mean, scale = size_and_scale(chances[:, offsets.index(k)])
                    curve[k] = (mean, mean + low * scale, mean + high * scale)
            if offset not in curve:
                mean = size_and_scale(chances[:, offsets.index(offset)])[0]
                curve[offset] = (mean, 0, self._network.size)
        return Outlook(chances[:, offsets.index(offset)].copy(), curve)

    def _copy(self, nodes: Indices, offset: int) -> Outlook:
        """The infected, their contacts and the rest each get the share of their kind that was infected."""
        offsets = offsets_for(offset)

        def calibrate() -> dict[int, tuple[Floats, float, float]]:
            known: Iterable[Transition] = self._recorded(offsets, self.budget) if self._reported == 1 else []
            if self._fits and not any(offset in example.others for example in known):
                horizon = max(self.horizon, -2 * offset)
                known = self.simulations("copy", next(iter(self._fits)), offsets, horizon, self.budget // 4)
            counts = defaultdict(list)
            for example in known:
                kinds = self._kinds(example.nodes)
                for k, other in example.others.items():
                    counts[k].append([np.bincount(some, minlength=3) for some in (kinds, kinds[other])])
            found = {}
            for k, rows in counts.items():
                everyone, infected = np.array(rows).transpose(1, 0, 2)
                shares = (infected.sum(axis=0) + _COPY_PRIOR) / (everyone.sum(axis=0) + 1)
                errors = (infected.sum(axis=1) - everyone @ shares) / np.sqrt(everyone @ shares + 1)
                found[k] = (shares.astype(np.float32), *learning.error_bounds({k: errors})[k])
            return found

        kinds, size = self._kinds(nodes), self._network.size
        found = {offset: (_COPY_PRIOR, -size, size)} | self._cache.get(("copy", offset), calibrate)
        curve = {}
        for k, (shares, low, high) in found.items():
            if 0 < k / offset <= 1:
                mean = float(np.bincount(kinds, minlength=3) @ shares)
                curve[k] = (mean, mean + low * np.sqrt(mean + 1), mean + high * np.sqrt(mean + 1))
        return Outlook(found[offset][0][kinds], curve, nodes)

    def _kinds(self, nodes: Indices) -> Indices:
        """2 for the infected, 1 for their contacts and 0 for the rest."""
        infected = start_from(self._network.size, nodes).astype(np.float32)
        return np.asarray(np.where(infected > 0, 2, self._network.reverse.matrix @ infected > 0))

    def _has_unseen_sources(self, model: str) -> bool:
        dynamics = self._fits[model].dynamics
        return EXPOSED in dynamics.rules.states or dynamics.outside > 0 or self._reported < 1

    def _learner(self, model: str | None, offsets: tuple[int, ...], horizon: int) -> Learner:
        def make() -> Learner:
            known: Iterable[Transition]
            if model is None:
                known = self._recorded(offsets, self.budget)
                count = len(known)
            else:
                known, count = self.simulations("train", model, offsets, horizon, self.budget), self.budget
            return learning.learn(
                self._describe, known, count, offsets, self._random("learn", model, offsets)
            )

        return self._cache.get(("learner", model, offsets, horizon), make)

    def _bounds(
        self, model: str | None, offsets: tuple[int, ...], horizon: int
    ) -> dict[int, tuple[float, float]]:
        """How far the true size strays from a network's: on fresh simulations, or else on the records."""
        learner, count = self._learner(model, offsets, horizon), max(self.budget // 4, 12)
        errors = defaultdict(list)
        for example in (
            self.simulations("bounds", model, offsets, horizon, count)
            if model
            else self._recorded(offsets, count)
        ):
            chances = learner(example.nodes, example.interval)
            for k, other in example.others.items():
                mean, scale = size_and_scale(chances[:, offsets.index(k)])
                errors[k].append((len(other) - mean) / scale)
        return learning.error_bounds(errors)

    def _recorded(self, offsets: tuple[int, ...], most: int) -> list[Transition]:
        known = examples.recorded(self._history, offsets)
        return [known[index] for index in self._random("recorded").permutation(len(known))[:most]]

    def _horizon_for(self, interval: int) -> int:
        """Doubling keeps the number of networks small, and makes each depend on its own query alone."""
        horizon = self.horizon
        while horizon < interval:
            horizon *= 2
        return horizon

    def _random(self, *purpose: object) -> np.random.Generator:
        return np.random.default_rng([self._seed, zlib.crc32(repr(purpose).encode())])


def _digest(nodes: Indices) -> int:
    return zlib.crc32(np.asarray(nodes, np.int64).tobytes())
