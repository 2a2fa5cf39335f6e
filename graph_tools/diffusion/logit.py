"""Learns which clues point to an origin, from simulated spreads whose origins are known."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from graphwright.graph_tools.diffusion.clues import DEPTH, IS_INFECTED, NEARNESS, Clues
from graphwright.graph_tools.diffusion.network import Floats
from graphwright.graph_tools.stopping import check_stop

_RIDGE = 3.0


@dataclass(frozen=True, eq=False)
class Choice:
    """A true origin, in row 0, among a sample of its rivals."""

    values: Floats
    shape: Floats
    corrections: Floats


def choice_of(clues: Clues, true: int, random: np.random.Generator) -> Choice:
    """Strong rivals are all kept and weak ones sampled. Subtracting each one's log chance undoes that."""
    rivals = np.flatnonzero(clues.groups == clues.groups[true])
    ranks = np.argsort(np.argsort(-clues.values[rivals][:, [NEARNESS, DEPTH]], axis=0), axis=0).min(axis=1)
    chances = np.minimum(1, 12 / (1 + ranks))
    kept = np.flatnonzero((random.random(len(rivals)) < chances) & (rivals != true))
    kept = np.append(np.searchsorted(rivals, true), kept)
    return Choice(clues.values[rivals[kept]], clues.shape, -np.log(chances[kept]))


@dataclass(frozen=True, eq=False)
class Ranker:
    """A conditional logit whose weights vary linearly with the snapshot's shape."""

    weights: Floats | None = None
    shapes: Floats | None = None

    def scores(self, clues: Clues) -> Floats:
        scores = _first_guess(clues.values)
        if self.weights is None or self.shapes is None:
            return scores
        # A shape beyond those seen in the simulations counts as the nearest that was.
        shape = np.clip(clues.shape, self.shapes.min(axis=0), self.shapes.max(axis=0))
        return np.asarray(scores + clues.values @ self.weights @ _context(shape[None], self.shapes)[0])


def _first_guess(values: Floats) -> Floats:
    return np.asarray(2 * values[:, NEARNESS] + values[:, IS_INFECTED] + values[:, DEPTH])


def _context(shapes: Floats, seen: Floats) -> Floats:
    standard = (shapes - seen.mean(axis=0)) / (seen.std(axis=0) + 0.02)
    return np.column_stack([np.ones(len(shapes)), standard / 2])


def fit_ranker(choices: list[Choice]) -> Ranker:
    if not choices:
        return Ranker()
    from scipy.optimize import minimize

    sizes = np.array([len(choice.values) for choice in choices])
    starts, shapes = np.cumsum(sizes) - sizes, np.array([choice.shape for choice in choices])
    values = np.vstack([choice.values - choice.values.mean(axis=0) for choice in choices])
    base = _first_guess(values) + np.concatenate([choice.corrections for choice in choices])
    context = np.repeat(_context(shapes, shapes), sizes, axis=0)
    # The clues are strongly correlated. Whitening them makes the search converge in tens of steps.
    spread, axes = np.linalg.eigh(values.T @ values / len(values))
    basis = axes / np.sqrt(np.maximum(spread, 0) + 0.01)
    values = values @ basis

    def loss(flat: Floats) -> tuple[float, Floats]:
        check_stop()
        scores = base + np.einsum("ij,ij->i", values @ flat.reshape(len(basis), -1), context)
        scores -= np.repeat(np.maximum.reduceat(scores, starts), sizes)
        odds = np.exp(scores)
        totals = np.add.reduceat(odds, starts)
        errors = odds / np.repeat(totals, sizes)
        errors[starts] -= 1
        slope = (values.T @ (context * errors[:, None])).ravel() + _RIDGE * flat
        return float((np.log(totals) - scores[starts]).sum() + _RIDGE * flat @ flat / 2), slope

    start = np.zeros(len(basis) * context.shape[1])
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60, "ftol": 1e-6})
    return Ranker(basis @ found.x.reshape(len(basis), -1), shapes)
