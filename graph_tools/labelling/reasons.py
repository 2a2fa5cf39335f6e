"""Says what decided a label, from the same log-odds that the prior adds up."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.labelling.links import Adjacency, Matrix, row_of
from graphwright.graph_tools.labelling.sources import Kind
from graphwright.graph_tools.labelling.task import HIDDEN, Task

_MEANINGS: Mapping[Kind, str] = {
    "text": "its text",
    "nearby text": "the text in and around it",
    "name": "the class names",
    "nearby name": "the class names",
    "neighbours": "its neighbours' labels",
    "paths": "the labels nearby",
    "pattern": "the way that classes link",
    "group": "the guesses for similar nodes",
    "shares": "the classes' sizes",
}
_WITHOUT_LINKS: Mapping[Kind, Kind] = {"nearby text": "text", "nearby name": "name"}
_NOTABLE = 0.1
"""In log-odds."""
_CLOSE = 0.5
"""A runner-up with this share of the winner's probability is mentioned."""
_POSSIBLE = 0.1
"""So is one this likely, if some evidence favours it."""
_TITLE = 60
_LISTED = 10
_SIMILAR = 5
_BLOCK = 1024


@dataclass(frozen=True, eq=False)
class Explainer:
    task: Task
    links: Adjacency
    vectors: Matrix
    evidence: Mapping[Kind, Matrix]
    probabilities: Matrix

    def reasons(self, nodes: Indices, labels: Indices) -> list[str]:
        rows, others = np.arange(len(nodes)), self.probabilities[nodes]
        others[rows, labels] = -1
        rivals = others.argmax(axis=1)
        margins = np.stack([p[nodes, labels] - p[nodes, rivals] for p in self.evidence.values()], axis=1)
        # Against the runner-up alone, whatever ruled out all the other classes would go unmentioned.
        field = np.sqrt(np.maximum(others, 0))
        field /= np.maximum(field.sum(axis=1, keepdims=True), 1e-30)
        support = np.stack(
            [p[nodes, labels] - (p[nodes] * field).sum(1) for p in self.evidence.values()], axis=1
        )
        columns = (nodes, labels, rivals, support, margins, self._examples(nodes, labels))
        return [self._reason(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]

    def grounds(self, node: int) -> dict[str, Any]:
        task = self.task
        known = task.labelled[task.labelled != node]
        closeness = (self.vectors @ self.vectors[node])[known]
        nearest = [i for i in np.argsort(-closeness, kind="stable")[:_SIMILAR] if closeness[i] > 0]
        neighbours = self._labelled(self.links.around(node))
        best, rival = np.argsort(-self.probabilities[node], kind="stable")[:2]
        return {
            "neighbours": [self._described(other) for other in neighbours[:_LISTED].tolist()],
            "neighbour_count": len(self.links.around(node)),
            "labelled_neighbour_count": len(neighbours),
            "similar": [
                self._described(int(known[i])) | {"similarity": round(float(closeness[i]), 3)}
                for i in nearest
            ],
            "best": task.classes[best],
            "runner_up": task.classes[rival],
            "log_odds": {
                kind: round(float(p[node, best] - p[node, rival]), 3) for kind, p in self.evidence.items()
            },
        }

    def _reason(
        self,
        node: int,
        label: int,
        rival: int,
        support: Sequence[float],
        margins: Sequence[float],
        example: int,
    ) -> str:
        weighed, versus = self._by_kind(node, support), self._by_kind(node, margins)
        del weighed["shares"]
        ranked = sorted(weighed, key=lambda kind: -weighed[kind])
        clauses: dict[str, str] = {}
        for kind in ranked:
            if len(clauses) == 2 or weighed[kind] < max(_NOTABLE, weighed[ranked[0]] / 4):
                break
            clauses.setdefault(*self._clause(kind, node, label, example))
        name = self.task.classes[label]
        said = "; ".join(clauses.values()) or f"little speaks for {name}"
        if 0 < sum(margins) < versus["shares"]:
            said += f"; {name} beats {self.task.classes[rival]} by being more common"
        against = min(versus, key=versus.__getitem__)
        return f"{said[0].upper()}{said[1:]}.{self._doubt(node, label, rival, against, versus[against])}"

    def _by_kind(self, node: int, values: Sequence[float]) -> dict[Kind, float]:
        """The text around a node without links is just its own."""
        merged = {} if len(self.links.around(node)) else _WITHOUT_LINKS
        found: dict[Kind, float] = {}
        for kind, value in zip(self.evidence, values, strict=True):
            kind = merged.get(kind, kind)
            found[kind] = found.get(kind, 0) + value
        return found

    def _doubt(self, node: int, label: int, rival: int, against: Kind, margin: float) -> str:
        row, other = self.probabilities[node], self.task.classes[rival]
        linked, written = len(self.links.around(node)) > 0, bool(self.task.texts[node])
        if not linked and not written:
            return " It has no text and no links, so there is little to go on."
        why = f", going by {_MEANINGS[against]}" if margin < -_NOTABLE else ""
        if row[rival] > row[label]:
            return f" {other} is likelier ({row[rival]:.0%}){why}."
        if row[rival] > _CLOSE * row[label] or (why and row[rival] > _POSSIBLE):
            return f" It could also be {other} ({row[rival]:.0%}){why}."
        return "" if written else " It has no text of its own."

    def _clause(self, kind: Kind, node: int, label: int, example: int) -> tuple[str, str]:
        """A topic, so that the same thing is not said twice, and the words."""
        name = self.task.classes[label]
        if kind in ("text", "nearby text"):
            whose = "its text" if kind == "text" else _MEANINGS[kind]
            if not self._has_example(node, label):
                return "text", f"{whose} is unlike the other classes' labelled nodes"
            such = f", of which the closest is {self._cited(example)}" if example != HIDDEN else ""
            return "text", f"{whose} resembles the {name} nodes{such}"
        if kind in ("name", "nearby name"):
            whose = "its text" if kind == "name" else _MEANINGS["nearby text"]
            what = "name and description" if self.task.descriptions[label] else "name"
            return "name", f"{whose} matches the {what} of {name}"
        if kind == "group":
            return kind, f"it resembles the other nodes that look like {name}"
        return "links", self._by_links(kind, node, label)

    def _by_links(self, kind: Kind, node: int, label: int) -> str:
        name, labels = self.task.classes[label], self.task.labels
        known = self._labelled(self.links.around(node))
        alike = known[labels[known] == label]
        if kind == "pattern" and len(known) and 2 * len(alike) <= len(known):
            usual = np.bincount(labels[known]).argmax()
            those = known[labels[known] == usual]
            return f"{self._counted(those, known)}, and its neighbours' labels are typical of {name} nodes"
        if len(alike):
            return self._counted(alike, known)
        for between in self.links.around(node)[:_LISTED].tolist():
            beyond = row_of(self.links.either, between)
            if len(found := beyond[(labels[beyond] == label) & (beyond != node)]):
                return f"it is two links from the {name} node {self._cited(int(found[0]))}"
        return f"the labels that spread to it along the links favour {name}"

    def _counted(self, alike: Indices, known: Indices) -> str:
        name = self.task.classes[self.task.labels[alike[0]]]
        if len(known) == 1:
            return f"its one labelled neighbour, {self._cited(int(alike[0]))}, is {name}"
        ids = ", ".join(self._ids[other] for other in alike[:3].tolist()) + (
            ", ..." if len(alike) > 3 else ""
        )
        verb = "is" if len(alike) == 1 else "are"
        return f"{len(alike):,} of its {len(known):,} labelled neighbours {verb} {name} ({ids})"

    def _examples(self, nodes: Indices, labels: Indices) -> Indices:
        """For each node, the other node with that label whose text is closest, or HIDDEN."""
        found = np.full(len(nodes), HIDDEN)
        for label in np.unique(labels):
            members, asking = np.flatnonzero(self.task.labels == label), np.flatnonzero(labels == label)
            vectors = self.vectors[members]
            for start in range(0, len(asking) if len(members) else 0, _BLOCK):
                rows = asking[start : start + _BLOCK]
                closeness = self.vectors[nodes[rows]] @ vectors.T
                closeness[nodes[rows, None] == members] = 0
                found[rows] = np.where(closeness.max(axis=1) > 0, members[closeness.argmax(axis=1)], HIDDEN)
        return found

    def _has_example(self, node: int, label: int) -> bool:
        return bool(self._sizes[label] > (self.task.labels[node] == label))

    def _labelled(self, nodes: Indices) -> Indices:
        return np.asarray(nodes[self.task.labels[nodes] != HIDDEN])

    def _cited(self, node: int) -> str:
        title = " ".join(self.task.title(node).split())
        title = title if len(title) <= _TITLE else f"{title[: _TITLE - 3].rstrip()}..."
        return f'{self._ids[node]} "{title}"' if title else self._ids[node]

    def _described(self, node: int) -> dict[str, Any]:
        task = self.task
        return {"id": self._ids[node], "title": task.title(node), "label": task.classes[task.labels[node]]}

    @cached_property
    def _ids(self) -> list[str]:
        return list(self.task.graph.ids.to_pylist())

    @cached_property
    def _sizes(self) -> Indices:
        return np.bincount(self.task.labels[self.task.labelled], minlength=len(self.task.classes))
