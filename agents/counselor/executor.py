"""The executor: writes a query or the paper's calls, or runs the ranker's candidate."""

from __future__ import annotations

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.actions import MAX_CALLS, call_schema, calls_for, run_calls
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.prompts import ask
from graphwright.agents.counselor.refusals import inexpressible
from graphwright.agents.counselor.state import (
    QuestionState,
    answering,
    declining,
    leading,
    said,
)
from graphwright.agents.schemas import many, record
from graphwright.graph_tools.query.program import parse

_REPEATS = 2


def execute(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    if context.queries and state["doubt"]:
        from graphwright.agents.counselor.querying import write_query

        return write_query(state, context, budget) if state["tables"] or not context.graph.node_count else {}
    update = (_write_calls if context.paper else _run_candidate)(state, context, budget)
    if update.get("repeats", 0) >= _REPEATS:
        update["proposal"] = declining("gave_up", "repeated_action", "The executor kept repeating itself.")
    return update


def _write_calls(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    schema = record(calls=many(call_schema(context), MAX_CALLS))
    reply = ask("executor", "executor", schema, 800, state, context, budget, most=MAX_CALLS)
    update = run_calls(reply["calls"][:MAX_CALLS], state, context)
    now = state | update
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
