"""Builds a Graph from node and edge columns, without a Python step per row."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import UNDIRECTED, Indices
from graphwright.graph_tools.graph.edge_rows import edge_fields, in_order, is_listed_both_ways
from graphwright.graph_tools.graph.labels import DEFAULT_TYPE, coded, coded_types
from graphwright.graph_tools.graph.node_rows import (
    TEXT,
    Column,
    NodeColumns,
    first_rows,
    in_one_form,
    is_ascii,
    one_row_each,
    plain,
)
from graphwright.graph_tools.graph.numbering import rows_in
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.progress import log

__all__ = [
    "DEFAULT_RELATION",
    "DEFAULT_TYPE",
    "Column",
    "EdgeColumns",
    "NodeColumns",
    "build_graph",
    "counted",
    "redirected",
]

DEFAULT_RELATION = "linked_to"

HALVED = "Every edge is listed both ways and the graph is undirected, so each two such rows are one edge."
INTERNAL_IDS = "The ids are the database's own, and no property. In Cypher, elementId(n) gives them."
UNNAMED = "Nodes that have no name go by their ids."


@dataclass(frozen=True)
class EdgeColumns:
    """Columns of one length. The ends are node ids and never null; a null relation gets the default."""

    sources: Column
    targets: Column
    relations: Column | None = None
    attributes: Mapping[str, Column] = field(default_factory=dict)
    end_types: tuple[str, str] | None = None
    """What the sources and the targets are called. They are the nodes' types if no node is both."""


def build_graph(
    nodes: NodeColumns | None,
    edges: EdgeColumns,
    *,
    directed: bool | None,
    origin: str,
    name: str | None = None,
) -> Graph:
    """The graph of these columns. `origin` names the source in messages.

    Every row of `edges` is an edge. Rows of `nodes` that share an id are one node, and must not disagree.
    A node that only the edges mention is added.
    """
    listed = one_row_each(nodes, origin) if nodes else NodeColumns(pa.array([], TEXT))
    edges = _by_id(listed, edges, origin)
    ids, sources, targets = _number_ends(plain(listed.ids, TEXT), edges, exact=listed.exact_ids)
    size = len(ids)
    if nodes and size > len(listed.ids):
        _report_unlisted(listed, ids[len(listed.ids) :], origin)
    relations, relation_names = coded(edges.relations, len(sources), DEFAULT_RELATION)
    # Arrow keeps what it has freed, which NumPy cannot reuse for the sorts below.
    pa.default_memory_pool().release_unused()

    halve = directed is False and is_listed_both_ways(sources, relations, targets, edges.attributes)
    types = None if listed.types is None else _padded(listed.types, size)
    node_types, type_names, other_types = coded_types(types, size)
    if edges.end_types and not nodes and len(sources) and not np.isin(sources, targets).any():
        node_types, type_names = np.zeros_like(node_types), edges.end_types
        node_types[targets] = 1
    sources, relations, targets, attributes = in_order(
        sources, relations, targets, edges.attributes, halve=halve
    )
    return Graph(
        ids=ids,
        names=ids if listed.names is None else pc.coalesce(_padded(listed.names, size).cast(TEXT), ids),
        node_types=node_types,
        type_names=type_names,
        other_types=other_types,
        node_attributes={name: _padded(column, size) for name, column in listed.attributes.items()},
        relation_names=relation_names,
        **edge_fields(sources, relations, targets, attributes, size),
        directed=directed,
        name=name,
        notes=(HALVED,) * halve,
    )


def redirected(graph: Graph, directed: bool | None) -> Graph:
    """The graph with another direction. Without one, a list that has every edge both ways is halved."""
    if directed == graph.directed:
        return graph
    changed = replace(graph, directed=directed)
    edges = graph.sources, graph.relations, graph.targets, graph.edge_attributes
    if directed is False and is_listed_both_ways(*edges):
        halved = edge_fields(*in_order(*edges, halve=True), graph.node_count)
        changed = replace(changed, **halved, notes=(*graph.notes, HALVED))
    elif "schema" in vars(graph):
        vars(changed)["schema"] = replace(graph.schema, directed=directed)
    vars(changed)["name_index"] = graph.name_index.for_graph(changed)
    return changed


def with_undirected(edges: EdgeColumns, marks: NDArray[np.bool_]) -> tuple[EdgeColumns, str]:
    """A directed graph's edges, of which the marked ones go both ways, and a note that says so."""
    said = f"Among directed edges, {counted(int(marks.sum()), 'undirected edge')} can be followed both ways."
    return replace(edges, attributes={**edges.attributes, UNDIRECTED: pa.array(marks)}), said


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _padded(column: Column, size: int) -> pa.Array:
    column = plain(column)
    missing = size - len(column)
    return pa.concat_arrays([column, pa.nulls(missing, column.type)]) if missing else column


def _by_id(listed: NodeColumns, edges: EdgeColumns, origin: str) -> EdgeColumns:
    """Edges that give no node's id, but give names that tell the nodes apart, are given the ids."""
    if listed.names is None or not len(edges.sources):
        return edges
    ids, names = plain(listed.ids, TEXT), plain(listed.names, TEXT)
    ends = [edges.sources, edges.targets]
    if any(pc.any(pc.is_in(ids, plain(end[:1000], TEXT))).as_py() for end in ends):
        return edges
    ends = [plain(end, TEXT) for end in ends]
    names = in_one_form(names)
    places = [pc.index_in(in_one_form(end), names) for end in ends]
    distinct = len(pc.unique(names.drop_null())) == len(names) - names.null_count
    if not distinct or sum(found.null_count for found in places) > len(ends[0]):
        return edges
    log.info("%s: the edges refer to nodes by name, and not by id.", origin)
    sources, targets = (pc.coalesce(ids.take(found), end) for found, end in zip(places, ends, strict=True))
    return replace(edges, sources=sources, targets=targets)


def _number_ends(ids: pa.Array, edges: EdgeColumns, *, exact: bool) -> tuple[pa.Array, Indices, Indices]:
    """The ids, extended by those that only edges mention, and each edge's ends as rows of them."""
    ends = (edges.sources, edges.targets)
    rows = [rows_in(end, ids) for end in ends]
    if any(found.min(initial=0) < 0 for found in rows):
        unlisted = [end.filter(found < 0) if len(ids) else end for end, found in zip(ends, rows, strict=True)]
        added = pc.unique(pa.concat_arrays([pc.unique(part).cast(TEXT) for part in unlisted]))
        for found, part in zip(rows, unlisted, strict=True):
            found[found < 0] = len(ids) + rows_in(part, added)
        ids = pa.concat_arrays([ids, added])
        if not exact and not is_ascii(ids):
            first = first_rows(ids, exact=False)
            if not (kept := first == np.arange(len(ids))).all():
                numbers = (np.cumsum(kept, dtype=np.int32) - 1)[first]
                ids, rows = ids.filter(kept), [numbers[found] for found in rows]
    return ids, rows[0], rows[1]


def _report_unlisted(listed: NodeColumns, added: pa.Array, origin: str) -> None:
    """An end that the nodes do not list is a node of its own, unless it may well mean one that they do."""
    if listed.names is not None:
        named = added.filter(pc.is_in(in_one_form(added), in_one_form(plain(listed.names, TEXT))))
        if len(named):
            raise InputError(
                f"{origin}: the edges refer to nodes by name, such as {named[0].as_py()!r}, and not by id. "
                "Some nodes share a name or are given by id, so put ids in the edge table."
            )
    ids = plain(listed.ids, TEXT)
    alike = pc.index_in(_loosely(added), _loosely(ids))
    if alike.null_count < len(alike) and not listed.exact_ids:
        at = pc.index(alike.is_valid(), True).as_py()
        raise InputError(
            f"{origin}: an edge has the end {added[at].as_py()[:80]!r}, which is no node's id, but there is "
            f"a node {ids[alike[at].as_py()].as_py()[:80]!r}. Spell them alike, or list both as nodes."
        )
    log.warning(
        "%s: added %s that the edges mention and the node table does not list, such as %r.",
        origin,
        counted(len(added), "node"),
        added[0].as_py(),
    )


def _loosely(ids: pa.Array) -> pa.Array:
    """Without what typing and spreadsheets change: letter case, spaces around, and a number's idle zeros."""
    return pc.replace_substring_regex(pc.utf8_lower(pc.utf8_trim_whitespace(ids)), r"^0*(\d+)(\.0+)?$", r"\1")
