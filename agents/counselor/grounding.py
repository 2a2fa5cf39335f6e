"""What the graph knows about a question's words, as lines for a prompt."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.state import QuestionState
from graphwright.agents.schemas import note
from graphwright.graph_tools.query.guidance.describing import literal
from graphwright.graph_tools.query.guidance.guide import Guide, stems
from graphwright.graph_tools.ranker.mentions import SURE

_VALUES = 6
_PLACES = 3
_NEAR = 0.4


def hints_for(state: QuestionState, context: CounselorContext) -> list[str]:
    guide, question, tables = context.guide, state["standalone"], state["tables"]
    glossary = context.experience.glossary()
    defined = [
        f"{note(d.term)} means: {note(d.meaning)}" for d in context.experience.definitions_in(question)
    ]
    described = [
        f"The {kind} {literal(name)} is described as {literal(text, 300)}"
        for (kind, name), text in glossary.descriptions.items()
        if state["nearness"].get(name, 0) >= _NEAR
    ]
    spelled = glossary.spelled_out(question)
    aliases = [
        f"{literal(a)} means {literal(name)}" for a, name in glossary.aliases.items() if a in question.lower()
    ]
    slips = [
        f"{literal(mention.text)} probably means "
        f"{literal(context.graph.names_of(np.array(mention.nodes))[0])}"
        for mention in context.experience.analyse(question).mentions
        if not mention.exact and len(mention.nodes) == 1 and mention.strength > SURE
    ]
    found = [*value_lines(guide, spelled, tables), *slips]
    # A capable model finds the joins better than the shortest path does.
    found += path_lines(guide, spelled, tables) if context.models["executor"].small else []
    return [*defined, *described[:_VALUES], *aliases[:_VALUES], *found]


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
