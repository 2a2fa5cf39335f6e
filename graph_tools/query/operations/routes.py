"""Operations whose results are tables of paths: the lightest path, distances and cycles."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import NO_INDICES, Direction, Indices, distinct
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.operations.base import OF, Operation, Parameter, need_nodes
from graphwright.graph_tools.query.operations.edges import END, FORWARDS, RELATION, START
from graphwright.graph_tools.query.operations.networks import Subgraph, subgraph
from graphwright.graph_tools.query.results import ANSWER_LIMIT, Links, Nodes, Result, Table, Traced
from graphwright.graph_tools.stopping import check_stop

_PATH_EDGES = 20_000_000
_CYCLE_EDGES = 1_000_000
_DISTANCE_WORK = 2_000_000_000
_CELLS = 4_000_000
_CYCLES = 1000


def weighted_path(
    graph: Graph, start: Result, end: Result, weight: str, relation: str | None, direction: Direction
) -> Table:
    from scipy.sparse.csgraph import dijkstra

    first, last = need_nodes(start), need_nodes(end)
    part = subgraph(
        graph, relation, direction, _PATH_EDGES, np.concatenate([first.members, last.members]), weight
    )
    path, totals, ends = NO_INDICES, np.empty(0), part.vertices(last.members)
    if len(first) and len(last):
        starts = part.vertices(first.members)
        totals, before, _ = dijkstra(part.matrix(), indices=starts, return_predecessors=True, min_only=True)
        steps = [ends[totals[ends].argmin()]] if np.isfinite(totals[ends]).any() else []
        while steps and before[steps[-1]] >= 0:
            steps.append(before[steps[-1]])
        path = np.array(steps[::-1], dtype=np.int64)
    name = weight if weight in graph.edge_attributes else weight.removeprefix(EDGE_PREFIX)
    nodes = part.nodes[path]
    walked = Links(part.edges_between(path[:-1], path[1:]), nodes[:-1], nodes[1:], None, (name,))
    data = pa.table({"name": graph.names.take(nodes), "step": np.arange(len(path)), "total": totals[path]})
    return Table(data, len(data), lambda: Traced(Nodes(nodes, grounds=(walked,))))


def distances(graph: Graph, of: Result, relation: str | None, direction: Direction) -> Table:
    from scipy.sparse.csgraph import dijkstra

    nodes = need_nodes(of)
    part = subgraph(graph, relation, direction, _PATH_EDGES, nodes.members)
    starts = np.intersect1d(part.vertices(nodes.members), part.tails)
    if len(starts) * (len(part.edges) + len(part.nodes)) > _DISTANCE_WORK:
        raise ProgramError(f"The distances from {len(starts):,} nodes would take too long. Start from fewer.")
    matrix, found, size = (
        part.matrix(),
        [np.empty((3, 0), np.int64)],
        max(1, _CELLS // max(1, len(part.nodes))),
    )
    for some in (starts[at : at + size] for at in range(0, len(starts), size)):
        check_stop()
        hops = dijkstra(matrix, indices=some, unweighted=True)
        rows, reached = np.nonzero(np.isfinite(hops) & (hops > 0))
        found.append(
            np.stack([part.nodes[some[rows]], part.nodes[reached], hops[rows, reached].astype(np.int64)])
        )
        if sum(each.shape[1] for each in found) > ANSWER_LIMIT:
            raise ProgramError(f"There are more than {ANSWER_LIMIT:,} such pairs of nodes. Start from fewer.")
    sources, targets, steps = np.concatenate(found, axis=1)
    data = pa.table(
        {"source_name": graph.names.take(sources), "target_name": graph.names.take(targets), "hops": steps}
    )
    if len(starts) == 1:
        return Table(data, len(data), partial(_chains_from, part, int(starts[0])))
    note = "The chains behind these distances are not shown: shortest_path gives the one between two nodes."
    return Table(data, len(data), lambda: Traced(Nodes(NO_INDICES), note))


def _chains_from(part: Subgraph, start: int) -> Traced:
    from scipy.sparse.csgraph import breadth_first_order

    order, before = breadth_first_order(part.matrix(), start)
    tails, heads = before[order[1:]], order[1:]
    walked = Links(part.edges_between(tails, heads), part.nodes[tails], part.nodes[heads], None)
    return Traced(Nodes(part.nodes[heads], grounds=(walked,)))


def cycles(graph: Graph, relation: str | None, limit: int | None) -> Table:
    part = subgraph(graph, relation, "out", _CYCLE_EDGES)
    found = list(islice(_cycles(part, graph.directed is False), min(limit or _CYCLES + 1, ANSWER_LIMIT)))
    if limit is None and len(found) > _CYCLES:
        raise ProgramError(f"There are more than {_CYCLES:,} cycles. Give a limit, or use components.")
    rings = sorted(
        (np.roll(ring, -int(np.argmin(ring))) for ring in found), key=lambda r: (len(r), r.tolist())
    )
    names = [" -> ".join(graph.names_of(part.nodes[np.append(ring, ring[0])])) for ring in rings]
    tails = np.concatenate([NO_INDICES, *rings])
    heads = np.concatenate([NO_INDICES, *(np.roll(ring, -1) for ring in rings)])
    walked = Links(part.edges_between(tails, heads), part.nodes[tails], part.nodes[heads], None)
    data = pa.table(
        {"cycle": pa.array(names, pa.large_string()), "length": np.array(list(map(len, rings)), int)}
    )
    return Table(data, len(data), lambda: Traced(Nodes(distinct(walked.nodes), grounds=(walked,))))


def _cycles(part: Subgraph, undirected: bool) -> Iterator[Indices]:
    import networkx

    arcs = list(zip(part.tails.tolist(), part.heads.tolist(), strict=True))
    for ring in networkx.simple_cycles(networkx.Graph(arcs) if undirected else networkx.DiGraph(arcs)):
        check_stop()
        yield np.array(ring)


OPERATIONS = (
    Operation(
        "weighted_path",
        "The path with the least sum of a number on its edges, as a table (name, step, total so far).",
        (
            START,
            END,
            Parameter("weight", "attribute", 'The number on the edges, as "edge.X".'),
            RELATION,
            FORWARDS,
        ),
        weighted_path,
    ),
    Operation(
        "distances",
        "A table (source_name, target_name, hops) of all that each node of a set leads to, at any depth.",
        (OF, RELATION, FORWARDS),
        distances,
    ),
    Operation(
        "cycles",
        "A table (cycle, length) of the paths that return to their start.",
        (RELATION, Parameter("limit", "count", "Stop after finding this many.", optional=True)),
        cycles,
    ),
)
