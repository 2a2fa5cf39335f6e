"""Columns that say yes or no: true and false, yes and no, 1 and 0, or a date that only some nodes have."""

from __future__ import annotations

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.values import is_list, kind_of
from graphwright.graph_tools.query.program import Program, call

_PAIRS = ((1, 0), ("yes", "no"), ("y", "n"), ("true", "false"), ("t", "f"))
ANY_DATE = "0001-01-01"


@dataclass(frozen=True)
class Flag:
    attribute: str
    yes: bool | int | str

    def keep(self, nodes: Program, holds: bool) -> Program:
        if isinstance(self.yes, int):
            return call("filter", nodes, self.attribute, "=", type(self.yes)(holds))
        if self.yes != ANY_DATE:
            return call("filter", nodes, self.attribute, "=" if holds else "!=", self.yes)
        dated = call("filter", nodes, self.attribute, ">=", ANY_DATE)
        return dated if holds else call("difference", nodes, dated)


def flag_of(name: str, words: tuple[str, ...], column: pa.Array) -> Flag | None:
    """A date is a flag if it is named for something that has happened, as `deleted_at` is."""
    if is_list(column):
        return None
    kind = kind_of(column)
    if kind == "boolean":
        return Flag(name, True)
    if kind == "date":
        return Flag(name, ANY_DATE) if any(word.endswith("ed") for word in words) else None
    if kind not in ("text", "number") or len(values := pc.unique(column).drop_null()) > 6:
        return None
    seen = {value.lower() if kind == "text" else value for value in values.to_pylist()}
    return next((Flag(name, pair[0]) for pair in _PAIRS if seen and seen <= set(pair)), None)
