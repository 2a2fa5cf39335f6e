"""Operations that follow edges for one step."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import NO_INDICES, Direction, Indices, distinct
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.operations.base import (
    OF,
    TYPE,
    Operation,
    Parameter,
    known_type,
    listed,
    need_nodes,
    quoted,
)
from graphwright.graph_tools.query.results import Links, Nodes, Result, Values
from graphwright.graph_tools.text import bare


def neighbors(
    graph: Graph, of: Result, relation: str | None, direction: Direction, node_type: str | None
) -> Nodes:
    links = checked_links(graph, need_nodes(of), relation, direction, node_type)
    return Nodes(distinct(links.nodes), (links,))


def degree(
    graph: Graph, of: Result, relation: str | None, direction: Direction, node_type: str | None
) -> Values:
    start = need_nodes(of)
    links = checked_links(graph, start, relation, direction, node_type)
    counted = Links(links.edges, links.nodes, links.origins, parent=None)
    counts = distinct_origins(graph, start.members, (counted,))
    return Values(
        pa.array(counts), replace(start, grounds=(*start.grounds, counted)), start.members, name="count"
    )


def count_edges(
    graph: Graph, of: Result, relation: str | None, direction: Direction, node_type: str | None
) -> Values:
    start = need_nodes(of)
    links = checked_links(graph, start, relation, direction, node_type)
    counted = Links(links.edges, links.nodes, links.origins, parent=None)
    counts = np.bincount(links.origins, minlength=graph.node_count)[start.members]
    return Values(
        pa.array(counts), replace(start, grounds=(*start.grounds, counted)), start.members, name="count"
    )


def relations_between(graph: Graph, first: Result, second: Result) -> Values:
    links = links_from(graph, need_nodes(first), None, "both", None).only(need_nodes(second).members)
    names = pa.array(graph.relation_names, pa.large_string()).take(graph.relations[links.edges])
    return Values(names, Nodes(distinct(links.nodes), (links,)), name="relation")


def distinct_origins(graph: Graph, members: Indices, links: tuple[Links, ...]) -> Indices:
    """For each member, how many different nodes the links reach it from."""
    pairs = [link.nodes.astype(np.int64) * graph.node_count + link.origins for link in links]
    reached = np.sort(np.concatenate([NO_INDICES, *pairs]))
    reached = reached[np.diff(reached, prepend=-1) != 0] // max(1, graph.node_count)
    return np.searchsorted(reached, members, "right") - np.searchsorted(reached, members, "left")


def links_from(
    graph: Graph, start: Nodes, relation: str | None, direction: Direction, node_type: str | None
) -> Links:
    parts: list[tuple[Indices, Indices, Indices]] = []
    members = start.members.astype(np.int32, copy=False)
    ways = (("out", graph.out_offsets, graph.targets), ("in", graph.in_offsets, graph.sources))
    for way, offsets, far in ways:
        against = direction not in (way, "both") and graph.directed is not False
        if against and not len(graph.two_way):
            continue
        edges = graph.edges_at(members, "out" if way == "out" else "in")
        if against or (relation is not None and len(graph.relation_names) > 1):
            edges = edges[np.isin(edges, graph.two_way)] if against else edges
            if relation is not None:
                edges = edges[graph.relations.take(edges) == graph.relation_names.index(relation)]
            origins = (graph.sources if way == "out" else graph.targets).take(edges)
        else:
            # Much faster than looking up the near end of each edge.
            origins = members.repeat(offsets.take(members + 1) - offsets.take(members))
        nodes = far.take(edges)
        if node_type is not None:
            kept = graph.has_type(nodes, known_type(graph, node_type))
            edges, origins, nodes = edges[kept], origins[kept], nodes[kept]
        # A self-loop has been met on the way out.
        if parts and not (kept := nodes != origins).all():
            edges, origins, nodes = edges[kept], origins[kept], nodes[kept]
        parts.append((edges, origins, nodes))
    edges, origins, nodes = (np.concatenate(column, dtype=np.int32) for column in zip(*parts, strict=True))
    return Links(edges, origins, nodes, start)


def checked_links(
    graph: Graph, start: Nodes, relation: str | None, direction: Direction, node_type: str | None
) -> Links:
    """A hop that the schema rules out is a mistake to report, not an empty answer."""
    if relation is not None and relation not in graph.relation_names:
        types = graph.types_of(start.members) or list(graph.type_names)
        raise _no_such_way(graph, types, relation, "There is no such relation.")
    links = links_from(graph, start, relation, direction, node_type)
    if len(links.edges) or not len(start) or relation is None:
        return links
    types = graph.types_of(start.members)
    for name, way, reached in graph.schema.ways_from(types):
        if (
            name == relation
            and node_type in (None, *graph.schema.with_overlaps([reached]))
            and (way == direction or "both" in (way, direction))
        ):
            return links
    to = f" to type {quoted(node_type)}" if node_type else ""
    raise _no_such_way(graph, types, relation, f"No such edges go in direction {quoted(direction)}{to}.")


def _no_such_way(graph: Graph, types: list[str], relation: str, cause: str) -> ProgramError:
    ways = [
        f"{quoted(name)} ({way}, to {bare(reached)})" for name, way, reached in graph.schema.ways_from(types)
    ]
    return ProgramError(
        f"Cannot follow {quoted(relation)}. {cause} "
        f"From nodes of type {listed(types)} the choices are {listed(ways, relation, str)}."
    )


RELATION = Parameter("relation", "relation", "The relation to follow; any if omitted.", optional=True)
DIRECTION = Parameter(
    "direction",
    "choice",
    "out goes from source to target, in from target to source, both either way.",
    optional=True,
    default="both",
    choices=("out", "in", "both"),
)
FORWARDS = replace(DIRECTION, default="out")
START = Parameter("start", "result", "Where the path starts.")
END = Parameter("end", "result", "Where the path ends.")

OPERATIONS = (
    Operation(
        "neighbors",
        "The nodes one edge away from any node of a set.",
        (OF, RELATION, DIRECTION, TYPE),
        neighbors,
    ),
    Operation(
        "degree",
        "For each node of a set, the number of its different neighbors.",
        (OF, RELATION, DIRECTION, TYPE),
        degree,
    ),
    Operation(
        "count_edges",
        "For each node of a set, the number of its edges. Unlike degree, it counts each parallel edge.",
        (OF, RELATION, DIRECTION, TYPE),
        count_edges,
    ),
    Operation(
        "relations_between",
        "The names of the relations that directly join a node of one set to a node of another.",
        (Parameter("first", "result", "A set of nodes."), Parameter("second", "result", "A set of nodes.")),
        relations_between,
    ),
)
