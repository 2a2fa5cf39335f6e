"""Rows of totals, which spreadsheets put among the data and which would count everything twice."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphwright.graph_tools.graph.amounts import usable_amounts
from graphwright.graph_tools.graph.build import counted
from graphwright.graph_tools.io.inference import infer_type
from graphwright.graph_tools.io.text_table import TextTable
from graphwright.graph_tools.progress import log

_SHEET_ROWS = 1_048_576
_LABEL = r"(?i)^((grand |sub[- ]?)?totals?|sum)\b.{0,60}$|^.{1,60} (sub-?)?total:?$"
_LABEL_COLUMNS = 4


def without_totals(table: TextTable) -> TextTable:
    """A row is left out only if it looks like a total and a number in it is the sum of those above."""
    if not table.has_header or not 2 < len(table) <= _SHEET_ROWS or len(table.columns) < 2:
        return table
    columns = list(table.columns.values())
    marks = (pc.match_substring_regex(column, _LABEL).fill_null(False) for column in columns[:_LABEL_COLUMNS])
    labelled = np.flatnonzero(reduce(pc.or_, marks).to_numpy())
    unlabelled = [len(table) - 1] * (not columns[0][-1].is_valid)
    if not len(labelled) and not unlabelled:
        return table
    rows = np.union1d(labelled, unlabelled).astype(np.int64)
    numbers = list(_numbers(table))
    # A total has its label and its sums, and a thing called "Total" has its other cells too.
    filled = sum(column.take(rows).is_valid().to_numpy().astype(int) for column in columns)
    texts = filled - sum(np.isfinite(column[rows]).astype(int) for column in numbers)
    rows = rows[texts <= np.isin(rows, labelled)]
    totals = rows[reduce(np.logical_or, (_are_sums(c, rows) for c in numbers), np.zeros(len(rows), bool))]
    if numbers and len(rows) and rows[-1] == len(table) - 1 and rows[-1] in np.setdiff1d(labelled, totals):
        log.warning("%s: this is read as data. If it is a sum, remove it.", table.where(int(rows[-1])))
    if not len(totals):
        return table
    place = table.where(int(totals[0]))
    log.warning("%s: skipped %s of totals, starting here.", place, counted(len(totals), "row"))
    return table.only(np.delete(np.arange(len(table)), totals))


def _numbers(table: TextTable) -> Iterator[NDArray[np.float64]]:
    for name, text in table.columns.items():
        cells = table.values.get(name) or infer_type(name, text, decimal_comma=table.decimal_comma)[0]
        if pa.types.is_string(cells.type):
            cells = usable_amounts(cells.combine_chunks())
        if cells is not None and (pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)):
            yield np.asarray(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def _are_sums(column: NDArray[np.float64], rows: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether each row's cell adds up all the data above it, or that since the last such row."""
    data = np.nan_to_num(column)
    data[rows] = 0
    whole, stated = np.cumsum(data)[rows], column[rows]
    sums = (np.isclose(stated, found, rtol=1e-3, atol=0.02) for found in (whole, np.diff(whole, prepend=0)))
    return np.asarray(np.logical_or(*sums) & (stated != 0))
