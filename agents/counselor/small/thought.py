"""A small model's thought role. The graph knows its own values and join paths, so this takes no call."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.grounding import hints_for
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.small.state import SmallState, follows_query
from graphwright.agents.counselor.state import said
from graphwright.graph_tools.accounting.spelling import spelled_at
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.guidance.guide import Guide, stems
from graphwright.graph_tools.query.sql.naming import snake, words_of
from graphwright.graph_tools.ranker.literals import find_literals
from graphwright.graph_tools.ranker.question import ParsedQuestion


def think(state: SmallState, context: CounselorContext, budget: Budget) -> Update:
    if state["attempts"]:
        return {}
    spelled = context.experience.glossary().spelled_out(state["standalone"])
    hints = [
        *hints_for(state, context),
        *_path_lines(context.guide, spelled, state["tables"]),
        *_time_lines(context.experience.analyse(state["standalone"]), context),
    ]
    if follows_query(state):
        hints.append("Change the last query above as the next line asks. Keep its other conditions.")
    return {"hints": hints, "steps": said(state, "thought", *hints)}


def _path_lines(guide: Guide, question: str, tables: Collection[str]) -> list[str]:
    """How the tables that the question names are joined, where another table lies between them."""
    asked = stems(question)
    holding = [places[0].table for places in guide.values_in(question).values() if len(places) == 1]
    named = [table for table in tables if stems(table) <= asked or table in holding][:4]
    paths = [guide.paths.path([named[0]], table) or [] for table in named[1:]]
    longest = max(paths, key=len, default=[])
    joins = ", ".join(f"{hop.start}.{hop.near} = {hop.end}.{hop.far}" for hop in longest)
    return [f"Join path: {joins}"] if len(longest) > 1 else []


def _time_lines(asked: ParsedQuestion, context: CounselorContext) -> Iterator[str]:
    """A small model drops the end of a decade, and takes the oldest for the latest born."""
    for number in find_literals(asked.text, asked.tokens):
        if isinstance(number.low, int) and number.low != number.high:
            yield f"The {number.low}s are BETWEEN {number.low} AND {number.high}"
    for cue in asked.cues_of("extreme"):
        word = asked.tokens[cue.end - 1].key
        if word in ("oldest", "youngest") and (birth := _birth_attribute(context.graph)):
            yield f"The {word} have the {'highest' if cue.rising else 'lowest'} {snake(birth)}"


def _birth_attribute(graph: Graph) -> str | None:
    """None where there is an age, which a model orders rightly."""
    dated = {a.name for kind in graph.schema.types for a in kind.attributes if a.kind != "text"}
    if "age" in map(str.lower, dated):
        return None
    births = (name for name in graph.node_attributes if spelled_at(["born"], words_of(name)[:1]))
    return next((name for name in births if name in dated), None)
