"""Carries a recorded outbreak on. Each run has its own model, parameters, pace and hidden states."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.diffusion.engine import States, Totals
from graphwright.graph_tools.diffusion.models import EXPOSED, INFECTED, RECOVERED, SUSCEPTIBLE, Dynamics
from graphwright.graph_tools.diffusion.network import Floats, Network
from graphwright.graph_tools.diffusion.plans import Plan
from graphwright.graph_tools.diffusion.scenarios import Scenario
from graphwright.graph_tools.forecasting.cases import NEVER, Cases
from graphwright.graph_tools.forecasting.course import Pace
from graphwright.graph_tools.forecasting.posterior import Candidate, Posterior
from graphwright.graph_tools.forecasting.tracking import Parameters, Unseen, track
from graphwright.graph_tools.stopping import check_stop

_MOST_DRAWS, _TRACKED_CELLS = 64, 20_000_000
_BATCH_CELLS = 2_000_000
# Nodes and a share of the contacts, times steps, times runs.
_WORK = 40_000_000
_LEAST_STEPS = 20
# A node's stage: its place in the latent period counts from 0, and these lie outside it.
_SUSCEPTIBLE, _DONE = -1, -2


@dataclass(frozen=True, eq=False)
class Projected:
    probabilities: Floats
    """Of being infected at the last step."""
    sizes: NDArray[np.int64]
    """(runs, steps + 1): the number infected."""
    new: NDArray[np.int64]
    """(runs,): the number who became infected during the steps."""
    totals: Totals


@dataclass(frozen=True, eq=False)
class _Present:
    candidate: Candidate
    draws: Parameters
    unseen: Unseen
    pace: Pace | None


@dataclass(frozen=True, eq=False)
class Projection:
    posterior: Posterior
    cases: Cases

    @cached_property
    def presents(self) -> list[_Present]:
        cases, presents = self.cases, []
        count = np.clip(_TRACKED_CELLS // (len(cases.onset) * (cases.last - cases.first + 1)), 2, _MOST_DRAWS)
        for candidate in self.posterior.candidates:
            draws = {name: values[:count] for name, values in candidate.draws.items()}
            steps = track(candidate.network, cases, candidate.shape, draws)
            *_, unseen = next(steps)
            counts = np.array([(chance[:, 0].sum(), new.sum()) for chance, new, _ in steps]).reshape(-1, 2)
            pace = None if self.posterior.given else Pace.fitted(*counts.T)
            presents.append(_Present(candidate, draws, unseen, pace))
        return presents

    def infected(self) -> Floats:
        """Each node's chance of being infected now, reported or not."""
        chances = np.zeros(len(self.cases.onset))
        for present in self.presents:
            hidden = present.unseen.infected + present.unseen.recovered * self._lasting(present)
            chances += present.candidate.weight * hidden.mean(axis=1)
        chances[self.cases.infected(self.cases.last)] = 1
        return chances

    def starts(self, runs: int, random: np.random.Generator) -> States:
        """Draws of the present state under the likeliest model, as the engine takes them."""
        present = self.presents[0]
        stage, hidden, _ = self._draw(
            present, random.integers(len(present.draws["contact"]), size=runs), 1.0, random
        )
        states = np.select(
            [stage == _SUSCEPTIBLE, stage >= 0, hidden], [SUSCEPTIBLE, EXPOSED, INFECTED], RECOVERED
        )
        states[self.cases.infected(self.cases.last)] = INFECTED
        return np.asarray(states.T, np.int8)

    def usual_runs(self, steps: int) -> int:
        network = self.posterior.candidates[0].network
        return 64 * int(np.clip(_WORK / (steps * (network.size + len(network.targets) / 20)) / 64, 1, 64))

    def scenario(self, steps: int | None) -> Scenario:
        """With fitted rates there are always cases from outside, so there is no end to run to."""
        cases, best = self.cases, self.posterior.candidates[0]
        start = (cases.last + best.shape.lag, True, cases.infected(cases.last))
        if self.posterior.given:
            dynamics = self.posterior.fits[0].dynamics
            return Scenario(
                [dynamics], self.starts, steps or (None if dynamics.ends else _LEAST_STEPS), *start
            )
        likeliest = {name: float(values[0]) for name, values in best.draws.items()}
        rates = {"beta": -np.expm1(-likeliest["contact"]), "outside": -np.expm1(-likeliest["outside"])}
        rates["gamma"] = 1 - (1 - likeliest["recovery"]) * np.exp(-likeliest["fading"])
        if best.shape.stages:
            rates["sigma"] = 1 / (best.shape.stages * (1 + likeliest["latency"]))
        return _Recorded(
            [Dynamics.of(None, rates)], self.starts, steps or _LEAST_STEPS, *start, projection=self
        )

    def run(
        self, steps: int, runs: int, seed: int, plan: Plan | None = None, *, wide: bool = False
    ) -> Projected:
        """`wide` runs allow for a model that is wrong. They are for bands, and would overstate the mean."""
        random, parts = np.random.default_rng(seed), []
        shares = np.cumsum([0, *(present.candidate.weight for present in self.presents)])
        batch = max(1, _BATCH_CELLS // len(self.cases.onset))
        for present, count in zip(self.presents, np.diff(np.round(runs * shares)).astype(int), strict=True):
            for first in range(0, count, batch):
                # A generator for each batch keeps its draws the same from one plan to the next.
                [own] = random.spawn(1)
                parts.append(self._batch(present, steps, min(batch, count - first), own, plan, wide))
        return Projected(
            np.sum([part.probabilities for part in parts], axis=0) / runs,
            np.concatenate([part.sizes for part in parts]),
            np.concatenate([part.new for part in parts]),
            sum((part.totals for part in parts[1:]), parts[0].totals),
        )

    def _lasting(self, present: _Present) -> bool:
        """Where nobody recovers, an unreported case that has ceased to be infectious still counts."""
        return not present.draws["recovery"].any()

    def _draw(
        self, present: _Present, columns: NDArray[np.int64], pace: Floats | float, random: np.random.Generator
    ) -> tuple[NDArray[np.int8], NDArray[np.bool_], NDArray[np.bool_]]:
        """For each node and run: its stage, and whether it is an unreported case, infectious or past."""
        unseen = present.unseen
        parts = [*(stage[:, columns] * pace for stage in unseen.incubating)]
        parts += [unseen.infected[:, columns], unseen.recovered[:, columns], unseen.susceptible[:, columns]]
        bounds = np.cumsum(parts, axis=0, dtype=np.float32)
        drawn = (random.random(bounds.shape[1:], np.float32) * bounds[-1] >= bounds[:-1]).sum(axis=0)
        free, stages = (self.cases.onset == NEVER)[:, None], len(unseen.incubating)
        stage = np.select([~free, drawn < stages, drawn == stages + 2], [_DONE, drawn, _SUSCEPTIBLE], _DONE)
        return stage.astype(np.int8), free & (drawn == stages), free & (drawn == stages + 1)

    def _batch(
        self,
        present: _Present,
        steps: int,
        runs: int,
        random: np.random.Generator,
        plan: Plan | None,
        wide: bool,
    ) -> Projected:
        cases, shape, size = self.cases, present.candidate.shape, len(self.cases.onset)
        network = present.candidate.network if plan is None else plan.network.flattened(shape.power)
        columns = random.integers(len(present.draws["contact"]), size=runs)
        given = {name: values[columns].astype(np.float32) for name, values in present.draws.items()}
        pace = (
            np.ones((steps + 1, runs))
            if present.pace is None
            else present.pace.draw(runs, steps, random, wide=wide)
        )
        stage, hidden, past = self._draw(present, columns, pace[0], random)
        free = np.ones((size, 1), np.float32)
        free[[] if plan is None else plan.protected] = 0

        # The infected of all runs are one list. An unreported case takes a reported one's age.
        known = cases.infected(cases.last)
        node, run = np.nonzero(hidden)
        ages = cases.last - cases.onset[known]
        unseen = random.choice(ages if len(ages) and cases.recoveries else [0], len(node))
        age = np.append(unseen, np.repeat(ages, runs))
        node, run = (
            np.append(node, np.repeat(known, runs)),
            np.append(run, np.tile(np.arange(runs), len(known))),
        )
        recovery = self.posterior.recovery.draw(runs, int(age.max(initial=0)) + steps, random)
        staying = np.vstack([np.zeros(runs), np.cumsum(np.log1p(-np.minimum(recovery, 1 - 1e-12)), axis=0)])
        # Chances are added up in place of outcomes, which leaves much less noise in the ranking.
        chances = np.zeros(size) + np.bincount(
            node, np.exp(staying[age + steps, run] - staying[age, run]), size
        )
        lasting = past * self._lasting(present)
        chances += lasting.sum(axis=1)
        sizes, new = [np.bincount(run, minlength=runs)], np.zeros(runs, np.int64)
        for step in range(1, steps + 1):
            check_stop()
            giving = np.zeros((size, runs), np.float32)
            giving[node, run] = free[node, 0] * np.exp(-given["fading"][run] * age)
            hazard = network.exposure(cases.last + step - 1 + shape.lag).astype(np.float32) @ giving
            hazard *= given["contact"]
            hazard += given["mixing"] * giving.sum(axis=0) / size + given["outside"]
            chance = -np.expm1(hazard * -pace[step].astype(np.float32)) * free * (stage == _SUSCEPTIBLE)
            if shape.stages:
                chance += (stage >= 0) / (1 + given["latency"])
            showing = chance * (stage == shape.stages - 1)
            chances += showing @ np.exp(staying[steps - step]).astype(np.float32)
            stage += random.random((size, runs), np.float32) < chance
            shown = np.nonzero(stage == shape.stages)
            stage[shown] = _DONE
            stays = random.random(len(node)) >= recovery[age, run]
            node, run = np.append(node[stays], shown[0]), np.append(run[stays], shown[1])
            age = np.append(age[stays] + 1, np.zeros(len(shown[0]), int))
            sizes.append(np.bincount(run, minlength=runs))
            new += np.bincount(shown[1], minlength=runs)
        ever, every = stage != _SUSCEPTIBLE, np.array(sizes).T + lasting.sum(axis=0)[:, None]
        totals = Totals(ever.sum(axis=0), ever.sum(axis=1).astype(float), every.sum(axis=0).astype(float))
        return Projected(np.minimum(chances, runs), every, new, totals)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Recorded(Scenario):
    """Its plain dynamics only guide proposals. Plans are played with all that was fitted."""

    projection: Projection

    def usual_runs(self, network: Network) -> int:
        return max(64, self.projection.usual_runs(self.steps or 1) // 2)

    def contacts(self, plan: Plan) -> Network:
        return super().contacts(plan).flattened(self.projection.posterior.candidates[0].shape.power)

    def play(self, plan: Plan, runs: int, seed: int) -> Totals:
        return self.projection.run(self.steps or 1, runs, seed, plan).totals
