"""What a person should look at: the nodes most worth labelling, and given labels that look wrong."""

from __future__ import annotations

import heapq
from dataclasses import dataclass

import numpy as np

from graphwright.graph_tools.labelling.links import Mask, Matrix, unit
from graphwright.graph_tools.labelling.prior import Prior
from graphwright.graph_tools.labelling.task import JOINER, Task
from graphwright.graph_tools.stopping import check_stop

_POOL = 4000


@dataclass(frozen=True)
class ReviewItem:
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


def worth_labelling(task: Task, prior: Prior, k: int) -> list[ReviewItem]:
    """At most k unlabelled nodes, each standing for many uncertain ones that no earlier choice stands for.

    This is greedy facility location over the text, smoothed along the links.
    """
    # The most uncertain nodes alone would be the outliers, so a large graph is sampled evenly.
    pool = np.sort(np.random.default_rng(0).permutation(task.unlabelled)[: max(_POOL, k)])
    places = _places(prior)
    targets = pool[:: max(1, len(pool) // _POOL)]
    doubt = 1 - np.array(prior.choices(prior.probabilities[targets])[1], np.float32)
    closeness = _closeness(places[pool], places[targets])
    covered = np.zeros(len(targets), dtype=np.float32)
    for start in range(0, len(task.labelled), _POOL):
        check_stop()
        known = places[task.labelled[start : start + _POOL]]
        covered = np.maximum(covered, _closeness(known, places[targets]).max(axis=0))

    def gain(row: int) -> float:
        return float(np.maximum(closeness[row] - covered, 0) @ doubt)

    # Gains only fall, so a stale one is an upper bound and most need no second look.
    queue = sorted((-gain(row), row) for row in range(len(pool)))
    chosen: list[ReviewItem] = []
    scale = len(task.unlabelled) / max(len(targets), 1)
    while queue and len(chosen) < k:
        check_stop()
        row = heapq.heappop(queue)[1]
        fresh = (-gain(row), row)
        if queue and fresh > queue[0]:
            heapq.heappush(queue, fresh)
            continue
        node = int(pool[row])
        [codes], [sureness] = prior.choices(prior.probabilities[[node]])
        served = round(scale * np.count_nonzero((closeness[row] > covered) & (targets != node)))
        covered = np.maximum(covered, closeness[row])
        label = JOINER.join(task.classes[code] for code in codes)
        reason = (
            f"It would be the closest labelled node for about {served:,} others, and it has "
            f"{len(prior.links.around(node)):,} linked to it. The best guess is {label} ({sureness:.0%})."
        )
        chosen.append(ReviewItem(task.id_of(node), label, round(-fresh[0] * scale, 4), reason))
    return chosen


def _places(prior: Prior) -> Matrix:
    written = prior.vectors.any(axis=1, keepdims=True)
    if written.any():
        rows = (prior.vectors - prior.vectors.sum(axis=0) / np.float32(written.sum())) * written
    elif prior.task.features.used:
        rows = prior.features.nodes.blocks["columns"]
    else:
        # Smoothed noise is alike for nodes that are close in the graph.
        rows = np.random.default_rng(0).standard_normal((len(prior.vectors), 64), dtype=np.float32)
    return unit(prior.links.smooth(rows))


def _closeness(some: Matrix, others: Matrix) -> Matrix:
    return np.asarray(np.maximum(some @ others.T, np.float32(0)))


def suspect_labels(task: Task, prior: Prior, k: int) -> list[Suspect]:
    """At most k given labels that the rest of the graph contradicts, the most doubtful first.

    A label that a person has corrected or confirmed is never one.
    """
    if task.sets is not None:
        return _suspect_sets(task, prior, k, task.sets[task.labelled])
    rows, given = prior.probabilities[task.labelled], task.labels[task.labelled]
    gaps = rows.max(axis=1) - rows[np.arange(len(rows)), given]
    # A class's only example always looks wrong once it is held out.
    gaps[np.bincount(given, minlength=len(task.classes))[given] < 2] = 0
    gaps[np.isin(task.labelled, list(task.corrected))] = 0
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


def _suspect_sets(task: Task, prior: Prior, k: int, given: Mask) -> list[Suspect]:
    """A set is as suspect as the one class that it most surely has or lacks in error."""
    rows = prior.probabilities[task.labelled]
    gaps = np.maximum(np.where(given, 1 - 2 * rows, 2 * rows - 1) * (given.sum(axis=0) > 1), 0).max(axis=1)
    gaps[np.isin(task.labelled, list(task.corrected))] = 0
    order = np.argsort(-gaps, kind="stable")[: max(0, min(k, np.count_nonzero(gaps)))]
    nodes = task.labelled[order].tolist()
    return [
        Suspect(
            task.id_of(node),
            task.label_of(node),
            JOINER.join(task.classes[code] for code in verdict.labels),
            round(float(gap), 4),
            verdict.reason,
        )
        for node, gap, verdict in zip(nodes, gaps[order], prior.verdicts(nodes), strict=True)
    ]
