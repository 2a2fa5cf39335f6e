"""Fits, backtests and forecasts for one network and its history."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean

import numpy as np

from graphwright.graph_tools.diffusion.engine import check_count
from graphwright.graph_tools.diffusion.models import Dynamics
from graphwright.graph_tools.diffusion.network import Network
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting.examples import Transition, recorded
from graphwright.graph_tools.forecasting.features import Describer
from graphwright.graph_tools.forecasting.fitting import MAX_SPAN, Fit, contenders, fit_models, usable
from graphwright.graph_tools.forecasting.perceptron import Floats
from graphwright.graph_tools.forecasting.predictors import PREDICTORS, Cache, Predictors
from graphwright.graph_tools.forecasting.records import (
    MAX_INTERVAL,
    Direction,
    History,
    Query,
    Run,
    offset_of,
)
from graphwright.graph_tools.forecasting.scoring import best_set, score
from graphwright.graph_tools.graph.arrays import Indices

__all__ = ["PREDICTORS", "Backtest", "Fit", "Forecast", "Forecaster"]

_HELD_OUT = 0.3


@dataclass(frozen=True)
class Backtest:
    predictor: str
    model: str | None
    # Means over the rows whose true set is not empty, and over those in which some node changes.
    f1: float
    change_f1: float
    rows: int
    # "held-out runs", "later intervals", or "simulations", which take the best fit to be true.
    basis: str = "held-out runs"


@dataclass(frozen=True, eq=False)
class Forecast:
    probabilities: Floats
    nodes: Indices
    expected_size: float
    size_interval: tuple[float, float]
    # (interval, mean, low, high), from the query's interval to the target.
    curve: list[tuple[int, float, float, float]]


class Forecaster:
    """Everything is computed on first use and kept. Results do not depend on the order of the calls.

    `given` rates take the place of fitting, and then the history may be empty. `fits` are the `fits` of an
    earlier forecaster with the same history.
    """

    def __init__(
        self,
        network: Network,
        history: History,
        given: Dynamics | None = None,
        fits: Sequence[Fit] | None = None,
        seed: int = 0,
    ) -> None:
        check_count("The seed", seed, 0)
        if not network.size:
            raise InputError("The graph has no nodes, so nothing can spread on it.")
        if given is None and not fits and not usable(history):
            raise InputError(
                "There is too little history to fit rates. Supply a run that is seen at two intervals, at "
                f"most {MAX_SPAN:,} apart, with someone infected at the first; or give the rates."
            )
        self.network, self.history, self._seed = network, history, seed
        self._known = [Fit.given(given)] if given is not None else list(fits or ())
        self._cache = Cache()
        self._earlier, self._held_out, self._cut = _split(history)

    @property
    def fits(self) -> list[Fit]:
        """Best first."""
        return list(
            self._known
            or self._cache.get(
                "fits", lambda: fit_models(self.network, self.history, self._earlier, self._seed)
            )
        )

    def backtests(self, direction: Direction, steps: int) -> list[Backtest]:
        """Best first."""
        offset = _offset(direction, steps)
        return list(self._cache.get(("backtests", offset), lambda: self._backtests(offset)))

    def predict(self, query: Query, backtest: Backtest) -> Forecast:
        """Asked to go back past interval 0, it takes the spread to have begun at the target."""
        nodes = self._checked(query.nodes, query.interval)
        size = float(len(nodes))
        curve = [(query.interval, size, size, size)]
        if query.steps == 0:
            known = np.isin(np.arange(self.network.size), nodes).astype(np.float32)
            return Forecast(known, nodes, size, (size, size), curve)
        offset = _offset(query.direction, query.steps)
        if (backtest.predictor, backtest.model) not in self._final.choices(offset):
            raise InputError(
                f"The predictor {backtest.predictor!r} with the model {backtest.model!r} cannot answer "
                f"{query.steps} steps {query.direction}. Choose one of the backtests for that gap."
            )
        interval = max(int(query.interval), -offset)
        outlook = self._final.outlook(backtest.predictor, backtest.model, nodes, interval, offset)
        for k in sorted(outlook.sizes, key=abs):
            mean, low, high = map(float, outlook.sizes[k])
            low, high = max(min(low, mean), 0.0), min(max(high, mean), float(self.network.size))
            curve.append((query.interval + k, mean, low, high))
        _, mean, low, high = curve[-1]
        return Forecast(outlook.probabilities, best_set(outlook.probabilities), mean, (low, high), curve)

    def recovered(self, query: Query) -> Floats:
        """Each node's chance of having recovered by the query's interval, under the best fit."""
        nodes = self._checked(query.nodes, query.interval)
        return self._final.hidden(self.fits[0].model, nodes, int(query.interval))[0]

    @property
    def _final(self) -> Predictors:
        return self._cache.get("final", lambda: self._predictors(self.history, contenders(self.fits)))

    @property
    def _blind(self) -> Predictors:
        """The predictors as they would be without the held-out data."""
        fits = [replace(fit, rates=fit.backtest_rates) for fit in contenders(self.fits) if fit.backtest_rates]
        return self._cache.get("blind", lambda: self._predictors(self._earlier, fits))

    def _predictors(self, history: History, fits: Sequence[Fit]) -> Predictors:
        describe = self._cache.get(
            "describe", lambda: Describer(self.network.reverse.matrix, self.network.directed)
        )
        return Predictors(self.network, describe, history, fits, self._seed)

    def _backtests(self, offset: int) -> list[Backtest]:
        predictors, most = self._blind, max(self._final.budget // 12, 4)
        rows = [row for row in recorded(self._held_out, [offset], self._cut) if len(row.others[offset])]
        choices = predictors.choices(offset)
        basis = "held-out runs" if self._cut < 0 else "later intervals"
        if not rows or len(choices) == 1:
            predictors, basis, model = self._final, "simulations", self.fits[0].model
            horizon = max(predictors.horizon, -2 * offset)
            made = predictors.simulations("backtest", model, (offset,), horizon, 2 * most)
            rows = [row for row in made if len(row.others.get(offset, ()))]
            # Simulations of one model cannot speak for another, or for what was learned from the records.
            choices = [
                (name, source)
                for name, source in predictors.choices(offset)
                if name == "copy" or (source == model and name != "blend")
            ]
        rows = [rows[index] for index in np.random.default_rng(self._seed).permutation(len(rows))[:most]]
        tests = [_backtest(predictors, name, source, rows, offset, basis) for name, source in choices]
        return sorted(tests, key=lambda test: -test.f1)

    def _checked(self, nodes: Indices, interval: int) -> Indices:
        check_count("The interval", interval, 0, MAX_INTERVAL)
        nodes = np.unique(np.asarray(nodes, dtype=np.int64))
        if len(nodes) and not 0 <= nodes[0] <= nodes[-1] < self.network.size:
            raise InputError(f"The rows of nodes must be from 0 to {self.network.size - 1}.")
        return nodes


def _offset(direction: Direction, steps: int) -> int:
    if direction not in ("forward", "backward"):
        raise InputError(f"The direction must be 'forward' or 'backward', not {direction!r}.")
    check_count("The number of steps", steps, 1, MAX_INTERVAL)
    return offset_of(direction, int(steps))


def _split(history: History) -> tuple[History, History, int]:
    """What backtests learn from, what they are scored on, and the interval after which answers are unseen."""
    runs = usable(history)
    if len(runs) > 1:
        held = max(1, round(_HELD_OUT * len(runs)))
        return runs[:-held], runs[-held:], -1
    if not runs:
        return (), (), -1
    # By events and not by time: an outbreak can have a long, quiet tail.
    name, snapshots = runs[0].name, runs[0].snapshots
    changes = np.cumsum([len(np.setxor1d(a, b)) for a, b in pairwise(snapshots.values())])
    cut = list(snapshots)[max(1, int(np.searchsorted(changes, (1 - _HELD_OUT) * changes[-1])))]
    return (Run(name, {t: nodes for t, nodes in snapshots.items() if t <= cut}),), runs, cut


def _backtest(
    predictors: Predictors, name: str, model: str | None, rows: Sequence[Transition], offset: int, basis: str
) -> Backtest:
    scores = []
    for row in rows:
        outlook = predictors.outlook(name, model, row.nodes, row.interval, offset, sizes=False)
        scores.append(score(row.nodes, best_set(outlook.probabilities), row.others[offset]))
    changes = [each.change_f1 for each in scores if each.change_f1 is not None]
    return Backtest(
        name, model, fmean([each.f1 for each in scores] or [0]), fmean(changes or [0]), len(rows), basis
    )
