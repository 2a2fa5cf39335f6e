"""Fits a score to candidates' measures, so that a softmax over them gives the right one most chance."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, special

from graphwright.graph_tools.stopping import check_stop

_PRIOR, _PULL = 0.1, 4.0
"""With few examples, each measure counts a little in favour."""
_ENOUGH = 1000
"""The examples that it takes to learn how measures combine."""
_UNITS, _EPOCHS, _BATCH, _RATE, _DECAY = 24, 8, 64, 0.005, 0.01


@dataclass(frozen=True)
class Scorer:
    """A weighted sum, and a small network that corrects it."""

    weights: Any
    network: tuple[Any, Any, Any] | None = None

    def __call__(self, measures: Any) -> Any:
        if self.network is None:
            return measures @ self.weights
        inner, bias, outer = self.network
        return measures @ self.weights + (measures @ inner + bias).clip(0) @ outer


def fitted(examples: Any, offsets: Any) -> Scorer:
    """An example has a row of measures for each candidate, the right one first.

    `offsets` has the logarithm of how many candidates each row stands for.
    """
    rows = examples.reshape(-1, examples.shape[-1])
    scale = np.sqrt(np.einsum("ij,ij->j", rows, rows) / np.isfinite(offsets).sum())
    scale[scale == 0] = 1

    def loss(weights: Any) -> tuple[float, Any]:
        check_stop()
        scores = (rows @ (weights / scale).astype(np.float32)).reshape(offsets.shape) + offsets
        logs, off = special.log_softmax(scores, axis=1), weights - _PRIOR
        errors = np.exp(logs)
        errors[:, 0] -= 1
        return _PULL * off @ off / 2 - logs[:, 0].sum(
            dtype=float
        ), errors.ravel() @ rows / scale + _PULL * off

    weights = optimize.minimize(loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B", tol=1e-5).x
    weights = (weights / scale).astype(np.float32)
    if len(examples) < _ENOUGH:
        return Scorer(weights)
    return Scorer(weights, _network(examples, examples @ weights + offsets))


def _network(examples: Any, scores: Any) -> tuple[Any, Any, Any]:
    """One hidden layer that is added to the scores, by Adam. scikit-learn's has no loss over a list."""
    random, size = np.random.default_rng(0), examples.shape[-1]
    mean, spread = examples[:_ENOUGH].mean((0, 1)), examples[:_ENOUGH].std((0, 1)) + 1e-3
    inner = 0.1 * random.standard_normal((size, _UNITS), np.float32)
    bias, outer = np.zeros((2, _UNITS), np.float32)
    moments = [(part, 0 * part, 0 * part) for part in (inner, bias, outer)]
    order = np.concatenate([random.permutation(len(examples)) for _ in range(_EPOCHS)])
    for step, batch in enumerate(batches := np.array_split(order, len(order) // _BATCH)):
        check_stop()
        rows = ((examples[batch] - mean) / spread).reshape(-1, size)
        units = (rows @ inner + bias).clip(0)
        errors = special.softmax(scores[batch] + (units @ outer).reshape(len(batch), -1), axis=1)
        errors[:, 0] -= 1
        errors = errors.ravel() / len(batch)
        back = errors[:, None] * outer * (units > 0)
        slopes, rate = (rows.T @ back, back.sum(0), errors @ units), _RATE * (1 - step / len(batches))
        for (part, first, second), slope in zip(moments, slopes, strict=True):
            first += 0.1 * ((pulled := slope + _DECAY * part) - first)
            second += 0.01 * (pulled**2 - second)
            part -= rate * first / (np.sqrt(second / (1 - 0.99 ** (step + 1))) + 1e-8)
    return inner / spread[:, None], bias - mean / spread @ inner, outer
