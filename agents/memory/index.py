"""Exact search over one task's entries."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from graphwright.agents.memory.experience import Experience
from graphwright.graph_tools import embeddings
from graphwright.graph_tools.vectors import searchable

# More than FAISS's single precision can be out by, for each unit of score.
_ROUNDING = 1e-4


class Index:
    """The bonus is one more dimension, so that an inner product is cosine + bonus."""

    def __init__(self, entries: Sequence[Experience], vectors: embeddings.Vectors) -> None:
        self._entries = entries
        self._vectors = np.column_stack([_unit(vectors), [entry.bonus for entry in entries]])
        self._slack = _ROUNDING * (1 + float(np.abs(self._vectors[:, -1]).max()))
        self._store = searchable(self._vectors.astype(np.float32))

    def search(
        self, text: str, k: int, keep: Callable[[Experience], bool] | None, bonus: bool
    ) -> list[tuple[Experience, float]]:
        """Fetches ever more, until nothing unfetched could reach the top k. Ties go to the earlier entry."""
        query = np.append(_unit(embeddings.embed([text]))[0], float(bonus))
        total, fetch = len(self._entries), 4 * k + 16
        seen: set[int] = set()
        best: list[tuple[float, int]] = []
        while True:
            hits = self._store.nearest(query.tolist(), min(fetch, total))
            fresh = sorted({row for row, _ in hits} - seen)
            seen.update(fresh)
            rows = [row for row in fresh if keep is None or keep(self._entries[row])]
            # Scored again row by row, so that equal entries tie wherever they lie in the index.
            scores = (self._vectors[rows] * query).sum(axis=1)
            best = sorted([*best, *zip((-scores).tolist(), rows, strict=True)])[:k]
            if fetch >= total or (len(best) == k and -best[-1][0] > hits[-1][1] + self._slack):
                return [(self._entries[row], -negated) for negated, row in best]
            fetch *= 8


def _unit(vectors: embeddings.Vectors) -> NDArray[np.float64]:
    wide = vectors.astype(np.float64)
    return np.asarray(wide / np.maximum(np.linalg.norm(wide, axis=1, keepdims=True), 1e-12))
