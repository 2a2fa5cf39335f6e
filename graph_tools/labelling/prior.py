"""The graph prior: calibrated class probabilities from text, links and the visible labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from graphwright.graph_tools.embeddings import embed
from graphwright.graph_tools.labelling.links import Links, Matrix, links_of, one_hot, unit
from graphwright.graph_tools.labelling.task import HIDDEN, Task
from graphwright.graph_tools.store import Indices


@dataclass(frozen=True, eq=False)
class Prior:
    task: Task
    probabilities: Matrix
    vectors: Matrix
    links: Links

    def reason(self, node: int, label: int) -> str:
        return self.reasons([node], [label])[0]

    def reasons(self, nodes: Sequence[int] | Indices, labels: Sequence[int] | Indices) -> list[str]:
        return [
            f"Its text and its neighbours' give {self.task.classes[c]} {self.probabilities[n, c]:.0%}."
            for n, c in zip(nodes, labels, strict=True)
        ]

    def grounds(self, node: int) -> dict[str, Any]:
        task = self.task
        known = task.labelled[task.labelled != node]
        similar = known[np.argsort(-(self.vectors[known] @ self.vectors[node]))[:5]]
        found = {"neighbours": np.intersect1d(self.links.around(node), known)[:10], "similar": similar}
        return {
            key: [
                {"id": task.id_of(n), "title": task.title(n), "label": task.classes[task.labels[n]]}
                for n in ns
            ]
            for key, ns in found.items()
        }


def fit_prior(task: Task) -> Prior:
    vectors = embed(task.texts) * np.array([[bool(text)] for text in task.texts])
    links = links_of(task)
    smoothed = unit(links.smooth(vectors))
    names = embed([name.replace("_", " ") for name in task.classes])

    def scores(labels: Indices) -> Matrix:
        return smoothed @ unit(names + one_hot(labels, len(names)).T @ smoothed).T

    found = scores(task.labels)
    for fold in range(5):
        labels, held = task.labels.copy(), task.labelled[fold::5]
        labels[held] = HIDDEN
        found[held] = scores(labels)[held]
    return Prior(task, softmax(20 * found, axis=1), vectors, links)
