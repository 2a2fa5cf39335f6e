"""Chooses the columns that count as evidence, and finds those that give the label away."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.labelling.columns import Column, read_column
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.stopping import check_stop

_BOOKKEEPING = re.compile(r"(^|[\W_])(labels?|truth|predict(ed|ions?)|split\d*|mask)([\W_]|$)", re.IGNORECASE)
_ENOUGH = 12
"""Fewer labels than this can match a column by chance."""
_SAMPLE = 5000
_MISTAKES = 0.04
"""A column gives the label away if it leaves at most this share of the errors of naming the largest class."""


@dataclass(frozen=True, eq=False)
class Selection:
    used: tuple[Column, ...] = ()
    named: bool = False
    """Whether the user chose them. Only then may a model see them."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Why, for each of the others."""
    telling: tuple[str, ...] = ()
    """The columns, used or not, that give the label away."""


def select(
    offered: Mapping[str, pa.Array],
    labelled: Indices,
    labels: Sequence[str],
    wanted: Indices,
    *,
    named: bool,
) -> Selection:
    """`labels` are those of the `labelled` nodes, and `wanted` are the nodes like them that have none.

    A copy of the labels holds the hidden ones too, so it is used only if it is named.
    """
    sample = np.random.default_rng(0).permutation(len(labelled))[:_SAMPLE]
    nodes, names = labelled[sample], [labels[at] for at in sample]
    codes = np.unique(names, return_inverse=True)[1]
    used, left_out, telling = [], {}, []
    for name, values in offered.items():
        check_stop()
        column = read_column(name, values, insisted=named)
        if isinstance(column, str):
            if named:
                raise InputError(
                    f"The column {quoted(name)} cannot be a feature: {column}. Prose goes with --text."
                )
            left_out[name] = column
            continue
        values_at = _value_codes(column, nodes)
        settles = _settles(column, values_at, codes)
        copy = _spells_out(column, nodes, names) or (settles and len(set(values_at)) <= codes.max() + 2)
        if copy or settles:
            telling.append(name)
        if not named and (why := "it repeats the labels" if copy else _unfit(column, labelled, wanted)):
            left_out[name] = why
        else:
            used.append(column)
    return Selection(tuple(used), named, left_out, tuple(telling))


def _unfit(column: Column, labelled: Indices, wanted: Indices) -> str | None:
    if _BOOKKEEPING.search(column.name):
        return "it is named like labels or a split"
    if not len(labelled):
        return "there are no labels to learn from"
    # A column of another type of node, such as a director's age, tells about that node's neighbours.
    if not _value_codes(column, np.delete(np.arange(len(column.filled)), wanted)).any():
        return "it is the same for every labelled node"
    if len(wanted) >= _ENOUGH and column.filled[wanted].mean() < 0.1 * column.filled[labelled].mean() - 0.02:
        return "the nodes to label have no value"
    return None


def _value_codes(column: Column, nodes: Indices) -> Indices:
    """Equal for equal cells, and in order for numbers."""
    if column.kind == "vector":
        return np.unique(np.nan_to_num(column.cells[nodes]) @ _noise(column), return_inverse=True)[1]
    cells = column.cells[nodes]
    if column.kind == "category":
        cells = cells @ _noise(column)
    return np.unique(cells, return_inverse=True)[1]


def _noise(column: Column) -> Any:
    return np.random.default_rng(0).random(column.cells.shape[1])


def _settles(column: Column, values: Indices, codes: Indices) -> bool:
    """Whether nodes with the same value, or the next one up, nearly always have the same label."""
    if len(codes) < _ENOUGH:
        return False
    order = np.argsort(values, kind="stable")
    differ, tied = np.diff(codes[order]) != 0, np.diff(values[order]) == 0
    errors = len(codes) - np.bincount(codes).max()
    if errors < _ENOUGH / 3:
        return False
    if tied.mean() >= 0.5:
        return bool(differ[tied].sum() / 2 <= _MISTAKES * errors * tied.mean())
    ordered = column.kind in ("number", "date")
    return bool(
        ordered and (differ.sum() - codes.max()) / 2 <= _MISTAKES * errors and errors > 3 * codes.max()
    )


def _spells_out(column: Column, nodes: Indices, labels: Sequence[str]) -> bool:
    """Whether the cells name their own node's class, and seldom another's."""
    if column.kind != "category" or len(set(labels)) < 2:
        return False
    cells = column.cells[nodes]
    texts = [
        _words(" ".join(column.levels[level] for level in levels))
        for levels in np.split(cells.indices, cells.indptr[1:-1])
    ]
    names = [_words(label) for label in labels]
    filled = [at for at, text in enumerate(texts) if text.strip()]
    own = [names[at] in texts[at] for at in filled]
    others = [names[at - 1] in texts[at] for at in filled if names[at - 1] != names[at]]
    return bool(others and np.mean(own) >= 0.95 and np.mean(others) <= 0.6)


def _words(text: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", text.casefold())) + " "
