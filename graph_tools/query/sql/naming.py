"""Turns the graph's labels into names that need no quotes in SQL."""

from __future__ import annotations

import re
from functools import cache

_LONGEST = 60


def words_of(label: str) -> list[str]:
    """`placedAt`, `PLACED_AT` and `Placed at` give the same words."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).lower())


def snake(label: str) -> str:
    """Of a web address, only the last part counts."""
    tail = re.split(r"[/#]", label.rstrip("/#"))[-1] if "://" in label else label
    name = "_".join(words_of(tail))[:_LONGEST] or "unnamed"
    return name if name[0].isalpha() else f"_{name}"


def column_name(label: str, table: str) -> str:
    """The label as it is, where SQL allows that."""
    name = label if re.fullmatch(rf"[A-Za-z]\w{{0,{_LONGEST}}}", label, re.ASCII) else snake(label)
    return f"{table}_{name}" if is_reserved(name) else name


def unused(taken: set[str], *wishes: str) -> str:
    """The first wish that is free, or else the last with a number. It is then taken."""
    name = next((w for w in wishes if w.lower() not in taken and not is_reserved(w)), None)
    number = 1
    while name is None or name.lower() in taken:
        name = f"{wishes[-1]}_{(number := number + 1)}"
    taken.add(name.lower())
    return name


def is_reserved(name: str) -> bool:
    return name.lower() in _reserved()


@cache
def _reserved() -> frozenset[str]:
    from sqlglot.dialects.duckdb import DuckDB

    parser = DuckDB.parser_class
    usable = (parser.ID_VAR_TOKENS & parser.TABLE_ALIAS_TOKENS) - set(parser.NO_PAREN_FUNCTIONS)
    unparsed = {word.lower() for word, kind in DuckDB.tokenizer_class.KEYWORDS.items() if kind not in usable}
    return frozenset(unparsed | set(DuckDB.generator_class.RESERVED_KEYWORDS))
