"""Puts edges in the store's order. Every row is an edge, unless an undirected list has them all both ways."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.node_rows import Column, plain, value_codes


def edge_fields(
    sources: Indices, relations: Indices, targets: Indices, attributes: Mapping[str, Column], size: int
) -> dict[str, Any]:
    """A graph's fields for edges that are sorted by source, among `size` nodes."""
    return {
        "sources": sources,
        "relations": relations,
        "targets": targets,
        "edge_attributes": attributes,
        "out_offsets": _offsets(sources, size),
        "in_offsets": _offsets(targets, size),
        "in_edges": _stable_order(targets),
    }


def in_order(
    sources: Indices, relations: Indices, targets: Indices, attributes: Mapping[str, Column], *, halve: bool
) -> tuple[Indices, Indices, Indices, Mapping[str, Column]]:
    """Sorted by source, relation and target. `halve` keeps one of each edge that is listed both ways."""
    node_bits = int(max(sources.max(initial=0), targets.max(initial=0))).bit_length()
    relation_bits = int(relations.max(initial=0)).bit_length()
    if not attributes and not halve and 2 * node_bits + relation_bits < 64:
        return *_sorted_triples(sources, relations, targets, node_bits, relation_bits), {}
    rows = _sorted_rows(sources, relations, targets)
    if halve:
        rows = rows[(sources <= targets)[rows]]
    taken = {name: plain(column).take(rows) for name, column in attributes.items()}
    return sources[rows], relations[rows], targets[rows], taken


def is_listed_both_ways(
    sources: Indices, relations: Indices, targets: Indices, attributes: Mapping[str, Column]
) -> bool:
    """Whether each row, loops aside, has a row of its own that differs only in having the ends swapped."""
    if not np.array_equal(np.bincount(sources), np.bincount(targets)):
        return False
    there, back = np.flatnonzero(sources < targets), np.flatnonzero(sources > targets)
    if not len(there) or len(there) != len(back):
        return False
    keys = (np.minimum(sources, targets), np.maximum(sources, targets), relations)
    columns = (*keys, *map(value_codes, attributes.values()))
    there, back = (rows[_sorted_rows(*(column[rows] for column in columns))] for rows in (there, back))
    return all(np.array_equal(column[there], column[back]) for column in columns)


def _sorted_triples(
    sources: Indices, relations: Indices, targets: Indices, node_bits: int, relation_bits: int
) -> tuple[Indices, Indices, Indices]:
    """Edges that have nothing else to carry take one sort and no lookups."""
    packed = sources.astype(np.int64)
    for bits, column in ((relation_bits, relations), (node_bits, targets)):
        packed <<= bits
        packed |= column
    packed.sort()
    unpacked = []
    for bits, column in ((node_bits, targets), (relation_bits, relations), (node_bits, sources)):
        values = packed.astype(column.dtype)
        values &= 2**bits - 1
        unpacked.append(values)
        packed >>= bits
    return unpacked[2], unpacked[1], unpacked[0]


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


def _offsets(ends: Indices, size: int) -> Indices:
    offsets = np.zeros(size + 1, np.int32)
    offsets[1:] = np.cumsum(np.bincount(ends, minlength=size))
    return offsets
