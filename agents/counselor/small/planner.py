"""A small model's planner: writes a follow-up out, then picks the tables and, on a network, a walk."""

from __future__ import annotations

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.grounding import plan_for, tables_by_relevance
from graphwright.agents.counselor.ranker import RANKER
from graphwright.agents.counselor.reading import read
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.small.mutual import mutual_relations
from graphwright.agents.counselor.small.state import SmallState, is_sure
from graphwright.agents.counselor.small.walking import pick_walk
from graphwright.agents.counselor.state import said
from graphwright.agents.schemas import note, record, text
from graphwright.agents.templates import render

_WHOLE_SCHEMA, _PART = 2600, 1800
"""In characters. A schema that fits is shown whole, so that the engine reads it once for all questions."""


def plan(state: SmallState, context: CounselorContext, budget: Budget) -> Update:
    if state["attempts"]:
        return {}
    update = _standalone(state, context, budget) if state["earlier"] else {}
    state = state | update
    if is_sure(state):
        return {**update, **RANKER.planner(state, context, budget)}
    update["tables"] = context.guide.everything(_WHOLE_SCHEMA) or _nearest_tables(state, context)
    update["mutual"] = mutual_relations(context, budget)
    update["walk"] = pick_walk(state | update, context, budget)
    plan = (
        "Walk the network in one of the usual ways."
        if update["walk"]
        else plan_for(update["tables"], context)
    )
    return {**update, "steps": said(state, "planner", plan)}


def _standalone(state: SmallState, context: CounselorContext, budget: Budget) -> SmallState:
    """Written out in full, a follow-up gets all that a fresh question does, the ranker's opinion too."""
    model = context.models.get("planner") or context.models["executor"]
    before = note(state["earlier"][-1]["question"])
    prompt = render("planner", "counselor/standalone", before=before, question=note(state["question"]))
    question = (
        note(budget.write(model, prompt, record(question=text(500)), 120)["question"]) or state["question"]
    )
    steps = said(state, "planner", f"In full: {question}")
    return {**state, **read(question, context), "standalone": question, "steps": steps}


def _nearest_tables(state: SmallState, context: CounselorContext) -> list[str]:
    question, ranked = tables_by_relevance(state, context)
    return context.guide.joined(ranked, _PART, question)
