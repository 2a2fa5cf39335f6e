"""Which nodes of a graph to draw, and where."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.store import Graph


def nearest_nodes(graph: Graph, nodes: Indices, most: int) -> Indices:
    """These nodes in their order, then their neighbours, up to a number. A small graph is taken whole."""
    if graph.node_count <= most:
        return np.arange(graph.node_count)
    around = graph.targets[graph.edges_at(nodes, "out")], graph.sources[graph.edges_at(nodes, "in")]
    return np.array(list(dict.fromkeys(np.concatenate([nodes, *(a[:most] for a in around)]).tolist()))[:most])


def lay_out(graph: Graph, nodes: Indices) -> tuple[NDArray[np.float64], Indices]:
    """A place from -1 to 1 for each node, and the edges among them as pairs of positions in `nodes`."""
    import networkx as nx

    edges = graph.edges_at(nodes, "out")
    edges = edges[np.isin(graph.targets[edges], nodes)]
    position = {node: at for at, node in enumerate(nodes.tolist())}
    ends = zip(graph.sources[edges].tolist(), graph.targets[edges].tolist(), strict=True)
    drawn = nx.empty_graph(len(nodes))
    drawn.add_edges_from((position[a], position[b]) for a, b in ends if a != b)
    sprung = nx.spring_layout(drawn, seed=0, method="force")
    places = np.array([sprung[at] for at in range(len(nodes))])
    return _evened(places), np.array(drawn.edges, dtype=int).reshape(-1, 2)


def _evened(places: NDArray[np.float64]) -> NDArray[np.float64]:
    """Springs fling loose nodes far out and crush the rest. This keeps directions and evens the density."""
    offsets = places - np.median(places, axis=0)
    radii = np.linalg.norm(offsets, axis=1)
    even = np.sqrt((radii.argsort().argsort() + 0.5) / len(radii))
    return np.asarray(offsets * (even / np.maximum(radii, 1e-9))[:, None])
