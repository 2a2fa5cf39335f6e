"""Weighs the sources of evidence on held-out labels, which also calibrates their sum."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.labelling.links import Matrix
from graphwright.graph_tools.stopping import check_stop

_PULL = 4.0
_BIAS_PULL = 10.0, 0.005
"""At least, and for each label and class. Many free biases fit what is peculiar to the labelled nodes."""
_HANDICAP = 3.0
"""In nats: how much better the held-out labels must fit another starting point than the first."""
_MANY = 2000
"""This many labels outweigh any starting point."""
_SHARE_ROUNDS = 20
_SHARE_WEIGHT = 0.85


def fit_weights(
    scores: Matrix, offsets: Matrix, truth: Indices, gate: Matrix, starts: Sequence[Matrix]
) -> tuple[Matrix, Matrix]:
    """The likeliest weights, none below zero, and a bias for each class.

    `scores` is sources x nodes x classes. Each source gets two weights, for nodes with few links and with
    many, and `gate` (2 x nodes) mixes them. So that a few labels cannot mislead, the weights are pulled
    towards one of the `starts`: the first, unless another fits clearly better.
    """
    if not len(truth):
        return starts[0], np.zeros(len(offsets), np.float32)
    fits = [
        _fit(scores, offsets, truth, gate, start) for start in starts[: 1 if len(truth) > _MANY else None]
    ]
    best = min(range(len(fits)), key=lambda at: fits[at][0] + _HANDICAP * bool(at))
    return fits[best][1:]


def _fit(
    scores: Matrix, offsets: Matrix, truth: Indices, gate: Matrix, start: Matrix
) -> tuple[float, Matrix, Matrix]:
    rows, size = np.arange(len(truth)), start.size
    bias_pull = _BIAS_PULL[0] + _BIAS_PULL[1] * len(truth) * len(offsets)
    # In these units a step changes the fit about as much whichever weight or bias it moves.
    spreads = np.repeat(np.einsum("snc,snc->s", scores, scores) / scores.shape[2] / 4, 2)
    units = 1 / np.sqrt(
        np.concatenate([spreads + _PULL, np.bincount(truth, minlength=len(offsets)) + bias_pull])
    )

    def unpacked(flat: NDArray[np.float64]) -> tuple[Matrix, Matrix]:
        values = (flat * units).astype(np.float32)
        return values[:size].reshape(start.shape), values[size:]

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        check_stop()
        weights, bias = unpacked(flat)
        logs = log_softmax(combined(scores, weights, gate) + offsets + bias, axis=1)
        errors = np.exp(logs)
        errors[rows, truth] -= 1
        moved, apart = weights - start, weights - weights[:, ::-1]
        slope = np.einsum("snc,nc->sn", scores, errors) @ gate.T + _PULL * (moved + apart)
        penalty = _PULL * ((moved**2).sum() / 2 + (apart**2).sum() / 4) + bias_pull * (bias @ bias) / 2
        slopes = np.concatenate([slope.ravel(), errors.sum(axis=0) + bias_pull * bias])
        return float(penalty - logs[rows, truth].sum(dtype=np.float64)), slopes * units

    first = np.concatenate([start.ravel(), np.zeros(len(offsets))]) / units
    bounds = [(0, None)] * size + [(None, None)] * len(offsets)
    found = minimize(loss, first, jac=True, bounds=bounds, options={"maxiter": 80, "ftol": 1e-6})
    return (float(found.fun), *unpacked(found.x))


def combined(scores: Matrix, weights: Matrix, gate: Matrix) -> Matrix:
    return np.asarray(np.einsum("snc,sn->nc", scores, weights @ gate))


def log_shares(logits: Matrix, labelled_shares: Matrix, labelled: int) -> Matrix:
    """How common each class is among these nodes, by expectation-maximisation (Saerens et al.).

    People often label a few of each class, however rare, so the labelled nodes' shares can be far off.
    The logits must be calibrated, or the estimate runs away.
    """
    likelihoods, shares = softmax(logits, axis=1) + np.float32(1e-30), labelled_shares
    # The labelled nodes count too, and as some more: a few nodes cannot show their classes' shares.
    weight = _SHARE_WEIGHT * len(logits) / (len(logits) + labelled + 10 * len(shares))
    for _ in range(_SHARE_ROUNDS if len(logits) else 0):
        found = shares * ((1 / (likelihoods @ shares)) @ likelihoods) / len(logits)
        shares = weight * found + (1 - weight) * labelled_shares
    return np.log(shares)
