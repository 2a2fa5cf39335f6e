"""What a graph holds: its types, relations and attributes, discovered from the data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.amounts import like_amounts, usable_amounts
from graphwright.graph_tools.graph.arrays import GraphArrays, Indices
from graphwright.graph_tools.graph.readings import are_moments
from graphwright.graph_tools.graph.values import Kind, kind_of, present, spell

EDGE_PREFIX = "edge."
_CHUNK = 4_000_000
_EXAMPLES = 3
_SAMPLED = 200


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: Kind
    examples: tuple[str, ...]


@dataclass(frozen=True)
class NodeType:
    name: str
    count: int
    """The nodes that have it, as their main type or not."""
    examples: tuple[str, ...]
    attributes: tuple[Attribute, ...]
    overlaps: tuple[str, ...] = ()
    """The other types that some of its nodes have."""


@dataclass(frozen=True)
class Relation:
    """One name can join several pairs of main types; each pair is a Relation, so an edge is in just one."""

    name: str
    source: str
    target: str
    count: int
    example: tuple[str, str]
    attributes: tuple[Attribute, ...]


@dataclass(frozen=True)
class Schema:
    nodes: int
    edges: int
    directed: bool | None
    types: tuple[NodeType, ...]
    relations: tuple[Relation, ...]

    def ways_from(self, types: Collection[str]) -> list[tuple[str, str, str]]:
        """Each (relation, direction, type reached) that leads away from nodes of these main types."""
        ways = [(r.name, "out", r.target) for r in self.relations if r.source in types]
        ways += [(r.name, "in", r.source) for r in self.relations if r.target in types]
        if self.directed is False:
            ways = [(relation, "both", reached) for relation, _, reached in ways]
        return list(dict.fromkeys(ways))

    def with_overlaps(self, types: Collection[str]) -> set[str]:
        """These types, and the others that their nodes may have."""
        return {*types, *(other for t in self.types if t.name in types for other in t.overlaps)}

    def attributes_of(self, types: Collection[str]) -> list[Attribute]:
        found = {a.name: a for t in self.types if t.name in types for a in t.attributes}
        return list(found.values())


def schema_from(stored: Mapping[str, Any]) -> Schema:
    """The reverse of `asdict`, after a passage through JSON."""

    def fields(record: Mapping[str, Any]) -> dict[str, Any]:
        found = {key: tuple(value) if isinstance(value, list) else value for key, value in record.items()}
        for key, kind in (("types", NodeType), ("relations", Relation), ("attributes", Attribute)):
            if key in found:
                found[key] = tuple(kind(**fields(item)) for item in found[key])
        return found

    return Schema(**fields(stored))


def discover_schema(graph: GraphArrays) -> Schema:
    types, count = [], len(graph.type_names)
    owners, codes = graph.typings(np.arange(graph.node_count))
    attributes = _attributes(graph.node_attributes, codes, count, owners if len(graph.other_types) else None)
    for name, rows, own in zip(graph.type_names, _groups(codes, count), attributes, strict=True):
        if len(nodes := owners[rows]):
            examples = tuple(graph.names_of(nodes[:_EXAMPLES]))
            overlaps = sorted(set(graph.all_types_of(nodes)) - {name}) if len(graph.other_types) else []
            types.append(NodeType(name, len(nodes), examples, own, tuple(overlaps)))
    return Schema(graph.node_count, graph.edge_count, graph.directed, tuple(types), _relations(graph))


def _relations(graph: GraphArrays) -> tuple[Relation, ...]:
    counts: Counter[int] = Counter()
    first: dict[int, int] = {}
    size = len(graph.type_names)
    for start in range(0, graph.edge_count, _CHUNK):
        rows = slice(start, start + _CHUNK)
        keys: Indices = graph.relations[rows].astype(np.int64)
        for ends in (graph.sources, graph.targets) if size > 1 else ():
            keys = keys * size + graph.node_types[ends[rows]]
        for key, row, count in zip(*np.unique(keys, return_index=True, return_counts=True), strict=True):
            counts[int(key)] += int(count)
            first.setdefault(int(key), start + int(row))
    attributes = _attributes(graph.edge_attributes, graph.relations, len(graph.relation_names))
    relations = []
    for key, row in sorted(first.items()):
        ends = np.array([graph.sources[row], graph.targets[row]])
        source, target = (graph.type_names[code] for code in graph.node_types[ends])
        head, tail = graph.names_of(ends)
        code = graph.relations[row]
        name = graph.relation_names[code]
        relations.append(Relation(name, source, target, counts[key], (head, tail), attributes[code]))
    return tuple(relations)


def _groups(codes: Indices, count: int) -> list[Indices]:
    ends = np.cumsum(np.bincount(codes, minlength=count))
    return list(np.split(np.argsort(codes, kind="stable"), ends)[:count])


def _attributes(
    columns: Mapping[str, pa.Array], codes: Indices, count: int, cells_at: Indices | None = None
) -> list[tuple[Attribute, ...]]:
    """For each type or relation. Each column is passed over once, however many of those there are.

    `cells_at` gives the row that each code belongs to, where a row can have several.
    """
    found: list[list[Attribute]] = [[] for _ in range(count)]
    for name, column in columns.items():
        valid = column.is_valid().to_numpy(zero_copy_only=False)
        filled = np.flatnonzero(valid if cells_at is None else valid[cells_at])
        filled = filled[np.argsort(codes[filled], kind="stable")]
        owners, starts, sizes = np.unique(codes[filled], return_index=True, return_counts=True)
        rows = filled[np.arange(len(filled)) - np.repeat(starts, sizes) < _SAMPLED]
        positions, values = present(column.take(rows if cells_at is None else cells_at[rows]))
        ends = np.searchsorted(codes[rows][positions], owners, "right").tolist()
        kind: Kind = "date" if are_moments(values) else kind_of(column)
        # Many small groups are quicker to go through in Python.
        cells = values.to_pylist() if len(values) < 20 * len(owners) else None
        alike = like_amounts(values) if kind == "text" else np.zeros(len(values), bool)
        for owner, start, end in zip(owners.tolist(), [0, *ends], ends, strict=False):
            own = pc.unique(values[start:end])[:_EXAMPLES].to_pylist() if cells is None else cells[start:end]
            if examples := tuple(map(spell, list(dict.fromkeys(own))[:_EXAMPLES])):
                numeric = alike[start:end].any() and usable_amounts(values[start:end]) is not None
                found[owner].append(Attribute(name, "number" if numeric else kind, examples))
    return list(map(tuple, found))
