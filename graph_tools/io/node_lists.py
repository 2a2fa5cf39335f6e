"""Finds the table that lists the nodes of some edges, whatever it is called."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.contents import ID, SOURCE, TARGET, paired_ends
from graphwright.graph_tools.io.notes import taking_notes
from graphwright.graph_tools.io.text_table import TextTable

_SAMPLE = 10_000


def node_list(readers: Iterable[Callable[[], TextTable]], edges: TextTable) -> TextTable | None:
    """The one table with a row for each of the edges' ends, as a list of cases has for their contacts."""
    source, target = edges.find(*SOURCE), edges.find(*TARGET)
    names = (source, target) if source and target else next(iter(paired_ends(edges.columns)), ())
    ends = [pc.unique(edges.columns[name][:_SAMPLE]).drop_null() for name in names]
    found = [read for read in readers if ends and _lists(read, ends)]
    return found[0]() if len(found) == 1 else None


def _lists(read: Callable[[], TextTable], ends: list[pa.Array]) -> bool:
    try:
        with taking_notes():
            table = read()
    except InputError:
        return False
    if len(table.columns) < 2:
        return False
    ids = table.columns[table.find(*ID) or next(iter(table.columns))]
    if len(pc.unique(ids).drop_null()) < len(table):
        return False
    # Small numbers are in any table that numbers its rows.
    least = 1 if pc.all(pc.utf8_is_decimal(ids)).as_py() else 0.5
    return all(len(end) and pc.sum(pc.is_in(end, ids)).as_py() >= least * len(end) for end in ends)
