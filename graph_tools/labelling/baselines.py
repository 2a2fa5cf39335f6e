"""Simple methods to compare the prior with. Each gives every node a probability for each class."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.special import softmax

from graphwright.graph_tools.labelling.encoding import name_vectors, text_vectors
from graphwright.graph_tools.labelling.links import Adjacency, Matrix, one_hot, unit
from graphwright.graph_tools.labelling.task import Task

_INVERSE_PENALTY = 10
_NAME_SHARPNESS = 20
_WORDS = 20_000
_LEVELS = 100


def largest_class(task: Task) -> Matrix:
    return np.tile(_shares(task), (len(task.labels), 1))


def own_words(task: Task) -> Matrix:
    """Logistic regression on which words a node's text has."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression

    try:
        words = CountVectorizer(binary=True, max_features=_WORDS, dtype=np.float32).fit_transform(task.texts)
    except ValueError:  # There is no word.
        return largest_class(task)
    return _fitted(task, LogisticRegression(max_iter=200, tol=1e-3), words)


def boosted_trees(task: Task) -> Matrix:
    """Boosted trees on a node's columns, its neighbours' means of them, and its number of links."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    links, columns = Adjacency(task, plain=True), task.features.used
    parts = [c.cells[:, :_LEVELS].toarray() if c.kind == "category" else c.cells for c in columns]
    own, either = np.column_stack(parts), links.rows.either
    means = either @ np.nan_to_num(own) / np.maximum(either @ np.isfinite(own), 1)
    rows = np.column_stack([own, means, links.degrees])
    rows = rows[:, np.isfinite(rows[task.labelled]).any(axis=0)]
    return _fitted(task, HistGradientBoostingClassifier(early_stopping=False, random_state=0), rows)


def label_propagation(task: Task) -> Matrix:
    """Label spreading (Zhou et al.). A node that no label reaches gets the visible labels' shares."""
    known = one_hot(task.labels, len(task.classes))
    reached = Adjacency(task, plain=True).smooth(known, rounds=30) + np.float32(1e-12) * _shares(task)
    return np.asarray(reached / reached.sum(axis=1, keepdims=True), dtype=np.float32)


def text_only(task: Task) -> Matrix:
    return _classify(task, text_vectors(task))


def smoothed_text(task: Task) -> Matrix:
    """Ten rounds of personalised PageRank (0.15) over the text vectors, then logistic regression."""
    return _classify(
        task, unit(Adjacency(task, plain=True).smooth(text_vectors(task), restart=0.15, rounds=10))
    )


def _classify(task: Task, vectors: Matrix) -> Matrix:
    """Logistic regression, or the nearest class name where fewer than two classes have examples."""
    from sklearn.linear_model import LogisticRegression

    if len(np.unique(task.labels[task.labelled])) < 2:
        return np.asarray(softmax(_NAME_SHARPNESS * vectors @ name_vectors(task).T, axis=1))
    return _fitted(task, LogisticRegression(C=_INVERSE_PENALTY, max_iter=1000), vectors)


def _fitted(task: Task, model: Any, rows: Any) -> Matrix:
    given = task.labels[task.labelled]
    if len(np.unique(given)) < 2:
        return largest_class(task)
    model.fit(rows[task.labelled], given)
    found = np.zeros((len(task.labels), len(task.classes)), dtype=np.float32)
    found[:, model.classes_] = model.predict_proba(rows)
    return found


def _shares(task: Task) -> Matrix:
    sizes = np.bincount(task.labels[task.labelled], minlength=len(task.classes)) + 1
    return np.asarray(sizes / sizes.sum(), dtype=np.float32)
