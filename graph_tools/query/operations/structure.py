"""Operations that give each node a figure from the shape of the whole graph."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import NO_INDICES, Direction, Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.operations.base import OF, Operation, Parameter, listed, need_nodes, quoted
from graphwright.graph_tools.query.operations.edges import DIRECTION, FORWARDS, RELATION
from graphwright.graph_tools.query.operations.networks import Subgraph, subgraph
from graphwright.graph_tools.query.operations.ways import AVOID, WHERE, Way, way_of
from graphwright.graph_tools.query.results import Links, Nodes, Result, Values
from graphwright.graph_tools.stopping import check_stop

# A library's call cannot be stopped, so each limit keeps it to about a minute.
_RANKED_EDGES = 5_000_000
_COMPONENT_EDGES = 20_000_000
_COMMUNITY_EDGES = 500_000
_BETWEENNESS_WORK, _WEIGHTED_WORK = 5_000_000_000, 50_000_000
_TRIANGLE_WORK, _AT_ONCE = 5_000_000_000, 10_000_000
_PROVED = 100
"""The far sides of their triangles are evidence for this many nodes, those with the most."""


def pagerank(
    graph: Graph,
    of: Result,
    relation: str | None,
    direction: Direction,
    weight: str | None,
    where: str | None,
) -> Values:
    import rustworkx

    nodes, way = need_nodes(of), way_of(graph, relation, direction, weight, where)
    part = subgraph(way, _RANKED_EDGES, nodes.members)
    network = part.digraph()
    # A node whose edges all weigh nothing leads nowhere.
    network.remove_edges_from([(tail, head) for tail, head, total in part.weighted(part.sums) if not total])
    scores = rustworkx.pagerank(network, weight_fn=float, tol=1e-10 / max(1, len(part.nodes)), max_iter=1000)
    return _values(_noted(nodes, way, "PageRank", "strengths"), way, part, _rounded(scores), "pagerank")


def betweenness(
    graph: Graph,
    of: Result,
    relation: str | None,
    direction: Direction,
    weight: str | None,
    where: str | None,
) -> Values:
    import networkx
    import rustworkx

    nodes, way = need_nodes(of), way_of(graph, relation, direction, weight, where)
    part = subgraph(way, _RANKED_EDGES, nodes.members)
    limit = _BETWEENNESS_WORK if weight is None else _WEIGHTED_WORK
    if len(part.nodes) * len(part.edges) > limit:
        raise ProgramError(
            f"Betweenness on {len(part.nodes):,} nodes and {len(part.edges):,} links would take too long: "
            f"their product may be {limit:,}. Name a smaller relation, or use pagerank."
        )
    if weight is None:
        scores: Any = rustworkx.digraph_betweenness_centrality(part.digraph())
    elif not part.weights.all():
        raise ProgramError("Betweenness needs lengths above zero. Leave the other edges out with where.")
    else:
        network = networkx.empty_graph(len(part.nodes), networkx.DiGraph)
        network.add_weighted_edges_from(part.weighted(part.weights))
        scores = networkx.betweenness_centrality(network, weight="weight")
    return _values(_noted(nodes, way, "Betweenness", "lengths"), way, part, _rounded(scores), "betweenness")


def components(
    graph: Graph,
    of: Result,
    relation: str | None,
    direction: Direction,
    where: str | None,
    avoid: Result | None,
) -> Values:
    from scipy.sparse.csgraph import connected_components

    nodes, way = need_nodes(of), way_of(graph, relation, direction, None, where, None, avoid)
    if avoid is not None:
        nodes = nodes.only(nodes.members[~np.isin(nodes.members, need_nodes(avoid).members)])
    part = subgraph(way, _COMPONENT_EDGES, nodes.members)
    groups = connected_components(part.matrix(), connection="strong")[1]
    return _values(nodes, way, part, _by_size(groups), "component")


def communities(
    graph: Graph, of: Result, relation: str | None, weight: str | None, where: str | None
) -> Values:
    import networkx

    nodes, way = need_nodes(of), way_of(graph, relation, "both", weight, where)
    part = subgraph(way, _COMMUNITY_EDGES, nodes.members)
    network = networkx.empty_graph(len(part.nodes))
    network.add_weighted_edges_from(arc for arc in part.weighted(part.sums) if arc[2])
    groups = np.zeros(len(part.nodes), np.int64)
    for number, members in enumerate(networkx.community.louvain_communities(network, seed=0)):
        groups[list(members)] = number
    return _values(_noted(nodes, way, "Louvain", "strengths"), way, part, _by_size(groups), "community")


def triangles(graph: Graph, of: Result, relation: str | None, where: str | None) -> Values:
    nodes, way = need_nodes(of), way_of(graph, relation, "both", None, where)
    part = subgraph(way, _COMPONENT_EDGES, nodes.members)
    matrix, asked = part.matrix(), part.vertices(nodes.members)
    matrix.data[part.tails == part.heads] = 0
    matrix.eliminate_zeros()
    work = (matrix @ np.diff(matrix.indptr))[asked].cumsum()
    if len(work) and work[-1] > _TRIANGLE_WORK:
        raise ProgramError(f"The triangles of {len(nodes):,} nodes would take too long. Name fewer.")
    counts = np.zeros(len(part.nodes), np.int64)
    for some in np.split(asked, np.flatnonzero(np.diff(work // _AT_ONCE)) + 1):
        check_stop()
        counts[some] = (matrix[some] @ matrix).multiply(matrix[some]).sum(axis=1) // 2
    far_sides = []
    for vertex in asked[np.argsort(-counts[asked], kind="stable")[:_PROVED]]:
        near = matrix.indices[matrix.indptr[vertex] : matrix.indptr[vertex + 1]]
        tails, heads = (near[ends] for ends in matrix[near][:, near].nonzero())
        far_sides.append(np.stack([tails, heads, np.full(len(tails), vertex)]))
    tails, heads, owners = np.concatenate([np.empty((3, 0), np.int64), *far_sides], axis=1)
    sides = Links(part.edges_between(tails, heads), part.nodes[tails], part.nodes[owners], None, way.read)
    return _values(replace(nodes, grounds=(*nodes.grounds, sides)), way, part, counts, "triangles")


def _noted(nodes: Nodes, way: Way, method: str, meaning: str) -> Nodes:
    """Says whether weights were used, where the edges have any."""
    parts = [part for part in way.graph.schema.relations if way.relation in (None, part.name)]
    numbers = sorted({a.name for part in parts for a in part.attributes if a.kind == "number"})
    if way.costs is not None:
        note = f"{method} took the values of {quoted(way.read[-1])} as the {meaning} of the edges."
    elif numbers:
        note = f"{method} used no weights. Its argument weight can be {listed(numbers)}."
    else:
        return nodes
    return replace(nodes, context=(*nodes.context, Nodes(NO_INDICES, note=note)))


def _rounded(scores: Any) -> Any:
    """So that nodes in the same position tie, whatever the order of the sums."""
    return np.array([float(f"{score:.8g}") for _, score in sorted(scores.items())])


def _by_size(groups: Indices) -> Indices:
    _, first, inverse, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    return np.argsort(np.lexsort((first, -sizes)))[inverse] + 1


def _values(nodes: Nodes, way: Way, part: Subgraph, figures: Any, name: str) -> Values:
    """The evidence for a node's figure is the edges that lead to it."""
    links = Links(part.edges, part.nodes[part.tails], part.nodes[part.heads], None, way.read)
    grounded = replace(nodes, grounds=(*nodes.grounds, links.only(nodes.members)))
    return Values(pa.array(figures[part.vertices(nodes.members)]), grounded, nodes.members, name=name)


_SCORED: tuple[Parameter, ...] = (OF, RELATION)
_WEIGHED = (Parameter("weight", "attribute", 'The number on the edges, as "edge.X".', True), WHERE)

OPERATIONS = (
    Operation(
        "pagerank",
        "For each node of a set, its PageRank in the whole graph.",
        (*_SCORED, FORWARDS, *_WEIGHED),
        pagerank,
    ),
    Operation(
        "betweenness",
        "For each node of a set, the share of the graph's shortest paths that pass through it. "
        "A weight is a length.",
        (*_SCORED, DIRECTION, *_WEIGHED),
        betweenness,
    ),
    Operation(
        "components",
        "For each node of a set, the number of its connected component; 1 is the largest. "
        "With a direction, components are strongly connected.",
        (*_SCORED, DIRECTION, WHERE, AVOID),
        components,
    ),
    Operation(
        "communities",
        "For each node of a set, the number of its densely linked group (Louvain); 1 is the largest.",
        (*_SCORED, *_WEIGHED),
        communities,
    ),
    Operation(
        "triangles",
        "For each node of a set, the number of pairs of its neighbors that are linked to each other.",
        (*_SCORED, WHERE),
        triangles,
    ),
)
