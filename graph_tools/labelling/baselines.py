"""Simple methods to compare the prior with. Each gives every node a probability for each class."""

from __future__ import annotations

import numpy as np
from scipy.special import softmax

from graphwright.graph_tools.labelling.features import name_vectors, text_vectors
from graphwright.graph_tools.labelling.links import Matrix, links_of, one_hot, unit
from graphwright.graph_tools.labelling.task import Task

_INVERSE_PENALTY = 10
_NAME_SHARPNESS = 20


def label_propagation(task: Task) -> Matrix:
    """Label spreading (Zhou et al.). A node that no label reaches gets the visible labels' shares."""
    known = one_hot(task.labels, len(task.classes))
    shares = (known.sum(axis=0) + 1) / (len(task.labelled) + len(task.classes))
    reached = links_of(task).smooth(known, rounds=30) + np.float32(1e-12) * shares
    return np.asarray(reached / reached.sum(axis=1, keepdims=True), dtype=np.float32)


def text_only(task: Task) -> Matrix:
    return _classify(task, text_vectors(task))


def smoothed_text(task: Task) -> Matrix:
    """Ten rounds of personalised PageRank (0.15) over the text vectors, then logistic regression."""
    return _classify(task, unit(links_of(task).smooth(text_vectors(task), restart=0.15, rounds=10)))


def _classify(task: Task, vectors: Matrix) -> Matrix:
    """Logistic regression, or the nearest class name where fewer than two classes have examples."""
    from sklearn.linear_model import LogisticRegression

    given = task.labels[task.labelled]
    if len(np.unique(given)) < 2:
        return np.asarray(softmax(_NAME_SHARPNESS * vectors @ name_vectors(task).T, axis=1))
    model = LogisticRegression(C=_INVERSE_PENALTY, max_iter=1000).fit(vectors[task.labelled], given)
    found = np.zeros((len(vectors), len(task.classes)), dtype=np.float32)
    found[:, model.classes_] = model.predict_proba(vectors)
    return found
