"""Which two columns of an edge table are the edges' ends, and what they may hold."""

from __future__ import annotations

from itertools import combinations

import pyarrow.compute as pc

from graphwright.graph_tools.graph.texts import matches_all
from graphwright.graph_tools.io.contents import (
    ENDS,
    PARTIES,
    RELATION,
    SOURCE,
    TARGET,
    find_name,
    is_role,
    paired_ends,
    words_of,
)
from graphwright.graph_tools.io.headerless import EndsNotFound
from graphwright.graph_tools.io.notes import note
from graphwright.graph_tools.io.options import STATED
from graphwright.graph_tools.io.text_table import TextTable

Pair = tuple[str, str]

_SAMPLE = 10_000
_WIDE = 40
_FIGURES = r"^[\d\W]+$"
_MOMENT = r"^(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/]\d\d?[-/]\d{4}|\d\d?:\d\d(:\d\d)?$)"
_NUMBER = r"^\d+(\.\d+)?$"


def end_columns(table: TextTable) -> Pair:
    """Names that belong together win: beside `subject` and `object`, `source` says where a fact is from."""
    found = ((table.find(source), table.find(target)) for source, target in ENDS)
    usual = [(source, target) for source, target in found if source and target]
    named = paired_ends(table.columns) or role_ends(list(table.columns))
    others = [pair for pair in named if pair not in usual]
    periods = [pair for pair in usual if _is_period(table, pair, bool(others))]
    pairs = [pair for pair in usual if pair not in periods]
    mixed = not usual and table.find(*SOURCE) and table.find(*TARGET)
    if not pairs and not mixed:
        pairs = others
        if len(pairs) == 1:
            note(table.path, "the edges run from {!r} to {!r}.".format(*pairs[0]))
    if len(pairs) > 1:
        if pairs[0][1] == pairs[1][1] and not _overlap(table, pairs[0]) and _overlap(table, pairs[1]):
            pairs[:2] = pairs[1], pairs[0]
        note(
            table.path, "the edges run from {!r} to {!r}, not from {!r} to {!r}.".format(*pairs[0], *pairs[1])
        )
    if pairs:
        return pairs[0]
    if mixed:
        return table.require(*SOURCE), table.require(*TARGET)
    headings = list(table.columns)
    if STATED.get().header and headings[1:] and headings[1:-1] in ([], [table.find(*RELATION, "role")]):
        return headings[0], headings[-1]
    times = "".join(f"{start!r} and {end!r} hold times, so " for start, end in periods[:1])
    names = ", ".join(name[:40] for name in list(table.columns)[:20])
    raise EndsNotFound(
        f"{table.path}: {times}which of the columns {names} are the edges' source and target? "
        "Name them with --source-column and --target-column."
    )


def evident_ends(table: TextTable) -> Pair | None:
    """Under unusual headings: the only two columns of ids, or the only two that hold the same names."""
    names = list(table.columns)
    ids = [name for name in names if words_of(name)[1:] and words_of(name)[-1] == "id"]
    numeric = [name for name in names if matches_all(table.columns[name][:_SAMPLE], _FIGURES)]
    if any(pc.index(cells[:_SAMPLE], name).as_py() >= 0 for name, cells in table.columns.items()):
        return None
    if len(ids) == 2:
        return ids[0], ids[1]
    # Only a word above numbers shows that the first row is a header.
    if ids or len(names) > _WIDE or not numeric or not all(name[0].isalpha() for name in numeric):
        return None
    texts = {
        name: pc.unique(table.columns[name][:_SAMPLE]).drop_null() for name in names if name not in numeric
    }
    pairs = [
        (one, other)
        for one, other in combinations(texts, 2)
        if (shared := pc.is_in(texts[one], texts[other]).true_count)
        and 2 * shared >= min(len(texts[one]), len(texts[other]))
        and len(texts[one]) + len(texts[other]) - shared > 2
    ]
    return pairs[0] if len(pairs) == 1 else None


def _is_period(table: TextTable, pair: Pair, has_rival: bool) -> bool:
    """Beside two other columns, `from` and `to` may say when an edge held."""
    if len(table.columns) < 4 or pair[0] not in (table.find("from"), table.find("start")):
        return False
    cells = [table.columns[name][:_SAMPLE] for name in pair]
    counting = has_rival and pair[0] == table.find("start")
    return any(all(matches_all(c, pattern) for c in cells) for pattern in (_MOMENT, *[_NUMBER] * counting))


def _overlap(table: TextTable, pair: Pair) -> list[str]:
    """A value that stands at both ends, if there is one."""
    sources, targets = (pc.unique(table.columns[name][:_SAMPLE]).drop_null() for name in pair)
    return list(sources.filter(pc.is_in(sources, targets))[:1].to_pylist())


def are_usual(table: TextTable, source: str, target: str) -> bool:
    return table.find(*SOURCE) == source or table.find(*TARGET) == target


def role_ends(names: list[str]) -> list[Pair]:
    """A list of cases says who infected each, and a list of employees who manages each."""
    if len(names) == 2 and any(a.lower() in PARTIES and is_role(b) for a, b in (names, names[::-1])):
        return [(names[0], names[1])]
    infector = find_name(names, ("infector", "infector_id", "infected_by", "source_case", "source_case_id"))
    case = find_name(names, ("infectee", "infectee_id", "case_id", "case", "id", "patient_id", "person_id"))
    return [(infector, case)] if infector and case else []
