"""Weighs the sources of evidence on held-out labels, which also calibrates their sum."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.labelling.links import Matrix

_PULL = 4.0
_SHARE_ROUNDS = 20
_SHARE_TRUST = 0.85


def fit_weights(scores: Matrix, offsets: Matrix, truth: Indices, gate: Matrix, usual: Matrix) -> Matrix:
    """The likeliest weights, none below zero, pulled towards `usual` so that a few labels cannot mislead.

    `scores` is sources x nodes x classes. Each source gets two weights, for nodes with few links and with
    many, and `gate` (2 x nodes) mixes them.
    """
    start = usual.astype(np.float64)
    if not len(truth):
        return start.astype(np.float32)
    rows = np.arange(len(truth))

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        weights = flat.reshape(start.shape)
        logs = log_softmax(combined(scores, weights.astype(np.float32), gate) + offsets, axis=1)
        errors = np.exp(logs)
        errors[rows, truth] -= 1
        moved, apart = weights - start, weights - weights[:, ::-1]
        slope = np.einsum("snc,nc->sn", scores, errors) @ gate.T + _PULL * (moved + apart)
        penalty = _PULL * ((moved**2).sum() / 2 + (apart**2).sum() / 4)
        return penalty - logs[rows, truth].sum(dtype=np.float64), slope.ravel()

    bounds = [(0, None)] * start.size
    found = minimize(loss, start.ravel(), jac=True, bounds=bounds, options={"maxiter": 60, "ftol": 1e-6})
    return np.asarray(found.x.reshape(start.shape), dtype=np.float32)


def combined(scores: Matrix, weights: Matrix, gate: Matrix) -> Matrix:
    return np.asarray(np.einsum("snc,sn->nc", scores, weights @ gate))


def log_shares(logits: Matrix, labelled_shares: Matrix) -> Matrix:
    """How common each class is among these nodes, by expectation-maximisation (Saerens et al.).

    People often label a few of each class, however rare, so the labelled nodes' shares can be far off.
    """
    likelihoods, shares = softmax(logits, axis=1) + np.float32(1e-30), labelled_shares
    # A few nodes cannot show their classes' shares, so the labelled shares count as some more nodes.
    trust = _SHARE_TRUST * len(logits) / (len(logits) + 10 * len(shares))
    for _ in range(_SHARE_ROUNDS if len(logits) else 0):
        found = shares * ((1 / (likelihoods @ shares)) @ likelihoods) / len(logits)
        shares = trust * found + (1 - trust) * labelled_shares
    return np.log(shares)
