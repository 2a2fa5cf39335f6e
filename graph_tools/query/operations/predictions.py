"""The operation that predicts missing links."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import NO_INDICES, Direction
from graphwright.graph_tools.graph.build import DEFAULT_RELATION
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.operations.base import (
    TYPE,
    Operation,
    Parameter,
    known_type,
    listed,
    need_nodes,
    quoted,
)
from graphwright.graph_tools.query.results import Links, Nodes, Result, Table, Traced

if TYPE_CHECKING:
    from graphwright.graph_tools.linking import LinkModel, Prediction

PREDICTED = "This is a prediction: the graph does not hold these links. The evidence is what points to them."
_MOST_EDGES, _MOST_LINKS = 5_000_000, 1000


def likely_links(
    graph: Graph, of: Result, relation: str | None, kind: str | None, direction: Direction | None, k: int
) -> Table:
    if len(nodes := need_nodes(of).members) != 1:
        raise ProgramError(f"Links are predicted for one node at a time, and this is {len(nodes):,} nodes.")
    if not 1 <= k <= _MOST_LINKS:
        raise ProgramError(f"k must be from 1 to {_MOST_LINKS:,}, not {k:,}.")
    if graph.edge_count > _MOST_EDGES:
        raise ProgramError(f"Links can be predicted on at most {_MOST_EDGES:,} edges.")
    node, among = int(nodes[0]), None if kind is None else graph.nodes_of_type(known_type(graph, kind))
    relation, usual = way_for(graph, node, relation, kind)
    way = graph.relation_names.index(relation), usual if graph.directed is False else direction or usual
    found = _model(graph, way).predict(node, k, among)
    targets = np.array([each.node for each in found], np.int64)
    texts = {
        "id": graph.ids_of(targets),
        "name": graph.names_of(targets),
        "relation": [relation] * len(found),
        "reason": [_reason(graph, node, each) for each in found],
    }
    data = pa.table({name: pa.array(cells, pa.large_string()) for name, cells in texts.items()})
    data = data.add_column(3, "score", pa.array([float(f"{each.score:.3g}") for each in found], pa.float64()))
    edges = np.concatenate([NO_INDICES, *(each.edges for each in found)])
    paths = Links(edges, graph.sources[edges], targets.repeat([len(each.edges) for each in found]), None)
    return Table(data, len(found), lambda: Traced(Nodes(targets, grounds=(paths,)), PREDICTED), (of,))


def way_for(graph: Graph, node: int, relation: str | None, kind: str | None) -> tuple[str, Direction]:
    """Of the relations that fit, the one that the node has most of, or else the commonest."""
    row, ways = np.array([node]), []
    own = {side: graph.relations[graph.edges_at(row, side)] for side in ("out", "in")}
    kinds = None if kind is None else graph.schema.with_overlaps([kind])
    for each in graph.schema.relations:
        code = graph.relation_names.index(each.name)
        for side, near, far in (("out", each.source, each.target), ("in", each.target, each.source)):
            if near in graph.types_at(node) and (kinds is None or far in kinds):
                ways.append(
                    (int((own[side] == code).sum()), each.count, side == "out", each.name, near == far)
                )
    if not (fitting := [way for way in ways if relation in (None, way[3])]):
        which = "relation" if relation is None else f"relation {quoted(relation)}"
        others = f" These do: {listed(sorted({way[3] for way in ways}), relation or '')}." * bool(ways)
        raise ProgramError(
            f"No {which} links nodes like {quoted(graph.names_of(row)[0][:100])} to "
            f"{'others' if kind is None else quoted(kind)}, so there is nothing to learn from.{others}"
        )
    *_, is_out, name, among_peers = max(fitting)
    if graph.directed is False or (graph.directed is None and name == DEFAULT_RELATION and among_peers):
        return name, "both"
    edges = graph.relations == graph.relation_names.index(name)
    # Where a node can be at either end, as with "follows", its links are those that it would make.
    is_out |= among_peers and bool(np.isin(graph.sources[edges], graph.targets[edges]).any())
    return name, "out" if is_out else "in"


@lru_cache(4)
def _model(graph: Graph, way: tuple[int, Direction]) -> LinkModel:
    from graphwright.graph_tools.linking import LinkModel, edges_along

    if not len(edges_along(graph, way)[0]):
        raise ProgramError("That relation joins no two nodes, so there is nothing to learn from.")
    return LinkModel(graph, way)


def _reason(graph: Graph, node: int, found: Prediction) -> str:
    parts = []
    if len(found.edges):
        path = _name(graph, node)
        for edge in found.edges:
            relation, is_forward = graph.relation_names[graph.relations[edge]], graph.sources[edge] == node
            node = int(graph.targets[edge] if is_forward else graph.sources[edge])
            path += f" --{relation}--> " if is_forward else f" <--{relation}-- "
            path += _name(graph, node)
        parts.append(path)
    if found.words:
        parts.append(f"both have the words {', '.join(found.words)}")
    return "; ".join(parts) or f"No short path joins them. Nodes with such a link to it: {found.links:,}"


def _name(graph: Graph, node: int) -> str:
    name = str(graph.names[node].as_py())
    return name if len(name) <= 60 else f"{name[:59]}…"


OPERATIONS = (
    Operation(
        "likely_links",
        "Predicts what one node should be linked to and is not, as for a recommendation. A table (id, name, "
        "relation, score, reason), the likeliest first.",
        (
            Parameter("of", "result", "The node."),
            Parameter(
                "relation", "relation", "If omitted, the one that the node has most of.", optional=True
            ),
            TYPE,
            Parameter(
                "direction", "choice", "Of the new links.", optional=True, choices=("out", "in", "both")
            ),
            Parameter("k", "count", "How many.", optional=True, default=10),
        ),
        likely_links,
    ),
)
