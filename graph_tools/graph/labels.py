"""A node has all its labels as types. One of them, its main type, stands for it where only one fits."""

from __future__ import annotations

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices, pack_types

DEFAULT_TYPE = "node"

_MARKER = re.compile(r"_.*|(.*[:/#])?(NamedIndividual|Thing|Resource|Entity|Node)", re.DOTALL)


def is_marker(label: str) -> bool:
    """Whether tools put this label on nodes of every kind, as they do `__Entity__` and `owl:Thing`."""
    return _MARKER.fullmatch(label) is not None


def coded(
    column: pa.Array | pa.ChunkedArray | None, size: int, default: str
) -> tuple[Indices, tuple[str, ...]]:
    """Each value as a position in the sorted distinct values."""
    if column is None or not size:
        return np.zeros(size, np.int8), (default,) if size else ()
    column = column.fill_null(default) if column.null_count else column
    names = pc.unique(column).sort()
    # Signed, so that sums with other indices never turn into floats.
    narrow = pa.from_numpy_dtype(np.min_scalar_type(-len(names) - 1))
    return np.asarray(pc.index_in(column, names).cast(narrow)), tuple(names.to_pylist())


def coded_types(types: pa.Array | None, size: int) -> tuple[Indices, tuple[str, ...], Indices]:
    """`node_types`, `type_names` and `other_types`, from each node's label or list of labels.

    The main type is the first label that is no marker. A label that every node has beside another is one too.
    """
    if types is None or not pa.types.is_nested(types.type):
        return *coded(types, size, DEFAULT_TYPE), NO_INDICES
    labels = types.flatten().cast(pa.large_string())
    owners = np.repeat(np.arange(size), pc.list_value_length(types).fill_null(0))
    given = np.asarray(pc.not_equal(labels, "").fill_null(False))
    bare = np.flatnonzero(np.bincount(owners[given], minlength=size) == 0)
    owners = np.concatenate([owners[given], bare])
    labels = pa.concat_arrays([labels.filter(given), pa.nulls(len(bare), labels.type)])
    codes, names = coded(labels, len(labels), DEFAULT_TYPE)
    once = np.sort(np.unique(pack_types(codes, owners), return_index=True)[1])
    codes, owners = codes[once], owners[once]
    ranks = 2 * np.array([is_marker(name) for name in names], np.int8)
    if np.bincount(owners).min(initial=2) > 1:
        ranks += np.bincount(codes, minlength=len(names)) == size
    order = np.lexsort((ranks[codes], owners))
    codes, owners = codes[order], owners[order]
    main = np.diff(owners, prepend=-1) != 0
    return codes[main], names, np.sort(pack_types(codes[~main], owners[~main]))
