"""Operations that give each node a figure from the shape of the whole graph."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import Direction, Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.operations.base import OF, Operation, Parameter, need_nodes
from graphwright.graph_tools.query.operations.edges import DIRECTION, FORWARDS, RELATION
from graphwright.graph_tools.query.operations.networks import Subgraph, subgraph
from graphwright.graph_tools.query.results import Links, Nodes, Result, Values

# A library's call cannot be stopped, so each limit keeps it to about a minute.
_RANKED_EDGES = 5_000_000
_COMPONENT_EDGES = 20_000_000
_COMMUNITY_EDGES = 500_000
_BETWEENNESS_WORK = 5_000_000_000


def pagerank(graph: Graph, of: Result, relation: str | None, direction: Direction) -> Values:
    import rustworkx

    nodes = need_nodes(of)
    part = subgraph(graph, relation, direction, _RANKED_EDGES, nodes.members)
    scores = rustworkx.pagerank(part.digraph(), tol=1e-10 / max(1, len(part.nodes)), max_iter=1000)
    return _values(nodes, part, _rounded(scores), "pagerank")


def betweenness(graph: Graph, of: Result, relation: str | None, direction: Direction) -> Values:
    import rustworkx

    nodes = need_nodes(of)
    part = subgraph(graph, relation, direction, _RANKED_EDGES, nodes.members)
    if len(part.nodes) * len(part.edges) > _BETWEENNESS_WORK:
        raise ProgramError(
            f"Betweenness on {len(part.nodes):,} nodes and {len(part.edges):,} links would take too long: "
            f"their product may be {_BETWEENNESS_WORK:,}. Name a smaller relation, or use pagerank."
        )
    return _values(
        nodes, part, _rounded(rustworkx.digraph_betweenness_centrality(part.digraph())), "betweenness"
    )


def components(graph: Graph, of: Result, relation: str | None, direction: Direction) -> Values:
    from scipy.sparse.csgraph import connected_components

    nodes = need_nodes(of)
    part = subgraph(graph, relation, direction, _COMPONENT_EDGES, nodes.members)
    return _values(
        nodes, part, _by_size(connected_components(part.matrix(), connection="strong")[1]), "component"
    )


def communities(graph: Graph, of: Result, relation: str | None) -> Values:
    import networkx

    nodes = need_nodes(of)
    part = subgraph(graph, relation, "both", _COMMUNITY_EDGES, nodes.members)
    network = networkx.empty_graph(len(part.nodes))
    network.add_edges_from(zip(part.tails.tolist(), part.heads.tolist(), strict=True))
    groups = np.zeros(len(part.nodes), np.int64)
    for number, members in enumerate(networkx.community.louvain_communities(network, seed=0)):
        groups[list(members)] = number
    return _values(nodes, part, _by_size(groups), "community")


def _rounded(scores: Any) -> Any:
    """So that nodes in the same position tie, whatever the order of the sums."""
    return np.array([float(f"{score:.8g}") for _, score in sorted(scores.items())])


def _by_size(groups: Indices) -> Indices:
    _, first, inverse, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    return np.argsort(np.lexsort((first, -sizes)))[inverse] + 1


def _values(nodes: Nodes, part: Subgraph, figures: Any, name: str) -> Values:
    """The evidence for a node's figure is the edges that lead to it."""
    links = Links(part.edges, part.nodes[part.tails], part.nodes[part.heads], parent=None)
    grounded = replace(nodes, grounds=(*nodes.grounds, links.only(nodes.members)))
    return Values(pa.array(figures[part.vertices(nodes.members)]), grounded, nodes.members, name=name)


_SCORED: tuple[Parameter, ...] = (OF, RELATION)

OPERATIONS = (
    Operation(
        "pagerank", "For each node of a set, its PageRank in the whole graph.", (*_SCORED, FORWARDS), pagerank
    ),
    Operation(
        "betweenness",
        "For each node of a set, the share of the graph's shortest paths that pass through it.",
        (*_SCORED, DIRECTION),
        betweenness,
    ),
    Operation(
        "components",
        "For each node of a set, the number of its connected component; 1 is the largest. "
        "With a direction, components are strongly connected.",
        (*_SCORED, DIRECTION),
        components,
    ),
    Operation(
        "communities",
        "For each node of a set, the number of its densely linked group (Louvain); 1 is the largest.",
        _SCORED,
        communities,
    ),
)
