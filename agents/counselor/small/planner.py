"""A small model's planner: reads a follow-up, then picks the tables and, on a network, a walk."""

from __future__ import annotations

from contextlib import suppress

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.conversation import is_as_worded, on_last_result
from graphwright.agents.counselor.grounding import plan_for, tables_by_relevance
from graphwright.agents.counselor.ranker import RANKER
from graphwright.agents.counselor.reading import read
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.small.mentioned import Mentioned, mentioned_in
from graphwright.agents.counselor.small.mutual import mutual_relations
from graphwright.agents.counselor.small.relations import of_series
from graphwright.agents.counselor.small.state import SmallState, follows_query, is_sure
from graphwright.agents.counselor.small.walking import pick_walk
from graphwright.agents.counselor.state import TRUSTED, said
from graphwright.agents.schemas import note, record, text
from graphwright.agents.templates import render
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.program import parse
from graphwright.graph_tools.ranker.phrasing import phrase

WHOLE_SCHEMA, _PART = 5000, 1800
"""In characters. A schema that fits is shown whole, so that the engine reads it once for all questions."""


def plan(state: SmallState, context: CounselorContext, budget: Budget) -> Update:
    if state["attempts"]:
        return {}
    update = _follow_up(state, context, budget) if state["earlier"] else {}
    state = state | update
    if is_sure(state):
        return {**update, **RANKER.planner(state, context, budget)}
    tables = context.guide.everything(WHOLE_SCHEMA) or _nearest_tables(state, context)
    said_of = mentioned_in(context.experience.analyse(state["standalone"]), context.graph)
    update["tables"] = _meant(tables, said_of, context) if said_of and not state["earlier"] else tables
    update["mutual"] = mutual_relations(context, budget)
    update["walk"] = None if follows_query(state) else pick_walk(state | update, context, budget)
    plan = "Walk the network." if update["walk"] else plan_for(update["tables"], context)
    return {**update, "steps": said(state, "planner", plan)}


def _follow_up(state: SmallState, context: CounselorContext, budget: Budget) -> SmallState:
    """The executor changes the last query. A small model cannot read other programs, so those are worded."""
    last = state["earlier"][-1]
    before = last["question"]
    with suppress(ProgramError):
        program = parse(last.get("program") or "")
        found = on_last_result(state["question"], program, context)
        if found and found["known"] and not found["ignored"] and found["ranker_confidence"] >= TRUSTED:
            return {**state, **found, "standalone": f"{before} {state['question']}"}
        if follows_query(state):
            return {}
        if not is_as_worded(last, context):
            before = f"Give {phrase(context.toolbox.interpreter, program)}."
    return _standalone(note(before), state, context, budget)


def _standalone(before: str, state: SmallState, context: CounselorContext, budget: Budget) -> SmallState:
    """Written out in full, a follow-up gets all that a fresh question does, the ranker's opinion too."""
    model = context.models.get("planner") or context.models["executor"]
    prompt = render("planner", "counselor/standalone", before=before, question=note(state["question"]))
    question = (
        note(budget.write(model, prompt, record(question=text(500)), 120)["question"]) or state["question"]
    )
    steps = said(state, "planner", f"In full: {question}")
    return {**state, **read(question, context), "standalone": question, "steps": steps}


def _nearest_tables(state: SmallState, context: CounselorContext) -> list[str]:
    question, ranked = tables_by_relevance(state, context)
    return context.guide.joined(ranked, _PART, question)


def _meant(tables: list[str], mentioned: Mentioned, context: CounselorContext) -> list[str]:
    """Shown a table for each year, a small model joins them all."""
    views = (context.guide.catalog.tables[table] for table in tables)
    relations = context.graph.relation_names
    return [
        view.name
        for view in views
        if view.holds != "edges"
        or view.label not in relations
        or view.label in of_series(mentioned, view.label, context)
    ]
