"""Fits, backtests and forecasts for one network and its history."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean

import numpy as np

from graphwright.graph_tools.diffusion.engine import check_count
from graphwright.graph_tools.diffusion.models import INFECTED, Dynamics
from graphwright.graph_tools.diffusion.network import Network
from graphwright.graph_tools.diffusion.plans import Plan
from graphwright.graph_tools.diffusion.scenarios import Scenario
from graphwright.graph_tools.diffusion.seeds import DEFAULT_STEPS
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting.cases import Cases, cases_of
from graphwright.graph_tools.forecasting.events import carried_on, past_of, removed_by
from graphwright.graph_tools.forecasting.examples import Transition, recorded
from graphwright.graph_tools.forecasting.features import Describer
from graphwright.graph_tools.forecasting.fitting import MAX_SPAN, Fit, contenders, fit_models, usable
from graphwright.graph_tools.forecasting.perceptron import Floats
from graphwright.graph_tools.forecasting.posterior import FOLLOWED, Posterior, Reported, fit_records
from graphwright.graph_tools.forecasting.predictors import PREDICTORS, Cache, Outlook, Predictors
from graphwright.graph_tools.forecasting.projection import Projection
from graphwright.graph_tools.forecasting.records import (
    MAX_INTERVAL,
    Direction,
    History,
    Query,
    Run,
    check_reported,
    offset_of,
)
from graphwright.graph_tools.forecasting.scoring import best_set, score, squared_error
from graphwright.graph_tools.graph.arrays import Indices

__all__ = ["PREDICTORS", "Backtest", "Fit", "Forecast", "Forecaster"]

_HELD_OUT = 0.3
_RECORD_ROWS = 8
# A model whose BIC is within this of the best has a twentieth of its support.
_IN_DOUBT = 6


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
    # The squared error of the probabilities, over twice the number infected: about 1 - F1 for a plain set.
    brier: float = 0.0

    @property
    def merit(self) -> float:
        """F1 judges the set, and the Brier score the probabilities."""
        return self.f1 - self.brier


@dataclass(frozen=True, eq=False)
class Forecast:
    probabilities: Floats
    nodes: Indices
    expected_size: float
    size_interval: tuple[float, float]
    # (interval, mean, low, high), from the query's interval to the target.
    curve: list[tuple[int, float, float, float]]
    # The mean and the 90% bounds of the number of further cases, if a record is carried on.
    new_cases: tuple[float, float, float] | None = None


class Forecaster:
    """Everything is computed on first use and kept. Results do not depend on the order of the calls.

    `given` rates take the place of fitting, and then the history may be empty. `fits` are the `fits` of an
    earlier forecaster with the same history. `reported` is the share of the cases that is listed.
    """

    def __init__(
        self,
        network: Network,
        history: History,
        given: Dynamics | None = None,
        fits: Sequence[Fit] | None = None,
        seed: int = 0,
        reported: Reported = 1.0,
    ) -> None:
        check_reported(reported)
        check_count("The seed", seed, 0)
        if not network.size:
            raise InputError("The graph has no nodes, so nothing can spread on it.")
        self._events = history[0] if len(history) == 1 and history[0].clock else None
        if given is None and not fits and not usable(history) and not self._events:
            raise InputError(
                "There is too little history to fit rates. Supply a run that is seen at two intervals, at "
                f"most {MAX_SPAN:,} apart, with someone infected at the first; or give the rates."
            )
        self.network, self.history, self._seed = network, history, seed
        self._known = [Fit.given(given)] if given is not None else list(fits or ())
        self._cache = Cache()
        self._earlier, self._held_out, self._cut = _split(history)
        self._given, self._reported = given, reported
        self._records = self._case_records()

    @property
    def fits(self) -> list[Fit]:
        """Best first."""
        if self._records and self._given is not None:
            unexplained = self._cache.get("unexplained", lambda: self._records[0].unexplained(self.network))
            return [replace(self._known[0], impossible=unexplained)]
        if self._records:
            return list(self._posterior.fits)
        return list(
            self._known
            or self._cache.get(
                "fits", lambda: fit_models(self.network, self.history, self._earlier, self._seed)
            )
        )

    @property
    def reported(self) -> tuple[float, float, float]:
        """The share of the cases that is reported, with its 95% interval."""
        return self._posterior.reported if self._reported == "fit" else (float(self._reported),) * 3

    def follows(self, query: Query) -> bool:
        """Whether the query is about the outbreak in the event table, which the `record` predictor needs."""
        return bool(self._records) and past_of(self._events, query) is not None

    def backtests(self, direction: Direction, steps: int, *, record: bool = False) -> list[Backtest]:
        """Best first. For the `record`, only that predictor can read it all, and `copy` is for comparison."""
        offset = _offset(direction, steps)
        if record and not (self._events and self._records):
            raise InputError(
                f"The record predictor needs an event table, under one of {', '.join(FOLLOWED)}."
            )
        make = self._record_backtests if record else self._backtests
        return list(self._cache.get(("backtests", offset, record), lambda: make(offset)))

    def predict(self, query: Query, backtest: Backtest, plan: Plan | None = None) -> Forecast:
        """Asked to go back past interval 0, it takes the spread to have begun at the target."""
        nodes = self._checked(query.nodes, query.interval)
        size = float(len(nodes))
        curve = [(query.interval, size, size, size)]
        if query.steps == 0:
            known = np.isin(np.arange(self.network.size), nodes).astype(np.float32)
            return Forecast(known, nodes, size, (size, size), curve)
        offset, new = _offset(query.direction, query.steps), None
        if plan is not None and (offset < 0 or backtest.predictor not in ("record", "simulate")):
            raise InputError("A plan can be tried only forward, by the record or the simulate predictor.")
        if backtest.predictor != "record":
            outlook = self._outlook(replace(query, nodes=nodes), backtest, offset, plan)
        elif self.follows(query):
            outlook, new = carried_on(
                self._posterior, self._records[0], int(query.interval), offset, self._seed, plan
            )
        else:
            raise InputError(
                "The record predictor needs the nodes that the event table has at that interval."
            )
        least, most = 0.0, float(self.network.size)
        if self._lasting:
            least, most = (size, most) if offset > 0 else (least, size if self._reported == 1 else most)
        if 0 in outlook.sizes:
            curve.clear()
        for k in sorted(outlook.sizes, key=abs):
            mean, low, high = (min(max(float(value), least), most) for value in outlook.sizes[k])
            curve.append((query.interval + k, mean, min(low, mean), max(high, mean)))
        _, mean, low, high = curve[-1]
        chosen = best_set(outlook.probabilities) if outlook.nodes is None else outlook.nodes
        return Forecast(outlook.probabilities, chosen, mean, (low, high), curve, new)

    def scenario(self, nodes: Indices, interval: int, steps: int | None) -> Scenario:
        """The spread from a snapshot, to try plans on. No `steps` is to its end, if it has one."""
        query = Query("forward", self._checked(nodes, interval), int(interval), 1)
        if self.follows(query):
            return Projection(self._posterior, self._records[0].until(query.interval)).scenario(steps)
        best = self.fits[0]
        steps = steps or (None if best.dynamics.ends else DEFAULT_STEPS)
        return self._final.scenario(
            best.model, query.nodes, query.interval, steps, self._removed(query, best)
        )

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
        return Predictors(self.network, describe, history, fits, self._seed, self.reported[0])

    def _backtests(self, offset: int) -> list[Backtest]:
        predictors, most = self._blind, max(self._final.budget // 12, 4)
        # What was fitted to cases has seen all of them, and a record with unreported cases is not the truth.
        unseen = () if (self._records and self._given is None) or self._reported != 1 else self._held_out
        rows = [row for row in recorded(unseen, [offset], self._cut) if len(row.others[offset])]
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
        tests = []
        for name, source in choices:
            outlooks = (
                predictors.outlook(name, source, r.nodes, r.interval, offset, sizes=False) for r in rows
            )
            tests.append(_backtest(name, source, rows, outlooks, offset, basis))
        return sorted(tests, key=lambda test: -test.merit)

    def _record_backtests(self, offset: int) -> list[Backtest]:
        """From the later intervals, with rates from before them. Backward, the record is the answer."""
        cases, cut = self._records[0], min(self._cut, self._records[0].last - offset)
        rows = [
            r for r in recorded(self.history, [offset]) if r.interval >= cut > 0 and len(r.others[offset])
        ]
        if offset < 0 or not rows or self._reported != 1:
            return [Backtest("record", None, 0, 0, 0, "nothing")]
        rows, earlier = rows[:: -(-len(rows) // _RECORD_ROWS)], cases.until(cut)
        blind = self._posterior if self._given else fit_records(self.network, [earlier], 1.0, self._seed)
        copier = self._predictors((Run("", {t: cases.infected(t) for t in range(cut + 1)}),), [])
        outlooks = {
            "record": (
                carried_on(blind, cases, row.interval, offset, self._seed, thrift=8)[0] for row in rows
            ),
            "copy": (copier.outlook("copy", None, row.nodes, row.interval, offset) for row in rows),
        }
        return [
            _backtest(name, None, rows, made, offset, "later intervals") for name, made in outlooks.items()
        ]

    def _case_records(self) -> list[Cases]:
        """The history case by case: for an event table, and to fit rates where cases go unreported."""
        if self._given is not None and self._reported == "fit":
            raise InputError("The share that is reported is fitted with the rates. Give both, or neither.")
        if self._given is not None and not (self._events and self._given.model in FOLLOWED):
            return []
        runs = self.history if self._events else usable(self.history) if self._reported != 1 else ()
        records = [cases for run in runs if (cases := cases_of(run, self.network.size))]
        if len(records) < len(runs) and self._reported != 1 and self._given is None:
            raise InputError(
                "With unreported cases, rates can be fitted only to spreads that were seen at every "
                "interval, and in which nobody is infected twice. Give the rates."
            )
        return records

    @property
    def _posterior(self) -> Posterior:
        def make() -> Posterior:
            if self._given is not None:
                return Posterior.of(self.network, self._given, float(self._reported))
            return fit_records(self.network, self._records, self._reported, self._seed)

        return self._cache.get("posterior", make)

    @property
    def _lasting(self) -> bool:
        """Whether, by the best fit, nobody ever ceases to be infected."""
        dynamics = self.fits[0].dynamics
        return dynamics.rules.spread != "contact" or not dynamics.leaving(INFECTED)

    def _removed(self, query: Query, fit: Fit) -> Floats | None:
        return removed_by(self._events, query, fit, self.network.size) if self._reported == 1 else None

    def _outlook(self, query: Query, backtest: Backtest, offset: int, plan: Plan | None) -> Outlook:
        name, model, nodes = backtest.predictor, backtest.model, query.nodes
        if (name, model) not in self._final.choices(offset):
            raise InputError(
                f"The predictor {name!r} with the model {model!r} cannot answer "
                f"{query.steps} steps {query.direction}. Choose one of the backtests for that gap."
            )
        fit = next((fit for fit in self.fits if fit.model == model), self.fits[0])

        def under(fit: Fit | None) -> Outlook:
            source, removed = (fit.model, self._removed(query, fit)) if fit else (None, None)
            interval = max(int(query.interval), -offset)
            return self._final.outlook(name, source, nodes, interval, offset, True, removed, plan)

        outlook = under(fit if model else None)
        sizes = {k: np.array(values, float) for k, values in outlook.sizes.items()}
        for rival in contenders(self.fits) if model else ():
            if rival.model != model and (rival.bic or 0) - (self.fits[0].bic or 0) < _IN_DOUBT:
                for k, (_, low, high) in under(rival).sizes.items():
                    if k in sizes:
                        sizes[k][1:] = min(sizes[k][1], low), max(sizes[k][2], high)

        # What is certain is not left to a learned predictor.
        chances, removed = outlook.probabilities.copy(), self._removed(query, fit)
        if self._lasting and offset > 0:
            chances[nodes] = 1
        elif self._lasting and self._reported == 1:
            chances *= np.isin(np.arange(len(chances)), nodes)
        elif removed is not None and offset > 0 and not fit.dynamics.rules.reinfects:
            chances *= 1 - removed
        change = float(chances.sum(dtype=np.float64) - outlook.probabilities.sum(dtype=np.float64))
        return Outlook(chances, {k: tuple(v + change * k / offset) for k, v in sizes.items()}, outlook.nodes)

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
    name: str,
    model: str | None,
    rows: Sequence[Transition],
    outlooks: Iterable[Outlook],
    offset: int,
    basis: str,
) -> Backtest:
    scores, error = [], 0.0
    for row, outlook in zip(rows, outlooks, strict=True):
        chosen = best_set(outlook.probabilities) if outlook.nodes is None else outlook.nodes
        scores.append(score(row.nodes, chosen, row.others[offset]))
        error += squared_error(outlook.probabilities, row.others[offset])
    changes = [each.change_f1 for each in scores if each.change_f1 is not None]
    f1, brier = fmean([each.f1 for each in scores] or [0]), error / max(1, 2 * sum(s.actual for s in scores))
    return Backtest(name, model, f1, fmean(changes or [0]), len(rows), basis, brier)
