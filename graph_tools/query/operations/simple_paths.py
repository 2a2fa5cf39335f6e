"""Lists the paths and the rings that meet no node twice."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, pairwise

import numpy as np

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.query.operations.networks import subgraph_of
from graphwright.graph_tools.query.operations.ways import REVERSE, Way
from graphwright.graph_tools.stopping import check_stop

_MOST_TRIED = 1_000_000
_YEN_WORK = 5_000_000
"""Yen's algorithm searches the graph again for each node of each path, and A* does so once."""
_CYCLE_EDGES = 1_000_000
_TIMED_WORK = 200_000_000


@dataclass(frozen=True, order=True)
class Path:
    total: float
    nodes: tuple[int, ...]
    edges: tuple[int, ...]


def best_paths(
    way: Way, first: Indices, last: Indices, wanted: int, least: int | None, most: int | None
) -> Iterator[Path]:
    """The best first. Paths that differ only in parallel edges are one."""
    way = way.between(np.append(first, last))
    is_plain = way.times is None and not least and not most and len(first) == len(last) == 1
    if is_plain and first[0] != last[0] and wanted * way.graph.edge_count <= _YEN_WORK:
        return _by_yen(way, int(first[0]), int(last[0]), wanted)
    return _best_first(way, first, last, least or 1, most, rings=False)


def rings_through(way: Way, start: int, least: int | None, most: int | None) -> Iterator[Path]:
    """The shortest first."""
    ends = np.array([start])
    way = way.between(ends)
    if _is_mutual(way) and most is None:
        way = _on_rings_with(way, start)
    found = _best_first(way, ends, ends, least or 1, most, rings=True)
    # To go to a neighbour and come back along a mutual link is no ring.
    return (ring for ring in found if len(ring.edges) != 2 or not _is_mutual(way))


def all_rings(way: Way, least: int | None, most: int | None) -> Iterator[Path]:
    import networkx

    way = way.between(np.empty(0, np.int64))
    if way.times is not None:
        starts = np.intersect1d(way.arcs.origins, way.arcs.nodes)
        if len(starts) * len(way.arcs.edges) > _TIMED_WORK:
            raise ProgramError("Rings in time through every node would take too long. Name some with of.")
        for start in starts.tolist():
            yield from rings_through(way, start, least, most)
        return
    edges = _edges_by_ends(way)
    network = (networkx.Graph if _is_mutual(way) else networkx.DiGraph)(sorted(edges))
    for ring in networkx.simple_cycles(network, most):
        check_stop()
        if len(ring) >= (least or 1):
            first = ring.index(min(ring))
            nodes = (*ring[first:], *ring[: first + 1])
            yield Path(len(ring), nodes, tuple(edges[pair] for pair in pairwise(nodes)))


def ring_key(way: Way, ring: Path) -> tuple[int, ...]:
    """The same wherever the ring is entered and, along mutual links, whichever way round it is taken."""
    first = ring.nodes.index(min(ring.nodes))
    nodes = (*ring.nodes[first:-1], *ring.nodes[: first + 1])
    return min(nodes, nodes[::-1]) if _is_mutual(way) else nodes


def _is_mutual(way: Way) -> bool:
    return way.direction == "both" or way.graph.directed is False


def _edges_by_ends(way: Way) -> dict[tuple[int, int], int]:
    arcs = way.arcs
    if (size := len(arcs.edges) // (1 + _is_mutual(way))) > _CYCLE_EDGES:
        raise ProgramError(
            f"This would work on {size:,} edges, and its limit is {_CYCLE_EDGES:,}. "
            "Name a smaller relation, or give both of and hops."
        )
    ends = zip(arcs.origins[::-1].tolist(), arcs.nodes[::-1].tolist(), strict=True)
    return dict(zip(ends, arcs.edges[::-1].tolist(), strict=True))


def _on_rings_with(way: Way, start: int) -> Way:
    """Beyond a node that all ways back must pass, a search would try every path in vain."""
    import networkx

    inside = np.zeros(way.graph.node_count, bool)
    for block in networkx.biconnected_components(networkx.Graph(list(_edges_by_ends(way)))):
        inside[list(block)] |= start in block
    return replace(way, passable=inside).between(np.array([start]))


def _by_yen(way: Way, start: int, end: int, wanted: int) -> Iterator[Path]:
    from scipy.sparse.csgraph import yen

    part = subgraph_of(way, np.array([start, end]))
    first, last = part.vertices(np.array([start, end])).tolist()
    for total, before in zip(*yen(part.matrix(), first, last, wanted, return_predecessors=True), strict=True):
        steps = [last]
        while steps[-1] != first:
            steps.append(before[steps[-1]])
        path = np.array(steps[::-1])
        edges = part.edges_between(path[:-1], path[1:])
        yield Path(float(total), tuple(part.nodes[path].tolist()), tuple(edges.tolist()))


def _best_first(
    way: Way, first: Indices, last: Indices, least: int, most: int | None, *, rings: bool
) -> Iterator[Path]:
    """A* over whole paths, for the bounds and the times that Yen's algorithm does not take."""
    from scipy.sparse.csgraph import dijkstra

    if not len(last):
        return
    back = replace(way, direction=REVERSE[way.direction]).matrix
    left = hops_left = dijkstra(
        back, indices=last, min_only=True, limit=np.inf if way.costs is not None else most or np.inf
    )
    if way.costs is not None and most:
        hops_left = dijkstra(back, indices=last, min_only=True, unweighted=True, limit=most)
    order, ends = count(), set(last.tolist())
    heap = [(0.0, 0, next(order), 0, Path(0.0, (start,), ())) for start in first.tolist()]
    earliest: dict[tuple[int, ...], int] = {}
    while heap:
        check_stop()
        *_, time, path = heapq.heappop(heap)
        is_new = path.nodes not in earliest
        if not is_new and earliest[path.nodes] <= time:
            continue
        earliest[path.nodes] = time
        if path.edges and path.nodes[-1] in ends:
            if is_new and len(path.edges) >= least:
                yield path
            if len(ends) == 1:
                continue
        links = way.links(np.array(path.nodes[-1:]))
        times = np.zeros(len(links.edges), np.int64) if way.times is None else way.times[links.edges]
        totals = path.total + (np.ones(len(times)) if way.costs is None else way.costs[links.edges])
        fit = hops_left[links.nodes] < (most or np.inf) - len(path.edges)
        fit &= way.times is None or times >= time + way.wait
        steps = (part[fit].tolist() for part in (links.edges, links.nodes, times, totals))
        for edge, node, late, total in zip(*steps, strict=True):
            if node in path.nodes[rings:]:
                continue
            if (tried := next(order)) > _MOST_TRIED:
                raise ProgramError("There are too many paths to try. Give fewer hops, or a condition.")
            longer = Path(total, (*path.nodes, node), (*path.edges, edge))
            # Of equal promise, the longest is nearest to its end.
            heapq.heappush(heap, (total + left[node], -len(longer.edges), tried, late, longer))
