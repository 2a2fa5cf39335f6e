"""What is known of each node apart from its label, whether it is in the graph or new."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.labelling.columns import Cells
from graphwright.graph_tools.labelling.encoding import (
    Centring,
    ColumnEncoder,
    Words,
    class_texts,
    name_vectors,
    text_vectors,
)
from graphwright.graph_tools.labelling.links import RESTART, Adjacency, Edges, Matrix, Rows, gathered, unit
from graphwright.graph_tools.labelling.task import Task

Block = Literal[
    "vectors",  # Unit embeddings.
    "words",  # TF-IDF, sparse.
    "twins",  # One number for all the nodes with the same text, apart from case and spacing, or -1.
    "text",  # The embedding beside the words' main components, both centred.
    "nearby text",  # Each "nearby" block is its namesake, smoothed over the links.
    "name",  # How well the text matches each class's name and description, in standard deviations.
    "nearby name",
    "columns",
    "nearby columns",
    "categories",  # Sparse.
    "degrees",
    "table",  # For trees: the node's columns, its neighbours' means of them, and its numbers of links.
]

NEW = -1

_SHARED_WORDS = 0.4
_OWN_WIDTH = 2000
_MEAN_WIDTH = 32
_TABLE_CELLS = 200_000_000


@dataclass(frozen=True, eq=False)
class Nodes:
    """All that the sources of evidence see of some nodes."""

    ids: Indices
    """Each node's row in the graph, or NEW."""
    blocks: Mapping[Block, Any]
    links: Rows
    cells: Sequence[Cells]
    """For each column that is evidence."""

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Indices) -> Nodes:
        blocks = {name: block[rows] for name, block in self.blocks.items()}
        return Nodes(self.ids[rows], blocks, self.links.take(rows), [cells[rows] for cells in self.cells])


class Features:
    """`nodes` describes the graph's nodes, and `describe` new ones, on the scales that the graph's set."""

    def __init__(self, task: Task) -> None:
        size, cells = task.graph.node_count, [column.cells for column in task.features.used]
        self._task, self.links, self.words = task, Adjacency(task), Words(task.texts)
        self._columns = ColumnEncoder(task.features.used, size)
        vectors, names = text_vectors(task), name_vectors(task)
        self._centrings = Centring(vectors), Centring(self.words.topics(self.words.counts))
        self._names = unit(names - names.mean(axis=0)).T, self.words.count(class_texts(task)).T.tocsr()
        self._constants: dict[str, Any] = {}
        parts = self._own(vectors, self.words.counts, cells)
        smoothed = [self.links.smooth(part) for part in parts]
        self._smoothed = [part.astype(np.float16) for part in smoothed]
        self._averaged = np.hstack(
            [_narrowed(parts[2]), np.log1p(self.links.degrees, dtype=np.float32)[:, None]]
        )
        # For the means two links away, and for means in which a hub counts little.
        degrees = np.maximum(self.links.degrees, 1).astype(np.float32)[:, None]
        self._beyond = np.hstack(
            [self.links.rows.either @ self._averaged / degrees, self._averaged / degrees, 1 / degrees]
        )
        self._twins = {_plain(text): node for node, text in enumerate(task.texts) if text}
        blocks = self._blocks(vectors, self.words.counts, cells, parts, smoothed, self.links.rows)
        blocks["twins"] = self._twins_of(task.texts)
        self.nodes = Nodes(np.arange(size), blocks, self.links.rows, cells)

    def describe(self, texts: Sequence[str], cells: Sequence[Cells], edges: Edges) -> Nodes:
        """A new node takes one step of smoothing from its neighbours, and changes nothing in them."""
        links = self.links.rows_of(edges, len(texts))
        vectors, counts = text_vectors(self._task, texts), self.words.count(texts)
        parts = self._own(vectors, counts, cells)
        # In the graph, part of what a node gives its neighbours comes back to it.
        returned = np.asarray(links.spread.power(2).sum(axis=1))[:, None] * (1 - RESTART) ** 2
        own = (RESTART / (1 - returned)).astype(np.float32)
        smoothed = [
            own * part + np.float32(1 - RESTART) * gathered(links.spread, others)
            for part, others in zip(parts, self._smoothed, strict=True)
        ]
        blocks = self._blocks(vectors, counts, cells, parts, smoothed, links)
        return Nodes(np.full(len(texts), NEW), blocks | {"twins": self._twins_of(texts)}, links, cells)

    def _twins_of(self, texts: Sequence[str]) -> Indices:
        return np.array([self._twins.get(_plain(text), -1) if text else -1 for text in texts], np.int32)

    def _own(self, vectors: Matrix, counts: Any, cells: Sequence[Cells]) -> list[Matrix]:
        """What is smoothed: the embedding, the topics, the columns, the match with the names, and ones."""
        meaning, topics = self._centrings[0](vectors), self._centrings[1](self.words.topics(counts))
        shared = (counts @ self._names[1]).toarray()
        shared -= self._constant("shared", lambda: shared.mean(axis=0))
        matches = _SHARED_WORDS * self._scaled("words", shared) + self._scaled(
            "names", meaning @ self._names[0]
        )
        ones = np.ones((len(vectors), 1), np.float32)
        return [meaning, topics, self._columns.dense(cells, len(vectors)), matches, ones]

    def _blocks(
        self,
        vectors: Matrix,
        counts: Any,
        cells: Sequence[Cells],
        parts: list[Matrix],
        smoothed: list[Matrix],
        links: Rows,
    ) -> dict[Block, Any]:
        degrees = np.log1p(np.stack([np.diff(way.indptr) for way in links.ways], axis=1), dtype=np.float32)
        nearby = smoothed[2] / smoothed[4]
        return {
            "vectors": vectors,
            "words": counts,
            "text": unit(np.hstack(parts[:2])),
            "nearby text": unit(np.hstack([unit(part) for part in smoothed[:2]])),
            "name": self._scaled("name", parts[3]),
            "nearby name": self._scaled("nearby name", smoothed[3] / smoothed[4]),
            "columns": self._shortened("columns", parts[2]),
            "nearby columns": self._shortened("nearby columns", nearby),
            "categories": self._columns.categories(cells, len(vectors)),
            "degrees": self._shortened("degrees", degrees - self._constant("mean", lambda: degrees.mean(0))),
            "table": self._table(cells, parts[2], nearby, degrees, links),
        }

    def _table(
        self, cells: Sequence[Cells], own: Matrix, nearby: Matrix, degrees: Matrix, links: Rows
    ) -> Matrix:
        whole, size = self._columns.whole(cells, len(own)), self._task.graph.node_count
        own = (
            whole
            if whole.shape[1] <= min(_OWN_WIDTH, _TABLE_CELLS / size)
            else own[:, : _TABLE_CELLS // size]
        )
        ways = links.ways[: max(1, _TABLE_CELLS // (size * self._averaged.shape[1]))]
        means = [way @ self._averaged / np.maximum(np.diff(way.indptr), 1)[:, None] for way in ways]
        sums, width = links.either @ self._beyond, self._averaged.shape[1]
        means += [
            sums[:, :width] / np.maximum(links.degrees, 1)[:, None],
            sums[:, width:-1] / (sums[:, -1:] + 1e-9),
        ]
        return np.hstack([own, *means, sums[:, -1:], _narrowed(nearby), degrees], dtype=np.float32)

    def _constant(self, name: str, work_out: Any) -> Any:
        """Worked out from the graph's nodes, which come first, and kept for new ones."""
        if name not in self._constants:
            self._constants[name] = work_out()
        return self._constants[name]

    def _scaled(self, name: str, scores: Matrix) -> Matrix:
        return np.asarray(centred(scores) * self._constant(name, lambda: scale_of(scores)))

    def _shortened(self, name: str, rows: Matrix) -> Matrix:
        """Of length one on average."""
        length = self._constant(name, lambda: float(np.sqrt((rows**2).sum(axis=1).mean())))
        return rows / np.float32(length) if length > 1e-6 else 0 * rows


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _narrowed(rows: Matrix) -> Matrix:
    """Trees see the neighbours' means of the first columns only. The linear sources see them all."""
    return rows[:, :_MEAN_WIDTH]


def centred(scores: Matrix) -> Matrix:
    return np.asarray(scores - scores.mean(axis=1, keepdims=True), dtype=np.float32)


def scale_of(scores: Matrix) -> np.float32:
    """What brings centred scores to deviation one, so that different sources of evidence can be added."""
    deviation = float(centred(scores).std())
    return np.float32(1 / deviation if deviation > 1e-6 else 0)


def standardised(scores: Matrix) -> Matrix:
    return centred(scores) * scale_of(scores)
