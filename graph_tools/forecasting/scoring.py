"""From probabilities to a set of nodes, and from a set to its scores."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices


@dataclass(frozen=True)
class Score:
    precision: float
    recall: float
    f1: float
    # F1 of the nodes said to differ from the known set against those that do; None where none do.
    change_f1: float | None
    predicted: int
    actual: int


def best_set(probabilities: NDArray[np.floating]) -> Indices:
    """The sorted rows of the set with the highest expected F1.

    For independent nodes that set is always the k likeliest. The expected F1 of each k is taken as the ratio
    of expectations, which is off by the order of 1/k. The empty set scores 1 when nobody is infected.
    """
    order = np.argsort(-probabilities, kind="stable")
    ranked = probabilities[order].astype(np.float64)
    if not len(ranked):
        return NO_INDICES
    hits = np.cumsum(ranked)
    expected = 2 * hits / (np.arange(1, len(ranked) + 1) + hits[-1])
    best = int(expected.argmax())
    if np.prod(1 - ranked) > expected[best]:
        return NO_INDICES
    return np.sort(order[: best + 1]).astype(np.int32)


def score(known: Indices, predicted: Indices, actual: Indices) -> Score:
    """Each argument holds distinct rows. Two empty sets agree fully."""
    hits = _common(predicted, actual)
    said, changed = (np.setxor1d(known, nodes, assume_unique=True) for nodes in (predicted, actual))
    return Score(
        precision=hits / len(predicted) if len(predicted) else float(not len(actual)),
        recall=hits / len(actual) if len(actual) else float(not len(predicted)),
        f1=2 * hits / (len(predicted) + len(actual)) if len(predicted) + len(actual) else 1.0,
        change_f1=2 * _common(said, changed) / (len(said) + len(changed)) if len(changed) else None,
        predicted=len(predicted),
        actual=len(actual),
    )


def squared_error(probabilities: NDArray[np.floating], actual: Indices) -> float:
    """The Brier score, summed over the nodes. Only the true probabilities minimise its expectation."""
    return float(np.square(probabilities, dtype=np.float64).sum() + (1 - 2 * probabilities[actual]).sum())


def _common(first: Indices, second: Indices) -> int:
    return len(np.intersect1d(first, second, assume_unique=True))
