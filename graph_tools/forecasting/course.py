"""Two things that a record shows beside who infects whom: how long a case lasts, and how the pace wanders."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import expit, log_expit, softmax

from graphwright.graph_tools.diffusion.network import Floats
from graphwright.graph_tools.forecasting.cases import NEVER, Cases

_LEVELS = np.linspace(-3.5, 3.5, 71)
_SPREADS, _PERSISTENCES = (0.1, 0.3, 0.6, 1.0), (0.4, 0.75, 0.95)
# A model that was fitted to the past suits the past better than it will the future. So beyond what the record
# shows, the pace may halve or double, in about one forecast of six. This is a prior, and is not fitted.
_SURPRISE = 0.5
# For bands, the mean and the deviation of the log of that factor. With them, nine bands in ten hold on the
# outbreaks of `benchmarks/outbreaks.py bands`. What a model misses is nearly always a surge.
_WIDE = 0.25, 1.0


@dataclass(frozen=True, eq=False)
class Recovery:
    """The log odds of recovering are a straight line in the log of a case's age. Each line has a weight."""

    levels: Floats
    slopes: Floats
    weights: Floats
    typical_age: float = 1.0

    @classmethod
    def constant(cls, chance: float) -> Recovery:
        with np.errstate(divide="ignore"):
            return cls(np.log([chance]) - np.log1p([-chance]), np.zeros(1), np.ones(1))

    @classmethod
    def fitted(cls, records: Sequence[Cases]) -> Recovery:
        at_risk, ended = recoveries_by_age(records)
        if not any(cases.recoveries for cases in records) or not at_risk.any():
            return cls.constant(0.0)
        ages = np.arange(1, len(at_risk) + 1)
        typical = float(np.average(ages, weights=ended if ended.any() else at_risk))
        levels, slopes = (grid.ravel() for grid in np.mgrid[-9:6:121j, -2:12:57j])
        odds = levels[:, None] + slopes[:, None] * np.log(ages / typical)
        fit = log_expit(odds) @ ended + log_expit(-odds) @ (at_risk - ended)
        return cls(
            levels, slopes, softmax(fit - (slopes / 2) ** 2 / 2 - ((levels + 2) / 3) ** 2 / 2), typical
        )

    def draw(self, count: int, oldest: int, random: np.random.Generator) -> Floats:
        """(oldest + 1, count): the chance to recover in the step after being infected for that many steps."""
        chosen = random.choice(len(self.weights), count, p=self.weights)
        ages = np.log(np.arange(1, oldest + 2) / self.typical_age)[:, None]
        return np.asarray(expit(self.levels[chosen] + self.slopes[chosen] * ages))


def recoveries_by_age(records: Sequence[Cases]) -> tuple[Floats, Floats]:
    """For each age from 1: the cases that could have recovered at it, and those that did."""
    spans = np.concatenate([(np.minimum(c.removal, c.last) - c.onset)[c.nodes] for c in records])
    ended = np.concatenate([c.removal[c.nodes] < NEVER for c in records])
    at_risk = np.cumsum(np.bincount(spans)[::-1])[::-1]
    return at_risk[1:].astype(float), np.bincount(spans, ended)[1:].astype(float)


@dataclass(frozen=True, eq=False)
class Pace:
    """A factor on every hazard, whose log wanders as an autoregression: weekends, holidays, taking care."""

    weights: Floats
    """For each spread and persistence, and each level at the last interval."""

    @classmethod
    def fitted(cls, expected: Floats, observed: Floats) -> Pace:
        """From the new cases that the model expected at each interval, and those that there were."""
        spread, persistence = np.array(list(product(_SPREADS, _PERSISTENCES))).T[:, :, None, None]
        jumps = (_LEVELS - persistence * _LEVELS[:, None]) / (spread * np.sqrt(1 - persistence**2))
        moves, belief = (
            softmax(-(jumps**2) / 2, axis=2),
            softmax(-((_LEVELS / spread[:, 0]) ** 2) / 2, axis=1),
        )
        factors = _LEVELS - spread[:, 0] ** 2 / 2
        for mean, count in zip(expected, observed, strict=True):
            belief = np.einsum("ki,kij->kj", belief, moves)
            belief = softmax(np.log(belief + 1e-300) + count * factors - mean * np.exp(factors))
        return cls(belief / belief.sum())

    def draw(self, count: int, steps: int, random: np.random.Generator, *, wide: bool) -> Floats:
        """(steps + 1, count): the factor now, and in each step."""
        kind, level = np.divmod(random.choice(self.weights.size, count, p=self.weights.ravel()), len(_LEVELS))
        spread, persistence = np.array(list(product(_SPREADS, _PERSISTENCES)))[kind].T
        path = [_LEVELS[level]]
        for _ in range(steps):
            path.append(
                persistence * path[-1] + spread * np.sqrt(1 - persistence**2) * random.normal(size=count)
            )
        surprise = random.normal(*(_WIDE if wide else (-(_SURPRISE**2) / 2, _SURPRISE)), count)
        return np.asarray(np.exp(np.array(path) - spread**2 / 2 + surprise))
