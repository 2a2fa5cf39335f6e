"""Rows of an edge table that have only one end, such as a case with no infector or the top of a hierarchy."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.build import Column, counted
from graphwright.graph_tools.graph.texts import matches_all
from graphwright.graph_tools.io.contents import is_role
from graphwright.graph_tools.io.ends import Pair
from graphwright.graph_tools.io.notes import note
from graphwright.graph_tools.io.options import assumed
from graphwright.graph_tools.io.text_table import TextTable

_BLANKS = pa.array(
    [
        *("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL", "None", "none", "\\N", "-", "?"),
        *("unknown", "Unknown", "UNKNOWN"),
    ]
)
_ANSWERS = ("unknown-ends", "no-unknown-ends")


def with_whole_ids(edges: TextTable, ends: Pair, listed: Column | None) -> tuple[TextTable, Column | None]:
    """pandas saves a column of whole numbers that has a gap as `2.0` and `nan`. Beside `2`, that is 2."""
    columns = [*(edges.columns[end] for end in ends), *([] if listed is None else [listed])]
    if not any(pc.any(pc.ends_with(cells, ".0")).as_py() for cells in columns):
        return edges, listed
    ids = [pc.unique(cells).drop_null() for cells in columns]
    ids = [cells.filter(pc.invert(pc.is_in(cells, _BLANKS))) for cells in ids]
    pointed = [set(pc.unique(pc.ends_with(cells, ".0")).to_pylist()) for cells in ids]
    is_mixed = len(set().union(*pointed)) > 1 and all(len(forms) < 2 for forms in pointed[2:])
    if not is_mixed or not all(matches_all(cells, r"^-?\d+(\.0)?$") for cells in ids if len(cells)):
        return edges, listed
    note(edges.path, "ids such as 2.0 are whole numbers, and are read as 2.")
    whole = [pc.replace_substring(cells, ".0", "") for cells in columns]
    sides = (pc.if_else(pc.equal(pc.utf8_lower(cells), "nan"), None, cells) for cells in whole[:2])
    edges = replace(edges, columns={**edges.columns, **dict(zip(ends, sides, strict=True))})
    return edges, None if listed is None else whole[2]


def with_blanks_empty(table: TextTable, ends: Pair, listed: Column | None) -> TextTable:
    """The table without ends such as `NA` where they mean nobody. `listed` has the node table's cells."""
    answer, columns = assumed(*_ANSWERS), dict[str, pa.ChunkedArray]()
    for end, other in (ends, ends[::-1]) if answer is not False else ():
        cells = table.columns[end]
        for word in pc.unique(cells.filter(pc.is_in(cells, _BLANKS))).to_pylist():
            if listed is not None and pc.index(listed, word).as_py() >= 0:
                continue
            if answer or listed is not None or _means_nobody(table, end, other, word):
                note(
                    table.path,
                    f"{word!r} in {end!r} means unknown. --assume no-unknown-ends makes it a node.",
                )
                columns[end] = cells = pc.if_else(pc.equal(cells, word), None, cells)
    return replace(table, columns={**table.columns, **columns}) if columns else table


def _means_nobody(table: TextTable, end: str, other: str, word: str) -> bool:
    cells, others = table.columns[end], table.columns[other]
    marked = pc.equal(cells, word)
    rest = pa.chunked_array([*cells[:10_000].chunks, *others[:10_000].chunks], pa.string())
    rest = rest.filter(pc.invert(pc.is_in(rest, _BLANKS)))
    if is_role(end) or (word.lower() == "nan" and matches_all(rest, r"^-?\d+\.0$")):
        return True
    if word == "NA" and matches_all(rest, "^[A-Z]{2}$"):
        note(table.path, "'NA' is a code like the others. --assume unknown-ends makes it nobody.")
        return False
    partners, at_both = others.filter(marked), pc.index(others, word).as_py() >= 0
    if at_both:
        # It starts and ends edges as a node does. "Unknown" would be all that its partners have.
        doubtful = (
            len(partners) > 2 and not pc.any(pc.is_in(partners, others.filter(pc.invert(marked)))).as_py()
        )
    else:
        doubtful = len(pc.unique(partners)) > 1 or pc.any(pc.is_in(partners, cells)).as_py()
    if not doubtful and not matches_all(rest, r"^[1-9]\d*$"):
        note(table.path, f"{word!r} is a node. --assume unknown-ends makes it nobody.")
        return False
    raise InputError(
        f"{table.where(pc.index(marked, True).as_py())}: {word!r} in {end!r} may mean unknown, "
        "or be a node's id. Pass --assume unknown-ends for the first, or --assume no-unknown-ends."
    )


def lone_rows(table: TextTable, ends: Pair, blanked: bool) -> Indices:
    """The rows with one end. An empty cell that may be a slip, or mean "as above", stops the load."""
    answer, rows = assumed(*_ANSWERS), np.zeros(0, np.int64)
    for end, other in (ends, ends[::-1]):
        cells, others = table.columns[end], table.columns[other]
        if not cells.null_count:
            continue
        empty = np.flatnonzero(cells.is_null())
        lone, names = others.take(empty), list(table.columns)
        if lone.null_count:
            row = int(empty[pc.index(lone.is_null(), True).as_py()])
            raise InputError(f"{table.where(row)}: this row has neither {ends[0]!r} nor {ends[1]!r}.")
        has_edge = pc.any(pc.is_in(lone, others.filter(cells.is_valid()))).as_py()
        is_top = is_role(end) or pc.any(pc.is_in(lone, cells)).as_py()
        is_bare = names.index(end) > names.index(other) and all(
            table.columns[name].take(empty).null_count == len(empty) for name in names if name not in ends
        )
        if not (answer or blanked or (answer is None and not has_edge and (is_top or is_bare))):
            raise InputError(
                f"{table.where(int(empty[0]))}: the {end!r} cell is empty. Fill it in or, to keep the row as "
                "a node with no edge, pass --assume unknown-ends."
            )
        note(
            table.path,
            f"no edge is made of {counted(len(empty), 'row')} with no {end!r}. Their nodes are kept.",
        )
        rows = np.union1d(rows, empty)
    return rows


def subject_of(table: TextTable, ends: Pair) -> str | None:
    """The end that each row is about, if the table lists each node once and names who is above it."""
    for end, other in (ends, ends[::-1]):
        cells = table.columns[end]
        is_list = table.columns[other].null_count or (is_role(other) and end == table.find("id", "case_id"))
        if is_list and len(pc.unique(cells).drop_null()) == len(cells):
            return end
    return None
