"""Finds primary and foreign keys from the names and values of columns. benchmarks/keys.py measures it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.source_tables import Reference
from graphwright.graph_tools.io.contents import paired_ends
from graphwright.graph_tools.io.related.table import RelatedTable

_IDS = frozenset({"id", "key", "code", "no", "num", "number", "nr", "ref", "fk", "pk", "uuid", "guid", "sk"})
_NAMES = frozenset({"name", "title"})
_PREFIXES = frozenset({"tbl", "ref", "dim", "fact", "lkp", "table", "list", "dataset", "data", "info"})
_SUPERIOR = re.compile(r"parent|manager|mgr|supervisor|boss|reports?to|mother|father|referredby|replyto")
_COUNT = re.compile(r"^(num|number|no|n|total)( of)? \w|\b(count|quantity|qty|amount|total|rank|price)$")
_SAMPLE = 2000


@cache
def words(name: str) -> tuple[str, ...]:
    """In lower case and in the singular."""
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name[:200]).lower()
    return tuple(map(_singular, re.findall(r"[^\W\d_]+", spaced)))


def _singular(word: str) -> str:
    word = {"people": "person", "children": "child"}.get(word, word)
    return re.sub(
        r"(?<=..)ies$|(?<=..)ie$", "y", re.sub(r"(?<=ss|ch|sh|.x|us)es$|(?<=..[^su])(?<!ie)s$", "", word)
    )


def subject(table: str) -> tuple[str, ...]:
    found = words(table.rpartition(".")[2])
    return tuple(word for word in found if word not in _PREFIXES) or found


def stem(column: str) -> tuple[str, ...]:
    """`customerID`, `customerid` and `id_customer` all give `customer`."""
    found = [word for word in words(column) if word not in _IDS]
    if found and len(found) == len(words(column)):
        found[-1] = _singular(re.sub(r"(?<=.)(id|key|code)$", "", found[-1]))
    return tuple(found)


def is_like_id(column: str) -> bool:
    return stem(column) != words(column)


def _names_table(column: str, table: str) -> float:
    """How plainly a column is named after a table, from 0 to 1."""
    own, theirs = stem(column), subject(table)
    own = tuple(word for word in own if word not in _NAMES) or own
    short, whole = "".join(own), "".join(theirs)
    if not short or not whole:
        return 0.0
    if short == whole:
        return 1.0
    if own[-len(theirs) :] == theirs or (len(whole) > 3 and short.endswith(whole)):
        return 0.8
    if theirs[-len(own) :] == own or (len(short) > 2 and whole.startswith(short)):
        return 0.7
    if set(theirs) <= set(own) or short in ("".join(word[0] for word in theirs), whole[:2]):
        return 0.6
    if short[0] == whole[0] and re.search(".*".join(map(re.escape, short[:12])), whole[:40]):
        return 0.5
    return 0.4 * any(len(word) > 3 and other.startswith(word) for word in own for other in theirs)


def primary_key(table: RelatedTable) -> list[str]:
    """The column that tells the rows apart and is most plainly meant to, if any."""

    ends = {column for pair in paired_ends(table.data.columns) for column in pair}

    def fitness(place: int, column: str) -> float:
        named = 0.9 if not stem(column) else _names_table(column, table.table)
        first = place == 0 and column not in ends
        return named * (1 + is_like_id(column)) / 2 + 0.6 * first + 0.2 * is_like_id(column)

    ranked = sorted(
        ((fitness(at, c), c) for at, c in enumerate(table.data.columns)), key=lambda pair: -pair[0]
    )
    return next(([c] for fit, c in ranked if fit >= 0.5 and table.is_unique(c) and _may_be_key(table, c)), [])


def _may_be_key(table: RelatedTable, column: str) -> bool:
    """Amounts and long texts are no keys, though they seldom repeat."""
    top = table.text(column)[:200]
    return not pc.any(pc.match_substring_regex(top, r"^-?\d+[.,]\d*[1-9]$|^.{200}")).as_py()


class _Guess(NamedTuple):
    score: float
    table: RelatedTable
    column: str
    other: RelatedTable
    to: str


def foreign_keys(tables: Sequence[RelatedTable]) -> dict[str, list[Reference]]:
    """For each table whose references are not known. Every table has its key by now."""
    targets = [(table, column) for table in tables for column in _targets(table)]
    guesses = [
        guess
        for table in tables
        if table.references is None
        for column in table.data.columns
        for guess in _guesses(table, column, targets)
    ]
    chosen: dict[tuple[str, str], tuple[str, str]] = {}
    for guess in sorted(guesses, key=lambda guess: -guess.score):
        start, end = (guess.table.table, guess.column), (guess.other.table, guess.to)
        further = end
        while further in chosen:
            further = chosen[further]
        # An order keeps a copy of its customer's name, beside the customer's id.
        copy = [guess.to] != guess.other.key and (start[0], end[0]) in {
            (a[0], b[0]) for a, b in chosen.items() if [b[1]] == guess.other.key
        }
        if start not in chosen and further != start and not copy:
            chosen[start] = end
    for start, end in chosen.items():
        # Of two tables that both hold a third's key, neither refers to the other.
        while end in chosen and _names_table(start[1], end[0]) < 0.8:
            end = chosen[start] = chosen[end]
    return {
        table.table: [
            Reference(columns=[column], table=target[0], to=[target[1]])
            for column in table.data.columns
            if (target := chosen.get((table.table, column)))
        ]
        for table in tables
    }


def _targets(table: RelatedTable) -> Iterator[str]:
    for place, column in enumerate(table.data.columns):
        likely = (
            place == 0
            or is_like_id(column)
            or _NAMES & set(words(column))
            or _names_table(column, table.table)
        )
        if [column] == table.key or (likely and table.is_unique(column) and _may_be_key(table, column)):
            yield column


def _guesses(
    table: RelatedTable, column: str, targets: Sequence[tuple[RelatedTable, str]]
) -> Iterator[_Guess]:
    if not _may_be_key(table, column) or _COUNT.search(" ".join(words(column))):
        return
    sample = pc.unique(table.text(column).drop_null()[:_SAMPLE])
    numeric = pc.all(pc.match_substring_regex(sample, r"^-?[\d.]+$")).as_py()
    for other, to in targets:
        if other is table and to == column:
            continue
        is_key, named = [to] == other.key, _by_name(table, column, other, to)
        if named < 0.3 and not (
            _may_refer(table, column, other, to) and _may_match(sample, numeric, other, to)
        ):
            continue
        own, theirs = table.distinct(column)[:_SAMPLE], other.distinct(to)
        found = pc.sum(pc.is_in(theirs, own), min_count=0).as_py()
        share = found / len(own) if len(own) and len(theirs) else None
        if share is None:
            score = named if named >= 0.8 else 0.0
        elif named >= 0.7:
            score = named + share / 2 if share >= (0.2 if named >= 0.9 else 0.5) else 0.0
        else:
            telling = _by_values(own, theirs, numeric) * (is_key or not numeric)
            score = named + telling if share >= 0.9 and named + telling >= 0.5 else 0.0
        if score:
            covered = found / max(1, len(theirs))
            yield _Guess(score + 0.2 * is_key + 0.1 * covered, table, column, other, to)


def _may_refer(table: RelatedTable, column: str, other: RelatedTable, to: str) -> bool:
    """On its values alone: not if it is plainly its table's own id, or a copy of another of its columns."""
    if other is table:
        return not table.text(column)[:50].equals(table.text(to)[:50]) and [to] == table.key
    return not ([column] == table.key and _names_table(column, table.table) >= 0.5)


def _may_match(sample: pa.Array, numeric: bool, other: RelatedTable, to: str) -> bool:
    """Spares the work of comparing whole columns where a few values show that it is no use."""
    if len(sample) < 2 or (
        numeric and not ([to] == other.key and _by_values(sample, other.distinct(to), True))
    ):
        return False
    return bool(pc.any(pc.is_in(other.distinct(to), sample[:5].cast(pa.large_string()))).as_py())


def _by_name(table: RelatedTable, column: str, other: RelatedTable, to: str) -> float:
    own, theirs, is_key = stem(column), stem(to), [to] == other.key
    if other is table:
        same = bool(theirs) and own[-len(theirs) :] == theirs and own != theirs and is_like_id(column)
        plainly = same or (_SUPERIOR.search("".join(own)) and (is_like_id(column) or len(own) <= 2))
        return 0.75 * bool(is_key and plainly and [column] != table.key)
    ours = _names_table(column, table.table) if [column] == table.key else 0.0
    called = _names_table(column, other.table)
    if ours > called or not own:
        return 0.0
    if "".join(words(column)) == "".join(words(to)):
        if set(own) <= _NAMES:
            return 0.0
        owns = max(called, 0.5 * (is_key and [column] != table.key))
        return 0.9 + owns / 2 if owns and (is_like_id(to) or is_key or called == 1) else 0.3 * is_key
    if is_key and theirs and not set(theirs) <= _NAMES and own[-len(theirs) :] == theirs:
        return 0.8 + called / 4 if is_like_id(column) == is_like_id(to) or called else 0.4
    if [column] == table.key and called < 1:
        return 0.0
    if bool(_NAMES & set(words(column))) != bool(_NAMES & set(words(to))) and is_like_id(
        column
    ) != is_like_id(to):
        return called * 0.7 * (called == 1)
    if column.endswith("s") and not column.lower().endswith(words(column)[-1]):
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
