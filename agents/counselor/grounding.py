"""What the graph knows about a question's words, as lines for a prompt."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.query_state import QueryState
from graphwright.agents.schemas import note
from graphwright.graph_tools.query.guidance.contents import Place
from graphwright.graph_tools.query.guidance.describing import literal
from graphwright.graph_tools.query.guidance.guide import Guide, stems
from graphwright.graph_tools.ranker.mentions import SURE

_VALUES = 6
_PLACES = 3
_NEAR = 0.4


def tables_by_relevance(state: QueryState, context: CounselorContext) -> tuple[str, list[str]]:
    """The question after the last one, and all tables, the nearest to those first."""
    question = " ".join([*(turn["question"] for turn in state["earlier"][-1:]), state["standalone"]])
    meanings = [definition.meaning for definition in context.experience.definitions_in(question)]
    return question, context.guide.by_relevance(" ".join([question, *meanings]), state["nearness"])


def hints_for(state: QueryState, context: CounselorContext) -> list[str]:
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
    misspelled = [
        f"{literal(mention.text)} probably means "
        f"{literal(context.graph.names_of(np.array(mention.nodes))[0])}"
        for mention in context.experience.analyse(question).mentions
        if not mention.exact and len(mention.nodes) == 1 and mention.strength > SURE
    ]
    found = [*value_lines(guide, spelled, tables), *misspelled]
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
            lines += [line for p in places[:1] if p.value == value and (line := _key_line(guide, p))]
    return lines


def _key_line(guide: Guide, place: Place) -> str | None:
    """Where a table links rows of one kind by their keys, a model would compare those with the name."""
    view = guide.catalog.tables[place.table]
    tables = guide.catalog.shown if view.holds == "nodes" else ()
    if not any(sum(view.name in column.refers for column in table.shown) > 1 for table in tables):
        return None
    key = guide.catalog.key_of(view.name)
    cells = view.cells(view.columns[place.column.lower()])
    if key.name == place.column or not pa.types.is_large_string(cells.type):
        return None
    keys = view.cells(key).filter(pc.equal(cells, place.value)).to_pylist()
    return f"{literal(place.value)} has the {key.name} {literal(str(keys[0]))}" if len(keys) == 1 else None


def plan_for(tables: list[str], context: CounselorContext) -> str:
    whole = len(tables) == len(context.guide.catalog.shown)
    return f"Write a query over {'all the tables' if whole else ', '.join(tables)}."
