"""Logistic regression over named signs, and the table that shows how honest its probabilities are."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from graphwright.graph_tools.logistic import Signs, chance

BANDS = ((0.9, 1.01), (0.7, 0.9), (0.5, 0.7), (0.3, 0.5), (0.0, 0.3))
_FOLDS = 10


@dataclass(frozen=True)
class Observation:
    graph: str
    signs: Signs
    right: bool
    weight: float = 1.0


def fit(
    seen: Sequence[Observation], pull: float, prior: Mapping[str, float] | None = None
) -> dict[str, float]:
    """Weights are drawn towards the prior, if any. Only its signs count, and each keeps its direction."""
    names = sorted({"bias", *(prior or (name for each in seen for name in each.signs))})
    table = np.array([[(each.signs | {"bias": 1.0}).get(name, 0.0) for name in names] for each in seen])
    right, weights = np.array([each.right for each in seen]), np.array([each.weight for each in seen])
    start = np.array([(prior or {}).get(name, 0.0) for name in names])

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        scores, away = table @ point, point - start
        total = weights @ (np.logaddexp(0, scores) - right * scores) + pull * away @ away
        return total, table.T @ (weights * (expit(scores) - right)) + 2 * pull * away

    bounds = [(w / 4 if w > 0 else None, w / 4 if w < 0 else None) for w in start]
    bounds[names.index("bias")] = (None, None)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return {name: round(float(weight), 2) for name, weight in zip(names, best, strict=True)}


def held_out(
    seen: Sequence[Observation], pull: float, prior: Mapping[str, float] | None = None
) -> list[float]:
    """Each probability comes from weights that never saw its graph."""
    folds = {graph: n % _FOLDS for n, graph in enumerate(dict.fromkeys(each.graph for each in seen))}
    fitted = {
        f: fit([each for each in seen if folds[each.graph] != f], pull, prior) for f in set(folds.values())
    }
    return [chance(each.signs, fitted[folds[each.graph]]) for each in seen]


def reliability(outcomes: Sequence[tuple[float, bool]]) -> str:
    bands = [[right for p, right in outcomes if low <= p < high] for low, high in BANDS]
    return "; ".join(
        f"from {low}: {sum(band)}/{len(band)}" for (low, _), band in zip(BANDS, bands, strict=True)
    )
