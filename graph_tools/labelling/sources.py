"""The sources of evidence. Each turns some labels into a score for every node and class."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.labelling.features import Features, standardised
from graphwright.graph_tools.labelling.links import Adjacency, Mask, Matrix, Sparse, one_hot
from graphwright.graph_tools.labelling.task import HIDDEN

Kind = Literal[
    "text", "nearby text", "name", "nearby name", "neighbours", "paths", "pattern", "group", "shares"
]
Scorer = Callable[[Indices], Matrix]
_Sums = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]
"""The Gram matrix, and each class's total and size."""

_SHRINKAGE = 6.0
_RIDGE = 2.0
_FAINT = 0.1


@dataclass(frozen=True, eq=False)
class Source:
    kind: Kind
    weight: float
    """What it counts for until held-out labels say otherwise."""
    score: Scorer
    """Takes the labels that it may use: those it was made with, or some of them."""
    blind: bool = False
    """Whether a node's score never depends on its own label, so that nothing need be held out."""


def sources_of(features: Features, labels: Indices, classes: int) -> list[Source]:
    links = features.links
    own, nearby = _Linear(features.own, labels, classes), _Linear(features.nearby, labels, classes)
    return [
        Source("text", 0.3, own.discriminant),
        Source("text", 0.0, own.ridge),
        Source("nearby text", 0.8, nearby.discriminant),
        Source("nearby text", 0.5, nearby.ridge),
        Source("name", 0.1, lambda _: features.names, blind=True),
        Source("nearby name", 0.3, lambda _: features.nearby_names, blind=True),
        Source("paths", 0.3, lambda shown: _paths(links, one_hot(shown, classes))),
        *(_neighbours(way, classes) for way in links.ways),
        *(_pattern(way, classes) for way in links.ways),
    ]


class _Linear:
    """Two linear classifiers in closed form. Hiding a fold subtracts its share of one Gram matrix."""

    def __init__(self, rows: Matrix, labels: Indices, classes: int) -> None:
        self._rows, self._labels, self._classes = rows, labels, classes
        self._present = rows.any(axis=1, keepdims=True)
        self._whole = self._sums(labels != HIDDEN)
        self._last = (labels, self._whole)

    def _sums(self, chosen: Mask) -> _Sums:
        rows = self._rows[chosen].astype(np.float64)
        known = one_hot(self._labels[chosen], self._classes)
        return rows.T @ rows, known.T @ rows, known.sum(axis=0)

    def _shown(self, labels: Indices) -> _Sums:
        if labels is not self._last[0]:
            gram, totals, sizes = self._sums(labels != self._labels)
            self._last = (labels, (self._whole[0] - gram, self._whole[1] - totals, self._whole[2] - sizes))
        return self._last[1]

    def discriminant(self, labels: Indices) -> Matrix:
        """Linear discriminant analysis, which treats a rare class like a common one."""
        gram, totals, sizes = self._shown(labels)
        count, width = max(float(sizes.sum()), 1), len(gram)
        means = totals / np.maximum(sizes, 1)[:, None]
        within = (gram - means.T @ totals) / count
        penalty = _SHRINKAGE / np.sqrt(width * count)
        slopes = solve(within + penalty * np.eye(width), means.T, assume_a="pos")
        return self._scores(slopes, -0.5 * (means.T * slopes).sum(axis=0), sizes)

    def ridge(self, labels: Indices) -> Matrix:
        gram, totals, sizes = self._shown(labels)
        centre = totals.sum(axis=0) / max(float(sizes.sum()), 1)
        scatter = gram - sizes.sum() * np.outer(centre, centre) + _RIDGE * np.eye(len(gram))
        slopes = solve(scatter, totals.T - np.outer(centre, sizes), assume_a="pos")
        return self._scores(slopes, -centre @ slopes, sizes)

    def _scores(self, slopes: Matrix, offsets: Matrix, sizes: Matrix) -> Matrix:
        scores = self._rows @ slopes.astype(np.float32) + offsets.astype(np.float32)
        return standardised(_neutral(scores, sizes > 0) * self._present)


def _neutral(scores: Matrix, seen: Mask) -> Matrix:
    """Labels say nothing for or against a class with no example, so it gets the row's mean."""
    if not seen.all():
        scores[:, ~seen] = scores[:, seen].mean(axis=1, keepdims=True) if seen.any() else 0
    return scores


def _centred(scores: Matrix) -> Matrix:
    return np.asarray(scores - scores.mean(axis=1, keepdims=True), dtype=np.float32)


def _neighbours(way: Sparse, classes: int) -> Source:
    return Source("neighbours", 0.3, lambda shown: _centred(np.log1p(way @ one_hot(shown, classes))), True)


def _paths(links: Adjacency, known: Matrix) -> Matrix:
    """Label spreading, with every class given the same mass."""
    reached = links.smooth(known / np.maximum(known.sum(axis=0), 1), restart=0.1) * len(known)
    return _centred(_neutral(np.log(reached + np.float32(_FAINT)), known.sum(axis=0) > 0))


def _pattern(way: Sparse, classes: int) -> Source:
    """Naive Bayes on which classes link to which, for graphs where unlike nodes are linked."""

    def score(shown: Indices) -> Matrix:
        known = one_hot(shown, classes)
        counts = way @ known
        counts /= np.sqrt(np.maximum(counts.sum(axis=1, keepdims=True), 1))
        pairs = known.T @ counts
        usual = (pairs.sum(axis=0) + 1) / (pairs.sum() + classes)
        likely = (pairs + classes * usual) / (pairs.sum(axis=1, keepdims=True) + classes)
        return _centred(counts @ np.log(likely / usual).T)

    return Source("pattern", 0.0, score)
