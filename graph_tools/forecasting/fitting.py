"""Rates, with intervals, from snapshots at whatever gaps they have."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import expit, logit, ndtri

from graphwright.graph_tools.diffusion.engine import simulate, start_from
from graphwright.graph_tools.diffusion.models import INFECTED, MODELS, OUTSIDE, RECOVERED, Dynamics
from graphwright.graph_tools.diffusion.network import Network
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting import likelihood
from graphwright.graph_tools.forecasting.likelihood import BOUND, EARLIER, Optimum, Reals
from graphwright.graph_tools.forecasting.records import History, Run

FITTED = ("si", "sir", "sis", "sirs", "seir")
MAX_SPAN = 1_000

_VERSION = 1
_START = {"beta": -2.5, "gamma": -2.0, "sigma": 0.0, "xi": -4.0, EARLIER: -4.0, OUTSIDE: -6.0}
# Nodes times intervals. Beyond this, more data narrows intervals that are already narrow.
_MAX_CELLS = 2_000_000
_MAX_NODES = 20_000
_Z95, _Z95_SIMULATED = 1.96, 2.2
_SETTLING, _REPLICAS = 3, 12
_MAX_CONTENDERS, _CONTENDING = 3, 0.03


@dataclass(frozen=True)
class Fit:
    model: str
    rates: Mapping[str, float]
    # 95%, if the model is right.
    intervals: Mapping[str, tuple[float, float]]
    # "exact" likelihood; "mean-field" across gaps; that with its bias removed, "simulated"; the "record"
    # of each case; or "given".
    method: str = "given"
    # The Bayesian information criterion: lower is better.
    bic: float | None = None
    # Reports that the model cannot produce, such as an infection with no infected contact. The
    # rate from outside is left out of this count, as it would explain them all.
    impossible: int = 0
    # The rates without the data that backtests hold out, if there is such data and the model is backtested.
    backtest_rates: Mapping[str, float] | None = None

    @classmethod
    def given(cls, dynamics: Dynamics) -> Fit:
        rates = dict(dynamics.rates)
        intervals = {name: (rate, rate) for name, rate in rates.items()}
        return cls(dynamics.model, rates, intervals, backtest_rates=rates)

    @property
    def dynamics(self) -> Dynamics:
        return Dynamics(self.model, self.rates)

    def to_json(self) -> dict[str, Any]:
        intervals = {name: list(ends) for name, ends in self.intervals.items()}
        return {"version": _VERSION} | asdict(self) | {"intervals": intervals}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Fit:
        try:
            if stored["version"] != _VERSION:
                raise ValueError(f"its version is {stored['version']!r}, not {_VERSION}")
            model, held = stored["model"], stored["backtest_rates"]
            rates = Dynamics(model, stored["rates"]).rates
            low, high = (
                Dynamics(model, {name: stored["intervals"][name][end] for name in rates}).rates
                for end in (0, 1)
            )
            return cls(
                model,
                rates,
                {name: (low[name], high[name]) for name in rates},
                str(stored["method"]),
                None if stored["bic"] is None else float(stored["bic"]),
                int(stored["impossible"]),
                None if held is None else Dynamics(model, held).rates,
            )
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"A stored fit cannot be read ({error!s}). Fit the rates again.") from None


def usable(history: History) -> History:
    """The runs that say something about rates, for at most MAX_SPAN intervals from their first case."""
    runs = []
    for run in history:
        first = min((t for t, nodes in run.snapshots.items() if len(nodes)), default=None)
        if first is not None:
            kept = {t: run.snapshots[t] for t in sorted(run.snapshots) if first <= t <= first + MAX_SPAN}
            if len(kept) > 1:
                runs.append(Run(run.name, kept))
    return tuple(runs)


def contenders(fits: Sequence[Fit]) -> list[Fit]:
    """The best fit, and the close ones. A model with more rates has had its chance and did not use it."""
    best = fits[0]
    if best.bic is None:
        return [best]
    most = best.bic * (1 + _CONTENDING) + 10
    close = [f for f in fits if f.bic is not None and f.bic <= most and len(f.rates) <= len(best.rates)]
    return close[:_MAX_CONTENDERS]


def fit_models(network: Network, history: History, earlier: History, seed: int) -> list[Fit]:
    """Every model in FITTED, best first. `earlier` is the part of the history that backtests learn from."""
    everything = _Problem(network, history, seed)
    optima, fits = everything.ranked()
    if fits[0].impossible:
        wider = _Problem(network, history, seed, outside=True)
        others, better = wider.ranked()
        if (better[0].bic or 0) < (fits[0].bic or 0):
            optima = {model: replace(others[model], impossible=optima[model].impossible) for model in FITTED}
            everything, fits = (
                wider,
                [replace(fit, impossible=optima[fit.model].impossible) for fit in better],
            )
    part = _Problem(network, earlier, seed, everything.outside) if usable(earlier) else None
    for fit in contenders(fits):
        rates = part.fit(fit.model, part.optimum(fit.model), True).rates if part else None
        fits[fits.index(fit)] = replace(
            everything.fit(fit.model, optima[fit.model], True), backtest_rates=rates
        )
    return fits


class _Problem:
    def __init__(self, network: Network, history: History, seed: int, outside: bool = False) -> None:
        self.network, self.seed, self.outside = network, seed, outside
        runs = usable(history)
        self.gaps = any(b - a > 1 for run in runs for a, b in pairwise(run.snapshots))
        sampled = network.size > _MAX_NODES and not (self.gaps or outside or network.schedule)
        self.runs = _within_budget(runs, _MAX_NODES if sampled else network.size)
        self.panel = likelihood.panel_of(self.runs, network.size)
        if sampled:
            rng = np.random.default_rng(seed)
            self.panel = likelihood.thinned(network.reverse.matrix, self.panel, _MAX_NODES, rng)
        self.late = bool(self.panel.first.any())

    def names(self, model: str) -> tuple[str, ...]:
        rules = MODELS[model]
        return (
            rules.rates + (OUTSIDE,) * self.outside + (EARLIER,) * (self.late and RECOVERED in rules.states)
        )

    def ranked(self) -> tuple[dict[str, Optimum], list[Fit]]:
        optima = {model: self.optimum(model) for model in FITTED}
        return optima, sorted((self.fit(m, optima[m], False) for m in FITTED), key=lambda fit: fit.bic or 0)

    def optimum(self, model: str, runs: History | None = None, start: Reals | None = None) -> Optimum:
        names = self.names(model)
        odds = {name: _START[name] if start is None else start[index] for index, name in enumerate(names)}
        if start is None and self.network.weights is not None and len(self.network.weights):
            odds["beta"] = float(np.clip(odds["beta"] - np.log(self.network.weights.mean()), -BOUND, BOUND))
        panel = self.panel if runs is None else likelihood.panel_of(runs, self.network.size)
        return likelihood.maximise(self.network, panel, odds, immunity=model != "sis")

    def fit(self, model: str, optimum: Optimum, unbiased: bool) -> Fit:
        odds, margin = optimum.odds, _Z95 * optimum.errors
        method = "mean-field" if self.gaps or self.late else "exact"
        if self.gaps and unbiased:
            (odds, margin), method = self._without_bias(model, optimum), "simulated"
        rates, intervals = {}, {}
        for name, centre, half in zip(self.names(model), odds, margin, strict=True):
            if name != EARLIER:
                rates[name] = float(expit(centre))
                intervals[name] = _interval(centre, half)
        bic = len(odds) * math.log(len(self.panel.outcomes)) - 2 * optimum.log_likelihood
        return Fit(model, rates, intervals, method, bic, optimum.impossible)

    def _without_bias(self, model: str, observed: Optimum) -> tuple[Reals, Reals]:
        """Indirect inference: the rates whose simulations, seen at the same intervals, fit as the data did.

        Mean field ignores that neighbours are infected together, so alone it underrates transmission.
        """
        rng = np.random.default_rng(self.seed)
        odds, estimates = observed.odds, []
        for turn in range(_SETTLING + _REPLICAS):
            rates = dict(zip(self.names(model), expit(odds), strict=True))
            runs = tuple(self._replica(run, model, rates, rng) for run in self.runs)
            error = np.clip(observed.odds - self.optimum(model, runs, observed.odds).odds, -1, 1)
            estimates.append(odds + error)
            odds = np.clip(odds + error / max(1, turn - _SETTLING + 2), -BOUND, BOUND)
        settled = np.array(estimates[_SETTLING:])
        spread = np.maximum(settled.std(axis=0, ddof=1), observed.errors) * math.sqrt(1 + 1 / _REPLICAS)
        return np.clip(settled.mean(axis=0), -BOUND, BOUND), _Z95_SIMULATED * spread

    def _replica(self, run: Run, model: str, rates: Mapping[str, float], rng: np.random.Generator) -> Run:
        first = min(run.snapshots)
        start = start_from(self.network.size, run.snapshots[first])
        start[(rng.random(len(start)) < likelihood.immune_share(rates, first)) & (start != INFECTED)] = (
            RECOVERED
        )
        dynamics = Dynamics(model, {name: rate for name, rate in rates.items() if name != EARLIER})
        at = [t - first for t in run.snapshots]
        counts = simulate(
            self.network, dynamics, start, at[-1], seed=int(rng.integers(2**62)), at=at, since=first
        ).counts
        return Run(run.name, dict(zip(run.snapshots, map(np.flatnonzero, counts), strict=True)))


def _interval(odds: float, margin: float) -> tuple[float, float]:
    """Symmetric in log odds, except for a rate at 0 or 1, where that would cover everything."""
    rate = float(expit(odds))
    if margin < 4:
        return float(expit(odds - margin)), float(expit(odds + margin))
    width = 2 * float(margin) * rate * (1 - rate)
    # With no event in n trials the information is 1 / margin**2 = n * rate, and the bound is 3 / n.
    width = max(width, min(rate, 1 - rate) * float(margin) ** 2)
    return max(0.0, rate - width), min(1.0, rate + width)


def _within_budget(runs: History, size: int) -> History:
    left = max(_MAX_CELLS // size, 3)
    kept: list[Run] = []
    for run in runs:
        first, second, *_ = run.snapshots
        last = max(first + left, second)
        kept.append(Run(run.name, {t: nodes for t, nodes in run.snapshots.items() if t <= last}))
        if (left := left - (max(kept[-1].snapshots) - first)) <= 0:
            break
    return tuple(kept)


def plausible_rates(fit: Fit, count: int, rng: np.random.Generator) -> list[Dynamics]:
    """Rates spread over the fit's uncertainty, so that forecasts carry it."""
    scores = ndtri((np.arange(count) + 0.5) / count)
    scores /= max(scores.std(), 1e-9)
    draws = {}
    for name, rate in fit.rates.items():
        low, high = fit.intervals[name]
        if low == high:
            draws[name] = np.full(count, rate)
        else:
            error = min(float(logit(high) - logit(low)) / (2 * _Z95), 0.5)
            draws[name] = expit(logit(rate) + error * rng.permutation(scores))
    return [Dynamics(fit.model, {name: draws[name][index] for name in draws}) for index in range(count)]
