"""Finds primary and foreign keys from the names and values of columns. benchmarks/keys.py measures it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.source_tables import Reference
from graphwright.graph_tools.graph.texts import matches_all, matches_any
from graphwright.graph_tools.io.contents import paired_ends
from graphwright.graph_tools.io.notes import note
from graphwright.graph_tools.io.related.table import RelatedTable
from graphwright.graph_tools.io.related.words import (
    NAMES,
    PREPOSITIONS,
    is_anyone,
    is_doer,
    is_like_id,
    is_measure,
    is_plainly_id,
    is_plural,
    is_superior,
    name_same_people,
    names_table,
    noun_of,
    stem,
    subject,
    words,
)

_SAMPLE = 2000
_CODE = r"^[A-Z\d-]{0,8}[A-Z][A-Z\d-]{0,8}$"

_Place = tuple[RelatedTable, str]
"""A table and one of its columns."""


class _Guess(NamedTuple):
    score: float
    covered: float
    """The share of the other table's rows that the column refers to."""
    start: _Place
    end: _Place


def primary_key(table: RelatedTable) -> list[str]:
    """The column that tells the rows apart and is most plainly meant to, if any."""

    ends = {column for pair in paired_ends(table.data.columns) for column in pair}

    def fitness(place: int, column: str) -> float:
        named = 0.9 if not stem(column) else names_table(column, table.table)
        first = place == 0 and column not in ends
        return named * (1 + is_like_id(column)) / 2 + 0.6 * first + 0.2 * is_like_id(column)

    ranked = sorted(
        ((fitness(at, c), c) for at, c in enumerate(table.data.columns)), key=lambda pair: -pair[0]
    )
    return next(([c] for fit, c in ranked if fit >= 0.5 and table.is_unique(c) and _may_be_key(table, c)), [])


def own_id(table: RelatedTable) -> str | None:
    """The first column, if it is meant as the table's id, even if a few rows repeat it or have none."""
    first = next(iter(table.data.columns))
    named = is_like_id(first) and stem(first) in ((), subject(table.table))
    return first if named and len(table.distinct(first)) > 0.6 * len(table.data) else None


def _may_be_key(table: RelatedTable, column: str) -> bool:
    """Amounts and long texts are no keys, though they seldom repeat."""
    top = table.text(column)[:200]
    return not matches_any(top, r"^-?\d+[.,]\d*[1-9]$|^.{200}")


def foreign_keys(tables: Sequence[RelatedTable]) -> dict[str, list[Reference]]:
    """For each table whose references are not known. Every table has its key by now."""
    targets = [(table, column) for table in tables for column in _targets(table)]
    unknown = [table for table in tables if table.references is None]
    starts = [(t, c) for t in unknown for c in t.data.columns if _may_be_key(t, c) and not is_measure(c)]
    guesses = {start: list(_guesses(*start, targets)) for start in starts}
    chosen = _best([guess for own in guesses.values() for guess in own])
    fitting = {start: _rivals(guesses[start], chosen) for start in chosen}
    fitting |= {start: _by_role(*start, tables, chosen) for start in starts if start not in chosen}
    for (table, column), ends in fitting.items():
        names = " or to ".join(repr(other.table) for other, _ in ends)
        if ends[1:]:
            chosen.pop((table, column), None)
            doubt = f"{column} could refer to {names}, so it gets no edges. Say which with --mapping."
            note(table.data.path, doubt)
        elif ends and (table, column) not in chosen:
            chosen[table, column] = ends[0]
            note(table.data.path, f"{column} is taken to refer to {names}, the one table that fits.")
    found = {
        table.table: [
            Reference(columns=[column], table=end[0].table, to=[end[1]])
            for column in table.data.columns
            if (end := chosen.get((table, column)))
        ]
        for table in unknown
    }
    for table in unknown:
        for other in tables:
            if whole := _composite(table, other, chosen):
                found[table.table] = [
                    *(r for r in found[table.table] if r["table"] != other.table),
                    whole,
                ]
    return found


def _best(guesses: Sequence[_Guess]) -> dict[_Place, _Place]:
    """One end for each column, with no ring of references."""
    chosen: dict[_Place, _Place] = {}
    for _, _, start, end in sorted(guesses, key=_worth, reverse=True):
        # An order keeps a copy of its customer's name, beside the customer's id.
        copy = [end[1]] != end[0].key and any(
            {a[0], b[0]} == {start[0], end[0]} and [b[1]] == b[0].key for a, b in chosen.items()
        )
        if start not in chosen and _last(end, chosen) != start and not copy:
            chosen[start] = end
    for start, end in chosen.items():
        # Of two tables that both hold a third's key, neither refers to the other.
        while end in chosen and names_table(start[1], end[0].table) < 0.8:
            end = chosen[start] = chosen[end]
    return chosen


def _worth(guess: _Guess) -> tuple[float, bool]:
    """Of two tables with the same ids, the one with the names is the one to refer to."""
    named = any(NAMES.intersection(words(column)) for column in guess.end[0].data.columns)
    return guess.score + 0.1 * guess.covered, named


def _last(place: _Place, chosen: dict[_Place, _Place]) -> _Place:
    while place in chosen:
        place = chosen[place]
    return place


def _rivals(guesses: Sequence[_Guess], chosen: dict[_Place, _Place]) -> list[_Place]:
    """The tables that fit a column equally well. Two that share their key are about the same things."""
    scores = [(score, last) for score, _, start, end in guesses if (last := _last(end, chosen)) != start]
    best = max((score for score, _ in scores), default=0)
    return list({end[0]: end for score, end in scores if score == best}.values())


def _by_role(
    table: RelatedTable, column: str, tables: Sequence[RelatedTable], chosen: dict[_Place, _Place]
) -> list[_Place]:
    """The keys that fit a column that is named after no table: a `user_id`, or a `source` with a `target`."""
    if [column] == table.key or any(names_table(column, other.table) == 1 for other in tables):
        return []
    # Beside its `customer_id`, an order's `user_id` is somebody else.
    taken = {end for start, end in chosen.items() if start[0] is table and not is_anyone(end[0].table)}
    keys = [(t, t.key[0]) for t in tables if t is not table and t.key and not t.key[1:]]
    keys = [key for key in keys if key not in taken]
    pair = next((pair for pair in paired_ends(table.data.columns) if column in pair), ())
    if known := [chosen[table, name] for name in pair if (table, name) in chosen]:
        keys = known
    elif pair and all(is_doer(name) and (is_plainly_id(name) or not words(name)[1:]) for name in pair):
        keys = [key for key in keys if name_same_people("user", key[0].table)]
    elif (is_plainly_id(column) and not _are_ends(table, pair)) or words(column)[-1:] == ("by",):
        keys = [key for key in keys if name_same_people(column, key[0].table)]
    elif not _are_ends(table, pair):
        return []
    return [
        (other, to)
        for other, to in keys
        if (other, to) not in chosen
        and all(_share(table.distinct(name), other.distinct(to)) >= 0.9 for name in pair or [column])
        and any(_reach(table.distinct(name), other.distinct(to)) > 0.01 for name in pair or [column])
    ]


def _are_ends(table: RelatedTable, pair: Sequence[str]) -> bool:
    """Whether a table starts with two columns that say no more than `from` and `to`, and are no range."""
    leading = [name for name in table.data.columns if [name] != table.key or name in pair][:2]
    if set(pair) != set(leading) or len({*map(stem, pair)}) < 2 or any(stem(name)[1:] for name in pair):
        return False
    lows, highs = (pc.utf8_lpad(table.codes(name)[:_SAMPLE], 20, "0") for name in pair)
    rising = table.is_unique(pair[0]) and pc.all(pc.less_equal(lows, highs)).as_py()
    return not (rising and "to" in words(pair[1]))


def _composite(table: RelatedTable, other: RelatedTable, chosen: dict[_Place, _Place]) -> Reference | None:
    """A key of several columns, as a room has in its hotel's id and its number there."""
    if other is table:
        return None
    spelt = {"".join(words(column)): column for column in table.data.columns}
    shared = {
        to: column
        for to in list(other.data.columns)[:4]
        if (column := spelt.get("".join(subject(other.table) + words(to))) or spelt.get("".join(words(to))))
        and stem(column)
        and not NAMES & set(words(to))
        and not is_measure(column)
        and _may_be_key(other, to)
    }
    if any(end == (other, *(other.key or ())) for start, end in chosen.items() if start[0] is table):
        return None
    for parts in (*combinations(shared, 2), *combinations(shared, 3)):
        columns = [shared[to] for to in parts]
        local = [to for to in parts if (other, to) not in chosen]
        named = any(names_table(shared[to], other.table) >= 0.7 for to in local)
        leading = list(parts) == list(other.data.columns)[: len(parts)] and any(map(is_like_id, parts))
        if not local or not (named or leading) or any(map(other.is_unique, parts)):
            continue
        is_key = other.is_unique(*parts) and (named or not table.is_unique(*columns))
        if is_key and _share(table.distinct(*columns), other.distinct(*parts)) >= (0.5 if named else 0.9):
            return Reference(columns=columns, table=other.table, to=list(parts))
    return None


def _targets(table: RelatedTable) -> Iterator[str]:
    for place, column in enumerate(table.data.columns):
        likely = (
            place == 0 or is_like_id(column) or NAMES & set(words(column)) or names_table(column, table.table)
        )
        is_key = [column] == table.key or column == own_id(table)
        likely = likely or matches_all(table.text(column)[:200], _CODE)
        if is_key or (likely and table.is_unique(column) and _may_be_key(table, column)):
            yield column


def _guesses(table: RelatedTable, column: str, targets: Sequence[_Place]) -> Iterator[_Guess]:
    sample = pc.unique(table.text(column).drop_null()[:_SAMPLE])
    # An `NA` or an `unknown` among numbers does not make them telling.
    numeric = len(_numbers(sample)) >= max(1, len(sample) / 2)
    for other, to in targets:
        # Tables with the same columns, such as each year's sales, stand side by side.
        if to == column and list(other.data.columns) == list(table.data.columns):
            continue
        is_key = [to] == other.key or to == own_id(other)
        named = _by_name(table, column, other, to, is_key)
        if numeric and named and other is not table and not _is_numbered_key(table, column, other, to):
            named = 0.0
        if named < 0.3 and not (
            _may_refer(table, column, other, to) and _may_match(sample, numeric, other, to)
        ):
            continue
        own, theirs = table.distinct(column)[:_SAMPLE], other.distinct(to)
        share = _share(own, theirs)
        if not len(own) or not len(theirs):
            score = named if named >= 0.8 else 0.0
        elif named >= 0.7:
            score = named + share / 2 if share >= (0.2 if named >= 0.9 else 0.5) else 0.0
        else:
            telling = _by_values(own, theirs, numeric) * (is_key or not numeric)
            # Of two keys with the same values, the one with more is the whole.
            within = [column] != table.key or len(table.data) <= len(theirs)
            score = named + telling if within and share >= 0.9 and named + telling >= 0.5 else 0.0
        if score:
            # Of `shop_items` and `shop_order_items`, an `item_id` means the first.
            score += 0.2 * is_key - 0.001 * len(subject(other.table)) * (named >= 0.7)
            yield _Guess(score, share * len(own) / max(1, len(theirs)), (table, column), (other, to))


def _share(own: pa.Array, theirs: pa.Array) -> float:
    """How many of a column's first values are among a key's. Both are distinct."""
    return float(pc.sum(pc.is_in(theirs, own[:_SAMPLE]), min_count=0).as_py() / max(1, len(own[:_SAMPLE])))


def _is_numbered_key(table: RelatedTable, column: str, other: RelatedTable, to: str) -> bool:
    """Any count lies among row numbers, so a column of numbers has to show that it is a key.

    Unless it is called an id, it has to be spread over that table's rows, and to name one of them:
    `home_team` and `team_coached` are teams, but `rental_duration` is no rental and `games_played` no game.
    """
    if words(column) == words(to) or is_plainly_id(column):
        return True
    if is_plural(column) or any(words(column) == words(name) for name in other.data.columns):
        return False
    last = next((word for word in reversed(stem(column)) if word not in PREPOSITIONS), "")
    bound = stem(column)[-1:] != (last,)
    ends_so = last in (*subject(other.table), *stem(to)) or names_table(column, other.table) >= 0.8
    is_one = ends_so or bound or is_like_id(column) or noun_of(column) in subject(other.table)[-1:]
    return is_one and _reach(table.distinct(column), other.distinct(to)) > 0.01


def _reach(own: pa.Array, theirs: pa.Array) -> float:
    """The chance that rows picked at random would all be as low as these. For a rating, it is small."""
    own, keys = _numbers(own), _numbers(theirs)
    below = pc.mean(pc.less_equal(keys, pc.max(own)).cast(pa.int8())).as_py()
    return float((below or 0) ** min(len(own), 10))


def _numbers(cells: pa.Array) -> pa.Array:
    return cells.filter(pc.match_substring_regex(cells, r"^-?\d+(\.\d+)?$")).cast(pa.float64())


def _may_refer(table: RelatedTable, column: str, other: RelatedTable, to: str) -> bool:
    """On its values alone: not if it is plainly its table's own id, or a copy of another of its columns."""
    if other is table:
        return not table.text(column)[:50].equals(table.text(to)[:50]) and [to] == table.key
    return not ([column] == table.key and names_table(column, table.table) >= 0.5)


def _may_match(sample: pa.Array, numeric: bool, other: RelatedTable, to: str) -> bool:
    """Spares the work of comparing whole columns where a few values show that it is no use."""
    if len(sample) < 2 or (
        numeric and not ([to] == other.key and _by_values(sample, other.distinct(to), True))
    ):
        return False
    return bool(pc.any(pc.is_in(other.distinct(to), sample[:5].cast(pa.large_string()))).as_py())


def _by_name(table: RelatedTable, column: str, other: RelatedTable, to: str, is_key: bool) -> float:
    own, theirs = stem(column), stem(to)
    if other is table:
        same = bool(theirs) and own[-len(theirs) :] == theirs and own != theirs and is_like_id(column)
        plainly = same or (is_superior(column) and (is_like_id(column) or len(own) <= 2))
        return 0.75 * bool(is_key and plainly and [column] != table.key)
    is_own = [column] == table.key or column == own_id(table)
    ours = names_table(column, table.table) if is_own else 0.0
    called = names_table(column, other.table)
    if ours > called or not own:
        return 0.0
    if "".join(words(column)) == "".join(words(to)):
        if set(own) <= NAMES:
            return 0.0
        owns = max(called, 0.5 * (is_key and not is_own))
        return 0.9 + owns / 2 if owns and (is_like_id(to) or is_key or called == 1) else 0.3 * is_key
    if is_key and theirs and not set(theirs) <= NAMES and own[-len(theirs) :] == theirs:
        return 0.8 + called / 4 if is_like_id(column) == is_like_id(to) or called else 0.4
    # An `order_id` is not the id of one of the `order_items`.
    if called < 1 and (is_own or (called < 0.8 and own[-1] in subject(other.table)[:-1])):
        return 0.0
    if bool(NAMES & set(words(column))) != bool(NAMES & set(words(to))) and is_like_id(column) != is_like_id(
        to
    ):
        return called * 0.7 * (called == 1)
    if is_plural(column):
        return 0.4 * (called == 1)
    if is_like_id(column) or called >= 0.8:
        return called * (1.0 if is_key else 0.8)
    return 0.5 * bool(called and is_key)


def _by_values(own: pa.Array, theirs: pa.Array, numeric: bool) -> float:
    """How little it would be by chance that all of a column's values are among a key's."""
    if not numeric:
        long = pc.mean(pc.utf8_length(own)).as_py() >= 2
        return 0.5 if len(own) >= 3 and long else 0.2
    try:
        low, high = pc.min_max(theirs[:_SAMPLE].cast(pa.float64())).as_py().values()
    except pa.ArrowInvalid:
        return 0.0
    # Rows are most often numbered from 1, and then any count or rank is among them. Years are as common.
    sparse = high is not None and (min(len(theirs), _SAMPLE) / max(high, 1)) ** min(len(own), 20) < 1e-4
    return (
        0.5 if sparse and len(theirs) < high / 3 and len(own) >= 3 and not 1800 < low < high < 2100 else 0.0
    )
