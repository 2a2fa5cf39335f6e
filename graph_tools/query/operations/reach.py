"""Operations that find what can be reached, and the one best path there."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import NO_INDICES, Direction, Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.operations.base import (
    OF,
    TYPE,
    Operation,
    Parameter,
    known_type,
    need_nodes,
)
from graphwright.graph_tools.query.operations.edges import (
    DIRECTION,
    END,
    FORWARDS,
    RELATION,
    START,
    checked_links,
)
from graphwright.graph_tools.query.operations.search import Tree, explore, meet
from graphwright.graph_tools.query.operations.ways import (
    CONDITIONS,
    COST,
    DETAIL,
    HOPS,
    MIN_HOPS,
    Figures,
    Way,
    way_of,
)
from graphwright.graph_tools.query.results import (
    ANSWER_LIMIT,
    Links,
    Nodes,
    Read,
    Result,
    Table,
    Traced,
    Trails,
)

_DISTANCE_WORK = 2_000_000_000
_ROUNDING = 1 + 1e-12
"""So that 0.1 and 0.2 are within 0.3."""


def reachable(
    graph: Graph,
    of: Result,
    relation: str | None,
    direction: Direction,
    node_type: str | None,
    hops: int | None,
    min_hops: int | None,
    cost: str | None,
    max_cost: Any,
    *conditions: Any,
) -> Nodes:
    start = need_nodes(of)
    checked_links(graph, start, relation, direction, None)
    way = way_of(graph, relation, direction, cost, *conditions)
    tree, rows = _reached(way, start.members, hops, min_hops, max_cost)
    members = tree.links.nodes[rows]
    if node_type is not None:
        members = members[graph.has_type(members, known_type(graph, node_type))]
    return reached_by(way, tree, start, members)


def reached_by(way: Way, tree: Tree, start: Nodes | None, members: Indices) -> Nodes:
    trails = Trails(replace(tree.links, parent=start, read=way.read), tree.before, members)
    return Nodes(members, grounds=(trails, *(Read(name, members) for name in way.read_on_nodes)))


def _reached(
    way: Way, starts: Indices, hops: int | None, min_hops: int | None, max_cost: Any
) -> tuple[Tree, Indices]:
    if max_cost is not None and (way.costs is None or isinstance(max_cost, str)):
        raise ProgramError("max_cost must be a number, and needs a cost.")
    tree = explore(
        way, starts, hops, np.inf if max_cost is None else max(-1, min(max_cost, 1e300)) * _ROUNDING
    )
    rows = tree.best()
    return tree, rows[tree.hops[rows] >= (min_hops or 0)]


def distances(
    graph: Graph,
    of: Result,
    relation: str | None,
    direction: Direction,
    hops: int | None,
    min_hops: int | None,
    cost: str | None,
    max_cost: Any,
    detail: str,
    *conditions: Any,
) -> Table:
    way = way_of(graph, relation, direction, cost, *conditions)
    starts = np.unique(way.links(need_nodes(of).members).origins)
    if len(starts) * (graph.node_count + (0 if hops else len(way.arcs.edges))) > _DISTANCE_WORK:
        raise ProgramError(f"The distances from {len(starts):,} nodes would take too long. Start from fewer.")
    found: list[tuple[np.ndarray, ...]] = [(*[NO_INDICES] * 3, np.empty(0))]
    chains, size = [], 0
    for start in starts:
        tree, rows = _reached(way, np.array([start]), hops, min_hops, max_cost)
        rows = rows[np.argsort(tree.links.nodes[rows])]
        found.append((np.full(len(rows), start), tree.links.nodes[rows], tree.hops[rows], tree.totals[rows]))
        if (size := size + len(rows)) > ANSWER_LIMIT:
            raise ProgramError(f"There are more than {ANSWER_LIMIT:,} such pairs of nodes. Start from fewer.")
        chains.append(Trails(tree.links, tree.before, tree.links.nodes[rows]).walked())
    sources, targets, steps, totals = map(np.concatenate, zip(*found, strict=True))
    columns = {"source_name": graph.names.take(sources), "target_name": graph.names.take(targets)}
    columns |= {"hops": steps.astype(np.int64)} | ({"total": totals} if cost else {})
    if detail == "full":
        columns |= {"source": graph.ids.take(sources), "target": graph.ids.take(targets)}
    parts = ([getattr(chain, part) for chain in chains] for part in ("edges", "origins", "nodes"))
    proof = way.proof(*(np.concatenate([NO_INDICES, *part]) for part in parts))
    return Table(pa.table(columns), size, lambda: Traced(proof))


def shortest_path(
    graph: Graph,
    start: Result,
    end: Result,
    relation: str | None,
    direction: Direction,
    hops: int | None,
    *conditions: Any,
) -> Nodes:
    first, last = need_nodes(start), need_nodes(end)
    if relation not in (None, *graph.relation_names):
        checked_links(graph, first, relation, direction, None)
    way = way_of(graph, relation, direction, None, *conditions)
    members, edges, _ = _best_path(way, first.members, last.members, hops)
    if not len(members):
        return Nodes(NO_INDICES)
    walked = Links(edges, members[:-1], members[1:], None, way.read)
    path = Nodes(members, (walked,), tuple(Read(name, members[1:-1]) for name in way.read_on_nodes))
    return replace(path, context=(first.only(members[:1]), path, last.only(members[-1:])))


def weighted_path(
    graph: Graph,
    start: Result,
    end: Result,
    weight: str,
    relation: str | None,
    direction: Direction,
    hops: int | None,
    *conditions: Any,
) -> Table:
    way = way_of(graph, relation, direction, weight, *conditions)
    nodes, edges, totals = _best_path(way, need_nodes(start).members, need_nodes(end).members, hops)
    data = pa.table({"name": graph.names.take(nodes), "step": np.arange(len(nodes)), "total": totals})
    proof = replace(way.proof(edges, nodes[:-1], nodes[1:]), members=nodes)
    return Table(data, len(data), lambda: Traced(proof))


def _best_path(way: Way, first: Indices, last: Indices, hops: int | None) -> tuple[Indices, Indices, Figures]:
    """Its nodes, its edges, and the cost so far at each node."""
    way, nothing = way.between(np.append(first, last)), (NO_INDICES, NO_INDICES, np.empty(0))
    if not (len(first) and len(last)):
        return nothing
    if (way.costs is None and way.times is None) or np.isin(first, last).any():
        nodes, edges = meet(way, first, last)
        return nothing if hops and len(edges) > hops else (nodes, edges, np.zeros(len(nodes)))
    tree = explore(way, first, hops)
    if not len(ends := np.flatnonzero(np.isin(tree.links.nodes, last))):
        return nothing
    rows = tree.rows_to(ends[tree.totals[ends].argmin()])
    links = tree.links.rows(rows)
    return np.append(links.origins[0], links.nodes), links.edges, np.append(0, tree.totals[rows])


_BOUNDS = (HOPS, MIN_HOPS, COST, Parameter("max_cost", "value", "The most that it may add up to.", True))
_WEIGHT = Parameter("weight", "attribute", 'The number on the edges, as "edge.X".')

OPERATIONS = (
    Operation(
        "reachable",
        "The other nodes that a relation leads to from a set, directly or in up to hops steps (any number if "
        "omitted), nearest first.",
        (OF, RELATION, DIRECTION, TYPE, *_BOUNDS, *CONDITIONS),
        reachable,
    ),
    Operation(
        "shortest_path",
        "The nodes, in order and with both ends, on a path with the fewest edges. Empty if there is none.",
        (START, END, RELATION, DIRECTION, HOPS, *CONDITIONS),
        shortest_path,
    ),
    Operation(
        "weighted_path",
        "The path with the least sum of a number on its edges, as a table (name, step, total so far).",
        (START, END, _WEIGHT, RELATION, FORWARDS, HOPS, *CONDITIONS),
        weighted_path,
    ),
    Operation(
        "distances",
        "A table (source_name, target_name, hops, and with a cost the least total) of all that each node "
        "of a set leads to. In full it also has their ids, source and target.",
        (OF, RELATION, FORWARDS, *_BOUNDS, DETAIL, *CONDITIONS),
        distances,
    ),
)
