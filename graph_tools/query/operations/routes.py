"""Operations whose results are tables of several paths: the best between two ends, and rings."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import Direction, Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.operations.base import Operation, Parameter, need_nodes
from graphwright.graph_tools.query.operations.edges import END, FORWARDS, RELATION, START
from graphwright.graph_tools.query.operations.simple_paths import (
    Path,
    all_rings,
    best_paths,
    ring_key,
    rings_through,
)
from graphwright.graph_tools.query.operations.ways import (
    CONDITIONS,
    COST,
    DETAIL,
    HOPS,
    MIN_HOPS,
    Way,
    way_of,
)
from graphwright.graph_tools.query.results import ANSWER_LIMIT, Result, Table, Traced

_UNASKED = 1000
"""More paths or rings than this are listed only if a number is given."""
_RING_WORK = 50_000_000


def paths(
    graph: Graph,
    start: Result,
    end: Result,
    relation: str | None,
    direction: Direction,
    k: int | None,
    hops: int | None,
    min_hops: int | None,
    cost: str | None,
    detail: str,
    *conditions: Any,
) -> Table:
    way, wanted = way_of(graph, relation, direction, cost, *conditions), min(k or _UNASKED + 1, ANSWER_LIMIT)
    ends = need_nodes(start).members, need_nodes(end).members
    found = list(islice(best_paths(way, *ends, wanted, min_hops, hops), wanted))
    if k is None and len(found) > _UNASKED:
        raise ProgramError(f"There are more than {_UNASKED:,} paths. Give k, or fewer hops.")
    return _table(way, sorted(found), detail, "path", "hops")


def cycles(
    graph: Graph,
    relation: str | None,
    limit: int | None,
    of: Result | None,
    direction: Direction,
    hops: int | None,
    min_hops: int | None,
    detail: str,
    *conditions: Any,
) -> Table:
    way = way_of(graph, relation, direction, None, *conditions)
    rings: Iterator[Path] = all_rings(way, min_hops, hops)
    if of is not None:
        starts = need_nodes(of).members.tolist()
        if (len(starts) - 1) * (graph.edge_count + graph.node_count) > _RING_WORK:
            raise ProgramError(f"The rings through {len(starts):,} nodes would take too long. Name fewer.")
        rings = heapq.merge(*(rings_through(way, start, min_hops, hops) for start in starts))
    found: dict[tuple[int, ...], Path] = {}
    for ring in rings:
        found.setdefault(ring_key(way, ring), ring)
        if len(found) == min(limit or _UNASKED + 1, ANSWER_LIMIT):
            break
    if limit is None and len(found) > _UNASKED:
        raise ProgramError(f"There are more than {_UNASKED:,} cycles. Give a limit, or use components.")
    return _table(way, sorted(found.values()), detail, "cycle", "length")


def _table(way: Way, found: list[Path], detail: str, noun: str, length: str) -> Table:
    def joined(parts: Iterator[Any]) -> Indices:
        return np.array([item for part in parts for item in part], np.int64)

    graph, sizes = way.graph, np.array([len(path.edges) for path in found], np.int64)
    columns: dict[str, Any]
    if detail == "full":
        # A ring's last node is its first.
        counts = sizes + (noun == "path")
        rows = np.arange(len(found)).repeat(counts)
        nodes = joined(path.nodes[:size] for path, size in zip(found, counts, strict=True))
        columns = {"number": rows + 1, length: sizes[rows], "step": joined(map(range, counts))}
        columns |= {"id": graph.ids.take(nodes), "name": graph.names.take(nodes)}
    else:
        rows = np.arange(len(found))
        names = [" -> ".join(graph.names_of(np.array(path.nodes))) for path in found]
        columns = {noun: pa.array(names, pa.large_string()), length: sizes}
    if way.costs is not None:
        columns["total"] = np.array([path.total for path in found], np.float64)[rows]
    proof = way.proof(
        joined(path.edges for path in found),
        joined(path.nodes[:-1] for path in found),
        joined(path.nodes[1:] for path in found),
    )
    return Table(pa.table(columns), len(rows), lambda: Traced(proof))


_K = Parameter("k", "count", "How many; all if omitted.", optional=True)
_LIMIT = Parameter("limit", "count", "Stop after finding this many.", optional=True)
_THROUGH = Parameter("of", "result", "Only the rings through one of these nodes.", optional=True)

OPERATIONS = (
    Operation(
        "paths",
        "A table (path, hops, and with a cost the total) of the k best paths that meet no node twice. "
        "In full: (number, hops, step, id, name).",
        (START, END, RELATION, FORWARDS, _K, HOPS, MIN_HOPS, COST, DETAIL, *CONDITIONS),
        paths,
    ),
    Operation(
        "cycles",
        "A table (cycle, length) of the paths that return to their start. With of, the shortest come first. "
        "In full: (number, length, step, id, name).",
        (RELATION, _LIMIT, _THROUGH, FORWARDS, HOPS, MIN_HOPS, DETAIL, *CONDITIONS),
        cycles,
    ),
)
