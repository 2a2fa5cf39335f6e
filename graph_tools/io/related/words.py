"""What the names of tables and columns say about keys."""

from __future__ import annotations

import re
from functools import cache
from itertools import pairwise

NAMES = frozenset({"name", "title"})
PREPOSITIONS = frozenset({"to", "by", "in", "of", "at", "on", "via", "from", "for"})

_NUMBERS = frozenset({"no", "num", "number", "nr"})
_IDS = _NUMBERS | {"id", "key", "code", "ref", "fk", "pk", "uuid", "guid", "sk"}
_PREFIXES = frozenset({"tbl", "ref", "dim", "fact", "fct", "raw", "stg", "src", "lkp"})
_AFFIXES = _PREFIXES | {"table", "list", "dataset", "data", "info"}
_MEASURE = re.compile(
    r"^(num|number|no|n|total|avg|mean|min|max)( of)? \w|\b(per|since|until)\b"
    r"|\b(count|quantity|qty|amount|total|rank|price)$"
)
_SUPERIOR = re.compile(r"parent|manager|mgr|supervisor|boss|reports?to|mother|father|referredby|replyto")
_ANYONE = frozenset({"person", "user", "member", "author", "owner", "creator", "assignee", "by"})
_KINDS_OF_PEOPLE = (
    frozenset({"customer", "client", "buyer", "guest", "patron", "subscriber"}),
    frozenset({"employee", "staff", "worker", "rep", "salesperson", "clerk", "manager"}),
)


@cache
def words(name: str) -> tuple[str, ...]:
    """In lower case and in the singular."""
    return tuple(map(_singular, _parts(name)))


def _parts(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name[:200]).lower()
    return re.findall(r"[^\W\d_]+", spaced)


def noun_of(column: str) -> str:
    """The word that a participle or a preposition describes, as written: `driver` in `driver_on_pole`."""
    pairs = pairwise(_parts(column))
    return next((a for a, b in pairs if b in PREPOSITIONS or re.fullmatch(r"\w+[^e]ed|\w{2,}en", b)), "")


def _singular(word: str) -> str:
    word = {"people": "person", "children": "child"}.get(word, word)
    return re.sub(
        r"(?<=..)ies$|(?<=..)ie$", "y", re.sub(r"(?<=ss|ch|sh|.x|us)es$|(?<=..[^su])(?<!ie)s$", "", word)
    )


@cache
def subject(table: str) -> tuple[str, ...]:
    found = words(table.rpartition(".")[2])
    return tuple(word for word in found if word not in _AFFIXES) or found


@cache
def stem(column: str) -> tuple[str, ...]:
    """`customerID`, `customerid` and `id_customer` all give `customer`."""
    found = [word for word in words(column) if word not in _IDS]
    if found and len(found) == len(words(column)):
        found[-1] = _singular(re.sub(r"(?<=.)(id|key|code)$", "", found[-1]))
    return tuple(found)


def is_like_id(column: str) -> bool:
    return stem(column) != words(column)


def is_plainly_id(column: str) -> bool:
    """A `track_number` may only count."""
    return is_like_id(column) and _NUMBERS.isdisjoint(words(column))


def is_plural(column: str) -> bool:
    return column.lower().endswith("s") and not column.lower().endswith(words(column)[-1:])


def is_doer(column: str) -> bool:
    """Such as a `sender`, a `payee` or a `recipient`."""
    return "".join(stem(column)).endswith(("er", "ee", "ed", "ent"))


def is_measure(column: str) -> bool:
    return bool(_MEASURE.search(" ".join(words(column))))


def is_superior(column: str) -> bool:
    return bool(_SUPERIOR.search("".join(stem(column))))


def is_anyone(table: str) -> bool:
    """Whether its rows are people in general, such as users, who may play any part."""
    return not _ANYONE.isdisjoint(subject(table)[-1:])


def name_same_people(column: str, table: str) -> bool:
    """A `user_id` or a `client_id` may be a customer's, and a `clerk_id` may not."""
    both = {*stem(column)[-1:], *subject(table)[-1:]}
    return bool(stem(column)) and any(both <= _ANYONE | kind for kind in _KINDS_OF_PEOPLE)


def names_table(column: str, table: str) -> float:
    """How plainly a column is named after a table, from 0 to 1."""
    own, theirs = stem(column), subject(table)
    own = tuple(word for word in own if word not in NAMES) or own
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
