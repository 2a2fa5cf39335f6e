"""What the graph knows about a question's words, as lines for a prompt."""

from __future__ import annotations

from collections.abc import Collection

from graphwright.graph_tools.query.guidance.describing import literal
from graphwright.graph_tools.query.guidance.guide import Guide, stems

_VALUES = 6
_PLACES = 3


def value_lines(guide: Guide, question: str, tables: Collection[str]) -> list[str]:
    """The column and the spelling of each value that the question names."""
    lines, asked = [], stems(question)
    for places in list(guide.values_in(question).values())[:_VALUES]:
        places = sorted(
            (place for place in places if place.table in tables),
            key=lambda place: -len(stems(f"{place.table} {place.column}") & asked),
        )[:_PLACES]
        for value in dict.fromkeys(place.value for place in places):
            columns = " and ".join(f"{p.table}.{p.column}" for p in places if p.value == value)
            lines.append(f"{literal(value)} is in {columns}")
    return lines


def path_lines(guide: Guide, question: str, tables: Collection[str]) -> list[str]:
    """How the tables that the question names are joined, where another table lies between them."""
    asked = stems(question)
    holding = [places[0].table for places in guide.values_in(question).values() if len(places) == 1]
    named = [table for table in tables if stems(table) <= asked or table in holding][:4]
    paths = [guide.paths.path([named[0]], table) or [] for table in named[1:]]
    longest = max(paths, key=len, default=[])
    joins = ", ".join(f"{hop.start}.{hop.near} = {hop.end}.{hop.far}" for hop in longest)
    return [f"Join path: {joins}"] if len(longest) > 1 else []
