"""Search among vectors, exact or approximate. No other file imports FAISS or langchain-community.

On macOS the wheels of faiss and torch each bring an OpenMP runtime, and a process that runs both crashes.
So there, exact search has a process of its own.
"""

from __future__ import annotations

import base64
import json
import math
import os
import subprocess
import sys
import threading
import warnings
import weakref
from contextlib import suppress
from functools import cache
from itertools import count
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphwright.graph_tools.embeddings import DIMENSIONS, Vectors, embed
from graphwright.graph_tools.errors import GraphwrightError
from graphwright.graph_tools.progress import progress

APART = sys.platform == "darwin"

Hits = list[tuple[int, float]]
"""Rows and their inner products with a query, the highest first."""

BATCH = 2048
_SAMPLES_PER_CELL = 40
_PROBES = 32
_IMPORTING = threading.Lock()


def build_vector_index(names: pa.Array) -> NDArray[np.uint8]:
    """A serialised FAISS index. `embed` keeps each batch, so an interrupted build resumes."""
    import faiss

    cells = max(1, min(math.isqrt(len(names)), len(names) // _SAMPLES_PER_CELL))
    # Four bits a dimension are enough to shortlist; the shortlist is then scored exactly.
    index = faiss.index_factory(DIMENSIONS, f"IVF{cells},SQ4", faiss.METRIC_INNER_PRODUCT)
    size = min(len(names), cells * _SAMPLES_PER_CELL)
    sample = names.take(np.random.default_rng(0).choice(len(names), size, replace=False))
    starts = progress(range(0, size, BATCH), "Sampling names")
    index.train(np.concatenate([embed(sample[at : at + BATCH].to_pylist()) for at in starts]))
    for at in progress(range(0, len(names), BATCH), "Indexing names"):
        index.add(embed(names[at : at + BATCH].to_pylist()))
    return np.asarray(faiss.serialize_index(index))


def read_vector_index(serialised: NDArray[np.uint8]) -> Any:
    import faiss

    index: Any = faiss.deserialize_index(serialised)
    index.nprobe = _PROBES
    return index


def similar_rows(index: Any, vector: Vectors, count: int) -> NDArray[np.int64]:
    rows = index.search(vector, count)[1][0]
    return np.asarray(rows[rows >= 0])


def nearest_rows(
    vectors: Vectors, query: Vectors, count: int, allowed: NDArray[np.bool_] | None = None
) -> NDArray[np.int64]:
    """The allowed rows with the highest inner products, found exactly and with no copy of the vectors."""
    count = min(count, len(vectors))
    if APART:
        rows = np.argsort(-(vectors @ query))
        return (rows if allowed is None else rows[allowed[rows]])[:count]
    import faiss

    library: Any = faiss
    vectors, query = (np.ascontiguousarray(each, np.float32) for each in (vectors, query))
    scores, rows, at = np.empty(count, np.float32), np.empty(count, np.int64), library.swig_ptr
    bits = None if allowed is None else np.packbits(allowed, bitorder="little")
    chosen = None if bits is None else library.IDSelectorBitmap(len(bits), at(bits))
    size, width = vectors.shape
    library.knn_inner_product(at(query), at(vectors), width, 1, size, count, at(scores), at(rows), chosen)
    return np.asarray(rows[rows >= 0])


def searchable(vectors: NDArray[np.float32]) -> _Here | _Apart:
    return _Apart(vectors) if APART else _Here(vectors)


class _Here:
    def __init__(self, vectors: NDArray[np.float32]) -> None:
        import faiss
        from langchain_core.documents import Document
        from langchain_core.embeddings import FakeEmbeddings

        with _IMPORTING:
            store, docstore, inner_product = _community()
        index = faiss.IndexFlatIP(vectors.shape[1])
        index.add(vectors)
        rows = {str(row): Document("", metadata={"row": row}) for row in range(len(vectors))}
        # The store insists on an embedder, though it is only ever given vectors.
        unused = FakeEmbeddings(size=vectors.shape[1])
        self._store = store(
            unused, index, docstore(rows), dict(enumerate(rows)), distance_strategy=inner_product
        )

    def nearest(self, query: list[float], k: int) -> Hits:
        hits = self._store.similarity_search_with_score_by_vector(query, k)
        return [(document.metadata["row"], float(score)) for document, score in hits]


@cache
def _community() -> tuple[Any, Any, Any]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*langchain-community.* sunset")
        from langchain_community.docstore.in_memory import InMemoryDocstore
        from langchain_community.vectorstores.faiss import FAISS
        from langchain_community.vectorstores.utils import DistanceStrategy
    return FAISS, InMemoryDocstore, DistanceStrategy.MAX_INNER_PRODUCT


class _Apart:
    """One helper process serves them all, a line of JSON at a time. It ends when its input does."""

    _numbers, _turn = count(), threading.Lock()
    _helper: Any = None
    _sent: ClassVar[weakref.WeakValueDictionary[int, _Apart]] = weakref.WeakValueDictionary()

    def __init__(self, vectors: NDArray[np.float32]) -> None:
        self._vectors, self._number = vectors, next(self._numbers)

    def nearest(self, query: list[float], k: int) -> Hits:
        with self._turn:
            if _Apart._helper is None or _Apart._helper.poll() is not None:
                _Apart._helper = _started()
                self._sent.clear()
            helper, asked = (
                _Apart._helper,
                {"index": self._number, "query": query, "k": k, "keep": [*self._sent]},
            )
            if self._number not in self._sent:
                asked["vectors"] = base64.b64encode(self._vectors.tobytes()).decode()
            line = ""
            try:
                with suppress(OSError):
                    print(json.dumps(asked), file=helper.stdin, flush=True)
                    line = helper.stdout.readline()
            finally:
                if not line:  # After Ctrl-C too, since a late reply would pass for the next one.
                    helper.kill()
                    helper.wait()
            if not line:
                raise GraphwrightError("The process that searches the memory has ended. Try again.")
            self._sent[self._number] = self
        return [(row, score) for row, score in json.loads(line)]


def _started() -> subprocess.Popen[str]:
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    pipe = subprocess.PIPE
    return subprocess.Popen(
        command, stdin=pipe, stdout=pipe, text=True, env=environment, start_new_session=True
    )


def serve() -> None:
    """The helper's side. Some of LangChain imports torch if it can, so here it cannot."""
    modules: dict[str, Any] = sys.modules
    modules["torch"] = modules["transformers"] = None
    indexes: dict[int, _Here] = {}
    for asked in map(json.loads, sys.stdin):
        indexes = {number: indexes[number] for number in asked["keep"]}
        if "vectors" in asked:
            vectors = np.frombuffer(base64.b64decode(asked["vectors"]), np.float32)
            indexes[asked["index"]] = _Here(vectors.reshape(-1, len(asked["query"])))
        print(json.dumps(indexes[asked["index"]].nearest(asked["query"], asked["k"])), flush=True)
