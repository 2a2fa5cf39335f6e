"""The executor: runs operations on the graph."""

from __future__ import annotations

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.actions import HANDLE, MAX_CALLS, call_schema, calls_for, run_calls
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.opening import inexpressible
from graphwright.agents.counselor.prompts import ask
from graphwright.agents.counselor.state import (
    QuestionState,
    answering,
    declining,
    known,
    leading,
    said,
)
from graphwright.agents.schemas import many, optional, record
from graphwright.graph_tools.query.program import parse

_REPEATS = 2


def execute(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    update = (_write if context.models["executor"].writes else _run_candidate)(state, context, budget)
    if update.get("repeats", 0) >= _REPEATS:
        update["proposal"] = declining("gave_up", "repeated_action", "The executor kept repeating itself.")
    return update


def _write(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    fields = {"calls": many(call_schema(context), MAX_CALLS)} | (
        {} if context.paper else {"answer": optional(HANDLE)}
    )
    reply = ask("executor", "executor", record(**fields), 800, state, context, budget, most=MAX_CALLS)
    update = run_calls(reply["calls"][:MAX_CALLS], state, context)
    now = state | update
    if fact := known(now).get(reply.get("answer") or ""):
        steps = said(now, "executor", f"{fact['handle']} is the answer.")
        return update | {"steps": steps, "proposal": answering(fact["program"])}
    if update["actions"] == state["actions"]:
        steps = said(
            now, "executor", "That step found nothing new. Use the results at hand, or try another way."
        )
        return update | {"steps": steps, "repeats": state["repeats"] + 1}
    return update


def _run_candidate(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    best = leading(state)
    if best is None:
        return {"proposal": inexpressible()}
    update = run_calls(calls_for(parse(best["program"]), state), state, context)
    return update | {"proposal": answering(best["program"])}
