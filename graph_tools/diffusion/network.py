"""Who can infect whom: a graph's edges as contacts."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.store import Graph

Floats: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Network:
    """Node `n` can infect `targets[offsets[n]:offsets[n + 1]]`. An undirected contact is listed both ways."""

    size: int
    offsets: Indices
    targets: Indices
    weights: Floats | None
    directed: bool

    @cached_property
    def reverse(self) -> Network:
        """The same contacts, listed at the node that they can infect."""
        if not self.directed:
            return self
        flipped = self.matrix.T.tocsr()
        weights = None if self.weights is None else flipped.data
        return Network(self.size, flipped.indptr, flipped.indices, weights, True)

    @cached_property
    def matrix(self) -> Any:
        """A SciPy CSR array of the weights, in which a row infects a column."""
        from scipy.sparse import csr_array

        weights = np.ones(len(self.targets)) if self.weights is None else self.weights
        return csr_array((weights, self.targets, self.offsets), shape=(self.size, self.size))

    @property
    def sources(self) -> Indices:
        """The infecting end of each contact."""
        return np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.offsets))

    def chances(self, beta: float) -> Floats:
        """Each contact's chance to transmit in one step; one number for all when there are no weights."""
        if self.weights is None or beta == 1:
            return np.array([beta], np.float64)
        return np.asarray(-np.expm1(self.weights * np.log1p(-beta)))

    def shares(self, beta: float) -> tuple[Floats, Floats]:
        """Each contact's slice of [0, beta), which a target's contacts divide in proportion to weight."""
        weights = np.ones(len(self.targets)) if self.weights is None else self.weights
        widths = weights / np.bincount(self.targets, weights, self.size)[self.targets]
        order = np.argsort(self.targets, kind="stable")
        starts = np.cumsum(widths[order]) - widths[order]
        low = np.empty(len(order))
        low[order] = starts - starts[np.searchsorted(self.targets[order], self.targets[order])]
        return beta * low, beta * (low + widths)


def network_of(graph: Graph, weight: str | None = None) -> Network:
    """The graph's contacts, weighted by the named edge attribute, or by "weight" if there is one.

    Self-loops and edges of weight 0 do nothing. A pair that is listed more than once is one contact,
    with the largest of its weights.
    """
    weights = _weights(graph, weight)
    useful = graph.sources != graph.targets
    if weights is not None:
        useful &= weights > 0
        weights = weights[useful]
    sources, targets = graph.sources[useful], graph.targets[useful]
    if not graph.directed:
        sources, targets = np.concatenate([sources, targets]), np.concatenate([targets, sources])
        weights = None if weights is None else np.tile(weights, 2)

    pairs = sources.astype(np.int64)
    pairs <<= 32
    pairs |= targets
    del sources, targets
    if weights is None:
        pairs.sort()
    else:
        order = np.argsort(pairs)
        pairs, weights = pairs[order], weights[order]
    first = np.ones(len(pairs), bool)
    first[1:] = pairs[1:] != pairs[:-1]
    if weights is not None and len(pairs):
        weights = np.maximum.reduceat(weights, np.flatnonzero(first))
    pairs = pairs[first]
    offsets = np.searchsorted(pairs, np.arange(graph.node_count + 1, dtype=np.int64) << 32)
    return Network(
        graph.node_count, offsets.astype(np.int32), pairs.astype(np.int32), weights, bool(graph.directed)
    )


def _weights(graph: Graph, name: str | None) -> Floats | None:
    usual = sorted((key for key in graph.edge_attributes if key.lower() == "weight"), reverse=True)
    if name is None and not usual:
        return None
    name = usual[0] if name is None else name
    if name not in graph.edge_attributes:
        known = ", ".join(map(repr, graph.edge_attributes)) or "none"
        raise InputError(f"The edges have no attribute {name!r} to use as a weight. They have: {known}.")
    column = graph.edge_attributes[name]
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        raise InputError(f"The edge attribute {name!r} is the weight, so it must hold only numbers.")
    weights = np.asarray(column.to_numpy(zero_copy_only=False), np.float64)
    wrong = np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))
    if len(wrong):
        source, _, target = graph.triples(wrong[:1])[0]
        value = column[int(wrong[0])].as_py()
        shown = "missing" if value is None else value
        raise InputError(
            f"The edge from {source!r} to {target!r}: its {name!r} is {shown}. "
            "A weight must be a finite number of 0 or more."
        )
    return weights
