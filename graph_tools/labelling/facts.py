"""Counts among the labelled nodes that bear on one node. A reason quotes them, and its grounds list them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy import sparse

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.labelling.columns import Column
from graphwright.graph_tools.labelling.features import NEW, Features, Nodes
from graphwright.graph_tools.labelling.links import one_hot, row_of
from graphwright.graph_tools.labelling.sources import label_counts
from graphwright.graph_tools.labelling.task import HIDDEN, Task
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.previews import clip

Topic = Literal["neighbours", "beyond", "pattern", "words", "columns", "links"]

_BANDS = 10
_BAND_SIZE = 15
_LIFT = 1.2
_FOLLOWED = 50
"""A node with more neighbours is not described by what lies beyond them."""
_COLUMNS = 12
"""Only this many, the most telling, are quoted."""


@dataclass(frozen=True, eq=False)
class Tally:
    of: str
    """Which nodes were counted, to follow "3 of the 5"."""
    counts: Any
    """For each class."""
    about: str = ""
    """What puts the node in question among them, if `of` does not say."""


class _Bands:
    """The labelled nodes' classes, in bands of one number that hold about as many nodes each."""

    def __init__(self, values: Any, labels: Indices, classes: int) -> None:
        kept = ~np.isnan(values)
        values, count = values[kept], int(np.clip(kept.sum() // _BAND_SIZE, 2, _BANDS))
        self.cuts = np.unique(values)
        if len(self.cuts) > count:
            self.cuts = np.unique(np.quantile(values, np.arange(1, count + 1) / count, method="lower"))
        self.cuts = self.cuts[:-1]
        self.counts = np.zeros((len(self.cuts) + 1, classes))
        np.add.at(self.counts, (np.searchsorted(self.cuts, values), labels[kept]), 1)

    def words(self, band: int, spelled: Any) -> str:
        over = [f"over {spelled(self.cuts[band - 1])}"] if band else []
        return " and ".join(over + ([f"up to {spelled(self.cuts[band])}"] if band < len(self.cuts) else []))


class Facts:
    """A labelled node is never counted for itself."""

    def __init__(self, task: Task, features: Features) -> None:
        self._task, self._features, self._classes = task, features, len(task.classes)
        self._given = task.labels[task.labelled]
        self.sizes = np.bincount(self._given, minlength=self._classes)
        self._usual = (self.sizes + 0.5) / (self.sizes + 0.5).sum()

    def best(self, topic: Topic, nodes: Nodes, at: int, label: int) -> Tally | None:
        """The count on that topic that speaks most for the class, if any does."""
        tallies = [
            t for t in getattr(self, f"_{topic}")(nodes, at, label) if self._favour(t.counts, label) > 0
        ]
        return max(tallies, key=lambda tally: self._favour(tally.counts, label), default=None)

    def leads(self, tally: Tally, label: int) -> bool:
        return bool(tally.counts[label] >= tally.counts.max())

    def _favour(self, counts: Any, label: int) -> Any:
        """Above zero where the class is commoner than usual, and either leads or is clearly so."""
        own, total, usual = counts[..., label], counts.sum(axis=-1), self._usual[label]
        lift = (own + 2 * usual) / (total + 2) / usual
        return np.where((own >= counts.max(axis=-1)) | (lift > _LIFT), np.log(lift) * np.log1p(own), 0)

    def _own(self, nodes: Nodes, at: int) -> Any:
        own = np.zeros(self._classes)
        if (node := nodes.ids[at]) != NEW and self._task.labels[node] != HIDDEN:
            own[self._task.labels[node]] = 1
        return own

    def _among(self, others: Indices) -> Any:
        found = self._task.labels[others]
        return np.bincount(found[found != HIDDEN], minlength=self._classes)

    def _neighbours(self, nodes: Nodes, at: int, label: int) -> Iterator[Tally]:
        yield Tally("labelled neighbours", self._among(nodes.links.around(at)))
        for group, links in zip(self._features.links.groups[1:], nodes.links.groups[1:], strict=True):
            yield Tally(f"labelled neighbours over {group.name}", self._among(row_of(links, at)))

    def _beyond(self, nodes: Nodes, at: int, label: int) -> Iterator[Tally]:
        whole = self._features.nodes.links.groups
        for group, links, onward in zip(self._features.links.groups, nodes.links.groups, whole, strict=True):
            if 0 < len(between := row_of(links, at)) <= _FOLLOWED:
                found = np.unique(np.concatenate([row_of(onward, other) for other in between.tolist()]))
                over = f" over {group.name}" if group.name else ""
                yield Tally(
                    f"labelled nodes that share a neighbour with it{over}",
                    self._among(found[found != nodes.ids[at]]),
                )

    def _pattern(self, nodes: Nodes, at: int, label: int) -> Iterator[Tally]:
        """Only where unlike nodes are linked, and that mostly means this class."""
        for way, name in enumerate(self._features.links.way_names):
            around = self._among(row_of(nodes.links.ways[way], at))
            if around[other := int(around.argmax())] and other != label:
                counts, theirs = self._linked_to[way][other] - self._own(nodes, at), self._task.classes[other]
                if counts.argmax() == label:
                    about = f"it has {name} to {around[other]:,} {theirs} node{'s' * bool(around[other] > 1)}"
                    yield Tally(f"labelled nodes with {name} to {theirs} nodes", counts, about)

    def _words(self, nodes: Nodes, at: int, label: int) -> Iterator[Tally]:
        if len(words := row_of(nodes.blocks["words"], at)):
            counts = self._word_counts[words].toarray() - self._own(nodes, at)
            best = int(self._favour(counts, label).argmax())
            word = quoted(clip(self._features.words.vocabulary[words[best]], 40))
            yield Tally(f"labelled nodes with the word {word}", counts[best], f"its text has {word}")

    def _columns(self, nodes: Nodes, at: int, label: int) -> Iterator[Tally]:
        own = self._own(nodes, at)
        for place, table in self._column_counts.items():
            column, cells = self._task.features.used[place], nodes.cells[place]
            if column.kind == "category":
                for level in row_of(cells, at).tolist():
                    value = f"{column.name} {quoted(clip(column.levels[level], 60))}"
                    yield Tally(f"labelled nodes with {value}", table[level] - own, f"it has {value}")
            elif not np.isnan(value := cells[at]) and len(table.cuts):
                band = int(np.searchsorted(table.cuts, value))
                if self._favour(counts := table.counts[band] - own, label) > 0:
                    of = f"labelled nodes with {column.name} {table.words(band, column.spelled)}"
                    yield Tally(of, counts, f"it has {column.name} {column.spelled(value)}")

    def _links(self, nodes: Nodes, at: int, label: int) -> Iterator[Tally]:
        for way, name in enumerate(self._features.links.way_names):
            table, count = self._link_counts[way], len(row_of(nodes.links.ways[way], at))
            if len(table.cuts):
                band = int(np.searchsorted(table.cuts, count))
                of = f"labelled nodes with {table.words(band, '{:,.0f}'.format)} {name}"
                about = f"it has {count:,} {name.replace('links', 'link') if count == 1 else name}"
                yield Tally(of, table.counts[band] - self._own(nodes, at), about)

    @cached_property
    def _known(self) -> Any:
        return sparse.csr_array(one_hot(self._given, self._classes))

    @cached_property
    def _word_counts(self) -> Any:
        return (self._features.words.counts[self._task.labelled].sign().T @ self._known).tocsr()

    @cached_property
    def _linked_to(self) -> list[Any]:
        """For each way, and each class, the classes of the labelled nodes that have such a neighbour."""
        ways = (way[self._task.labelled] for way in self._features.nodes.links.ways)
        return [
            (self._known.T @ np.sign(label_counts(way, self._task.labels, self._classes))).T for way in ways
        ]

    @cached_property
    def _link_counts(self) -> list[_Bands]:
        degrees = (np.diff(way.indptr)[self._task.labelled] for way in self._features.nodes.links.ways)
        return [_Bands(some.astype(float), self._given, self._classes) for some in degrees]

    @cached_property
    def _column_counts(self) -> dict[int, Any]:
        def counted(column: Column) -> Any:
            cells = column.cells[self._task.labelled]
            if column.kind == "category":
                return (cells.T @ self._known).toarray()
            return _Bands(cells, self._given, self._classes)

        def telling(table: Any) -> float:
            counts = getattr(table, "counts", table)
            expected = counts.sum(axis=1, keepdims=True) * self._usual
            return float(((counts - expected) ** 2 / (expected + 1)).sum())

        used = self._task.features.used
        tables = {place: counted(column) for place, column in enumerate(used) if column.kind != "vector"}
        return dict(sorted(tables.items(), key=lambda pair: -telling(pair[1]))[:_COLUMNS])
