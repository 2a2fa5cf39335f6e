"""Turns text and columns into rows of numbers, in the same way for the graph's nodes and for new ones."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from graphwright.graph_tools.embedders import embed_texts
from graphwright.graph_tools.labelling.columns import Cells, Column
from graphwright.graph_tools.labelling.links import Matrix, Sparse, unit
from graphwright.graph_tools.labelling.task import Task
from graphwright.graph_tools.stopping import check_stop

_TOPICS = 256
_VOCABULARY = 50_000
_WORD_BREAK = re.compile(r"[_/]+|(?<=[a-z])(?=[A-Z][a-z])")
_QUANTILES = 512
_DENSE_LEVELS = 30
_WIDEST = 512


def text_vectors(task: Task, texts: Sequence[str] | None = None) -> Matrix:
    """Unit embeddings, and zeros for a node without text. A graph without text gets no columns at all."""
    texts = task.texts if texts is None else texts
    written = [node for node, text in enumerate(texts) if text]
    if not task.has_text:
        return np.zeros((len(texts), 0), np.float32)
    found = (
        embed_texts(task.embedder, [texts[node] for node in written]) if written else name_vectors(task)[:0]
    )
    vectors = np.zeros((len(texts), found.shape[1]), np.float32)
    vectors[written] = found
    return vectors


def name_vectors(task: Task) -> Matrix:
    if not task.has_text:
        return np.zeros((len(task.classes), 0), np.float32)
    return embed_texts(task.embedder, class_texts(task))


def class_texts(task: Task) -> list[str]:
    names = [_WORD_BREAK.sub(" ", name) for name in task.classes]
    return [f"{n}: {about}" if about else n for n, about in zip(names, task.descriptions, strict=True)]


class Words:
    """TF-IDF keeps jargon that the embedder blurs."""

    def __init__(self, texts: list[str]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.utils.extmath import randomized_svd

        self._counter: Any = TfidfVectorizer(
            sublinear_tf=True, min_df=2, max_features=_VOCABULARY, stop_words="english", dtype=np.float32
        )
        try:
            self.counts = sparse.csr_array(self._counter.fit_transform(texts))
        except ValueError:  # No two texts share a word.
            self._counter, self.counts = None, sparse.csr_array((len(texts), 0), dtype=np.float32)
            self.vocabulary, self._topics = [], np.zeros((0, 0), np.float32)
            return
        check_stop()
        self.vocabulary = self._counter.get_feature_names_out().tolist()
        topics = randomized_svd(self.counts, min(_TOPICS, *self.counts.shape), n_iter=2, random_state=0)[2]
        self._topics = np.ascontiguousarray(topics.T, np.float32)

    def count(self, texts: Sequence[str]) -> Sparse:
        if self._counter is None:
            return sparse.csr_array((len(texts), 0), dtype=np.float32)
        return sparse.csr_array(self._counter.transform(texts))

    def topics(self, counts: Sparse) -> Matrix:
        """The counts' main components."""
        return unit(np.asarray(counts @ self._topics, np.float32))


class Centring:
    """Unit rows, less the mean of those that it was made from. Empty rows stay empty."""

    def __init__(self, rows: Matrix) -> None:
        self._mean = rows.sum(axis=0, dtype=np.float64).astype(np.float32) / max(
            int(rows.any(axis=1).sum()), 1
        )

    def __call__(self, rows: Matrix) -> Matrix:
        return unit((rows - self._mean) * rows.any(axis=1, keepdims=True))


class ColumnEncoder:
    """Numbers and dates by their ranks, so that scale and outliers do not matter. Gaps are flagged."""

    def __init__(self, columns: Sequence[Column], size: int) -> None:
        self._columns, self._parts = columns, [_encoder(column) for column in columns]
        self._mean: Any = 0
        self._basis: Matrix | None = None
        rows = self.dense([column.cells for column in columns], size)
        self._mean = rows.mean(axis=0)
        if rows.shape[1] > _WIDEST:
            from sklearn.utils.extmath import randomized_svd

            self._basis = randomized_svd(rows - self._mean, min(_WIDEST, size), n_iter=2, random_state=0)[2].T

    def dense(self, cells: Sequence[Cells], count: int) -> Matrix:
        rows = self.whole(cells, count) - self._mean
        return np.asarray(rows if self._basis is None else rows @ self._basis, np.float32)

    def whole(self, cells: Sequence[Cells], count: int) -> Matrix:
        """Not centred, and not narrowed to the main components."""
        parts = [encode(some) for encode, some in zip(self._parts, cells, strict=True)]
        return np.hstack([np.zeros((count, 0)), *parts], dtype=np.float32)

    def categories(self, cells: Sequence[Cells], count: int) -> Sparse:
        """Every category's value, where the dense rows have only the commonest."""
        parts = [some for column, some in zip(self._columns, cells, strict=True) if column.kind == "category"]
        return sparse.hstack(parts, format="csr") if parts else sparse.csr_array((count, 0), dtype=np.float32)


def _encoder(column: Column) -> Any:
    if column.kind == "category":
        return lambda cells: cells[:, :_DENSE_LEVELS].toarray()
    present = column.cells[column.filled]
    if column.kind == "vector":
        mean = present.mean(axis=0)
        length = float(np.sqrt(((present - mean) ** 2).sum(axis=1).mean())) or 1.0
        # As much spread as a few columns of numbers have.
        scale = np.float32(min(present.shape[1], 16) ** 0.5 / 2 / length)
        return lambda cells: np.nan_to_num((cells - mean) * scale)
    values, counts = np.unique(present, return_counts=True)
    scores = ndtri((counts.cumsum() - counts / 2) / max(len(present), 1)) / 2
    scores = np.arange(len(values), dtype=np.float64) if len(values) < 3 else scores
    kept = np.unique(np.linspace(0, len(values) - 1, min(len(values), _QUANTILES)).round().astype(int))
    return partial(_ranked, values[kept], scores[kept], flagged=not column.filled.all())


def _ranked(values: Any, scores: Any, cells: Cells, *, flagged: bool) -> Any:
    missing = np.isnan(cells)
    ranks = np.where(missing, 0, np.interp(cells, values, scores)) if len(values) else np.zeros(len(cells))
    return np.stack([ranks, missing], axis=1) if flagged else ranks[:, None]
