"""Builds a Graph from node and edge columns, without a Python step per row."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.numbering import rows_in
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.progress import log

DEFAULT_TYPE = "node"
DEFAULT_RELATION = "linked_to"

Column: TypeAlias = "pa.Array | pa.ChunkedArray"

_TEXT = pa.large_string()


@dataclass(frozen=True)
class NodeColumns:
    """Columns of one length. Ids are text and never null; a null name or type gets the default."""

    ids: Column
    names: Column | None = None
    types: Column | None = None
    attributes: Mapping[str, Column] = field(default_factory=dict)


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

    The first row of a duplicate id is kept, an exactly repeated edge is kept once, and a node that only
    the edges mention is added. Each is counted in a warning.
    """
    listed = _first_of_each_id(nodes, origin) if nodes else NodeColumns(pa.array([], _TEXT))
    edges = _by_id(listed, edges, origin)
    ids, sources, targets = _number_ends(_plain(listed.ids, _TEXT), edges)
    if nodes and len(ids) > len(listed.ids):
        _report_unlisted(listed, ids[len(listed.ids) :], origin)
    relations, relation_names = _codes(edges.relations, len(sources), DEFAULT_RELATION)
    # Arrow keeps what it has freed, which NumPy cannot reuse for the sorts below.
    pa.default_memory_pool().release_unused()

    size, given = len(ids), len(sources)
    widths = size.bit_length(), len(relation_names).bit_length()
    attributes = {}
    if not edges.attributes and directed is not False and 2 * widths[0] + widths[1] < 64:
        sources, relations, targets = _sorted_triples(sources, relations, targets, *widths)
    else:
        rows = _edge_order(sources, relations, targets, edges.attributes, directed)
        sources, relations, targets = sources[rows], relations[rows], targets[rows]
        attributes = {name: _plain(column).take(rows) for name, column in edges.attributes.items()}
        del rows
    _report_repeats(given - len(sources), origin)

    types = None if listed.types is None else _padded(listed.types, size)
    node_types, type_names = _codes(types, size, DEFAULT_TYPE)
    if edges.end_types and not nodes and given and not np.isin(sources, targets).any():
        node_types, type_names = np.zeros_like(node_types), edges.end_types
        node_types[targets] = 1
    return Graph(
        ids=ids,
        names=ids if listed.names is None else pc.coalesce(_padded(listed.names, size).cast(_TEXT), ids),
        node_types=node_types,
        type_names=type_names,
        node_attributes={name: _padded(column, size) for name, column in listed.attributes.items()},
        sources=sources,
        targets=targets,
        relations=relations,
        relation_names=relation_names,
        edge_attributes=attributes,
        out_offsets=_offsets(sources, size),
        in_offsets=_offsets(targets, size),
        in_edges=_stable_order(targets),
        directed=directed,
        name=name,
    )


def redirected(graph: Graph, directed: bool | None, origin: str) -> Graph:
    """The graph with another direction. Without one, a pair that is listed both ways becomes one edge."""
    if directed == graph.directed:
        return graph
    changed = replace(graph, directed=directed)
    if directed is False:
        rows = _edge_order(graph.sources, graph.relations, graph.targets, graph.edge_attributes, directed)
        _report_repeats(graph.edge_count - len(rows), origin)
        sources, targets = graph.sources[rows], graph.targets[rows]
        changed = replace(
            changed,
            sources=sources,
            targets=targets,
            relations=graph.relations[rows],
            edge_attributes={name: column.take(rows) for name, column in graph.edge_attributes.items()},
            out_offsets=_offsets(sources, graph.node_count),
            in_offsets=_offsets(targets, graph.node_count),
            in_edges=_stable_order(targets),
        )
    elif "schema" in vars(graph):
        vars(changed)["schema"] = replace(graph.schema, directed=directed)
    vars(changed)["name_index"] = graph.name_index.for_graph(changed)
    return changed


def _report_repeats(count: int, origin: str) -> None:
    if count:
        log.warning("%s: dropped %s that exactly repeated another.", origin, counted(count, "edge"))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _plain(column: Column, as_type: pa.DataType | None = None) -> pa.Array:
    if as_type or pa.types.is_string(column.type):
        column = column.cast(as_type or _TEXT)
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def _padded(column: Column, size: int) -> pa.Array:
    column = _plain(column)
    missing = size - len(column)
    return pa.concat_arrays([column, pa.nulls(missing, column.type)]) if missing else column


def _first_of_each_id(nodes: NodeColumns, origin: str) -> NodeColumns:
    ids = _plain(nodes.ids)
    first = pc.index_in(ids, ids).to_numpy() == np.arange(len(ids))
    if first.all():
        return nodes
    log.warning(
        "%s: dropped %s with a duplicate id, such as %r; the first row of each id is kept.",
        origin,
        counted(int((~first).sum()), "node row"),
        ids[int(first.argmin())].as_py(),
    )
    names, types = (None if column is None else column.filter(first) for column in (nodes.names, nodes.types))
    return NodeColumns(
        ids.filter(first), names, types, {k: v.filter(first) for k, v in nodes.attributes.items()}
    )


def _by_id(listed: NodeColumns, edges: EdgeColumns, origin: str) -> EdgeColumns:
    """Edges that give no node's id, but give names that tell the nodes apart, are given the ids."""
    if listed.names is None or not len(edges.sources):
        return edges
    ids, names = _plain(listed.ids, _TEXT), _plain(listed.names, _TEXT)
    ends = [edges.sources, edges.targets]
    if any(pc.any(pc.is_in(ids, _plain(end[:1000], _TEXT))).as_py() for end in ends):
        return edges
    ends = [_plain(end, _TEXT) for end in ends]
    places = [pc.index_in(end, names) for end in ends]
    distinct = len(pc.unique(names.drop_null())) == len(names) - names.null_count
    if not distinct or sum(found.null_count for found in places) > len(ends[0]):
        return edges
    log.warning("%s: the edges refer to nodes by name, and not by id.", origin)
    sources, targets = (pc.coalesce(ids.take(found), end) for found, end in zip(places, ends, strict=True))
    return replace(edges, sources=sources, targets=targets)


def _number_ends(ids: pa.Array, edges: EdgeColumns) -> tuple[pa.Array, Indices, Indices]:
    """The ids, extended by those that only edges mention, and each edge's ends as rows of them."""
    ends = (edges.sources, edges.targets)
    rows = [rows_in(end, ids) for end in ends]
    if any(found.min(initial=0) < 0 for found in rows):
        unlisted = [end.filter(found < 0) if len(ids) else end for end, found in zip(ends, rows, strict=True)]
        added = pc.unique(pa.concat_arrays([pc.unique(part).cast(_TEXT) for part in unlisted]))
        for found, part in zip(rows, unlisted, strict=True):
            found[found < 0] = len(ids) + rows_in(part, added)
        ids = pa.concat_arrays([ids, added])
    return ids, rows[0], rows[1]


def _report_unlisted(listed: NodeColumns, added: pa.Array, origin: str) -> None:
    example = added[0].as_py()
    if listed.names is not None and pc.all(pc.is_in(added, _plain(listed.names, _TEXT))).as_py():
        raise InputError(
            f"{origin}: the edges refer to nodes by name, such as {example!r}, and not by id. "
            "Some nodes share a name or are given by id, so put ids in the edge table."
        )
    log.warning(
        "%s: added %s that the edges mention and the node table does not list, such as %r.",
        origin,
        counted(len(added), "node"),
        example,
    )


def _codes(column: Column | None, size: int, default: str) -> tuple[Indices, tuple[str, ...]]:
    """Each value as a position in the sorted distinct values."""
    if column is None or not size:
        return np.zeros(size, np.int8), (default,) if size else ()
    column = column.fill_null(default) if column.null_count else column
    names = pc.unique(column).sort()
    # Signed, so that sums with other indices never turn into floats.
    narrow = pa.from_numpy_dtype(np.min_scalar_type(-len(names) - 1))
    return _plain(pc.index_in(column, names), narrow).to_numpy(), tuple(names.to_pylist())


def _sorted_triples(
    sources: Indices, relations: Indices, targets: Indices, node_bits: int, relation_bits: int
) -> tuple[Indices, Indices, Indices]:
    """What `_edge_order` keeps of edges that have nothing else to carry, in one sort and with no lookups."""
    packed = sources.astype(np.int64)
    for bits, column in ((relation_bits, relations), (node_bits, targets)):
        packed <<= bits
        packed |= column
    packed.sort()
    first = np.ones(len(packed), bool)
    first[1:] = packed[1:] != packed[:-1]
    unpacked = []
    for bits, column in ((node_bits, targets), (relation_bits, relations), (node_bits, sources)):
        values = packed.astype(column.dtype)[first]
        values &= 2**bits - 1
        unpacked.append(values)
        packed >>= bits
    return unpacked[2], unpacked[1], unpacked[0]


def _edge_order(
    sources: Indices,
    relations: Indices,
    targets: Indices,
    attributes: Mapping[str, Column],
    directed: bool | None,
) -> Indices:
    """The rows to keep, sorted by source, relation and target."""
    rows = _sorted_rows(sources, relations, targets)
    if directed is not False:
        return rows[~_repeats(rows, (sources, relations, targets), attributes)]
    pairs = (np.minimum(sources, targets), relations, np.maximum(sources, targets))
    by_pair = _sorted_rows(*pairs)
    repeated = np.empty(len(rows), bool)
    repeated[by_pair] = _repeats(by_pair, pairs, attributes)
    return rows[~repeated[rows]]


def _sorted_rows(*keys: Indices) -> Indices:
    """A stable sort by the keys, the first counting most."""
    rows = _stable_order(keys[-1])
    for key in reversed(keys[:-1]):
        if key.any():
            rows = rows[_stable_order(key[rows])]
    return rows


def _stable_order(key: Indices) -> Indices:
    # Sorting key and row packed in one integer is several times faster than a stable argsort.
    packed = key.astype(np.int64)
    packed <<= 32
    packed |= np.arange(len(key), dtype=np.int32)
    packed.sort()
    return packed.astype(np.int32)


def _repeats(rows: Indices, keys: tuple[Indices, ...], attributes: Mapping[str, Column]) -> NDArray[np.bool_]:
    """Which of the sorted rows equal an earlier one in every key and attribute."""
    parallel = _same_as_previous(rows, keys)
    if not attributes or not parallel.any():
        return parallel
    places = np.flatnonzero(parallel | np.roll(parallel, -1))
    bundles = np.cumsum(~parallel[places], dtype=np.int32)
    values = (bundles, *(_value_codes(column.take(rows[places])) for column in attributes.values()))
    order = _sorted_rows(*values)
    repeated = np.zeros(len(rows), bool)
    repeated[places[order]] = _same_as_previous(order, values)
    return repeated


def _same_as_previous(rows: Indices, keys: tuple[Indices, ...]) -> NDArray[np.bool_]:
    same = np.ones(len(rows), bool)
    same[:1] = False
    for key in keys:
        ordered = key[rows]
        same[1:] &= ordered[1:] == ordered[:-1]
    return same


def _value_codes(column: Column) -> Indices:
    column = _plain(column)
    if pa.types.is_nested(column.type):
        # Arrow cannot hash lists. Only parallel edges come here.
        column = pa.array(map(repr, column.to_pylist()), _TEXT)
    return np.asarray(column.dictionary_encode(null_encoding="encode").indices)


def _offsets(ends: Indices, size: int) -> Indices:
    offsets = np.zeros(size + 1, np.int32)
    offsets[1:] = np.cumsum(np.bincount(ends, minlength=size))
    return offsets
