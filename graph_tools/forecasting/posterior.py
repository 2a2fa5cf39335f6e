"""The models that a record of cases leaves plausible, each with draws of its parameters."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from graphwright.graph_tools.diffusion.models import INFECTED, OUTSIDE, Dynamics
from graphwright.graph_tools.diffusion.network import Floats, Network
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting.cases import NEVER, Cases
from graphwright.graph_tools.forecasting.course import Recovery, recoveries_by_age
from graphwright.graph_tools.forecasting.fitting import MAX_SPAN, Fit
from graphwright.graph_tools.forecasting.tracking import Parameters, Shape, track
from graphwright.graph_tools.graph.arrays import Indices

Reported: TypeAlias = float | Literal["fit"]

FOLLOWED = ("si", "sir", "seir", "sird")
"""The models under which a record of onsets and removals is the whole story."""

_STAGES, _POWERS = (1, 3, 8), (1.0, 0.5, 0.0)
_FLOOR, _NUDGE, _ROUNDS = 1e-7, 1e-4, 20
_POOLED_CASES, _FEWEST_GAPS = 3, 5
_DRAWS, _LEAST_WEIGHT = 160, 0.01
# Of each kind: cases, their contacts, and the other nodes.
_SAMPLE = 1_000
_MAX_HIDDEN_CELLS = 5_000_000


@dataclass(frozen=True, eq=False)
class Candidate:
    shape: Shape
    network: Network
    """With the shape's weights."""
    weight: float
    draws: Parameters
    """Equally likely. The first is the likeliest."""


@dataclass(frozen=True, eq=False)
class Posterior:
    candidates: tuple[Candidate, ...]
    """The likeliest first. Their weights add up to 1."""
    recovery: Recovery
    fits: tuple[Fit, ...]
    """The nearest plain diffusion models, for display and for the predictors that take one."""
    reported: tuple[float, float, float]
    """The share of the cases that is reported, with its 95% interval."""
    given: bool = False

    @classmethod
    def of(cls, network: Network, dynamics: Dynamics, reported: float) -> Posterior:
        """No doubt: the rates are the user's."""
        rates, leaving = dynamics.rates, min(1.0, dynamics.leaving(INFECTED))
        values = {"contact": _hazard(rates["beta"]), "outside": _hazard(dynamics.outside), "mixing": 0.0}
        values |= {"latency": 1 / max(rates.get("sigma", 1), 1e-12) - 1, "fading": 0.0}
        draws = {n: np.array([v]) for n, v in (values | {"recovery": leaving, "reported": reported}).items()}
        only = Candidate(Shape(int("sigma" in rates)), network, 1.0, draws)
        return cls((only,), Recovery.constant(leaving), (Fit.given(dynamics),), (reported,) * 3, True)


def fit_records(network: Network, records: Sequence[Cases], reported: Reported, seed: int) -> Posterior:
    """The weights' power and the lag are settled first, and then a latent period is tried."""
    random = np.random.default_rng(seed)
    problem = _Problem(network, records, reported, random)
    uneven = network.weights is not None and len(np.unique((network.schedule or network).weights)) > 1  # type: ignore[arg-type]
    shapes = product(_POWERS if uneven else (1.0,), (0, 1) if network.schedule else (0,))
    optima = [problem.optimum(Shape(0, power, lag)) for power, lag in shapes]
    best = max(optima, key=lambda optimum: optimum.evidence).shape
    optima += [problem.optimum(replace(best, stages=stages)) for stages in _STAGES]
    optima.sort(key=lambda optimum: -optimum.evidence)
    dispersion = problem.dispersion(optima[0])
    weights = softmax([optimum.evidence / dispersion for optimum in optima])
    weights = weights[weights >= _LEAST_WEIGHT]
    candidates = tuple(
        Candidate(
            o.shape, problem.networks[o.shape.power], float(weight), problem.draws(o, dispersion, random)
        )
        for o, weight in zip(optima, weights / weights.sum(), strict=False)
    )
    fits = {fit.model: fit for fit in map(problem.plain, reversed(candidates))}
    order = dict.fromkeys(problem.plain_name(candidate) for candidate in candidates)
    share, (low, high) = _summary(candidates[0].draws["reported"])
    return Posterior(
        candidates, Recovery.fitted(records), tuple(fits[name] for name in order), (share, low, high)
    )


@dataclass(frozen=True, eq=False)
class _Optimum:
    shape: Shape
    logs: Floats
    information: Floats
    evidence: float


class _Problem:
    """Parameters are searched as logs, under broad normal priors that keep a short record's fit finite."""

    def __init__(
        self, network: Network, records: Sequence[Cases], reported: Reported, random: np.random.Generator
    ) -> None:
        self.network, self.reported = network, reported
        self.records = [cases.until(min(cases.last, cases.first + MAX_SPAN)) for cases in records]
        self.networks = {power: network.flattened(power) for power in _POWERS}
        self.recovers = any(cases.recoveries for cases in records)
        self.at_risk, self.ended = (float(counts.sum()) for counts in recoveries_by_age(records))
        self.recovery = (self.ended + 0.5) / (self.at_risk + 1) if self.recovers else 0.0
        self.gaps = np.concatenate([cases.serial_intervals() for cases in records])
        self.unexplained = sum(cases.unexplained(network) for cases in records)
        cells = network.size * sum(cases.last - cases.first for cases in self.records)
        if reported != 1 and cells > _MAX_HIDDEN_CELLS:
            raise InputError(
                f"With unreported cases, rates are fitted to at most {_MAX_HIDDEN_CELLS:,} nodes times "
                f"intervals, and this record has {cells:,}. Give the rates, or make the intervals longer."
            )
        self.samples = [self._sample(cases, random) for cases in self.records]

    def priors(self, shape: Shape) -> dict[str, tuple[float, float]]:
        """The mean and the deviation of each log."""
        network = self.networks[shape.power]
        strength = max(float(network.matrix.sum()) / network.size, 1e-9)
        priors = {
            "contact": (0.2 / strength, 2.0),
            "mixing": (0.01, 2.0),
            "outside": (0.03 / network.size, 2.5),
        }
        if shape.stages:
            priors["latency"] = (3 / shape.stages, 1.2)
            if len(self.gaps) >= _FEWEST_GAPS:
                # The shorter gaps between infectors and their cases are mostly the latent period.
                beyond = float(np.quantile(self.gaps, 0.3) - 1) / shape.stages - 1
                priors["latency"] = (max(beyond, 0.05), 0.5)
        if any(cases.fades for cases in self.records):
            priors["fading"] = (0.02, 2.0)
        if self.reported == "fit":
            priors["reported"] = (2.0, 1.5)
        return {name: (math.log(typical), deviation) for name, (typical, deviation) in priors.items()}

    def parameters(self, shape: Shape, logs: Floats) -> dict[str, Floats]:
        share = 1.0 if self.reported == "fit" else self.reported
        fixed = {"latency": 0.0, "fading": 0.0, "recovery": self.recovery, "reported": share}
        values = {name: np.full(len(logs), float(value)) for name, value in fixed.items()}
        for name, column in zip(self.priors(shape), logs.T, strict=True):
            values[name] = expit(column) if name == "reported" else np.exp(column)
        return values

    def chances(self, shape: Shape, logs: Floats) -> Iterator[tuple[Floats, NDArray[np.bool_], Floats]]:
        """For each interval, among those who could be new cases: the chances, who was, and their weights."""
        given = self.parameters(shape, logs)
        for cases, (rows, weights) in zip(self.records, self.samples, strict=True):
            onset = cases.onset if rows is None else cases.onset[rows]
            steps = islice(track(self.networks[shape.power], cases, shape, given, rows), 1, None)
            for interval, (chance, new, _) in enumerate(steps, cases.first + 1):
                open_ = onset >= interval
                yield _FLOOR + (1 - 2 * _FLOOR) * chance[open_], new[open_], weights[open_]

    def density(self, shape: Shape, logs: Floats) -> Floats:
        """The log of likelihood times prior, for each row."""
        means, deviations = np.array(list(self.priors(shape).values())).T
        total = -(((logs - means) / deviations) ** 2 / 2 + np.log(deviations)).sum(axis=1)
        for chance, new, weights in self.chances(shape, logs):
            total += weights @ np.log(np.where(new[:, None], chance, 1 - chance))
        return np.asarray(total)

    def optimum(self, shape: Shape) -> _Optimum:
        """Fisher scoring from the best of a few starts, and Laplace's estimate of the evidence."""
        means, deviations = np.array(list(self.priors(shape).values())).T
        trials = np.tile(means, (8, 1))
        trials[:, 0] += np.tile([-1, 1], 4)
        if shape.stages:
            trials[:, 3] += np.repeat([-1.2, -0.3, 0.6, 1.5], 2)
        best, logs, information = -np.inf, means, np.diag(deviations**-2)
        for _ in range(_ROUNDS):
            densities = self.density(shape, trials)
            if (gain := densities.max() - best) > 0:
                best, logs = densities.max(), trials[densities.argmax()]
            if gain < 0.02:
                break
            slope, information = (means - logs) / deviations**2, np.diag(deviations**-2)
            nudged = logs + _NUDGE * np.eye(len(logs) + 1, len(logs), -1)
            for chance, new, weights in self.chances(shape, nudged):
                centre = chance[:, 0]
                slopes = (chance[:, 1:].T - centre) / _NUDGE
                weighted = slopes * (weights / (centre * (1 - centre)))
                slope, information = slope + weighted @ (new - centre), information + weighted @ slopes.T
            step = np.linalg.solve(information, slope)
            trials = logs + np.outer([1.6, 1, 0.5, 0.15, 0.03], step / max(1, np.abs(step).max() / 2))
        evidence = float(best - np.linalg.slogdet(information)[1] / 2)
        return _Optimum(shape, logs, information, evidence)

    def dispersion(self, optimum: _Optimum) -> float:
        """How much more the new cases in an interval vary than chance allows, as in quasi-likelihood.

        Real cases come in clusters, so a record holds less evidence than its number of cases suggests.
        """
        steps = self.chances(optimum.shape, optimum.logs[None])
        counts = [(weights @ chance[:, 0], weights @ new) for chance, new, weights in steps]
        expected, observed = np.array(counts).reshape(-1, 2).T
        # Intervals are pooled until a few cases are expected, or a quiet start would hide the clusters.
        pools = (np.cumsum(expected) - expected) // _POOLED_CASES
        expected, observed = (
            np.bincount(np.unique(pools, return_inverse=True)[1], x) for x in (expected, observed)
        )
        return max(
            1.0, float(((observed - expected) ** 2 / (expected + 0.5)).sum()) / max(1, len(expected) - 1)
        )

    def draws(self, optimum: _Optimum, dispersion: float, random: np.random.Generator) -> Parameters:
        """Normal draws, resampled by their true density: the record bounds a small hazard from above only."""
        noise = random.normal(size=(_DRAWS, len(optimum.logs)))
        means, deviations = np.array(list(self.priors(optimum.shape).values())).T
        # The record counts for less by the dispersion, and the prior does not.
        restored = (1 - 1 / dispersion) / deviations**2
        information = optimum.information / dispersion + np.diag(restored)
        logs = optimum.logs + noise @ np.linalg.cholesky(np.linalg.inv(information)).T
        density = self.density(optimum.shape, logs) / dispersion - (logs - means) ** 2 @ restored / 2
        weights = softmax(density + (noise**2).sum(axis=1) / 2)
        weights = np.minimum(weights, _DRAWS**-0.5 / 2)
        chosen = logs[random.choice(_DRAWS, _DRAWS - 1, p=weights / weights.sum())]
        return self.parameters(optimum.shape, np.vstack([optimum.logs, chosen]))

    def plain_name(self, candidate: Candidate) -> str:
        return "seir" if candidate.shape.stages else "sir" if self.recovers else "si"

    def plain(self, candidate: Candidate) -> Fit:
        draws, stages = candidate.draws, candidate.shape.stages
        scale = (candidate.network.matrix.sum() + 1e-300) / (self.network.matrix.sum() + 1e-300)
        found = {"beta": _summary(-np.expm1(-scale * draws["contact"]))}
        if self.recovers or stages:
            margin = 1.96 * math.sqrt(self.recovery * (1 - self.recovery) / (self.at_risk + 1))
            found["gamma"] = self.recovery, (max(0, self.recovery - margin), min(1, self.recovery + margin))
        if stages:
            found["sigma"] = _summary(1 / (stages * (1 + draws["latency"])))
        if self.unexplained:
            infected = _prevalence(self.records) / draws["reported"]
            found[OUTSIDE] = _summary(-np.expm1(-draws["outside"] - draws["mixing"] * infected))
        rates: Mapping[str, float] = {name: rate for name, (rate, _) in found.items()}
        intervals_of = {name: ends for name, (_, ends) in found.items()}
        return Fit(self.plain_name(candidate), rates, intervals_of, "record", None, self.unexplained, rates)

    def _sample(self, cases: Cases, random: np.random.Generator) -> tuple[Indices | None, Floats]:
        """The nodes to follow, and how many each stands for."""
        if self.reported != 1 or self.network.size <= 2 * _SAMPLE:
            return None, np.ones(self.network.size)
        sick = cases.onset < NEVER
        near = self.network.reverse.matrix @ sick.astype(float) > 0
        kinds = [np.flatnonzero(kind) for kind in (sick, near & ~sick, ~near & ~sick) if kind.any()]
        rows = [random.permutation(kind)[:_SAMPLE] for kind in kinds]
        weights = [np.full(len(some), len(kind) / len(some)) for kind, some in zip(kinds, rows, strict=True)]
        return np.concatenate(rows), np.concatenate(weights)


def _prevalence(records: Sequence[Cases]) -> float:
    """The share of nodes that was infected, as those who had not yet been met it on average."""
    shares = [
        (len(cases.infected(interval)) / len(cases.onset), np.mean(cases.onset > interval) + 1e-9)
        for cases in records
        for interval in range(cases.first, cases.last + 1)
    ]
    infected, spared = np.array(shares).T
    return float(np.average(infected, weights=spared))


def _summary(values: Floats) -> tuple[float, tuple[float, float]]:
    low, high = np.quantile(values, [0.025, 0.975])
    return float(values[0]), (float(min(low, values[0])), float(max(high, values[0])))


def _hazard(chance: float) -> float:
    return -math.log1p(-chance) if chance < 1 else 1e12
