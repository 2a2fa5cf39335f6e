"""The sources of evidence. Each learns from some labels to score any nodes for every class."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve
from scipy.optimize import minimize

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.labelling.features import Block, Features, Nodes, centred, scale_of
from graphwright.graph_tools.labelling.links import Mask, Matrix, one_hot
from graphwright.graph_tools.labelling.task import HIDDEN
from graphwright.graph_tools.stopping import check_stop

Kind = Literal[
    "text",
    "nearby text",
    "name",
    "nearby name",
    "columns",
    "nearby columns",
    "links",
    "neighbours",
    "paths",
    "pattern",
    "group",
    "shares",
]
Scorer = Callable[[Nodes], Matrix]
_Sums = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]
"""The Gram matrix, and each class's total and size."""

_SHRINKAGE = 6.0
_RIDGE = 2.0
_FAINT = 0.1
_MEASURED = 4000
"""Scores are brought to one scale on about this many nodes."""
_LOGISTIC_CELLS = 300_000
"""Labels times classes. Beyond this, logistic regression is slow, and adds little to the closed forms."""
_LOGISTIC_ROUNDS = 40
_LOOSENESS = {"words": 30, "categories": 3}
"""The inverse penalty, for rows of length one."""
_TWINS = 20
"""With fewer repeated texts among the labelled nodes, their weight cannot be learned."""
_GROUP_CELLS = 200_000_000


@dataclass(frozen=True, eq=False)
class Source:
    kind: Kind
    weight: float
    """What it counts for until held-out labels say otherwise."""
    fit: Callable[[Indices], Scorer]
    """Takes the labels that it may use: those it was made with, or some of them."""
    alone: float = 0.0
    """Its weight on a graph where only its kind of evidence counts."""
    held_out: Matrix | None = None
    """The labelled nodes' scores, from a source too slow to fit for every fold, which holds out its own."""


def sources_of(
    features: Features, labels: Indices, classes: int, name: Callable[[Matrix], Matrix]
) -> list[Source]:
    """Smoothed text leads where there is text, and smoothed columns where there is none.

    `name` turns the matches with the classes' names into scores.
    """
    nodes, sources = features.nodes, []
    quick = np.count_nonzero(labels != HIDDEN) * classes <= _LOGISTIC_CELLS
    written = bool(nodes.blocks["text"].any())
    pairs: list[tuple[Kind, Block, Kind, Block, float]] = [
        ("text", "text", "nearby text", "nearby text", 1),
        ("columns", "columns", "nearby columns", "nearby columns", not written),
    ]
    for kind, block, nearby_kind, nearby_block, lead in pairs:
        if nodes.blocks[block].any():
            own, nearby = (_Linear(nodes, part, labels, classes) for part in (block, nearby_block))
            sources += [
                Source(kind, 0.3 * lead, own.discriminant, 0.5),
                Source(kind, 0.0, own.ridge, 0.5),
                Source(nearby_kind, 0.8 * lead, nearby.discriminant),
                Source(nearby_kind, 0.5 * lead, nearby.ridge),
            ]
    if nodes.blocks["words"].nnz and quick:
        sources.append(Source("text", 0.0, _logistic(nodes, "words", classes), 1.0))
    twins = nodes.blocks["twins"][labels != HIDDEN]
    if np.count_nonzero(twins >= 0) - len(np.unique(twins[twins >= 0])) >= _TWINS:
        sources.append(_twins(nodes, classes))
    if nodes.blocks["categories"].nnz and quick:
        sources.append(Source("columns", 0.0, _logistic(nodes, "categories", classes), 0.2))
    return [
        *sources,
        Source("name", 0.1, lambda _: lambda some: name(some.blocks["name"])),
        Source("nearby name", 0.3, lambda _: lambda some: name(some.blocks["nearby name"])),
        Source("links", 0.0, _Linear(nodes, "degrees", labels, classes).discriminant),
        *_link_sources(features, classes),
    ]


def _link_sources(features: Features, classes: int) -> list[Source]:
    rows = features.nodes.links
    sides = len(rows.ways) // len(rows.groups)
    sources = [Source("paths", 0.3, lambda shown: _paths(features, one_hot(shown, classes)))]
    affordable = max(1, _GROUP_CELLS // (3 * len(features.nodes) * classes))
    for group in range(min(len(rows.groups), affordable)):
        sources.append(_second_neighbours(features, group, classes))
        for way in range(group * sides, (group + 1) * sides):
            sources += [_neighbours(way, classes, 0.0 if group else 0.3), _pattern(features, way, classes)]
    return sources


def linear_scorer(rows: Any, block: Block, slopes: Matrix, offsets: Matrix, seen: Mask) -> Scorer:
    """Scores at deviation one over `rows`, and zero for a node whose row is empty."""
    slopes, offsets = slopes.astype(np.float32), offsets.astype(np.float32)

    def score(some: Any) -> Matrix:
        present: Any = some.any(axis=1) if isinstance(some, np.ndarray) else np.diff(some.indptr) > 0
        return centred(neutral(some @ slopes + offsets, seen) * present[:, None])

    scale = scale_of(score(rows[:: max(1, rows.shape[0] // _MEASURED)]))
    return lambda nodes: score(nodes.blocks[block]) * scale


class _Linear:
    """Two linear classifiers in closed form. Hiding a fold subtracts its share of one Gram matrix."""

    def __init__(self, nodes: Nodes, block: Block, labels: Indices, classes: int) -> None:
        self._rows, self._block, self._labels, self._classes = nodes.blocks[block], block, labels, classes
        self._whole = self._sums(labels != HIDDEN)
        self._last = (labels, self._whole)

    def _sums(self, chosen: Mask) -> _Sums:
        rows = self._rows[chosen].astype(np.float64)
        known = one_hot(self._labels[chosen], self._classes)
        return rows.T @ rows, known.T @ rows, known.sum(axis=0)

    def _shown(self, labels: Indices) -> _Sums:
        if labels is not (last := self._last)[0]:
            gram, totals, sizes = self._sums(labels != self._labels)
            last = (labels, (self._whole[0] - gram, self._whole[1] - totals, self._whole[2] - sizes))
            self._last = last
        return last[1]

    def discriminant(self, labels: Indices) -> Scorer:
        """Linear discriminant analysis, which treats a rare class like a common one."""
        gram, totals, sizes = self._shown(labels)
        count, width = max(float(sizes.sum()), 1), len(gram)
        means = totals / np.maximum(sizes, 1)[:, None]
        within = (gram - means.T @ totals) / count
        penalty = _SHRINKAGE / np.sqrt(width * count)
        slopes = solve(within + penalty * np.eye(width), means.T, assume_a="pos", check_finite=False)
        return linear_scorer(
            self._rows, self._block, slopes, -0.5 * (means.T * slopes).sum(axis=0), sizes > 0
        )

    def ridge(self, labels: Indices) -> Scorer:
        gram, totals, sizes = self._shown(labels)
        centre = totals.sum(axis=0) / max(float(sizes.sum()), 1)
        scatter = gram - sizes.sum() * np.outer(centre, centre) + _RIDGE * np.eye(len(gram))
        slopes = solve(scatter, totals.T - np.outer(centre, sizes), assume_a="pos", check_finite=False)
        return linear_scorer(self._rows, self._block, slopes, -centre @ slopes, sizes > 0)


def _logistic(nodes: Nodes, block: Block, classes: int) -> Callable[[Indices], Scorer]:
    """Logistic regression on sparse rows. It sees the rare words and values that main components lose."""
    rows = nodes.blocks[block]
    penalty = (
        float((rows.data**2).sum()) / max(int(np.count_nonzero(np.diff(rows.indptr))), 1) / _LOOSENESS[block]
    )

    def fit(shown: Indices) -> Scorer:
        taught = rows[np.flatnonzero(shown != HIDDEN)]
        used, known = np.unique(taught.indices), one_hot(shown[shown != HIDDEN], classes)
        taught, shares = taught[:, used], np.log(known.sum(axis=0) + np.float32(1e-3))
        back, slopes = taught.T.tocsr(), np.zeros((rows.shape[1], classes), np.float32)

        def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            check_stop()
            logits = taught @ flat.reshape(-1, classes) + shares
            logits -= logits.max(axis=1, keepdims=True)
            odds = np.exp(logits)
            totals = odds.sum(axis=1, keepdims=True)
            value = np.log(totals).sum() - (logits * known).sum() + penalty * (flat @ flat) / 2
            return value, (back @ (odds / totals - known)).ravel() + penalty * flat

        if len(used):
            limits = {"maxiter": _LOGISTIC_ROUNDS, "maxcor": 5, "ftol": 1e-4}
            found = minimize(loss, np.zeros(len(used) * classes), jac=True, method="L-BFGS-B", options=limits)
            slopes[used] = found.x.reshape(-1, classes)
        return linear_scorer(rows, block, slopes, np.zeros(classes, np.float32), known.sum(axis=0) > 0)

    return fit


def _twins(nodes: Nodes, classes: int) -> Source:
    """The labels of nodes with the very same text, which would otherwise inflate the text's weight."""
    twins = nodes.blocks["twins"]

    def fit(shown: Indices) -> Scorer:
        known = np.flatnonzero((shown != HIDDEN) & (twins >= 0))
        # The last row, which is empty, is that of -1.
        counts = np.zeros((len(twins) + 1, classes), np.float32)
        np.add.at(counts, (twins[known], shown[known]), 1)
        return lambda some: centred(3 * np.log1p(counts[some.blocks["twins"]]))

    return Source("text", 0.0, fit)


def neutral(scores: Matrix, seen: Mask) -> Matrix:
    """Labels say nothing for or against a class with no example, so it gets the row's mean."""
    if not seen.all():
        scores[:, ~seen] = scores[:, seen].mean(axis=1, keepdims=True) if seen.any() else 0
    return scores


def _neighbours(way: int, classes: int, weight: float) -> Source:
    def fit(shown: Indices) -> Scorer:
        return lambda nodes: centred(np.log1p(label_counts(nodes.links.ways[way], shown, classes)))

    return Source("neighbours", weight, fit)


def label_counts(links: Any, labels: Indices, classes: int) -> Matrix:
    """For each row of links, how many lead to each class."""
    rows, found = np.repeat(np.arange(links.shape[0]), np.diff(links.indptr)), labels[links.indices]
    cells = (rows * classes + found)[found != HIDDEN]
    return np.bincount(cells, minlength=links.shape[0] * classes).reshape(-1, classes).astype(np.float32)


def _paths(features: Features, known: Matrix) -> Scorer:
    """Label spreading, with every class given the same mass."""
    sizes = known.sum(axis=0)
    reached = features.links.smooth(known / np.maximum(sizes, 1), restart=0.1, rounds=9) * (0.9 * len(known))
    return lambda nodes: centred(
        neutral(np.log(nodes.links.spread @ reached + np.float32(_FAINT)), sizes > 0)
    )


def _second_neighbours(features: Features, group: int, classes: int) -> Source:
    """The labels of nodes that share a neighbour, as films share a director. A hub counts as one node."""

    def fit(shown: Indices) -> Scorer:
        counts = label_counts(features.nodes.links.groups[group], shown, classes)
        usual = (counts.sum(axis=0) + 1) / (counts.sum() + classes)
        leaning = np.log((counts + 2 * usual) / usual / (counts.sum(axis=1, keepdims=True) + 2))

        def score(nodes: Nodes) -> Matrix:
            links = nodes.links.groups[group]
            return centred(links @ leaning / np.sqrt(np.maximum(np.diff(links.indptr), 1))[:, None])

        return score

    return Source("paths", 0.0, fit)


def _pattern(features: Features, way: int, classes: int) -> Source:
    """Naive Bayes on which classes link to which, for graphs where unlike nodes are linked."""

    def fit(shown: Indices) -> Scorer:
        def damped(links: Any) -> Matrix:
            counts = label_counts(links, shown, classes)
            return np.asarray(counts / np.sqrt(np.maximum(counts.sum(axis=1, keepdims=True), 1)))

        pairs = one_hot(shown, classes).T @ damped(features.nodes.links.ways[way])
        usual = (pairs.sum(axis=0) + 1) / (pairs.sum() + classes)
        likely = (pairs + classes * usual) / (pairs.sum(axis=1, keepdims=True) + classes)
        return lambda nodes: centred(damped(nodes.links.ways[way]) @ np.log(likely / usual).T)

    return Source("pattern", 0.0, fit)
