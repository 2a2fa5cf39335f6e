"""Whether an answer is the gold one."""

from __future__ import annotations

import math
from collections.abc import Sequence


def gold_items(gold: str | Sequence[str], answer: Sequence[str] = ()) -> set[str]:
    """A gold answer as a set. One string is a list joined with ", ", which names may also hold."""
    if not isinstance(gold, str):
        return {_plain(item) for item in gold}
    given, parts, items = {_plain(item) for item in answer}, gold.split(", ") if gold else [], set()
    while parts:
        size = next((n for n in range(min(len(parts), 8), 1, -1) if _plain(", ".join(parts[:n])) in given), 1)
        items.add(_plain(", ".join(parts[:size])))
        parts = parts[size:]
    return items


def is_exact(answer: Sequence[str], gold: str | Sequence[str]) -> bool:
    """The same set, apart from letter case and the spelling of numbers."""
    return {_plain(item) for item in answer} == gold_items(gold, answer)


def _plain(item: str) -> str:
    text = str(item).strip().casefold()
    if "." not in text:
        return text
    try:
        number = float(text)
    except ValueError:
        return text
    return f"{number:.6f}".rstrip("0").removesuffix(".") if math.isfinite(number) else text
