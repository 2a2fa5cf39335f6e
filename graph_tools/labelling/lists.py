"""Cells that hold several values: real lists, and text such as `a|b`, `a; b` or `['a', 'b']`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from graphwright.graph_tools.graph.values import spell

SEPARATORS = ("|", ";", ",")

_SAMPLE = 5000
_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_ITEM = re.compile(rf"\s*({_QUOTED}|[^,]+)")


def is_bracketed(cell: Any) -> bool:
    """A list as Python, JSON or PostgreSQL writes it."""
    if not isinstance(cell, str) or cell[:1] + cell[-1:] not in ("[]", "{}"):
        return False
    # An interval such as "[0, 10)" fails above, and "[a] and [b]" here.
    return not re.search(r"[\[\]{}]", re.sub(_QUOTED, "", cell[1:-1]))


def items_of(cell: Any, separator: str | None) -> list[str]:
    """The distinct values in a cell, in their order."""
    if cell is None or (isinstance(cell, float) and cell != cell):
        return []
    if isinstance(cell, list | tuple | set):
        items = [spell(item) for item in cell if item is not None]
    elif is_bracketed(cell):
        items = [_unquoted(item.strip()) for item in _ITEM.findall(cell[1:-1])]
    else:
        items = spell(cell).split(separator) if separator else [spell(cell)]
    return list(dict.fromkeys(filter(None, map(str.strip, items))))


def separator_of(cells: Iterable[Any]) -> str | None:
    """The mark that divides these cells, if their parts recur in other company or alone.

    That tells "Drama, Comedy" beside "Drama" from a name such as "Food, drink and tobacco".
    """
    texts = list(dict.fromkeys(c for c in cells if isinstance(c, str) and not is_bracketed(c)))[:_SAMPLE]
    for mark in SEPARATORS:
        homes = defaultdict(set)
        for text in texts:
            for item in items_of(text, mark):
                homes[item].add(text)
        parts = [item for text in texts if mark in text for item in items_of(text, mark)]
        if parts and sum(len(homes[item]) > 1 for item in parts) >= len(parts) / 2:
            return mark
    return None


def _unquoted(item: str) -> str:
    if not re.fullmatch(_QUOTED, item):
        return item
    return re.sub(r"\\u([0-9a-fA-F]{4})|\\(.)", lambda m: m[2] or chr(int(m[1], 16)), item[1:-1])
