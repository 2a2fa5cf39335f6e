"""Finds the best way from some nodes to each of the others."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices, distinct
from graphwright.graph_tools.query.operations.ways import REVERSE, Figures, Way
from graphwright.graph_tools.query.results import Links
from graphwright.graph_tools.stopping import check_stop

_MOST_STEPS = 50_000_000


@dataclass(frozen=True, eq=False)
class Tree:
    """Each row is a step. A node has several where a longer way comes to it sooner, or for less."""

    links: Links
    before: Indices
    """The row that led to a row's origin, or -1 at a start."""
    hops: Indices
    totals: Figures

    def best(self) -> Indices:
        """For each node that was reached, its cheapest row, or else its first. The nearest come first."""
        order = np.lexsort((self.links.nodes, self.hops, self.totals))
        return order[np.sort(np.unique(self.links.nodes[order], return_index=True)[1])]

    def rows_to(self, row: int) -> Indices:
        rows = [row]
        while self.before[rows[-1]] >= 0:
            rows.append(self.before[rows[-1]])
        return np.array(rows[::-1])


def explore(way: Way, starts: Indices, hops: int | None = None, max_cost: float = np.inf) -> Tree:
    if way.costs is not None and hops is None and way.times is None and way.passable is None:
        return _by_dijkstra(way, starts, max_cost)
    return _by_levels(way, starts, hops, max_cost)


def _by_dijkstra(way: Way, starts: Indices, max_cost: float) -> Tree:
    from scipy.sparse.csgraph import dijkstra

    totals, previous, _ = dijkstra(
        way.matrix, indices=starts, return_predecessors=True, min_only=True, limit=max(0, max_cost)
    )
    rows = np.flatnonzero(previous[way.arcs.nodes] == way.arcs.origins)
    rows = rows[np.argsort(way.matrix.data[rows], kind="stable")]
    links = way.arcs.rows(rows[np.unique(way.arcs.nodes[rows], return_index=True)[1]])
    row_of = np.full(way.graph.node_count, -1)
    row_of[links.nodes] = np.arange(len(links.nodes))
    before = row_of[links.origins]
    hops, above = np.ones(len(before), np.int64), before.copy()
    while len(going := np.flatnonzero(above >= 0)):
        hops[going] += hops[above[going]]
        above[going] = above[above[going]]
    return Tree(links, before, hops, totals[links.nodes])


def _by_levels(way: Way, starts: Indices, hops: int | None, max_cost: float) -> Tree:
    """One hop at a time. No library's search takes a bound on the hops, or edges that follow in time."""
    nodes = distinct(starts.astype(np.int32))
    times: Indices = np.zeros(len(nodes), np.int64)
    rows, totals = np.full(len(nodes), -1), np.zeros(len(nodes))
    record, count = _Record(way, nodes), 0
    levels: list[tuple[np.ndarray, ...]] = [(*[NO_INDICES] * 5, np.empty(0))]
    while len(nodes) and len(levels) - 1 != hops:
        check_stop()
        links, at = _steps(way, nodes)
        late = np.zeros(len(at), np.int64) if way.times is None else way.times[links.edges]
        spent = totals[at] if way.costs is None else totals[at] + way.costs[links.edges]
        fit = spent <= max_cost if way.times is None else (spent <= max_cost) & (late >= times[at] + way.wait)
        kept = record.improved(links.nodes, late, spent, np.flatnonzero(fit))
        links, times, totals = links.rows(kept), late[kept], spent[kept]
        depth = np.full(len(kept), len(levels))
        levels.append((links.edges, links.origins, links.nodes, rows[at[kept]], depth, totals))
        on = slice(None) if way.passable is None else way.passable[links.nodes]
        nodes, rows, times, totals = (
            links.nodes[on],
            (count + np.arange(len(kept)))[on],
            times[on],
            totals[on],
        )
        count += len(kept)
    edges, origins, nodes, before, depth, totals = map(np.concatenate, zip(*levels, strict=True))
    return Tree(Links(edges, origins, nodes, None), before, depth, totals)


def _steps(way: Way, nodes: Indices) -> tuple[Links, Indices]:
    """The steps from nodes that are in order and may repeat, and the place of the node that each is from."""
    links = way.links(once := distinct(nodes))
    first = np.searchsorted(nodes, links.origins)
    if len(once) == len(nodes):
        return links, first
    sizes = np.searchsorted(nodes, links.origins, "right") - first
    if sizes.sum() > _MOST_STEPS:
        raise ProgramError("Too many ways differ in both time and cost. Give fewer hops, or a condition.")
    rows = np.arange(len(first)).repeat(sizes)
    return links.rows(rows), (first - sizes.cumsum() + sizes)[rows] + np.arange(len(rows))


class _Record:
    """The arrivals at each node that no other has beaten, in time and in cost."""

    def __init__(self, way: Way, starts: Indices) -> None:
        self._way = way
        self._least = np.full(way.graph.node_count, np.inf)
        self._least[starts] = -1
        self._first = np.empty(way.graph.node_count, np.int64)
        self._arrivals: list[np.ndarray] = [starts, np.zeros(len(starts), np.int64), np.zeros(len(starts))]

    def improved(self, nodes: Indices, times: Indices, totals: Figures, rows: Indices) -> Indices:
        """Those of the rows that are such arrivals, in the order of their nodes."""
        if self._way.times is not None and self._way.costs is not None:
            return rows[self._unbeaten([nodes[rows], times[rows], totals[rows]])]
        figures = totals if self._way.times is None else times
        rows = rows[figures[rows] < self._least[nodes[rows]]]
        np.minimum.at(self._least, nodes[rows], figures[rows].astype(np.float64))
        rows = rows[figures[rows] == self._least[nodes[rows]]]
        self._first[nodes[rows[::-1]]] = rows[::-1]
        return self._first[distinct(nodes[rows])]

    def _unbeaten(self, new: list[np.ndarray]) -> Indices:
        known = len(self._arrivals[0])
        nodes, times, totals = map(np.concatenate, zip(self._arrivals, new, strict=True))
        order = np.lexsort((totals, times, nodes))
        # Each node's keys lie below those of the node before, so one running minimum serves all.
        keys = np.unique(totals, return_inverse=True)[1][order] - nodes[order].astype(np.int64) * len(order)
        kept = order[np.append(True, keys[1:] < np.minimum.accumulate(keys)[:-1])]
        self._arrivals = [nodes[kept], times[kept], totals[kept]]
        return np.asarray(kept[kept >= known] - known)


def meet(way: Way, first: Indices, last: Indices) -> tuple[Indices, Indices]:
    """The nodes and edges of a path with the fewest edges, whatever their times."""
    # A search from one end alone would cross most of a large graph. Here the cheaper end goes next.
    ahead, behind = _End(way, first), _End(replace(way, direction=REVERSE[way.direction]), last)
    met = first[behind.seen[first]]
    while not len(met):
        check_stop()
        near, far = (ahead, behind) if ahead.cost() <= behind.cost() else (behind, ahead)
        if not len(near.advance()):
            return NO_INDICES, NO_INDICES
        met = near.frontier[far.seen[near.frontier]]
    (before, edges_before), (after, edges_after) = ahead.way_back(met[0]), behind.way_back(met[0])
    return np.array([*before[::-1], *after[1:]]), np.array([*edges_before[::-1], *edges_after], np.int64)


class _End:
    """A breadth-first search that goes one level at a time."""

    def __init__(self, way: Way, start: Indices) -> None:
        self._way, self.frontier = way, start
        self._levels: list[Links] = []
        self.seen = np.zeros(way.graph.node_count, dtype=bool)
        self.seen[start] = True

    def cost(self) -> int:
        return int(self._way.graph.degrees[self.frontier].sum())

    def advance(self) -> Indices:
        self._levels.append(links := self._way.links(self.frontier))
        self.frontier = distinct(links.nodes[~self.seen[links.nodes]])
        self.seen[self.frontier] = True
        return self.frontier

    def way_back(self, node: int) -> tuple[list[int], list[int]]:
        """The nodes and the edges from a node of the frontier to the start."""
        nodes, edges = [node], []
        for level in reversed(self._levels):
            row = (level.nodes == nodes[-1]).argmax()
            edges.append(level.edges[row])
            nodes.append(level.origins[row])
        return nodes, edges
