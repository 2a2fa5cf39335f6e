"""What a person should look at: the nodes most worth labelling, and given labels that look wrong."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from graphwright.graph_tools.labelling.prior import Prior
from graphwright.graph_tools.labelling.task import Task


@dataclass(frozen=True)
class Suggestion:
    id: str
    label: str
    """The prior's best guess."""
    score: float
    reason: str


@dataclass(frozen=True)
class Suspect:
    id: str
    label: str
    """The label that was given."""
    suggested: str
    score: float
    """From 0 to 1: how much likelier the suggested label is than the given one."""
    reason: str


def worth_labelling(task: Task, prior: Prior, k: int) -> list[Suggestion]:
    doubt = 1 - prior.probabilities.max(axis=1)
    nodes = task.unlabelled[np.argsort(-doubt[task.unlabelled])[:k]]
    return [
        Suggestion(
            task.id_of(n), task.classes[prior.probabilities[n].argmax()], float(doubt[n]), "Uncertain."
        )
        for n in nodes
    ]


def suspect_labels(task: Task, prior: Prior, k: int) -> list[Suspect]:
    """At most k given labels that the rest of the graph contradicts, the most doubtful first."""
    rows, given = prior.probabilities[task.labelled], task.labels[task.labelled]
    gaps = rows.max(axis=1) - rows[np.arange(len(rows)), given]
    # A class's only example always looks wrong once it is held out.
    gaps[np.bincount(given, minlength=len(task.classes))[given] < 2] = 0
    order = np.argsort(-gaps, kind="stable")[: max(0, min(k, np.count_nonzero(gaps)))]
    nodes, better = task.labelled[order], rows[order].argmax(axis=1)
    found = zip(nodes, better, gaps[order], prior.reasons(nodes, better), strict=True)
    return [
        Suspect(
            task.id_of(node),
            task.classes[task.labels[node]],
            task.classes[label],
            round(float(gap), 4),
            reason,
        )
        for node, label, gap, reason in found
    ]
