"""Makes one node of the rows that share an id, provided that nothing is lost by it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices

Column: TypeAlias = "pa.Array | pa.ChunkedArray"

TEXT = pa.large_string()


@dataclass(frozen=True)
class NodeColumns:
    """Columns of one length. Ids are text and never null; a null name or type gets the default."""

    ids: Column
    names: Column | None = None
    types: Column | None = None
    """Text, or lists of text that hold all of each node's labels."""
    attributes: Mapping[str, Column] = field(default_factory=dict)
    place: Callable[[int], str] | None = None
    """Where a row, counted from 0, stands in the source, such as "nodes.csv, line 7". For messages."""
    remedy: str = "Give each node an id of its own, or correct one of the rows."
    """What to do about rows that share an id and disagree."""
    exact_ids: bool = False
    """Whether ids that differ only in Unicode form are different nodes, as a database's keys are."""


def plain(column: Column, as_type: pa.DataType | None = None) -> pa.Array:
    if as_type or pa.types.is_string(column.type):
        column = column.cast(as_type or TEXT)
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def value_codes(column: Column) -> Indices:
    """Numbers that are equal where the values are."""
    column = plain(column)
    if pa.types.is_nested(column.type):
        column = pa.array(map(repr, column.to_pylist()), TEXT)  # Arrow cannot hash lists.
    return np.asarray(column.dictionary_encode(null_encoding="encode").indices)


def first_rows(ids: pa.Array, *, exact: bool) -> Indices:
    """For each id, the first row that has it, in any Unicode form unless `exact`."""
    keys = ids if exact else in_one_form(ids)
    return np.asarray(pc.index_in(keys, keys))


def in_one_form(texts: pa.Array) -> pa.Array:
    """For comparing texts, whichever way their accents are encoded."""
    return texts if is_ascii(texts) else pc.utf8_normalize(texts, "NFD")


def is_ascii(texts: pa.Array) -> bool:
    return bool(pc.all(pc.string_is_ascii(texts), min_count=0).as_py())


def one_row_each(nodes: NodeColumns, origin: str) -> NodeColumns:
    """Rows of one id may repeat each other, fill each other's gaps, and add to a list of labels."""
    ids = plain(nodes.ids, TEXT)
    first = first_rows(ids, exact=nodes.exact_ids)
    kept = np.flatnonzero(first == np.arange(len(ids)))
    if len(kept) == len(ids):
        return nodes
    shared = np.flatnonzero(np.bincount(first)[first] > 1)
    place = nodes.place or (lambda row: f"node row {row + 1}")

    def merged(what: str, column: Column) -> pa.Array:
        column = plain(column)
        filled = shared[np.asarray(column.take(shared).is_valid())]
        owners, earliest, groups = np.unique(first[filled], return_index=True, return_inverse=True)
        codes = value_codes(column.take(filled))
        if (differs := codes != codes[earliest][groups]).any():
            at = differs.argmax()
            rows = int(filled[earliest[groups[at]]]), int(filled[at])
            values = " and ".join(f"{str(column[row].as_py())[:80]!r} ({place(row)})" for row in rows)
            raise InputError(
                f"{origin}: two rows have the id {ids[rows[0]].as_py()[:80]!r} and disagree about {what}: "
                f"{values}. {nodes.remedy}"
            )
        chosen = np.arange(len(ids))
        chosen[owners] = filled[earliest]
        return column.take(chosen[kept])

    types = nodes.types
    if types is not None:
        types = (
            _joined(plain(types), first, kept)
            if pa.types.is_nested(types.type)
            else merged("its type", types)
        )
    return replace(
        nodes,
        ids=ids.take(kept),
        types=types,
        names=None if nodes.names is None else merged("its name", nodes.names),
        attributes={name: merged(repr(name), column) for name, column in nodes.attributes.items()},
    )


def _joined(lists: pa.Array, first: Indices, kept: Indices) -> pa.Array:
    owners = np.repeat(first, pc.list_value_length(lists).fill_null(0))
    order = np.argsort(owners, kind="stable")
    offsets = np.append(np.searchsorted(owners[order], kept), len(owners))
    return pa.LargeListArray.from_arrays(offsets, lists.flatten().take(order))
