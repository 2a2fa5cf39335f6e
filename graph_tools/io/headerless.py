"""Decides what the columns are in an edge table that does not name them in a usual way."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import Column, counted
from graphwright.graph_tools.graph.readings import ID_NAME
from graphwright.graph_tools.graph.texts import matches_all, matches_any
from graphwright.graph_tools.io.contents import ID, NAME, RELATION, SOURCE, TARGET, find_name
from graphwright.graph_tools.io.notes import note
from graphwright.graph_tools.io.options import STATED
from graphwright.graph_tools.io.tables import TextTable

_TRIPLE = ("source", "relation", "target")
_WEIGHTED = ("source", "target", "weight")
# Single letters are more often the nodes of a small example than the names of columns.
_HEADINGS = tuple(name for name in (*SOURCE, *TARGET, *ID, *NAME, "weight") if len(name) > 1)
_SAMPLE = 100_000
_ADVICE = (
    "Start the file with a header that names the columns, such as source, relation and target, "
    "or give their names or numbers with --source-column and --target-column."
)


class EndsNotFound(InputError):
    """The table may be something other than a list of edges."""


def name_columns(table: TextTable) -> TextTable:
    """The table with columns named source, target and perhaps relation or weight."""
    rows = below_numbers(table)
    doubtful, table = rows is table and STATED.get().header is None, rows
    columns = [column[:_SAMPLE] for column in table.columns.values()]
    top = [column[0].as_py() or "" for column in columns]
    shown = ", ".join(cell[:40] for cell in top[:12])
    alone = doubtful and len(table) > 1 and not _first_row_recurs(columns)
    if len(columns) not in (2, 3) or (doubtful and (alone or len(table) == 1) and _is_header(top, columns)):
        missing = [usual[0] for usual in (SOURCE, TARGET) if not find_name(top, usual)]
        raise EndsNotFound(
            f"{table.where(0)}: found no column named {' or '.join(missing)} among its "
            f"{counted(len(top), 'cell')} ({shown}). {_ADVICE}"
        )
    if (alone and not _looks_like_the_rest(top, columns)) or (doubtful and _may_number(top, columns)):
        raise InputError(
            f"{table.where(0)}: the first row ({shown}) may be a header or an edge. "
            "Pass --header or --no-header."
        )
    marked = [pc.match_substring_regex(column, "^[#%]") for column in columns]
    some = pc.any(marked[0]).as_py() and not pc.all(marked[0]).as_py()
    if doubtful and some and not any(pc.any(marks).as_py() for marks in marked[1:]):
        raise InputError(
            f"{table.where(pc.index(marked[0], True).as_py())}: this may be a comment or an edge. "
            "Put a space after a comment's mark, or pass --no-header to read it as an edge."
        )
    names = ("source", "target") if len(columns) == 2 else _three_columns(table, *columns)
    if names[2:]:
        note(table.path, "the columns are read as {}, {} and {}.".format(*names))
    return replace(table, columns=dict(zip(names, table.columns.values(), strict=True)))


def below_numbers(table: TextTable) -> TextTable:
    """pandas heads unnamed columns `0,1,2`, and its index with nothing. Above names, that is no edge."""
    if table.has_header or len(table) < 2 or STATED.get().header is False:
        return table
    columns = dict(table.columns)
    name, first = next(iter(columns.items()))
    if has_index := not first[0].is_valid and _is_numeric(first[1:_SAMPLE]):
        del columns[name]
    if not are_counted(column[0].as_py() for column in columns.values()):
        return table
    if not has_index and matches_any(first[1:_SAMPLE], r"^\d+$"):
        return table
    note(table.where(0), "this row numbers the columns, and is no edge.")
    return replace(table, columns=columns).only(np.arange(1, len(table)))


def are_counted(headings: Iterable[str | None]) -> bool:
    return all(heading == str(place) for place, heading in enumerate(headings))


def _may_number(top: list[str], columns: list[Column]) -> bool:
    """Where nodes are numbered from 0, the first few come up below. pandas' headings do not."""
    below = (pc.match_substring_regex(column[1:], "^[012]$") for column in columns[:2])
    return are_counted(top) and len(columns[0]) > 2 and not any(pc.any(low).as_py() for low in below)


def _first_row_recurs(columns: list[Column]) -> bool:
    """Nodes and relations come up again, and the words of a header do not. Nor is a header numbers."""
    # `doctor` can head the first column and be a relation in the second.
    places = [(0, 0), (1, 1), (0, -1), (-1, 0), (-1, -1)]
    return any(_is_numeric(column[:1]) for column in columns) or any(
        pc.index(columns[below][1:], columns[top][0]).as_py() >= 0 for top, below in places
    )


def _looks_like_the_rest(top: list[str], columns: list[Column]) -> bool:
    """Single letters, addresses and codes such as `n1` above more of the same are no headings."""
    return any(
        re.search(pattern, cell) and matches_all(column, pattern)
        for cell, column in zip(top, columns, strict=True)
        for pattern in (r"^.$", r"\d", "[/@]")
    )


def _is_header(top: list[str], columns: list[Column]) -> bool:
    return bool(
        find_name(top, _HEADINGS)
        or find_name(top, RELATION[: RELATION.index("type")])
        or any(_is_numeric(column[1:]) for column in columns)
        or sum(bool(ID_NAME.search(cell)) for cell in top) > 1
    )


def _three_columns(table: TextTable, first: Column, middle: Column, last: Column) -> tuple[str, ...]:
    middle_is_nodes = _shared(middle, first) > _shared(last, first)
    if _is_numeric(last):
        whole = not matches_any(last, "[.,eE]")
        if (_is_numeric(middle) and not whole) or (middle_is_nodes and not _is_numeric(middle)):
            return _WEIGHTED
    kinds = len(pc.unique(last)) * 2 + 2
    if (
        middle_is_nodes
        or _is_numeric(middle)
        or (not _shared(last, first) and len(pc.unique(middle)) > kinds)
    ):
        raise InputError(
            f"{table.where(0)}: the second column could hold relations or targets, "
            f"and there is no header to say which. {_ADVICE}"
        )
    return _TRIPLE


def _shared(cells: Column, nodes: Column) -> int:
    return int(pc.sum(pc.is_in(cells, pc.unique(nodes))).as_py())


def _is_numeric(cells: Column) -> bool:
    return matches_all(cells, r"^[-+]?\d*[.,]?\d+([eE][-+]?\d+)?$")
