"""A part of the graph in the forms that the algorithm libraries take."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices
from graphwright.graph_tools.graph.families import kinds_of
from graphwright.graph_tools.query.operations.ways import Way

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Subgraph:
    """One relation's edges as arcs between numbered vertices. Of parallel arcs, only the lightest is kept."""

    nodes: Indices
    """The node of each vertex, in ascending order."""
    tails: Indices
    heads: Indices
    edges: Indices
    weights: NDArray[np.float64]
    counts: Indices
    sums: NDArray[np.float64]
    """How many parallel edges each arc stands for, and their weights together."""

    def vertices(self, nodes: Indices) -> Indices:
        return np.searchsorted(self.nodes, nodes)

    def rows_between(self, tails: Indices, heads: Indices) -> Indices:
        size = len(self.nodes)
        return np.searchsorted(self.tails * size + self.heads, tails.astype(np.int64) * size + heads)

    def edges_between(self, tails: Indices, heads: Indices) -> Indices:
        return self.edges[self.rows_between(tails, heads)]

    def weighted(self, weights: NDArray[np.float64]) -> list[tuple[int, int, float]]:
        return list(zip(self.tails.tolist(), self.heads.tolist(), weights.tolist(), strict=True))

    def matrix(self) -> csr_array:
        from scipy.sparse import csr_array

        ends = (self.tails.astype(np.int32), self.heads.astype(np.int32))
        return csr_array((self.weights, ends), shape=(len(self.nodes),) * 2)

    def digraph(self) -> Any:
        import rustworkx

        found: Any = rustworkx.PyDiGraph()
        found.add_nodes_from(range(len(self.nodes)))
        found.extend_from_weighted_edge_list(self.weighted(self.sums))
        return found


def subgraph(way: Way, limit: int, including: Indices = NO_INDICES) -> Subgraph:
    size = sum(part.count for part in way.graph.schema.relations if way.relation in (None, part.name))
    if size > limit:
        raise ProgramError(
            f"This would work on {size:,} edges, and its limit is {limit:,}. Name a smaller relation."
        )
    return subgraph_of(way, including)


def subgraph_of(way: Way, including: Indices) -> Subgraph:
    """Its vertices are all nodes of the types that the relation joins."""
    graph, arcs = way.graph, way.arcs
    inside = np.ones(graph.node_count, bool)
    if way.relation is not None:
        parts = [part for part in graph.schema.relations if part.name == way.relation]
        types = {graph.type_names.index(end) for part in parts for end in (part.source, part.target)}
        kinds = kinds_of(graph)
        inside = np.isin(kinds, kinds[np.isin(graph.node_types, list(types))])
        inside[including] = True
    number = np.cumsum(inside) - 1
    tails, heads = number[arcs.origins], number[arcs.nodes]
    weights = np.ones(len(tails)) if way.costs is None else way.costs[arcs.edges]
    pairs = tails * graph.node_count + heads
    order = np.argsort(pairs, kind="stable") if way.costs is None else np.lexsort((weights, pairs))
    firsts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
    kept, counts = order[firsts], np.diff(firsts, append=len(order))
    sums = np.add.reduceat(weights[order], firsts)
    return Subgraph(
        np.flatnonzero(inside), tails[kept], heads[kept], arcs.edges[kept], weights[kept], counts, sums
    )
