"""Decides what the columns are in an edge table that does not name them in a usual way."""

from __future__ import annotations

from dataclasses import replace

import pyarrow.compute as pc

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import Column, counted
from graphwright.graph_tools.io.contents import ID, NAME, RELATION, SOURCE, TARGET, find_name
from graphwright.graph_tools.io.options import STATED
from graphwright.graph_tools.io.tables import TextTable
from graphwright.graph_tools.progress import log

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
    columns = [column[:_SAMPLE] for column in table.columns.values()]
    top = [column[0].as_py() or "" for column in columns]
    shown = ", ".join(cell[:40] for cell in top[:12])
    doubtful = STATED.get().header is None
    alone = doubtful and len(table) > 1 and not _first_row_recurs(columns)
    if len(columns) not in (2, 3) or (doubtful and (alone or len(table) == 1) and _is_header(top, columns)):
        missing = [usual[0] for usual in (SOURCE, TARGET) if not find_name(top, usual)]
        raise EndsNotFound(
            f"{table.where(0)}: found no column named {' or '.join(missing)} among its "
            f"{counted(len(top), 'cell')} ({shown}). {_ADVICE}"
        )
    if alone:
        log.warning(
            "%s: (%s) is read as an edge. If it is a header, pass --header.",
            table.where(0),
            shown,
        )
    marked = [pc.match_substring_regex(column, "^[#%]") for column in columns]
    if pc.any(marked[0]).as_py() and not any(pc.any(marks).as_py() for marks in marked[1:]):
        place = table.where(pc.index(marked[0], True).as_py())
        log.warning("%s: this is read as an edge. If it is a comment, put a space after its mark.", place)
    names = ("source", "target") if len(columns) == 2 else _three_columns(table, *columns)
    return replace(table, columns=dict(zip(names, table.columns.values(), strict=True)))


def _first_row_recurs(columns: list[Column]) -> bool:
    """Nodes and relations come up again, and the words of a header do not. Nor is a header numbers."""
    top = [column[0].as_py() for column in columns if column[0].is_valid]
    return any(_is_numeric(column[:1]) for column in columns) or any(
        pc.index(column[1:], cell).as_py() >= 0 for column in columns for cell in top
    )


def _is_header(top: list[str], columns: list[Column]) -> bool:
    return bool(
        find_name(top, _HEADINGS)
        or find_name(top, RELATION[: RELATION.index("type")])
        or any(_is_numeric(column[1:]) for column in columns)
    )


def _three_columns(table: TextTable, first: Column, middle: Column, last: Column) -> tuple[str, ...]:
    middle_is_nodes = _shared(middle, first) > _shared(last, first)
    if _is_numeric(last):
        whole = not pc.any(pc.match_substring_regex(last, "[.,eE]")).as_py()
        if (_is_numeric(middle) and not whole) or (middle_is_nodes and not _is_numeric(middle)):
            log.warning(
                "%s: read as source, target and weight. If its first row is a header, "
                "pass --header; if not, add one.",
                table.path,
            )
            return _WEIGHTED
    if middle_is_nodes or _is_numeric(middle):
        raise InputError(
            f"{table.where(0)}: the second column could hold relations or targets, "
            f"and there is no header to say which. {_ADVICE}"
        )
    if not _shared(last, first) and len(pc.unique(middle)) > len(pc.unique(last)):
        log.warning(
            "%s: read as source, relation and target. If its first row is a header, pass --header; "
            "if not, add one.",
            table.path,
        )
    return _TRIPLE


def _shared(cells: Column, nodes: Column) -> int:
    return int(pc.sum(pc.is_in(cells, pc.unique(nodes))).as_py())


def _is_numeric(cells: Column) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, r"^[-+]?\d*[.,]?\d+([eE][-+]?\d+)?$")).as_py())
