"""The graph prior: calibrated class probabilities from text, links and the visible labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.labelling.features import features_of
from graphwright.graph_tools.labelling.fitting import evidence_of
from graphwright.graph_tools.labelling.links import Adjacency, Matrix
from graphwright.graph_tools.labelling.reasons import Explainer
from graphwright.graph_tools.labelling.task import Task

MAX_CELLS = 50_000_000
"""Nodes times classes."""
MAX_NODES = 1_000_000


@dataclass(frozen=True, eq=False)
class Prior:
    probabilities: Matrix
    """Nodes x classes. A labelled node's row is out of fold: its own label is not among its evidence."""
    vectors: Matrix
    """Unit text embeddings, and zeros for a node without text."""
    links: Adjacency
    _explainer: Explainer

    def reason(self, node: int, label: int) -> str:
        return self.reasons([node], [label])[0]

    def reasons(self, nodes: Sequence[int] | Indices, labels: Sequence[int] | Indices) -> list[str]:
        """For each node, the evidence that counted most for that label, and what speaks against it."""
        return self._explainer.reasons(np.asarray(nodes, dtype=np.intp), np.asarray(labels, dtype=np.intp))

    def grounds(self, node: int) -> dict[str, Any]:
        """Labelled neighbours, the most similar labelled nodes, and the log-odds by kind of evidence."""
        return self._explainer.grounds(node)


def fit_prior(task: Task) -> Prior:
    nodes, classes = len(task.labels), len(task.classes)
    if nodes > MAX_NODES or nodes * classes > MAX_CELLS:
        raise InputError(
            f"The graph has {nodes:,} nodes and {classes:,} classes. The limits are {MAX_NODES:,} nodes "
            f"and {MAX_CELLS:,} nodes times classes. Label a part of the graph, or merge classes."
        )
    features = features_of(task)
    evidence = evidence_of(task, features)
    probabilities = softmax(sum(evidence.values()), axis=1).astype(np.float32)
    explainer = Explainer(task, features.links, features.vectors, evidence, probabilities)
    return Prior(probabilities, features.vectors, features.links, explainer)
