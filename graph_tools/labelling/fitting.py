"""Fits the prior: scores from each source, out of fold, and the weights that add them up."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import softmax

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.labelling.features import Block, Features, Nodes, standardised
from graphwright.graph_tools.labelling.links import Mask, Matrix, one_hot
from graphwright.graph_tools.labelling.sources import Kind, Scorer, linear_scorer, sources_of
from graphwright.graph_tools.labelling.stacking import combined, fit_weights, log_shares
from graphwright.graph_tools.labelling.task import HIDDEN, Task
from graphwright.graph_tools.labelling.trees import tree_sources
from graphwright.graph_tools.stopping import check_stop

Evidence = dict[Kind, Matrix]
"""Log-odds (nodes x classes) from each kind of evidence. The softmax of their sum is the prior."""

_FOLDS = 10
_LARGE = 10_000
"""A graph with more nodes gets half the folds."""
_FEW = 50
"""Self-training runs when there are fewer labels than this for each class."""
_ROUNDS = 2
_SELF_WEIGHT = 0.7
_SELF_RIDGE = 0.01
_SELF_WIDTH = 16
"""Self-training needs rows in which classes can form clusters, which a few columns are not."""
_SOFT = 0.6
"""Self-training on sharper guesses entrenches their mistakes."""
_TELLING_NAMES = 0.5
"""Names that agree with the labels' evidence this well (a correlation) get full weight."""


class Model:
    """`evidence` is that of the graph's nodes, out of fold for a labelled one. `weigh` scores new nodes.

    With `only`, the task's two classes are the absence and the presence of that class of the features.
    """

    def __init__(self, task: Task, features: Features, only: int | None = None) -> None:
        self._task, self._nodes, self._only = task, features.nodes, only
        labels, classes = task.labels, len(task.classes)
        self._sources = sources_of(features, labels, classes, self._names)
        if task.features.used or not task.has_text or len(features.links.groups) > 1:
            kind: Kind = "columns" if task.features.used else "links"
            self._sources += tree_sources(self._nodes.blocks["table"], labels, classes, kind)
        few = len(task.labelled) < _FEW * classes and only is None
        self._clustered = _clustered_block(self._nodes) if few else None
        self._kinds = [source.kind for source in self._sources]
        self._kinds += ["group"] if self._clustered else []
        count = min(len(task.labelled), _FOLDS if len(labels) <= _LARGE and only is None else _FOLDS // 2)
        order = np.random.default_rng(0).permutation(len(task.labelled))
        self._folds = [order[fold::count] for fold in range(count)]
        """Places among the labelled nodes. A node's fold does not depend on its label."""
        self._scorers, self._sizes = self._fitted(labels), _sizes(labels, classes)
        held_out = self._held_out()
        self._weights, self._bias = self._fit_weights(held_out)
        self._lent = self._lend(self._scorers, self._weights, self._sizes > 0)
        self.evidence = self._weighed(self._scorers, self._nodes, held_out)
        logits = np.sum([part[task.peers] for part in self.evidence.values()], axis=0)
        self._log_shares = log_shares(logits, _shares(self._sizes), len(task.labelled))
        self.evidence["shares"] = np.log(_shares(self._sizes - one_hot(labels, classes)))
        self.evidence["shares"][labels == HIDDEN] = self._log_shares

    def weigh(self, nodes: Nodes) -> Evidence:
        return self._weighed(self._scorers, nodes) | {"shares": np.tile(self._log_shares, (len(nodes), 1))}

    def fold_of(self, node: int) -> int:
        place = np.searchsorted(self._task.labelled, node)
        return next(fold for fold, held in enumerate(self._folds) if place in held)

    def probabilities_without(self, fold: int) -> Matrix:
        """What the unlabelled nodes would get if that fold's labels were hidden."""
        evidence = self._weighed(self._fitted(self._without(fold)), self._nodes)
        return np.asarray(softmax(sum(evidence.values()) + self._log_shares, axis=1))

    def _names(self, matches: Matrix) -> Matrix:
        return matches if self._only is None else matches[:, [self._only]] * np.array([-0.5, 0.5], np.float32)

    def _without(self, fold: int) -> Indices:
        shown = self._task.labels.copy()
        shown[self._task.labelled[self._folds[fold]]] = HIDDEN
        return shown

    def _fitted(self, shown: Indices) -> list[Scorer]:
        """The sources, followed by the self-trained one if there is one."""
        scorers = []
        for source in self._sources:
            check_stop()
            scorers.append(source.fit(shown))
        return [*scorers, self._self_trained(scorers, shown, self._clustered)] if self._clustered else scorers

    def _held_out(self) -> Matrix:
        """Sources x labelled nodes x classes."""
        labelled = self._task.labelled
        scores = np.zeros((len(self._kinds), len(labelled), len(self._task.classes)), np.float32)
        own = {at: s.held_out for at, s in enumerate(self._sources) if s.held_out is not None}
        for fold, held in enumerate(self._folds):
            nodes = self._nodes.take(labelled[held])
            for at, scorer in enumerate(self._fitted(self._without(fold))):
                scores[at, held] = own[at][held] if at in own else scorer(nodes)
        return scores

    def _fit_weights(self, held_out: Matrix) -> tuple[Matrix, Matrix]:
        # Held out, a class's only example would teach that all evidence misleads.
        labelled, sizes = self._task.labelled, self._sizes
        given = self._task.labels[labelled]
        seen, taught = np.flatnonzero(sizes), np.flatnonzero(sizes[given] > 1)
        weights, some_bias = fit_weights(
            np.ascontiguousarray(held_out[:, taught[:, None], seen]),
            np.log(_shares(sizes)[seen]),
            np.searchsorted(seen, given[taught]),
            _gate(self._nodes)[:, labelled[taught]],
            [self._cautious(len(taught)), *self._alone()],
        )
        bias = np.zeros(len(sizes), np.float32)
        bias[seen] = some_bias
        return weights, bias

    def _weighed(self, scorers: Sequence[Scorer], nodes: Nodes, held_out: Matrix | None = None) -> Evidence:
        evidence = {kind: np.zeros((len(nodes), len(self._bias)), np.float32) for kind in self._kinds}
        weights, total = self._weights @ _gate(nodes), float(self._weights.sum())
        for at in np.flatnonzero(self._weights.any(axis=1)).tolist():
            check_stop()
            score = scorers[at](nodes)
            if held_out is not None:
                score = score.copy()
                score[self._task.labelled] = held_out[at]
            # The bias corrects the sources, so each takes its part of it.
            evidence[self._kinds[at]] += score * weights[at, :, None]
            evidence[self._kinds[at]] += self._bias * (self._weights[at].sum() / total)
        for kind, lent in self._lent_names(nodes, self._lent).items():
            evidence[kind] += lent
        return evidence

    @cached_property
    def _usual(self) -> Matrix:
        weights = [source.weight for source in self._sources] + [_SELF_WEIGHT] * bool(self._clustered)
        return _paired(weights)

    def _cautious(self, taught: int) -> Matrix:
        """The usual weights suit several examples a class. With fewer, names count more, the rest less."""
        weights, classes = self._usual * np.float32((taught + 5) / (taught + 10)), len(self._sizes)
        if self._sizes.all():
            match = self._names(self._nodes.blocks["nearby name"])
            agreement = self._name_agreement(self._scorers, weights, self._sizes > 0, match)
            weights[self._kinds.index("nearby name")] += agreement * classes / (taught + classes)
        return weights

    def _alone(self) -> list[Matrix]:
        """Weights for a graph whose links say nothing: its text alone, its columns alone, or both."""
        kinds = [
            kind
            for kind in ("text", "columns", "links")
            if any(s.alone and s.kind == kind for s in self._sources)
        ]
        choices = [[kind] for kind in kinds] + [kinds] * (len(kinds) > 1)
        last = [0.0] * bool(self._clustered)
        return [_paired([s.alone * (s.kind in chosen) for s in self._sources] + last) for chosen in choices]

    def _sum(self, scorers: Sequence[Scorer], weights: Matrix) -> Matrix:
        total, gate = np.zeros((len(self._nodes), len(self._task.classes)), np.float32), _gate(self._nodes)
        for at in np.flatnonzero(weights.any(axis=1)).tolist():
            total += combined(scorers[at](self._nodes)[None], weights[[at]], gate)
        return total

    def _lend(self, scorers: Sequence[Scorer], weights: Matrix, seen: Mask) -> tuple[Matrix, Matrix]:
        """For a class with no example, its name stands in for the evidence that labels give the others.

        This gives each class's weight for its match with the node's own text, and with the nearby text.
        """
        kinds, strength = np.array(self._kinds[: len(weights)]), 1.0
        text, nearby = weights[kinds == "text"].sum(), weights[kinds == "nearby text"].sum()
        own = float((text + 0.01) / (text + nearby + 0.02))
        if 1 < seen.sum() < len(seen):
            match = own * self._nodes.blocks["name"] + (1 - own) * self._nodes.blocks["nearby name"]
            spread = float(self._sum(scorers, weights)[:, seen].std())
            strength = spread * self._name_agreement(scorers, weights, seen, match)
        return ~seen * np.float32(strength * own), ~seen * np.float32(strength * (1 - own))

    def _lent_names(self, nodes: Nodes, lent: tuple[Matrix, Matrix]) -> Evidence:
        own, nearby = self._names(nodes.blocks["name"]), self._names(nodes.blocks["nearby name"])
        return {"name": own * lent[0], "nearby name": nearby * lent[1]}

    def _name_agreement(self, scorers: Sequence[Scorer], weights: Matrix, seen: Mask, match: Matrix) -> float:
        """From 0 to 1. Codes such as "A" and "B" do not agree with what the labels say, and get none."""
        taught = ~np.isin(self._kinds[: len(weights)], ["name", "nearby name", "group"])
        logits = self._sum(scorers, weights * taught[:, None])
        agreement = float((standardised(logits[:, seen]) * standardised(match[:, seen])).mean())
        return min(max(agreement / _TELLING_NAMES, 0), 1)

    @cached_property
    def _population(self) -> Indices | slice:
        """The nodes that have one of the classes, known or not."""
        nodes = np.union1d(self._task.labelled, self._task.peers)
        return slice(None) if len(nodes) == len(self._nodes) else nodes

    @cached_property
    def _whitener(self) -> Matrix:
        assert self._clustered
        rows = self._nodes.blocks[self._clustered][self._population]
        gram = rows.T @ rows + _SELF_RIDGE * max(len(rows), 1) * np.eye(rows.shape[1])
        return np.linalg.inv(gram).astype(np.float32)

    def _self_trained(self, scorers: Sequence[Scorer], shown: Indices, block: Block) -> Scorer:
        """Ridge regression on every node's soft guess, which pulls the classes' borders off the clusters."""
        classes, weights, among = len(self._task.classes), self._usual[:-1], self._population
        rows, sizes, known = self._nodes.blocks[block][among], _sizes(shown, classes), shown[among] != HIDDEN
        lent = self._lent_names(self._nodes, self._lend(scorers, weights, sizes > 0))
        base = (self._sum(scorers, weights) + sum(lent.values()))[among]
        trained = np.zeros_like(base)
        for _ in range(_ROUNDS):
            logits = _SOFT * (base + np.float32(_SELF_WEIGHT) * trained)
            guesses = softmax(logits + log_shares(logits[~known], _shares(sizes), 0), axis=1)
            guesses[known] = one_hot(shown[among][known], classes)
            usual = guesses.mean(axis=0) + np.float32(1e-9)
            slopes = self._whitener @ (rows.T @ ((guesses - usual) / np.sqrt(usual)))
            trained = standardised(rows @ slopes)
        return linear_scorer(rows, block, slopes, np.zeros(classes, np.float32), np.ones(classes, bool))


def _clustered_block(nodes: Nodes) -> Block | None:
    if nodes.blocks["text"].any():
        return "nearby text"
    return "nearby columns" if nodes.blocks["columns"].shape[1] >= _SELF_WIDTH else None


def _paired(weights: Sequence[float]) -> Matrix:
    return np.repeat(np.array(weights, dtype=np.float32)[:, None], 2, axis=1)


def _gate(nodes: Nodes) -> Matrix:
    degrees = nodes.links.degrees
    return np.stack([3 / (degrees + 3), degrees / (degrees + 3)]).astype(np.float32)


def _sizes(labels: Indices, classes: int) -> Matrix:
    return np.bincount(labels[labels != HIDDEN], minlength=classes).astype(np.float32)


def _shares(sizes: Matrix) -> Matrix:
    """A class that was named but has no example is taken to be of middling size."""
    sizes = np.where(sizes > 0, sizes, np.median(sizes, axis=-1, keepdims=True)) + 1
    return np.asarray(sizes / sizes.sum(axis=-1, keepdims=True), dtype=np.float32)
