"""A part of the graph in the forms that the algorithm libraries take."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import NO_INDICES, Direction, Indices
from graphwright.graph_tools.graph.families import kinds_of
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import is_numbers
from graphwright.graph_tools.query.operations.base import listed, quoted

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

    def vertices(self, nodes: Indices) -> Indices:
        return np.searchsorted(self.nodes, nodes)

    def edges_between(self, tails: Indices, heads: Indices) -> Indices:
        size = len(self.nodes)
        return self.edges[
            np.searchsorted(self.tails * size + self.heads, tails.astype(np.int64) * size + heads)
        ]

    def matrix(self) -> csr_array:
        from scipy.sparse import csr_array

        ends = (self.tails.astype(np.int32), self.heads.astype(np.int32))
        return csr_array((self.weights, ends), shape=(len(self.nodes),) * 2)

    def digraph(self) -> Any:
        import rustworkx

        found: Any = rustworkx.PyDiGraph()
        found.add_nodes_from(range(len(self.nodes)))
        found.extend_from_edge_list(list(zip(self.tails.tolist(), self.heads.tolist(), strict=True)))
        return found


def subgraph(
    graph: Graph,
    relation: str | None,
    direction: Direction,
    limit: int,
    including: Indices = NO_INDICES,
    weight: str | None = None,
) -> Subgraph:
    """Its vertices are all nodes of the types that the relation joins.

    Edges without the weight are left out.
    """
    if relation is not None and relation not in graph.relation_names:
        choices = listed(graph.relation_names, relation)
        raise ProgramError(f"There is no relation {quoted(relation)}. The relations are {choices}.")
    parts = [part for part in graph.schema.relations if relation in (None, part.name)]
    if (size := sum(part.count for part in parts)) > limit:
        raise ProgramError(
            f"This would work on {size:,} edges, and its limit is {limit:,}. Name a smaller relation."
        )
    edges: Indices = np.arange(graph.edge_count)
    inside = np.ones(graph.node_count, bool)
    if relation is not None:
        edges = np.flatnonzero(graph.relations == graph.relation_names.index(relation))
        types = {graph.type_names.index(end) for part in parts for end in (part.source, part.target)}
        kinds = kinds_of(graph)
        inside = np.isin(kinds, kinds[np.isin(graph.node_types, list(types))])
        inside[including] = True
    weights = np.ones(len(edges)) if weight is None else _weights(graph, weight, edges)
    edges, weights = edges[np.isfinite(weights)], weights[np.isfinite(weights)]
    number = np.cumsum(inside) - 1
    tails, heads = number[graph.sources[edges]], number[graph.targets[edges]]
    back = slice(None) if direction == "both" or graph.directed is False else np.isin(edges, graph.two_way)
    tails, heads = np.append(tails, heads[back]), np.append(heads, tails[back])
    edges, weights = np.append(edges, edges[back]), np.append(weights, weights[back])
    if direction == "in":
        tails, heads = heads, tails
    pairs = tails * graph.node_count + heads
    order = np.lexsort((weights, pairs))
    kept = order[np.diff(pairs[order], prepend=-1) != 0]
    return Subgraph(np.flatnonzero(inside), tails[kept], heads[kept], edges[kept], weights[kept])


def _weights(graph: Graph, attribute: str, edges: Indices) -> NDArray[np.float64]:
    usable = [name for name, column in graph.edge_attributes.items() if is_numbers(column)]
    name = attribute if attribute in usable else attribute.removeprefix(EDGE_PREFIX)
    if name not in usable:
        raise ProgramError(
            f"The edges have no number {quoted(attribute)}. Their numbers are {listed(usable)}."
        )
    column = graph.edge_attributes[name].take(edges).cast(pa.float64(), safe=False)
    weights: NDArray[np.float64] = column.to_numpy(zero_copy_only=False)
    if (weights < 0).any():
        raise ProgramError(f"A path cannot be weighed by {quoted(name)}: some of its values are negative.")
    return weights
