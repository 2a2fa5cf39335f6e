"""Trees on a node's columns, its neighbours' columns and its numbers of links.

They are not shown the neighbours' labels: among near-identical nodes, a tree would read a node's own label
off the count that lacks it.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.labelling.features import centred
from graphwright.graph_tools.labelling.links import Matrix, one_hot
from graphwright.graph_tools.labelling.sources import Kind, Scorer, Source, neutral
from graphwright.graph_tools.labelling.task import HIDDEN
from graphwright.graph_tools.stopping import check_stop

_FEWEST = 12
_TREES = 150
_DRAWN = 6000
"""The most labelled nodes that one tree of the forest sees."""
_LEAF_CELLS = 40_000
_BOOSTED_FEWEST = 200
_BOOSTED_MOST = 30_000
_BOOSTED_CLASSES = 10
_BOOSTED_WIDTH = 300
_BOOSTED_FOLDS = 4


def tree_sources(table: Matrix, labels: Indices, classes: int, kind: Kind) -> list[Source]:
    known = np.flatnonzero(labels != HIDDEN)
    if len(known) < _FEWEST or len(np.unique(labels[known])) < 2:
        return []
    rows, given = table[known], labels[known]
    sources = [_forest(rows, given, classes, kind)]
    if len(known) >= _BOOSTED_FEWEST and classes <= _BOOSTED_CLASSES and table.shape[1] <= _BOOSTED_WIDTH:
        sources.append(_boosted(rows, given, classes, kind))
    return sources


def _log_ratios(shares: Any, sizes: Matrix, floor: float) -> Matrix:
    """Against the classes' sizes, which are evidence of their own."""
    usual = (sizes + 1e-9) / sizes.sum(axis=-1, keepdims=True)
    seen: Any = sizes > 0 if sizes.ndim == 1 else sizes.any(axis=0)
    return centred(neutral(np.log((shares + floor * usual + 1e-4) / (usual + 1e-4)), seen))


def _forest(rows: Matrix, given: Indices, classes: int, kind: Kind) -> Source:
    """A random forest, grown tree by tree so that it can be stopped, and can score one node quickly."""
    from sklearn.tree import DecisionTreeClassifier

    random, known = np.random.default_rng(0), one_hot(given, classes)
    trees, totals, counts = [], np.zeros_like(known), np.zeros((len(rows), 1), np.float32)
    width = max(int(rows.shape[1] ** 0.5), min(rows.shape[1] // 4, 12))
    for seed in range(_TREES):
        check_stop()
        drawn, times = np.unique(random.integers(len(rows), size=min(len(rows), _DRAWN)), return_counts=True)
        grower = DecisionTreeClassifier(
            max_features=width,
            min_samples_leaf=int(np.clip(len(rows) // (15 * classes), 1, 3)),
            max_leaf_nodes=max(32, _LEAF_CELLS // classes),
            random_state=seed,
        ).fit(rows[drawn], given[drawn], sample_weight=times, check_input=False)
        shares = np.zeros((grower.tree_.node_count, classes), np.float32)
        shares[:, grower.classes_] = grower.tree_.value[:, 0]
        trees.append((grower.tree_, shares))
        unseen = np.delete(np.arange(len(rows)), drawn)
        totals[unseen] += shares[grower.tree_.apply(rows[unseen])]
        counts[unseen] += 1
    sizes = known.sum(axis=0)

    def fit(_: Indices) -> Scorer:
        def score(nodes: Any) -> Matrix:
            table = np.ascontiguousarray(nodes.blocks["table"])
            return _log_ratios(sum(shares[tree.apply(table)] for tree, shares in trees) / _TREES, sizes, 0.03)

        return score

    return Source(kind, 0.0, fit, 0.6, _log_ratios(totals / np.maximum(counts, 1), sizes - known, 0.03))


def _boosted(rows: Matrix, given: Indices, classes: int, kind: Kind) -> Source:
    from sklearn.ensemble import HistGradientBoostingClassifier

    order = np.random.default_rng(0).permutation(len(rows))

    def fitted(taught: Indices) -> Any:
        check_stop()
        taught = taught[:_BOOSTED_MOST]
        sizes = one_hot(given[taught], classes).sum(axis=0)
        if np.count_nonzero(sizes) < 2:
            return lambda table: np.zeros((len(table), classes), np.float32)
        rounds = 100 if classes == 2 else 40
        model = HistGradientBoostingClassifier(
            learning_rate=6 / rounds,
            max_iter=rounds,
            max_leaf_nodes=int(np.clip(len(taught) // 150, 6, 31)),
            l2_regularization=1.0,
            max_features=0.5,
            max_bins=127,
            early_stopping=False,
            random_state=0,
        ).fit(rows[taught], given[taught])

        def score(table: Matrix) -> Matrix:
            shares = np.zeros((len(table), classes), np.float32)
            shares[:, model.classes_] = model.predict_proba(table)
            return _log_ratios(shares, sizes, 0.003)

        return score

    held_out = np.zeros((len(rows), classes), np.float32)
    for fold in range(_BOOSTED_FOLDS):
        held = slice(fold, None, _BOOSTED_FOLDS)
        held_out[order[held]] = fitted(np.delete(order, held))(rows[order[held]])
    whole = fitted(order)
    return Source(kind, 0.0, lambda _: lambda nodes: whole(nodes.blocks["table"]), 0.4, held_out)
