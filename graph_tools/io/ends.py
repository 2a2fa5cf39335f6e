"""Which two columns of an edge table are the edges' ends, and what they may hold."""

from __future__ import annotations

import numpy as np
import pyarrow.compute as pc

from graphwright.graph_tools.graph.build import Column, counted
from graphwright.graph_tools.io.contents import ENDS, SOURCE, TARGET, paired_ends
from graphwright.graph_tools.io.headerless import EndsNotFound
from graphwright.graph_tools.io.options import STATED
from graphwright.graph_tools.io.text_table import TextTable
from graphwright.graph_tools.progress import log

Pair = tuple[str, str]

_SAMPLE = 10_000
_MOMENT = r"^(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/]\d\d?[-/]\d{4}|\d\d?:\d\d(:\d\d)?$)"
_NUMBER = r"^\d+(\.\d+)?$"


def end_columns(table: TextTable) -> Pair:
    """Names that belong together win: beside `subject` and `object`, `source` says where a fact is from."""
    found = ((table.find(source), table.find(target)) for source, target in ENDS)
    usual = [(source, target) for source, target in found if source and target]
    others = [pair for pair in paired_ends(table.columns) if pair not in usual]
    periods = [pair for pair in usual if _is_period(table, pair, bool(others))]
    pairs = [pair for pair in usual if pair not in periods]
    mixed = not usual and table.find(*SOURCE) and table.find(*TARGET)
    if not pairs and not mixed:
        pairs = others
        if len(pairs) == 1:
            log.info("%s: the edges run from %r to %r.", table.path, *pairs[0])
    if len(pairs) > 1:
        if pairs[0][1] == pairs[1][1] and not _overlap(table, pairs[0]) and _overlap(table, pairs[1]):
            pairs[:2] = pairs[1], pairs[0]
        log.warning("%s: the edges run from %r to %r, not from %r to %r.", table.path, *pairs[0], *pairs[1])
    if pairs:
        return pairs[0]
    if mixed:
        return table.require(*SOURCE), table.require(*TARGET)
    if len(table.columns) == 2 and STATED.get().header:
        first, second = table.columns
        return first, second
    times = "".join(f"{start!r} and {end!r} hold times, so " for start, end in periods[:1])
    names = ", ".join(name[:40] for name in list(table.columns)[:20])
    raise EndsNotFound(
        f"{table.path}: {times}which of the columns {names} are the edges' source and target? "
        "Name them with --source-column and --target-column."
    )


def _is_period(table: TextTable, pair: Pair, has_rival: bool) -> bool:
    """Beside two other columns, `from` and `to` may say when an edge held."""
    if len(table.columns) < 4 or pair[0] not in (table.find("from"), table.find("start")):
        return False
    cells = [table.columns[name][:_SAMPLE] for name in pair]
    counting = has_rival and pair[0] == table.find("start")
    return any(all(_all(c, pattern) for c in cells) for pattern in (_MOMENT, *[_NUMBER] * counting))


def _all(cells: Column, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, pattern)).as_py())


def _overlap(table: TextTable, pair: Pair) -> list[str]:
    """A value that stands at both ends, if there is one."""
    sources, targets = (pc.unique(table.columns[name][:_SAMPLE]).drop_null() for name in pair)
    return list(sources.filter(pc.is_in(sources, targets))[:1].to_pylist())


def _are_usual(table: TextTable, source: str, target: str) -> bool:
    return table.find(*SOURCE) == source or table.find(*TARGET) == target


def without_roots(table: TextTable, source: str, target: str) -> TextTable:
    """In a list of who is under whom, the top has a row with nobody above. Other rows keep its node."""
    if _are_usual(table, source, target):
        return table
    for empty, other in ((target, source), (source, target)):
        if (cells := table.columns[empty]).null_count:
            roots = pc.and_(cells.is_null(), pc.is_in(table.columns[other], pc.unique(cells).drop_null()))
            rows = np.flatnonzero(roots.to_numpy())
            # One with an edge of its own is no root, and its empty cell is more likely a slip.
            listed = pc.is_in(table.columns[other].filter(cells.is_valid()), table.columns[other].take(rows))
            if len(rows) and not pc.any(listed).as_py():
                log.warning(
                    "%s: skipped %s with no %r, as the top of a hierarchy.",
                    *(table.where(int(rows[0])), counted(len(rows), "row"), empty),
                )
                return table.only(np.delete(np.arange(len(table)), rows))
    return table


def warn_of_shared_numbers(table: TextTable, source: str, target: str) -> None:
    """Users and items are each numbered from 1, and user 7 would be item 7."""
    pair = (source, target)
    if _are_usual(table, *pair) or paired_ends(pair) or not table.has_header or not len(table):
        return
    if all(_all(table.columns[name][:_SAMPLE], r"^\d+$") for name in pair) and (
        both := _overlap(table, pair)
    ):
        log.warning(
            "%s: %s stands in both %r and %r, and is read as one node. If these are different kinds of "
            "thing, give each a table of its own in one folder, or ids that differ.",
            *(table.path, both[0], *pair),
        )
