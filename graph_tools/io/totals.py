"""Rows of totals, which spreadsheets put among the data and which would count everything twice."""

from __future__ import annotations

from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.amounts import usable_amounts
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.build import Column, counted
from graphwright.graph_tools.graph.values import is_numbers
from graphwright.graph_tools.io.inference import infer_type, is_missing
from graphwright.graph_tools.io.notes import note
from graphwright.graph_tools.io.options import assumed
from graphwright.graph_tools.io.text_table import TextTable

Marks = NDArray[np.bool_]

_SHEET_ROWS = 1_048_576
_WORD = r"((grand |sub[- ]?)?totals?|sum)"
_LABEL_COLUMNS = 4


def without_totals(table: TextTable) -> TextTable:
    """Leaves out rows that add up the others and cannot be data. One that may be either stops the load."""
    table, answer = _without_units(table), assumed("totals", "no-totals")
    if answer is False or not table.has_header or not 1 < len(table) <= _SHEET_ROWS or len(table.columns) < 2:
        return table
    rows, labels = _candidates(table)
    if not len(rows):
        return table
    sure, possible = _judged(table, rows, labels)
    if len(doubtful := rows[possible & ~sure]) and not answer:
        row = int(doubtful[0])
        shown = ", ".join((column[row].as_py() or "")[:40] for column in list(table.columns.values())[:8])
        raise InputError(
            f"{table.where(row)}: this row ({shown}) may be a total of the others, or data. "
            "Pass --assume totals to leave such rows out, or --assume no-totals to keep them."
        )
    if not len(totals := rows[possible]):
        return table
    note(
        table.where(int(totals[0])),
        f"skipped {counted(len(totals), 'row')} of totals, starting here.",
        warn=True,
    )
    return table.only(np.delete(np.arange(len(table)), totals))


def _without_units(table: TextTable) -> TextTable:
    """A row under the header that has nothing but a few letters or signs above numbers gives their units."""
    if not table.has_header or len(table) < 3:
        return table
    first, *others = table.columns.values()
    filled = [column for column in others if column[0].is_valid]
    if first[0].is_valid or first.null_count > 1 or not filled:
        return table
    for column in filled:
        below = column[1:1000].drop_null()
        is_unit = _matches(column[:1], r"\D{1,12}[23]?\W?")[0] and not is_missing(column[:1])[0].as_py()
        if not (is_unit and len(below) and _matches(below, r"[\d\W]+").all()):
            return table
    units = ", ".join(column[0].as_py() for column in filled[:8])
    note(table.where(0), f"skipped a row of units ({units}).", warn=True)
    return table.only(np.arange(1, len(table)))


def _candidates(table: TextTable) -> tuple[Indices, Indices]:
    """The rows with a label such as "Total", and its column. A last row that stands out otherwise has -1."""
    columns = list(table.columns.values())
    labels = np.full(len(columns[0]), -1)
    for at, column in reversed(list(enumerate(columns[:_LABEL_COLUMNS]))):
        found = np.flatnonzero(_matches(column, rf"{_WORD}\b.{{0,60}}|.{{1,60}} (sub-?)?total:?"))
        # To its left a total has nothing, or the name of its group. A row of data has its own id there.
        for left in columns[:at] if len(found) else ():
            same = pc.equal(left.take(found), left.take(np.maximum(found - 1, 0)))
            found = found[np.asarray(pc.or_kleene(same, left.take(found).is_null()).fill_null(False))]
        labels[found] = at
    rows = np.flatnonzero(labels >= 0)
    # Below a total may come an average or a note.
    foot = np.arange(rows[-1] if len(rows) and rows[-1] > len(labels) - 5 else len(labels) - 1, len(labels))
    if any(c.null_count == 1 and not c[-1].is_valid for c in columns) or _ends_in_a_sum(table):
        rows = np.union1d(rows, foot[-1:])
    rows = np.union1d(rows, foot[_among_numbers(columns[0], foot)])
    return rows, labels[rows]


def _ends_in_a_sum(table: TextTable) -> bool:
    """Whether the last row is a word, in any language, and a number too large to be a sum by chance."""
    first, *others = (column[-1:] for column in table.columns.values())
    if not _matches(first, r".*\pL.*")[0] or any(_matches(cell, r".*\pL{3}.*")[0] for cell in others):
        return False
    ends = table.only(np.append(np.arange(min(len(table) - 1, 100)), len(table) - 1))
    columns = (_numbers(ends, name) for name in list(table.columns)[1:])
    return any(
        np.count_nonzero(c[:-1] > 0) > 2 and c[-1] >= max(20, 0.999 * np.nansum(c[:-1])) for c in columns
    )


def _judged(table: TextTable, rows: Indices, labels: Indices) -> tuple[Marks, Marks]:
    """Which of the rows are surely totals, and which may be."""
    plain, stray, gap, misfit, adds, off = np.zeros((6, len(rows)), bool)
    words = np.zeros(len(rows), int)
    data = np.ones(len(table), bool)
    data[rows] = False
    for at, (name, column) in enumerate(table.columns.items()):
        cells = column.take(rows)
        empty = np.asarray(cells.is_null())
        plain |= (labels == at) & _matches(cells, rf"{_WORD}\W*")
        gap |= empty & (column.null_count == empty.sum())
        odd = _among_numbers(column, rows)
        misfit, stray = misfit | odd, stray | (odd & (np.maximum(labels, 0) == at))
        numbers = _numbers(table, name)
        counts = np.isfinite(numbers[rows])
        sums = counts & (at > labels) & _are_sums(numbers, rows, data)
        adds, off = adds | sums, off | (counts & ~sums & (at > labels))
        words += ~empty & ~counts & (at > labels)
    named, last = labels >= 0, rows == len(table) - 1
    # A thing called "Total" recurs with any number, so one row of it that adds up is chance.
    inner = named & ~last & ~stray & ~gap
    adds &= ~inner | adds[inner].all()
    adds &= named | ((rows >= 2) & (stray | (words <= 1)))
    sure = adds & np.where(named, stray | (plain & (words == 0)), ~off & (stray | (words == 0)))
    if (sure & plain & last).any():
        # The grand total adds up only without the others, which proves them.
        sure |= adds
    stale = named & (stray & (plain | gap | last) | (words == 0) & np.where(plain, gap | last, gap & last))
    stale |= (plain & last & (gap | misfit)) | (stray & gap & (rows > 1))
    return sure, (adds & (named | ~off) | stale) & data.any()


def _matches(cells: Column, pattern: str) -> Marks:
    return np.asarray(pc.match_substring_regex(cells, f"(?i)^(?:{pattern})$").fill_null(False))


def _among_numbers(column: Column, rows: Indices) -> Marks:
    """Whether each row has a word where all the other rows have numbers or dates."""
    own = _matches(column.take(rows), r".*\pL.*")
    top = column.take(np.setdiff1d(np.arange(min(len(column), 1000)), rows)).drop_null()
    return own & (len(top) > 0 and bool(_matches(top, r"[\d\W]+").all()))


def _numbers(table: TextTable, name: str) -> NDArray[np.float64]:
    """NaN for what is no amount."""
    cells = (
        table.values.get(name) or infer_type(name, table.columns[name], decimal_comma=table.decimal_comma)[0]
    )
    if pa.types.is_string(cells.type):
        cells = usable_amounts(pa.chunked_array(cells).combine_chunks())
    if cells is None or not is_numbers(cells):
        return np.full(len(table), np.nan)
    return np.asarray(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def _are_sums(column: NDArray[np.float64], rows: Indices, data: Marks) -> Marks:
    """Whether each row's cell adds up all the data, that above it, or that since the last such row."""
    if len(column) > 2 and (np.diff(column) == 1).all():
        return np.zeros(len(rows), bool)  # 1, 2, 3 counts the rows.
    amounts, stated = np.where(data, np.nan_to_num(column), 0), column[rows]
    above = np.cumsum(amounts)[rows]
    sums = (amounts.sum(), above, np.diff(above, prepend=0))
    close = reduce(np.logical_or, (np.isclose(stated, found, rtol=1e-3, atol=0.02) for found in sums))
    # One row that equals the only one above it shows nothing.
    alone = (rows == 1) & (len(rows) == 1) & (len(column) > 2)
    return np.asarray(close & (stated != 0) & ~alone)
