"""Immutable adjacency arrays with columnar attributes."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphwright.graph_tools.graph.source_tables import SourceTable
from graphwright.graph_tools.graph.texts import is_text

Indices = NDArray[np.integer[Any]]
Direction = Literal["out", "in", "both"]

NO_INDICES: Indices = np.empty(0, dtype=np.int32)

UNDIRECTED = "undirected"
"""The attribute that marks the edges of a directed graph that can be followed both ways."""


@dataclass(frozen=True, eq=False, repr=False)
class GraphArrays:
    """The nodes and edges themselves, from which the schema and the name index are derived.

    Nodes and edges are known by their row numbers. Edges are sorted by source, so the edges that
    leave node `n` are rows `out_offsets[n]:out_offsets[n + 1]`, and those that reach it are
    `in_edges[in_offsets[n]:in_offsets[n + 1]]`. An undirected edge is stored once.

    An attribute is an Arrow column of large_string, int64, float64, bool, date32 or timestamp values, or
    of lists of one of those. A missing value is null.
    """

    ids: pa.Array
    names: pa.Array
    node_types: Indices
    """Each node's main type. A node can have more, so ask `has_type` or `nodes_of_type` who has one."""
    type_names: tuple[str, ...]
    node_attributes: Mapping[str, pa.Array]
    sources: Indices
    targets: Indices
    relations: Indices
    relation_names: tuple[str, ...]
    edge_attributes: Mapping[str, pa.Array]
    out_offsets: Indices
    in_offsets: Indices
    in_edges: Indices
    directed: bool | None
    """None when the source does not say, as in a plain edge table."""
    name: str | None = None
    """The resolved path, or a NetworkX graph's own name. Memory is kept under it, and so outlives edits."""
    tables: tuple[SourceTable, ...] = ()
    """Empty unless it was made from related tables."""
    other_types: Indices = field(default_factory=lambda: NO_INDICES)
    """The types that nodes have beside their main one, as sorted results of `pack_types`."""
    source_data: Mapping[str, pa.RecordBatch] = field(default_factory=dict)
    """A database's exact columns and views, in any Arrow type, for SQL to show."""
    notes: tuple[str, ...] = ()
    """What the reader chose, or did not read."""

    @property
    def node_count(self) -> int:
        return len(self.ids)

    @property
    def edge_count(self) -> int:
        return len(self.sources)

    def __repr__(self) -> str:
        return f"<Graph with {self.node_count:,} nodes and {self.edge_count:,} edges>"

    def edges_at(self, nodes: Indices, direction: Literal["out", "in"]) -> Indices:
        """The rows of the edges that leave, or reach, any of the nodes."""
        if direction == "out":
            return _ranges(self.out_offsets, nodes)
        return self.in_edges.take(_ranges(self.in_offsets, nodes))

    @cached_property
    def two_way(self) -> Indices:
        """The rows of a directed graph's undirected edges, loops aside."""
        marks = self.edge_attributes.get(UNDIRECTED)
        if not self.directed or marks is None or not pa.types.is_boolean(marks.type):
            return NO_INDICES
        return np.flatnonzero(np.asarray(marks.fill_null(False)) & (self.sources != self.targets))

    def ids_of(self, nodes: Indices) -> list[str]:
        return _texts_at(self.ids, nodes)

    def names_of(self, nodes: Indices) -> list[str]:
        return _texts_at(self.names, nodes)

    def types_of(self, nodes: Indices) -> list[str]:
        """The distinct main types among the nodes."""
        return [self.type_names[code] for code in np.flatnonzero(np.bincount(self.node_types[nodes]))]

    def all_types_of(self, nodes: Indices) -> list[str]:
        """Every type that any of the nodes has, the main ones first."""
        others = np.unique(self.typings(nodes)[1][len(nodes) :])
        return list(dict.fromkeys([*self.types_of(nodes), *(self.type_names[code] for code in others)]))

    def types_at(self, node: int) -> list[str]:
        """One node's types, the main one first."""
        codes = self.typings(np.array([node]))[1] if len(self.other_types) else [self.node_types[node]]
        return [self.type_names[code] for code in codes]

    def typings(self, nodes: Indices) -> tuple[Indices, Indices]:
        """Each type of each node, as a position in `nodes` and a type's code. The main types come first."""
        places = np.arange(len(nodes))
        if not len(self.other_types):
            return places, self.node_types[nodes]
        offsets, codes = self._other_types_by_node
        more = np.repeat(places, offsets[nodes + 1] - offsets[nodes])
        return np.append(places, more), np.append(self.node_types[nodes], codes[_ranges(offsets, nodes)])

    def type_lists(self, nodes: Indices) -> pa.Array:
        """Each node's types as a list, the main one first."""
        places, codes = self.typings(nodes)
        names = pa.array(self.type_names, pa.large_string()).take(codes[np.argsort(places, kind="stable")])
        return pa.ListArray.from_arrays(np.append(0, np.bincount(places).cumsum()).astype(np.int32), names)

    def has_type(self, nodes: Indices, name: str) -> NDArray[np.bool_]:
        code = self.type_names.index(name)
        found: NDArray[np.bool_] = self.node_types.take(nodes) == code
        return found | np.isin(nodes, others) if len(others := self._also_of_type(code)) else found

    def nodes_of_type(self, name: str) -> Indices:
        code = self.type_names.index(name)
        found = self.node_types == code
        found[self._also_of_type(code)] = True
        return np.flatnonzero(found)

    def _also_of_type(self, code: int) -> Indices:
        start, end = np.searchsorted(self.other_types, [code << 32, (code + 1) << 32])
        return unpack_types(self.other_types[start:end])[1]

    @cached_property
    def _other_types_by_node(self) -> tuple[Indices, Indices]:
        codes, nodes = unpack_types(self.other_types)
        offsets = np.append(0, np.bincount(nodes, minlength=self.node_count).cumsum())
        return offsets, codes[np.argsort(nodes, kind="stable")]

    def triples(self, edges: Indices) -> list[list[str]]:
        """Edges as `[source id, relation, target id]`, in their stored direction."""
        relations = [self.relation_names[code] for code in self.relations[edges]]
        rows = zip(self.ids_of(self.sources[edges]), relations, self.ids_of(self.targets[edges]), strict=True)
        return [list(row) for row in rows]

    @cached_property
    def degrees(self) -> Indices:
        return np.diff(self.out_offsets) + np.diff(self.in_offsets)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all but the name and the notes, the same in every process. Caches are keyed by it."""
        nodes, edges = self.node_attributes, self.edge_attributes
        labels = [self.directed, self.type_names, self.relation_names, list(nodes), list(edges)]
        digest = hashlib.sha256(json.dumps([self.node_count, self.edge_count, labels, *self.tables]).encode())
        # The offsets and `in_edges` follow from these.
        for codes in (self.node_types, self.sources, self.targets, self.relations):
            digest.update(np.ascontiguousarray(codes, "<i4").data)
        for column in (self.ids, self.names, *nodes.values(), *edges.values()):
            for part in _content(column):
                digest.update(part)
        digest.update(np.ascontiguousarray(self.other_types, "<i8").data)
        for name, batch in self.source_data.items():
            digest.update(json.dumps([name, batch.num_rows, batch.schema.names]).encode())
            for column in batch.columns:
                digest.update(_serialised(column))
        return digest.hexdigest()[:32]


def pack_types(codes: Indices, nodes: Indices) -> Indices:
    """Each (type, node) as one number, which sorts by type and then by node."""
    return codes.astype(np.int64) << 32 | nodes


def unpack_types(packed: Indices) -> tuple[Indices, Indices]:
    return (packed.astype(np.int64) >> 32).astype(np.int32), packed.astype(np.int32)


def distinct(rows: Indices) -> Indices:
    """`np.unique` for row numbers, and many times faster on the millions that lie behind a hub."""
    if not len(rows):
        return rows
    if (size := int(rows.max()) + 1) < 16 * len(rows):
        seen = np.zeros(size, bool)
        seen[rows.astype(np.intp, copy=False)] = True
        return seen.nonzero()[0].astype(rows.dtype)
    ordered, first = np.sort(rows), np.ones(len(rows), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return ordered.compress(first)


def _content(column: pa.Array) -> Iterator[Any]:
    """A column's values as bytes. Raw buffers would also hold what lies under nulls and outside a slice."""
    import pyarrow.compute as pc

    yield f"{column.type} {len(column)} {column.null_count};".encode()
    if column.null_count:
        yield column.is_null().to_numpy(zero_copy_only=False)
        column = column.drop_null()
    if not len(column):
        return
    if pa.types.is_nested(column.type):
        yield pc.list_value_length(column).to_numpy()
        yield from _content(column.flatten())
    elif is_text(column.type):
        column = column.cast(pa.large_string())
        _, offsets, text = column.buffers()
        ends = np.frombuffer(offsets, np.int64, len(column) + 1, 8 * column.offset)
        yield np.diff(ends)
        yield text[int(ends[0]) : int(ends[-1])]
    else:
        yield column.to_numpy(zero_copy_only=False).view(np.uint8)


def _serialised(column: pa.Array) -> pa.Buffer:
    """The bytes of a column of any type."""
    batch, sink = pa.record_batch([column], [""]), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return sink.getvalue()


def _ranges(offsets: Indices, nodes: Indices) -> Indices:
    """The concatenation of `range(offsets[n], offsets[n + 1])` over the nodes."""
    starts = offsets.take(nodes)
    sizes = offsets.take(nodes + 1) - starts
    ends = sizes.cumsum()
    if not len(ends):
        return NO_INDICES
    rows: Indices = (starts - ends + sizes).repeat(sizes)
    rows += np.arange(ends[-1])
    return rows


def _texts_at(column: pa.Array, nodes: Indices) -> list[str]:
    """A call of `take` costs as much as reading about eight values one by one."""
    if len(nodes) < 8:
        return [column[int(node)].as_py() for node in nodes]
    return list(column.take(nodes).to_pylist())
