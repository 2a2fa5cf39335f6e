"""Fits the prior: scores from each source, out of fold, and the weights that add them up."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.labelling.features import Features, standardised
from graphwright.graph_tools.labelling.links import Mask, Matrix, one_hot
from graphwright.graph_tools.labelling.sources import Kind, Source, sources_of
from graphwright.graph_tools.labelling.stacking import combined, fit_weights, log_shares
from graphwright.graph_tools.labelling.task import HIDDEN, Task

_FOLDS = 10
_LARGE = 10_000
"""A graph with more nodes gets half the folds."""
_FEW = 50
"""Self-training runs when there are fewer labels than this for each class."""
_ROUNDS = 2
_SELF_WEIGHT = 0.7
_SELF_RIDGE = 0.01
_SOFT = 0.6
"""Self-training on sharper guesses entrenches their mistakes."""
_TELLING_NAMES = 0.5
"""Names that agree with the labels' evidence this well (a correlation) get full trust."""


def evidence_of(task: Task, features: Features) -> dict[Kind, Matrix]:
    """Log-odds (nodes x classes) from each kind of evidence. The softmax of their sum is the prior."""
    labels, classes = task.labels, len(task.classes)
    sources = sources_of(features, labels, classes)
    panel = _Panel(features, sources, classes, self_trained=len(task.labelled) < _FEW * classes)
    scores = panel.scores(labels)
    for held, shown in _folds(task):
        scores[:, held] = panel.scores(shown, held)

    # Held out, a class's only example would teach that all evidence misleads.
    sizes = _sizes(labels, classes)
    seen, taught = np.flatnonzero(sizes), task.labelled[sizes[labels[task.labelled]] > 1]
    weights = fit_weights(
        np.ascontiguousarray(scores[:, taught[:, None], seen]),
        np.log(_shares(sizes)[seen]),
        np.searchsorted(seen, labels[taught]),
        panel.gate[:, taught],
        panel.cautious(scores, sizes, len(taught)),
    )

    evidence = panel.lent_names(scores, weights, sizes)
    for kind, score, weight in zip(panel.kinds, scores, weights @ panel.gate, strict=True):
        evidence[kind] = evidence.get(kind, np.float32(0)) + score * weight[:, None]
    logits = np.sum([part[task.unlabelled] for part in evidence.values()], axis=0)
    evidence["shares"] = np.log(_shares(sizes - one_hot(labels, classes)))
    evidence["shares"][task.unlabelled] = log_shares(logits, _shares(sizes))
    return evidence


def _folds(task: Task) -> Iterator[tuple[Indices, Indices]]:
    """Some labelled nodes, and the labels without theirs. A node's fold does not depend on its label."""
    order = np.random.default_rng(0).permutation(task.labelled)
    count = min(len(order), _FOLDS if len(task.labels) <= _LARGE else _FOLDS // 2)
    for fold in range(count):
        shown = task.labels.copy()
        shown[order[fold::count]] = HIDDEN
        yield order[fold::count], shown


def _sizes(labels: Indices, classes: int) -> Matrix:
    return np.bincount(labels[labels != HIDDEN], minlength=classes).astype(np.float32)


def _shares(sizes: Matrix) -> Matrix:
    """A class that was named but has no example is taken to be of middling size."""
    sizes = np.where(sizes > 0, sizes, np.median(sizes, axis=-1, keepdims=True)) + 1
    return np.asarray(sizes / sizes.sum(axis=-1, keepdims=True), dtype=np.float32)


@dataclass(frozen=True, eq=False)
class _Panel:
    """The sources, followed by the self-trained one if there is one."""

    features: Features
    sources: list[Source]
    classes: int
    self_trained: bool

    @property
    def kinds(self) -> list[Kind]:
        last: list[Kind] = ["group"] if self.self_trained else []
        return [source.kind for source in self.sources] + last

    @cached_property
    def usual(self) -> Matrix:
        weights = [source.weight for source in self.sources] + [_SELF_WEIGHT] * self.self_trained
        return np.repeat(np.array(weights, dtype=np.float32)[:, None], 2, axis=1)

    @cached_property
    def gate(self) -> Matrix:
        degrees = self.features.links.degrees
        return np.stack([3 / (degrees + 3), degrees / (degrees + 3)]).astype(np.float32)

    def scores(self, shown: Indices, held: Indices | None = None) -> Matrix:
        """Sources x nodes x classes, for every node or for the held ones."""
        found = [source.score(shown) for source in self.sources]
        if self.self_trained:
            found.append(self._self_train(np.stack(found), shown))
        return np.stack([score if held is None else score[held] for score in found])

    def cautious(self, scores: Matrix, sizes: Matrix, taught: int) -> Matrix:
        """The usual weights suit several examples a class. With fewer, names count more, the rest less."""
        weights = self.usual * np.float32((taught + 5) / (taught + 10))
        if sizes.all():
            trust = self._name_trust(scores, weights, sizes > 0, self.features.nearby_names)
            weights[self.kinds.index("nearby name")] += trust * self.classes / (taught + self.classes)
        return weights

    def lent_names(self, scores: Matrix, weights: Matrix, sizes: Matrix) -> dict[Kind, Matrix]:
        """For a class with no example, its name stands in for the evidence that labels give the others."""
        seen, features = sizes > 0, self.features
        if seen.all():
            return {}
        kinds = np.array(self.kinds[: len(weights)])
        text, nearby = weights[kinds == "text"].sum(), weights[kinds == "nearby text"].sum()
        own = float((text + 0.01) / (text + nearby + 0.02))
        strength = 1.0
        if seen.sum() > 1:
            match = own * features.names + (1 - own) * features.nearby_names
            spread = float(combined(scores, weights, self.gate)[:, seen].std())
            strength = spread * self._name_trust(scores, weights, seen, match)
        return {
            "name": features.names * ~seen * np.float32(strength * own),
            "nearby name": features.nearby_names * ~seen * np.float32(strength * (1 - own)),
        }

    def _name_trust(self, scores: Matrix, weights: Matrix, seen: Mask, match: Matrix) -> float:
        """From 0 to 1. Codes such as "A" and "B" do not agree with what the labels say, and get none."""
        taught = ~np.isin(self.kinds[: len(weights)], ["name", "nearby name", "group"])
        logits = combined(scores, weights * taught[:, None], self.gate)
        agreement = float((standardised(logits[:, seen]) * standardised(match[:, seen])).mean())
        return min(max(agreement / _TELLING_NAMES, 0), 1)

    @cached_property
    def _whitener(self) -> Matrix:
        rows = self.features.nearby
        gram = rows.T @ rows + _SELF_RIDGE * len(rows) * np.eye(rows.shape[1])
        return np.linalg.inv(gram).astype(np.float32)

    def _self_train(self, scores: Matrix, shown: Indices) -> Matrix:
        """Ridge regression on every node's soft guess, which pulls the classes' borders off the clusters."""
        rows, sizes, weights = self.features.nearby, _sizes(shown, self.classes), self.usual[:-1]
        base = combined(scores, weights, self.gate) + sum(self.lent_names(scores, weights, sizes).values())
        known, trained = shown != HIDDEN, np.zeros_like(base)
        for _ in range(_ROUNDS):
            logits = _SOFT * (base + np.float32(_SELF_WEIGHT) * trained)
            guesses = softmax(logits + log_shares(logits[~known], _shares(sizes)), axis=1)
            guesses[known] = one_hot(shown[known], self.classes)
            usual = guesses.mean(axis=0) + np.float32(1e-9)
            trained = standardised(rows @ (self._whitener @ (rows.T @ ((guesses - usual) / np.sqrt(usual)))))
        return trained
