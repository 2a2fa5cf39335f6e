"""The graph prior: calibrated class probabilities from text, columns, links and the visible labels."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.labelling.features import Features, Nodes
from graphwright.graph_tools.labelling.fitting import Evidence, Model
from graphwright.graph_tools.labelling.links import Mask, Matrix
from graphwright.graph_tools.labelling.reasons import Cases, Explainer, Likeness, surroundings
from graphwright.graph_tools.labelling.task import HIDDEN, Task
from graphwright.graph_tools.progress import progress
from graphwright.graph_tools.stopping import check_stop

MAX_CELLS = 50_000_000
"""Nodes times classes."""
MAX_NODES = 1_000_000

_BLOCK = 1024
_EXPLAINED = 3
"""Of a node's several labels, the reason covers this many."""


@dataclass(frozen=True, eq=False)
class Verdict:
    """What the prior makes of one node."""

    labels: list[int]
    """The likeliest first."""
    confidence: float
    probabilities: Matrix
    reason: str


class Prior:
    """For a task with one label a node.

    `probabilities` is nodes x classes. A labelled node's row is out of fold: its own label is not among its
    evidence. `vectors` are unit text embeddings, and zeros for a node without text.
    """

    def __init__(self, task: Task, features: Features) -> None:
        self.task, self.features = task, features
        self.vectors, self.links = features.nodes.blocks["vectors"], features.links
        self._parts = [
            (Model(part, features, only), Explainer(part, features)) for part, only in self._tasks()
        ]
        self.probabilities = self._joined([model.evidence for model, _ in self._parts])
        self._guesses: dict[int, tuple[Indices, Matrix]] = {}
        self._guessing = threading.Lock()

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(self.task, self.vectors)

    def reason(self, node: int, label: int) -> str:
        return self.reasons([node], [label])[0]

    def reasons(self, nodes: Sequence[int] | Indices, labels: Sequence[int] | Indices) -> list[str]:
        """For each node, the evidence that counted most for that label, and what speaks against it."""
        found = []
        for start, cases in self._batches(nodes):
            chosen = [[int(label)] for label in labels[start : start + _BLOCK]]
            found += [words for words, _ in self._reasons(cases, chosen)]
        return found

    def verdicts(self, nodes: Sequence[int] | Indices) -> list[Verdict]:
        return [verdict for _, cases in self._batches(nodes) for verdict in self._verdicts(cases)]

    def verdicts_for_new(self, nodes: Nodes) -> list[Verdict]:
        return self._verdicts(self._cases(nodes, [model.weigh(nodes) for model, _ in self._parts]))

    def grounds(self, node: int) -> dict[str, Any]:
        """Labelled neighbours, the most similar labelled nodes, the reason's counts, and the log-odds."""
        [(_, cases)] = self._batches([node])
        [chosen] = self._chosen(self.probabilities[[node]])
        [(_, counts)], part = self._reasons(cases, [chosen]), chosen[0] if len(cases) > 1 else 0
        around = surroundings(self.task, cases[0].nodes, 0, cases[0].similar[0])
        return around | {"counts": counts} | self._parts[part][1].odds(cases[part], 0)

    def guesses(self, nodes: Indices, without: int) -> tuple[Indices, Matrix]:
        """Unlabelled nodes' likeliest classes and their chances, owing nothing to the label of `without`."""
        if self.task.labels[without] == HIDDEN:
            return self.probabilities[nodes].argmax(axis=1), self.probabilities[nodes].max(axis=1)
        model = self._parts[0][0]
        with self._guessing:
            if (fold := model.fold_of(without)) not in self._guesses:
                rows = model.probabilities_without(fold)
                self._guesses[fold] = rows.argmax(axis=1), rows.max(axis=1)
        return self._guesses[fold][0][nodes], self._guesses[fold][1][nodes]

    def choices(self, probabilities: Matrix) -> tuple[list[list[int]], list[float]]:
        """Each row's labels, and the chance that they are right."""
        return self._chosen(probabilities), probabilities.max(axis=1).tolist()

    def _batches(self, nodes: Sequence[int] | Indices) -> Iterator[tuple[int, list[Cases]]]:
        for start in range(0, len(nodes), _BLOCK):
            check_stop()
            rows = np.asarray(nodes[start : start + _BLOCK], dtype=np.intp)
            evidence = [
                {kind: part[rows] for kind, part in model.evidence.items()} for model, _ in self._parts
            ]
            yield start, self._cases(self.features.nodes.take(rows), evidence)

    def _cases(self, nodes: Nodes, evidence: list[Evidence]) -> list[Cases]:
        similar = self.likeness.nearest(nodes)
        return [Cases(nodes, similar, part, _summed(part)) for part in evidence]

    def _verdicts(self, cases: list[Cases]) -> list[Verdict]:
        rows = self._joined([part.evidence for part in cases])
        chosen, confidences = self.choices(rows)
        reasons = [words for words, _ in self._reasons(cases, chosen)]
        return [Verdict(*parts) for parts in zip(chosen, confidences, rows, reasons, strict=True)]

    def _tasks(self) -> Iterator[tuple[Task, int | None]]:
        yield self.task, None

    def _joined(self, evidence: list[Evidence]) -> Matrix:
        return _summed(evidence[0])

    def _chosen(self, probabilities: Matrix) -> list[list[int]]:
        return [[label] for label in probabilities.argmax(axis=1).tolist()]

    def _reasons(self, cases: list[Cases], chosen: list[list[int]]) -> list[tuple[str, list[dict[str, Any]]]]:
        explainer = self._parts[0][1]
        found = explainer.reasons(cases[0], np.array([labels[0] for labels in chosen], dtype=np.intp))
        # Listing the counts is only worth its time for a node whose grounds are asked for.
        return [
            (words, [explainer.shown(t) for t in tallies if len(chosen) == 1]) for words, tallies in found
        ]


class SeveralPrior(Prior):
    """For a task with several labels a node. Each class is a question of its own: has the node got it?"""

    def choices(self, probabilities: Matrix) -> tuple[list[list[int]], list[float]]:
        """The chance is that of the whole set, with none missing and none too many."""
        taken = self._taken(probabilities)
        return self._chosen(probabilities), np.where(taken, probabilities, 1 - probabilities).prod(1).tolist()

    @cached_property
    def threshold(self) -> float:
        """The least probability of a label: that which gives the held-out labels the best micro-F1."""
        assert self.task.sets is not None
        rows, truth = self.probabilities[self.task.labelled], self.task.sets[self.task.labelled]
        if len(rows) < 50:
            return 0.5

        def f1(least: float) -> float:
            taken = with_best(rows, least)
            # A lower one must gain more than a stray label or two.
            return float((2 * (taken & truth).sum() - 10 * (0.5 - least)) / (taken.sum() + truth.sum()))

        return max((0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2), key=f1)

    def _taken(self, probabilities: Matrix) -> Mask:
        return with_best(probabilities, self.threshold)

    def _tasks(self) -> Iterator[tuple[Task, int | None]]:
        for code in progress(range(len(self.task.classes)), "Fitting each class"):
            yield self.task.only(code), code

    def _joined(self, evidence: list[Evidence]) -> Matrix:
        return np.stack([_summed(part)[:, 1] for part in evidence], axis=1)

    def _chosen(self, probabilities: Matrix) -> list[list[int]]:
        order, counts = np.argsort(-probabilities, axis=1, kind="stable"), self._taken(probabilities).sum(1)
        return [row[:count] for row, count in zip(order.tolist(), counts.tolist(), strict=True)]

    def _reasons(self, cases: list[Cases], chosen: list[list[int]]) -> list[tuple[str, list[dict[str, Any]]]]:
        said: dict[tuple[int, int], tuple[str, list[dict[str, Any]]]] = {}
        for code, (part, (_, explainer)) in enumerate(zip(cases, self._parts, strict=True)):
            rows = [at for at, labels in enumerate(chosen) if code in labels[:_EXPLAINED]]
            found = explainer.reasons(part, np.ones(len(chosen), np.intp), rows, doubts=False) if rows else []
            for at, (words, tallies) in zip(rows, found, strict=True):
                heading = f"{self.task.classes[code]} ({part.probabilities[at, 1]:.0%})"
                said[at, code] = f"{heading}: {words}", list(map(explainer.shown, tallies))
        parts = [[said[at, code] for code in labels[:_EXPLAINED]] for at, labels in enumerate(chosen)]
        return [(" ".join(w for w, _ in some), [c for _, counts in some for c in counts]) for some in parts]


def with_best(probabilities: Matrix, least: float) -> Mask:
    """The classes that are at least so likely, and always the likeliest."""
    taken = probabilities >= least
    taken[np.arange(len(taken)), probabilities.argmax(axis=1)] = True
    return taken


def _summed(evidence: Evidence) -> Matrix:
    return np.asarray(softmax(sum(evidence.values()), axis=1), dtype=np.float32)


def fit_prior(task: Task) -> Prior:
    nodes, classes = len(task.labels), len(task.classes)
    if nodes > MAX_NODES or nodes * classes > MAX_CELLS:
        raise InputError(
            f"The graph has {nodes:,} nodes and {classes:,} classes. The limits are {MAX_NODES:,} nodes "
            f"and {MAX_CELLS:,} nodes times classes. Label a part of the graph, or merge classes."
        )
    return (Prior if task.sets is None else SeveralPrior)(task, Features(task))
