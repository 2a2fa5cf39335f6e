"""Says what decided a label. The prior's log-odds choose what is said, and the grounds show each count."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.labelling.facts import Facts, Tally, Topic
from graphwright.graph_tools.labelling.features import Features, Nodes
from graphwright.graph_tools.labelling.fitting import Evidence
from graphwright.graph_tools.labelling.links import Matrix
from graphwright.graph_tools.labelling.sources import Kind
from graphwright.graph_tools.labelling.task import HIDDEN, Task
from graphwright.graph_tools.stopping import check_stop

_MEANINGS: Mapping[Kind, str] = {
    "text": "its text",
    "nearby text": "the text in and around it",
    "name": "the class names",
    "nearby name": "the class names",
    "columns": "its columns",
    "nearby columns": "the columns of the nodes around it",
    "links": "its number of links",
    "neighbours": "its neighbours' labels",
    "paths": "the labels nearby",
    "pattern": "the way that classes link",
    "shares": "the classes' sizes",
}
_TOPICS: Mapping[Kind, tuple[Topic, ...]] = {
    "text": ("words",),
    "nearby text": ("words", "neighbours", "beyond"),
    "nearby columns": ("neighbours",),
    "columns": ("columns", "links"),
    "links": ("links",),
    "neighbours": ("neighbours",),
    "paths": ("neighbours", "beyond"),
    "pattern": ("neighbours", "pattern"),
}
"""Where to look for a count that bears out each kind of evidence."""
_WITHOUT_LINKS: Mapping[Kind, Kind] = {
    "nearby text": "text",
    "nearby name": "name",
    "nearby columns": "columns",
}
_NOTABLE = 0.1
"""In log-odds."""
_CLOSE = 0.5
"""A runner-up with this share of the winner's probability is mentioned."""
_POSSIBLE = 0.1
"""So is one this likely, if some evidence favours it."""
_TITLE = 60
_LISTED = 10
_SIMILAR = 5
_COMPARED = 50_000
_BLOCK = 256


class Likeness:
    """Finds the labelled nodes with the most similar text."""

    def __init__(self, task: Task, vectors: Matrix) -> None:
        self._nodes = np.sort(np.random.default_rng(0).permutation(task.labelled)[:_COMPARED])
        self._vectors = vectors[self._nodes]

    def nearest(self, nodes: Nodes, count: int = _SIMILAR) -> list[list[tuple[int, float]]]:
        """For each node, other nodes and their similarity, the closest first."""
        found: list[list[tuple[int, float]]] = [[] for _ in range(len(nodes))]
        for start in range(0, len(nodes) if self._vectors.size else 0, _BLOCK):
            check_stop()
            ids = nodes.ids[start : start + _BLOCK]
            closeness = nodes.blocks["vectors"][start : start + _BLOCK] @ self._vectors.T
            rows, places = np.arange(len(ids)), np.searchsorted(self._nodes, ids) % len(self._nodes)
            closeness[rows, places] *= self._nodes[places] != ids
            # The last digits depend on the size of the batch, and must not decide between equal texts.
            np.round(closeness, 4, out=closeness)
            for _ in range(count):
                best = closeness.argmax(axis=1)
                pairs = zip(self._nodes[best].tolist(), closeness[rows, best].tolist(), strict=True)
                for some, pair in zip(found[start : start + _BLOCK], pairs, strict=True):
                    some += [pair] * (pair[1] > 0)
                closeness[rows, best] = 0
        return found


@dataclass(frozen=True, eq=False)
class Cases:
    """Some nodes, with what the prior made of them."""

    nodes: Nodes
    similar: Sequence[Sequence[tuple[int, float]]]
    evidence: Evidence
    probabilities: Matrix


class Explainer:
    def __init__(self, task: Task, features: Features) -> None:
        self._task, self._facts = task, Facts(task, features)

    def reasons(
        self, cases: Cases, labels: Indices, only: Sequence[int] | None = None, *, doubts: bool = True
    ) -> list[tuple[str, list[Tally]]]:
        """For each node, or `only` some, the words and the counts that they quote."""
        rows, others = np.arange(len(labels)), cases.probabilities.copy()
        others[rows, labels] = -1
        rivals, parts = others.argmax(axis=1), cases.evidence.values()
        margins = np.stack([p[rows, labels] - p[rows, rivals] for p in parts], axis=1)
        # Against the runner-up alone, whatever ruled out all the other classes would go unmentioned.
        field = np.sqrt(np.maximum(others, 0))
        field /= np.maximum(field.sum(axis=1, keepdims=True), 1e-30)
        support = np.stack([p[rows, labels] - (p * field).sum(axis=1) for p in parts], axis=1)
        columns = (
            column[rows if only is None else only].tolist()
            for column in (rows, labels, rivals, support, margins)
        )
        return [self._reason(cases, doubts, *row) for row in zip(*columns, strict=True)]

    def odds(self, cases: Cases, at: int) -> dict[str, Any]:
        """The two likeliest classes, and the log-odds between them by kind of evidence."""
        best, rival = np.argsort(-cases.probabilities[at], kind="stable")[:2]
        return {
            "best": self._task.classes[best],
            "runner_up": self._task.classes[rival],
            "log_odds": {k: round(float(p[at, best] - p[at, rival]), 3) for k, p in cases.evidence.items()},
        }

    def shown(self, tally: Tally) -> dict[str, Any]:
        order = np.argsort(-tally.counts, kind="stable")
        counts = {self._task.classes[c]: int(tally.counts[c]) for c in order if tally.counts[c] > 0}
        return {"of": tally.of, "total": int(tally.counts.sum()), "labels": counts}

    def _reason(
        self,
        cases: Cases,
        doubts: bool,
        at: int,
        label: int,
        rival: int,
        support: Sequence[float],
        margins: Sequence[float],
    ) -> tuple[str, list[Tally]]:
        weighed, versus = self._by_kind(cases, at, support), self._by_kind(cases, at, margins)
        del weighed["shares"]
        ranked = sorted(weighed, key=lambda kind: -weighed[kind])
        notable = [kind for kind in ranked if weighed[kind] >= max(_NOTABLE, weighed[ranked[0]] / 4)]
        clauses: dict[str, str] = {}
        tallies: list[Tally] = []
        for kind in notable:
            if len(clauses) < 2 and (found := self._clause(kind, cases, at, label, clauses)):
                clauses[found[0]] = found[1]
                tallies += found[2]
        name, other = self._task.classes[label], self._task.classes[rival]
        said = "; ".join(clauses.values()) or f"little speaks for {name}"
        if notable and not clauses:
            said = f"no one count decides it, but on balance it is {name}, going by {_MEANINGS[notable[0]]}"
        if 0 < sum(margins) < versus["shares"]:
            said += f"; {name} beats {other} by being more common"
        against = min(versus, key=versus.__getitem__)
        doubt = self._doubt(cases, at, label, rival, against, versus[against]) if doubts else ""
        return f"{said[0].upper()}{said[1:]}.{doubt}", tallies

    def _by_kind(self, cases: Cases, at: int, values: Sequence[float]) -> dict[Kind, float]:
        """What is around a node without links is just its own. Self-training sharpens what is around it."""
        merged = {} if len(cases.nodes.links.around(at)) else _WITHOUT_LINKS
        found: dict[Kind, float] = {}
        for kind, value in zip(cases.evidence, values, strict=True):
            if kind == "group":
                kind = "nearby text" if "text" in cases.evidence else "nearby columns"
            kind = merged.get(kind, kind)
            found[kind] = found.get(kind, 0) + value
        return found

    def _doubt(self, cases: Cases, at: int, label: int, rival: int, against: Kind, margin: float) -> str:
        row, other = cases.probabilities[at], self._task.classes[rival]
        linked, written = len(cases.nodes.links.around(at)) > 0, cases.nodes.blocks["vectors"][at].any()
        if not linked and not written and not self._task.features.used:
            return " It has no text and no links, so there is little to go on."
        why = f", going by {_MEANINGS[against]}" if margin < -_NOTABLE else ""
        if row[rival] > row[label]:
            return f" {other} is likelier ({row[rival]:.0%}){why}."
        if row[rival] > _CLOSE * row[label] or (why and row[rival] > _POSSIBLE):
            return f" It could also be {other} ({row[rival]:.0%}){why}."
        return "" if written or not self._task.has_text else " It has no text of its own."

    def _clause(
        self, kind: Kind, cases: Cases, at: int, label: int, said: Mapping[str, str]
    ) -> tuple[str, str, list[Tally]] | None:
        """A subject, so that the same thing is not said twice, the words, and the counts in them."""
        name = self._task.classes[label]
        if kind in ("name", "nearby name"):
            whose = "its text" if kind == "name" else _MEANINGS["nearby text"]
            what = "name and description" if self._task.descriptions[label] else "name"
            return None if "name" in said else ("name", f"{whose} matches the {what} of {name}", [])
        for topic in _TOPICS.get(kind, ()):
            if (subject := "neighbours" if topic in ("beyond", "pattern") else topic) in said:
                continue
            if topic == "words" and (words := self._by_likeness(cases.similar[at], label)):
                return subject, words, []
            if tally := self._facts.best(topic, cases.nodes, at, label):
                return subject, self._counted(tally, cases.nodes, at, label), [tally]
        return None

    def _by_likeness(self, similar: Sequence[tuple[int, float]], label: int) -> str | None:
        labels = [self._task.labels[other] for other, _ in similar]
        count, name = labels.count(label), self._task.classes[label]
        if count and count >= max(map(labels.count, labels)) and len(labels) > 1:
            closest = self._cited(similar[labels.index(label)][0])
            verb = "is" if count == 1 else "are"
            return (
                f"{count} of the {len(labels)} most similar labelled nodes {verb} {name}, such as {closest}"
            )
        if labels[:1] == [label]:
            return f"the most similar labelled node, {self._cited(similar[0][0])}, is {name}"
        return None

    def _counted(self, tally: Tally, nodes: Nodes, at: int, label: int) -> str:
        name, own, total = self._task.classes[label], int(tally.counts[label]), int(tally.counts.sum())
        whose, verb = "its" if "neighbours" in tally.of[:19] else "the", "is" if own == 1 else "are"
        words = f"{own:,} of {whose} {total:,} {tally.of} {verb} {name}"
        if total == 1:
            one = tally.of.replace("s", "", 1).replace("that share", "that shares")
            words = f"{whose} one {one} is {name}"
        if tally.of == "labelled neighbours":
            listed = listed_neighbours(self._task, nodes, at)
            alike = listed[self._task.labels[listed] == label][:3].tolist()
            if total == 1:
                return f"its one labelled neighbour, {self._cited(alike[0])}, is {name}"
            if alike:
                words += f" ({', '.join([*map(self._task.id_of, alike), *['...'] * (own > len(alike))])})"
        if not self._facts.leads(tally, label):
            words += f", against {self._facts.sizes[label] / self._facts.sizes.sum():.0%} of all labels"
        return f"{tally.about}, and {words}" if tally.about else words

    def _cited(self, node: int) -> str:
        title = " ".join(self._task.title(node).split())
        title = title if len(title) <= _TITLE else f"{title[: _TITLE - 3].rstrip()}..."
        return f'{self._task.id_of(node)} "{title}"' if title else self._task.id_of(node)


def listed_neighbours(task: Task, nodes: Nodes, at: int) -> Indices:
    """The labelled neighbours that the grounds list, and so the only ones that a reason may name."""
    around = nodes.links.around(at)
    return np.asarray(around[task.labels[around] != HIDDEN][:_LISTED])


def surroundings(task: Task, nodes: Nodes, at: int, similar: Sequence[tuple[int, float]]) -> dict[str, Any]:
    def described(node: int) -> dict[str, Any]:
        return {"id": task.id_of(node), "title": task.title(node), "label": task.label_of(node)}

    around = nodes.links.around(at)
    return {
        "neighbours": [described(other) for other in listed_neighbours(task, nodes, at).tolist()],
        "neighbour_count": len(around),
        "labelled_neighbour_count": int(np.count_nonzero(task.labels[around] != HIDDEN)),
        "similar": [described(other) | {"similarity": round(closeness, 3)} for other, closeness in similar],
    }
