"""Carries on a line list whose graph holds only cases, so that the next ones are people outside it.

Each case causes R others, spread over the ages at which onsets follow one another. R wanders, and counts are
overdispersed. A grid of such models is filtered exactly, and each run draws one.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy.special import gammainc, gammaln, softmax

from graphwright.graph_tools.diffusion.engine import States, Totals
from graphwright.graph_tools.diffusion.models import Dynamics
from graphwright.graph_tools.diffusion.network import Floats, Network
from graphwright.graph_tools.diffusion.plans import Plan
from graphwright.graph_tools.diffusion.scenarios import Scenario
from graphwright.graph_tools.diffusion.seeds import DEFAULT_STEPS
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting.cases import cases_of
from graphwright.graph_tools.forecasting.course import Recovery
from graphwright.graph_tools.forecasting.events import outlook_of
from graphwright.graph_tools.forecasting.fitting import MAX_SPAN, Fit
from graphwright.graph_tools.forecasting.forecaster import Backtest, Forecast, Forecaster
from graphwright.graph_tools.forecasting.projection import Projected
from graphwright.graph_tools.forecasting.records import Direction, Query, Run
from graphwright.graph_tools.forecasting.scoring import best_set
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.stopping import check_stop

_LOG_R = np.linspace(-4, 3, 57)
# The deviation of log R over a serial interval, and the shape of an interval's gamma noise.
_DRIFTS, _SHAPES = (0.25, 0.5, 1.0), (0.7, 2.5, 15.0)
_SERIAL_MEANS, _FEWEST_GAPS = (2.0, 4.0, 7.0, 12.0), 5
# Over a serial interval, log R keeps this much of its distance from 0.
_MEMORY = 0.7
_IMPORTED, _LEAST_SURVIVAL = 0.02, 0.2
# Nobody knows the population. Growth ends at this many times the cases so far, or the mean would be infinite.
_ROOM = 20
_WORK = 20_000_000


def goes_beyond(events: Run, given: Dynamics | None) -> bool:
    """Rates that the user gives are those of the graph's contacts, so with them the spread stays on it."""
    listing = events.listing
    return given is None and bool(
        listing and listing.only_cases and cases_of(events, listing.graph.node_count)
    )


class Renewal(Forecaster):
    """Answers queries about the line list's own outbreak, and no others."""

    @property
    def fits(self) -> list[Fit]:
        _, means, _, _, belief = self._filtered
        places = np.searchsorted(np.cumsum(belief.sum(axis=0)), [0.5, 0.025, 0.975])
        now, low, high = np.exp(_LOG_R[places]).tolist()
        rates = {"R": now, "serial_interval": float(belief.sum(axis=1) @ means)}
        return [Fit("renewal", rates, {"R": (low, high)}, "record")]

    @property
    def reported(self) -> tuple[float, float, float]:
        if self._reported == "fit":
            raise InputError("A graph of cases alone cannot show the share that is reported. Give it.")
        return super().reported

    def backtests(self, direction: Direction, steps: int, *, record: bool = False) -> list[Backtest]:
        return [Backtest("record", None, 0, 0, 0, "nothing")]

    def predict(self, query: Query, backtest: Backtest, plan: Plan | None = None) -> Forecast:
        if query.target <= query.interval:
            cases, new = self._records[0], None
            chances = np.isin(np.arange(self.network.size), cases.infected(query.target)).astype(np.float32)
            times = range(query.interval, query.target - 1, -1)
            sizes = [(len(cases.infected(t)) / self.reported[0],) * 3 for t in times]
        else:
            made = self.run(query.interval, query.steps, self.usual_runs(query.steps), self._seed, plan)
            (outlook, new), times = outlook_of(made), range(query.interval, query.target + 1)
            chances, sizes = outlook.probabilities, list(outlook.sizes.values())
        curve = [
            (t, mean, min(low, mean), max(high, mean))
            for t, (mean, low, high) in zip(times, sizes, strict=True)
        ]
        return Forecast(chances, best_set(chances), curve[-1][1], curve[-1][2:], curve, new)

    def scenario(self, nodes: Indices, interval: int, steps: int | None) -> Scenario:
        def starts(runs: int, _: np.random.Generator) -> States:
            return np.ones((runs, self.network.size), np.int8)

        return Beyond([], starts, steps or DEFAULT_STEPS, interval, True, nodes, renewal=self)

    def usual_runs(self, steps: int) -> int:
        return int(np.clip(_WORK / (steps * (steps + self._records[0].last + 1)), 64, 4_096))

    def remaining(self, nodes: Indices, interval: int) -> Floats:
        """The share of each case's transmission that is still to come."""
        serials, *_, belief = self._filtered
        left = np.cumsum((belief.sum(axis=1) @ serials)[::-1])[::-1]
        return np.asarray(left[np.minimum(interval - self._records[0].onset[nodes], len(left) - 1)])

    def run(self, interval: int, steps: int, runs: int, seed: int, plan: Plan | None) -> Projected:
        cases, plan = self._records[0], plan or Plan(self.network)
        serials, means, drifts, shapes, belief = self._filtered
        # What does not depend on the plan has a generator of its own, so that plans are compared fairly.
        shared, random = np.random.default_rng(seed).spawn(2)
        model, level = np.divmod(shared.choice(belief.size, runs, p=belief.ravel()), len(_LOG_R))
        known, log_r = cases.infected(interval), _LOG_R[level]
        ages, kept = interval - cases.onset[known], _MEMORY ** (1 / means[model])
        oldest = int(ages.max(initial=0)) + steps
        leaving = self._recovery.draw(runs, oldest, shared)
        force = np.zeros((oldest + 1, runs))
        force[: serials.shape[1]] = (serials / self._survival)[model].T[: oldest + 1]
        # The cases of each age: those who pass it on, and those who are isolated.
        ill, isolated = np.zeros((2, oldest + 1, runs), np.int64), np.isin(known, plan.protected)
        np.add.at(ill, (isolated.astype(int), ages), 1)
        # Closing takes the same share of the future links as of the known ones.
        links = len(plan.network.targets) / max(1, len(self.network.targets)) if plan.closes else 1
        sizes, new = [ill.sum(axis=(0, 1))], np.zeros(runs, np.int64)
        for _ in range(steps):
            check_stop()
            log_r = kept * log_r + drifts[model] * shared.normal(size=runs)
            noise = shared.gamma(shapes[model]) / shapes[model]
            room = _ROOM * (len(cases.nodes) + 10) - new
            mean = np.exp(log_r) * noise * links * ((force * ill[0]).sum(axis=0) + _IMPORTED)
            onsets = random.poisson(room.clip(0) * -np.expm1(-mean / (_ROOM * (len(cases.nodes) + 10))))
            ill = np.roll(ill - random.binomial(ill, leaving), 1, axis=1)
            ill[0, 0] = onsets
            new += onsets
            sizes.append(ill.sum(axis=(0, 1)))
        staying = np.vstack([np.zeros(runs), np.cumsum(np.log1p(-np.minimum(leaving, 1 - 1e-12)), axis=0)])
        chances, ever = np.zeros(self.network.size), (cases.onset >= 0) & (cases.onset <= interval)
        chances[known] = np.exp(staying[steps:] - staying[:-steps]).mean(axis=1)[ages]
        every, new, before = (
            np.round(counts / self.reported[0]).astype(np.int64)
            for counts in (np.array(sizes).T, new, ever.sum())
        )
        return Projected(
            chances, every, new, Totals(before + new, ever.astype(np.float64) * runs, 1.0 * every.sum(axis=0))
        )

    @cached_property
    def _recovery(self) -> Recovery:
        return Recovery.fitted(self._records)

    @cached_property
    def _survival(self) -> Floats:
        """The share of cases that lasts to each age. Those that do must account for all the transmission."""
        leaving = self._recovery.draw(64, self._serials.shape[1] - 2, np.random.default_rng(0))
        return np.asarray(np.append(1, np.cumprod(1 - leaving, axis=0).mean(axis=1)).clip(_LEAST_SURVIVAL))

    @cached_property
    def _serials(self) -> Floats:
        """For each candidate, the share of a case's transmission that shows in the step from each age."""
        gaps = self._records[0].serial_intervals(self.network)
        mean, shape = np.array(_SERIAL_MEANS), 4.0
        if len(gaps) >= _FEWEST_GAPS:
            # While an outbreak is young, the long gaps have not been seen yet.
            mean, shape = (
                gaps.mean() * np.array([1, 1.3]),
                np.clip(gaps.mean() ** 2 / (gaps.var() + 1), 1, 12),
            )
        edges = np.append(0, np.arange(1, min(4 * mean.max(), MAX_SPAN) + 2) + 0.5)
        return np.asarray(np.diff(gammainc(shape, shape * edges / mean[:, None]), axis=1))

    @cached_property
    def _filtered(self) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """Each model's serial intervals, their mean, its drift and shape; and the belief in it by log R."""
        cases, width = self._records[0], self._serials.shape[1]
        which, drifts, shapes = np.array(list(product(range(len(self._serials)), _DRIFTS, _SHAPES))).T
        serials = self._serials[which.astype(int)]
        means = serials @ np.arange(1, width + 1)
        drifts, kept, shape = drifts / np.sqrt(means), _MEMORY ** (1 / means), shapes[:, None]
        jumps = (_LOG_R - kept[:, None, None] * _LOG_R[:, None]) / drifts[:, None, None]
        moves, belief = (
            softmax(-(jumps**2) / 2, axis=2),
            np.tile(np.exp(-((_LOG_R - 0.5) ** 2) / 2), (len(means), 1)),
        )
        belief /= belief.sum()
        for interval in range(max(0, cases.last - MAX_SPAN), cases.last):
            check_stop()
            ages = np.bincount(interval - cases.onset[cases.infected(interval)], minlength=width)[:width]
            mean = np.outer((serials / self._survival) @ ages + _IMPORTED, np.exp(_LOG_R))
            count = np.count_nonzero(cases.onset == interval + 1)
            fit = gammaln(count + shape) - gammaln(shape) - shape * np.log1p(mean / shape)
            fit -= count * np.log1p(shape / mean)
            belief = softmax(np.log(np.einsum("ki,kij->kj", belief, moves) + 1e-300) + fit)
        return serials, means, drifts, shapes, belief


@dataclass(frozen=True, eq=False, kw_only=True)
class Beyond(Scenario):
    """The next cases are not in the graph, so a plan can only isolate those that are, or close contacts."""

    renewal: Renewal

    def usual_runs(self, network: Network) -> int:
        return self.renewal.usual_runs(self.steps or 1)

    def play(self, plan: Plan, runs: int, seed: int) -> Totals:
        most, steps = 4 * self.renewal.usual_runs(self.steps or 1), self.steps or 1
        parts = [
            self.renewal.run(self.since, steps, min(most, runs - first), seed + first, plan).totals
            for first in range(0, runs, most)
        ]
        return sum(parts[1:], parts[0])

    def most_infectious(self, allowed: Indices, count: int) -> Indices:
        return allowed[np.argsort(-self.renewal.remaining(allowed, self.since), kind="stable")[:count]]
