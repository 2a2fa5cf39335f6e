"""A task's edges as sparse matrices, and smoothing over them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.labelling.task import Task

Matrix: TypeAlias = NDArray[np.float32]
Mask: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = Any


@dataclass(frozen=True, eq=False)
class Adjacency:
    """Without self-loops, which would show a node its own label, and with repeated pairs counted once."""

    either: Sparse
    ways: tuple[Sparse, ...]
    """Outgoing and incoming links in a directed graph, and otherwise `either` alone."""
    spread: Sparse
    """`either` with each link divided by the root of both ends' degrees, so that hubs do not dominate."""

    @property
    def degrees(self) -> Indices:
        return np.asarray(np.diff(self.either.indptr))

    def around(self, node: int) -> Indices:
        return row_of(self.either, node)

    def smooth(self, values: Matrix, restart: float = 0.15, rounds: int = 10) -> Matrix:
        """Personalised PageRank of each column."""
        kept, step, smoothed = restart * values, self.spread * np.float32(1 - restart), values
        for _ in range(rounds):
            smoothed = step @ smoothed
            smoothed += kept
        return smoothed


def links_of(task: Task) -> Adjacency:
    graph = task.graph
    apart = graph.sources != graph.targets
    ends = (graph.sources[apart], graph.targets[apart])
    out = sparse.csr_array((np.ones(len(ends[0]), dtype=bool), ends), shape=(graph.node_count,) * 2)
    either = (out + out.T).tocsr().astype(np.float32)
    ways = (out.astype(np.float32), out.T.tocsr().astype(np.float32)) if task.directed else (either,)
    scale = sparse.diags_array(np.maximum(np.diff(either.indptr), 1).astype(np.float32) ** -0.5)
    return Adjacency(either, ways, (scale @ either @ scale).tocsr())


def row_of(matrix: Sparse, node: int) -> Indices:
    return np.asarray(matrix.indices[matrix.indptr[node] : matrix.indptr[node + 1]])


def unit(rows: Matrix) -> Matrix:
    """Rows of length one. A row of zeros, or of rounding errors, comes out as zeros."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(np.divide(rows, lengths, out=np.zeros_like(rows), where=lengths > 1e-6))


def one_hot(labels: Indices, classes: int) -> Matrix:
    """A row of zeros for a hidden label."""
    return np.asarray(labels[:, None] == np.arange(classes), dtype=np.float32)
