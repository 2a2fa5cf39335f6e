"""Exact search over one task's entries. This is the only file that imports langchain-community."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from numpy.typing import NDArray

from graphwright.agents.memory.experience import Experience
from graphwright.graph_tools import embeddings

# More than FAISS's single precision can be out by, for each unit of score.
_ROUNDING = 1e-4
_IMPORTING = threading.Lock()


class Index:
    """The bonus is one more dimension, so that an inner product is cosine + bonus."""

    def __init__(self, entries: Sequence[Experience], vectors: embeddings.Vectors) -> None:
        self._entries = entries
        self._vectors = np.column_stack([_unit(vectors), [entry.bonus for entry in entries]])
        self._slack = _ROUNDING * (1 + float(np.abs(self._vectors[:, -1]).max()))
        self._store = _faiss_store(entries, self._vectors)

    def search(
        self, text: str, k: int, keep: Callable[[Experience], bool] | None, bonus: bool
    ) -> list[tuple[Experience, float]]:
        """Fetches ever more, until nothing unfetched could reach the top k. Ties go to the earlier entry."""
        query = np.append(_unit(embeddings.embed([text]))[0], float(bonus))
        total, fetch = len(self._entries), 4 * k + 16
        seen: set[int] = set()
        best: list[tuple[float, int]] = []
        while True:
            hits = self._store.similarity_search_with_score_by_vector(query.tolist(), min(fetch, total))
            fresh = sorted({document.metadata["row"] for document, _ in hits} - seen)
            seen.update(fresh)
            rows = [row for row in fresh if keep is None or keep(self._entries[row])]
            # Scored again row by row, so that equal entries tie wherever they lie in the index.
            scores = (self._vectors[rows] * query).sum(axis=1)
            best = sorted([*best, *zip((-scores).tolist(), rows, strict=True)])[:k]
            if fetch >= total or (len(best) == k and -best[-1][0] > float(hits[-1][1]) + self._slack):
                return [(self._entries[row], -negated) for negated, row in best]
            fetch *= 8


def _unit(vectors: embeddings.Vectors) -> NDArray[np.float64]:
    wide = vectors.astype(np.float64)
    return np.asarray(wide / np.maximum(np.linalg.norm(wide, axis=1, keepdims=True), 1e-12))


class _Embedder(Embeddings):
    """The store insists on having one. It maps a text to the same space as the entries."""

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [[*vector, 0.0] for vector in _unit(embeddings.embed(texts)).tolist()]

    def embed_query(self, text: str) -> list[float]:
        return [*self.embed_documents([text])[0][:-1], 1.0]


def _faiss_store(entries: Sequence[Experience], vectors: NDArray[np.float64]) -> Any:
    import faiss

    with _IMPORTING:
        store, docstore, inner_product = _community()
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors.astype(np.float32))
    documents = {entry.id: Document(entry.text, metadata={"row": row}) for row, entry in enumerate(entries)}
    ids = dict(enumerate(documents))
    return store(_Embedder(), index, docstore(documents), ids, distance_strategy=inner_product)


@cache
def _community() -> tuple[Any, Any, Any]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*langchain-community.* sunset")
        from langchain_community.docstore.in_memory import InMemoryDocstore
        from langchain_community.vectorstores.faiss import FAISS
        from langchain_community.vectorstores.utils import DistanceStrategy
    return FAISS, InMemoryDocstore, DistanceStrategy.MAX_INNER_PRODUCT
