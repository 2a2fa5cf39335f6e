"""The planner with no model: takes the ranker's likeliest reading, or says why there is none."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.conversation import on_last_result, read_in_turn
from graphwright.agents.counselor.reading import ReadState, unread
from graphwright.agents.counselor.refusals import not_understood
from graphwright.agents.counselor.route import Update, ended
from graphwright.agents.counselor.state import Turn, declining, said
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.program import parse
from graphwright.graph_tools.ranker.phrasing import phrase


def prepare(question: str, history: Sequence[Turn], context: CounselorContext) -> ReadState:
    if found := read_in_turn(question, history, context):
        return found
    with suppress(ProgramError):
        if found := on_last_result(question, parse(history[-1].get("program") or ""), context):
            return found | {"standalone": f"{history[-1]['question']} {question}"}
    text = "I could not tell how this follows from the last question. Ask it in full; a language model might."
    return unread() | {"obstacle": declining("gave_up", "not_understood", text)}


def plan(state: ReadState, context: CounselorContext, budget: Budget) -> Update:
    if state["obstacle"] or not state["candidates"]:
        steps = said(state, "planner", "No program that the graph can run fits the question.")
        return ended(state["obstacle"] or not_understood()) | {"steps": steps}
    wanted = phrase(context.toolbox.interpreter, parse(state["candidates"][0]))
    return {"steps": said(state, "planner", f"Find {wanted}.")}
