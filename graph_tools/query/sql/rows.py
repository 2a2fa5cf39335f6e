"""The rows of a relation's table. A row is an edge's number, or `~edge` for the edge seen from its target."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.schema import Relation
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.sql.tables import CHUNK


def edge_rows(
    graph: Graph, heads: Indices, parts: Sequence[Relation], *, mirrored: bool
) -> Iterator[Indices]:
    """Each edge of these parts of one relation once or, if `mirrored`, from both ends. See `head_codes`."""
    code, names = graph.relation_names.index(parts[0].name), graph.type_names
    pairs = [names.index(part.source) * len(names) + names.index(part.target) for part in parts]

    def fits(rows: Indices) -> NDArray[np.bool_]:
        near, far = (heads[graph.node_types[end_of(graph, target, rows)]] for target in (False, True))
        return np.isin(near * len(names) + far, pairs)

    for start in range(0, graph.edge_count, CHUNK):
        rows: Indices = start + np.flatnonzero(graph.relations[start : start + CHUNK] == code)
        if len(names) > 1:
            if graph.directed is False:
                rows = np.where(fits(rows), rows, ~rows)
            rows = rows[fits(rows)]
        if mirrored:
            rows = np.concatenate([rows, ~rows[end_of(graph, False, rows) != end_of(graph, True, rows)]])
        yield rows


def end_of(graph: Graph, target: bool, rows: Indices) -> Indices:
    near, far = (graph.targets, graph.sources) if target else (graph.sources, graph.targets)
    if rows.min(initial=0) >= 0:
        return near[rows]
    return np.where(rows >= 0, near[unsigned(rows)], far[unsigned(rows)])


def unsigned(rows: Indices) -> Indices:
    """The edges behind the rows."""
    return np.maximum(rows, ~rows)


def take_unsigned(cells: pa.Array, rows: Indices) -> pa.Array:
    return cells.take(unsigned(rows))
