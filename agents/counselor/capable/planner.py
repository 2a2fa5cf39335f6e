"""A capable model's planner: shows the whole schema, or has the model pick the tables of a wide one."""

from __future__ import annotations

from graphwright.agents.budget import Budget, OverBudget, ending
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.grounding import plan_for, tables_by_relevance
from graphwright.agents.counselor.query_state import QueryState
from graphwright.agents.counselor.route import Update, ended
from graphwright.agents.counselor.state import declining, said
from graphwright.agents.schemas import many, record, text
from graphwright.agents.templates import render

_WHOLE_SCHEMA, _PART = 9000, 6000
"""In characters."""
_LISTED_TABLES = 300


def plan(state: QueryState, context: CounselorContext, budget: Budget) -> Update:
    if state["turns"] >= context.steps:
        return ended(declining(*ending(OverBudget("steps", context.steps))))
    if state["attempts"]:
        return {}
    tables = context.guide.everything(_WHOLE_SCHEMA) or _picked(state, context, budget)
    return {"tables": tables, "steps": said(state, "planner", plan_for(tables, context))}


def _picked(state: QueryState, context: CounselorContext, budget: Budget) -> list[str]:
    question, ranked = tables_by_relevance(state, context)
    if model := context.models.get("planner"):
        views = [context.guide.catalog.tables[name] for name in ranked[:_LISTED_TABLES]]
        listed = [f"{view.name}({', '.join(column.name for column in view.shown[:12])})" for view in views]
        prompt = render("planner", "counselor/tables", tables=sorted(listed), question=question)
        chosen = budget.write(model, prompt, record(tables=many(text(100), 12)), 200)["tables"]
        ranked = list(dict.fromkeys([*(name for name in chosen if name in ranked), *ranked]))
    return context.guide.joined(ranked, _PART, question)
