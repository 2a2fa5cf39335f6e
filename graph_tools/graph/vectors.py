"""An approximate index of the meanings of many names."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphwright.graph_tools.embeddings import DIMENSIONS, Vectors, embed
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.progress import progress

BATCH = 2048
_SAMPLES_PER_CELL = 40
_PROBES = 32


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


def similar_rows(index: Any, vector: Vectors, count: int) -> Indices:
    rows = index.search(vector, count)[1][0]
    return np.asarray(rows[rows >= 0])
