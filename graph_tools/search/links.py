"""How closely a node is tied to those near it. A link that few others share counts for more."""

from __future__ import annotations

import numpy as np

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.search.words import Floats

FAN = 0.5
BACKWARDS = 0.7
_HUB = 300
_MIDDLES = 100
_MOST = 300


def ties_of(graph: Graph, node: int) -> tuple[Indices, Floats]:
    """The nodes within two steps that it is most tied to, each with a strength of up to 1."""
    _, near, strengths, back = _step(graph, np.array([node]))
    middles = np.argsort(-strengths, kind="stable")
    middles = middles[graph.degrees[near[middles]] <= _HUB][:_MIDDLES]
    origins, far, onward, _ = _step(graph, near[middles], node)
    nodes = np.append(near, far)
    strengths = strengths * np.where(back, BACKWARDS, 1)
    strengths = np.append(strengths, strengths[middles][origins] * onward)
    order = np.argsort(-strengths, kind="stable")
    order = order[np.sort(np.unique(nodes[order], return_index=True)[1])]
    order = order[nodes[order] != node][:_MOST]
    return nodes[order], strengths[order]


def _step(graph: Graph, nodes: Indices, besides: int = -1) -> tuple[Indices, Indices, Floats, Indices]:
    """For each edge at the nodes: its node's position, its far end, its strength, and 1 if it points back.

    The strength falls with the number of the node's edges that have its relation, direction and far type.
    """
    out, back = graph.edges_at(nodes, "out"), graph.edges_at(nodes, "in")
    counts = [offsets[nodes + 1] - offsets[nodes] for offsets in (graph.out_offsets, graph.in_offsets)]
    origins = np.repeat(np.tile(np.arange(len(nodes)), 2), np.concatenate(counts))
    far = np.append(graph.targets[out], graph.sources[back])
    ways = np.repeat([0, int(graph.directed is not False)], [len(out), len(back)])
    kinds = (origins * 2 + ways) * len(graph.relation_names) + graph.relations[np.append(out, back)]
    kinds, kept = kinds * len(graph.type_names) + graph.node_types[far], far != besides
    _, groups, sizes = np.unique(kinds[kept], return_inverse=True, return_counts=True)
    return origins[kept], far[kept], sizes[groups] ** -FAN, ways[kept]
