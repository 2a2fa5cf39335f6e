"""What a user can say about a source that its contents do not."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphwright.graph_tools.errors import InputError

ROLES = ("source", "target", "relation", "id", "name", "type")
LAYOUT = ("separator", "header")

ASSUMPTIONS = (
    ("totals", "no-totals"),
    ("same-ids", "separate-ids"),
    ("unknown-ends", "no-unknown-ends"),
    ("first-row", "last-row"),
)
"""The answers to each question at which a load can stop."""

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


class MappingFile(NamedTuple):
    path: str
    text: str


@dataclass(frozen=True)
class ReadOptions:
    """The columns that play each role, and how the files are saved. None leaves it to the reader."""

    source: str | None = None
    target: str | None = None
    relation: str | None = None
    id: str | None = None
    name: str | None = None
    type: str | None = None
    format: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    mapping: MappingFile | None = None


STATED: ContextVar[ReadOptions] = ContextVar("stated", default=ReadOptions())  # noqa: B039 (it is frozen)
"""How the files that are being read are saved. Every reader of text or of a table obeys it."""
SPARE_ENCODING: ContextVar[str] = ContextVar("spare_encoding", default="windows-1252")
"""For a file that is not Unicode, where no encoding is stated for it."""
ASSUMED: ContextVar[tuple[str, ...]] = ContextVar("assumed", default=())
"""The user's answers, from `ASSUMPTIONS`."""


@contextmanager
def stating(options: ReadOptions) -> Iterator[None]:
    token = STATED.set(options)
    try:
        yield
    finally:
        STATED.reset(token)


def read_options(
    columns: Mapping[str, str | None] | None = None,
    format: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    mapping: MappingFile | None = None,
) -> ReadOptions:
    columns = {} if columns is None else columns
    if not isinstance(columns, Mapping) or not all(isinstance(v, str | None) for v in columns.values()):
        raise InputError('columns must map roles to column names, such as {"source": "payer"}.')
    for role in columns:
        if role not in ROLES:
            raise InputError(f"columns has no role {role!r}. The roles are: {', '.join(ROLES)}.")
    if separator is not None:
        separator = _SEPARATORS.get(str(separator).lower(), str(separator))
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
            raise InputError(
                f"The separator must be one plain character, tab or space, and not {separator!r}."
            )
    if not isinstance(header, bool | None):
        raise InputError(f"header must be True, False or None, and not {header!r}.")
    given: dict[str, Any] = {
        "format": format,
        "sheet": sheet,
        "separator": separator,
        "header": header,
        **columns,
    }
    return ReadOptions(**given, encoding=encoding and known_encoding(encoding), mapping=mapping)


def known_assumptions(given: str | Iterable[str] | None) -> tuple[str, ...]:
    answers = sorted(set(map(str, given)) if isinstance(given, list | tuple | set) else {str(given)})
    known = [answer for pair in ASSUMPTIONS for answer in pair]
    for answer in answers if given else ():
        if answer not in known:
            raise InputError(f"Cannot assume {answer!r}. The choices are: {', '.join(known)}.")
    for one, other in ASSUMPTIONS:
        if one in answers and other in answers:
            raise InputError(f"Assume {one} or {other}, and not both.")
    return tuple(answers) if given else ()


def assumed(yes: str, no: str) -> bool | None:
    """Which of two answers the user gave, if either."""
    return True if yes in ASSUMED.get() else False if no in ASSUMED.get() else None


def known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"There is no encoding {name!r}. Some are utf-8, gbk, shift_jis and cp1251."
        ) from None
    return name
