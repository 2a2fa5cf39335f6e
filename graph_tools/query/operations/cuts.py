"""Operations on what holds a network together."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import Direction, Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.operations.base import Operation, Parameter, need_nodes
from graphwright.graph_tools.query.operations.edges import FORWARDS, RELATION
from graphwright.graph_tools.query.operations.networks import subgraph
from graphwright.graph_tools.query.operations.reach import reached_by
from graphwright.graph_tools.query.operations.search import explore
from graphwright.graph_tools.query.operations.ways import AVOID, WHERE, Way, way_of
from graphwright.graph_tools.query.results import Nodes, Result, Table, Traced

_MOST_EDGES = 5_000_000


def cut_off(
    graph: Graph,
    of: Result | None,
    relation: str | None,
    direction: Direction,
    avoid: Result | None,
    where: str | None,
) -> Nodes:
    """The evidence is how each node was reached before."""
    if avoid is None and where is None:
        raise ProgramError("Say what goes: avoid for nodes, or where for the edges that stay.")
    whole = way_of(graph, relation, "both" if of is None else direction)
    rest = way_of(graph, relation, whole.direction, None, where, None, avoid)
    gone = np.empty(0, np.int64) if avoid is None else need_nodes(avoid).members
    start = Nodes(_anchors(whole, rest, gone)) if of is None else need_nodes(of)
    tree = explore(whole, start.members)
    kept = np.append(explore(rest, start.members).links.nodes, gone)
    return reached_by(whole, tree, start, tree.links.nodes[~np.isin(tree.links.nodes, kept)])


def _anchors(whole: Way, rest: Way, gone: Indices) -> Indices:
    """For each part of the network, a node in the largest piece that is left of it."""
    from scipy.sparse.csgraph import connected_components

    parts, pieces = (connected_components(way.matrix, directed=False)[1] for way in (whole, rest))
    sizes = np.bincount(pieces)[pieces]
    sizes[gone] = 0
    order = np.argsort(-sizes, kind="stable")
    anchors: Indices = order[np.unique(parts[order], return_index=True)[1]]
    return anchors


def weak_points(graph: Graph, relation: str | None, kind: str, where: str | None) -> Nodes | Table:
    import rustworkx

    way = way_of(graph, relation, "both", None, where)
    part = subgraph(way, _MOST_EDGES)
    network: Any = rustworkx.PyGraph()
    network.add_nodes_from(range(len(part.nodes)))
    once = part.tails < part.heads
    network.extend_from_edge_list(
        list(zip(part.tails[once].tolist(), part.heads[once].tolist(), strict=True))
    )
    if kind == "nodes":
        members = part.nodes[sorted(rustworkx.articulation_points(network))]
        links = way.arcs.only(members)
        return replace(way.proof(links.edges, links.origins, links.nodes), members=members)
    tails, heads = np.array(sorted(rustworkx.bridges(network)), np.int64).reshape(-1, 2).T
    rows = part.rows_between(tails, heads)
    edges = np.sort(part.edges[rows[part.counts[rows] == 1]])
    sources, targets = graph.sources[edges], graph.targets[edges]
    data = pa.table({"source_name": graph.names.take(sources), "target_name": graph.names.take(targets)})
    return Table(data, len(data), lambda: Traced(way.proof(edges, sources, targets)))


OPERATIONS = (
    Operation(
        "cut_off",
        "The nodes that a set no longer leads to, once the nodes in avoid and the edges that fail where are "
        "gone. Without a set, those that are parted from the largest piece.",
        (Parameter("of", "result", "Where they are reached from.", True), RELATION, FORWARDS, AVOID, WHERE),
        cut_off,
    ),
    Operation(
        "weak_points",
        "The nodes, or the edges as a table (source_name, target_name), whose loss would split the network.",
        (RELATION, Parameter("kind", "choice", "Which.", True, "nodes", ("nodes", "edges")), WHERE),
        weak_points,
    ),
)
