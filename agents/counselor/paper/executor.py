"""The paper's executor: writes calls of the four operations, and runs them."""

from __future__ import annotations

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.actions import MAX_CALLS, Call, call_schema, run_calls
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.paper.prompts import ask
from graphwright.agents.counselor.paper.state import PaperState
from graphwright.agents.counselor.state import declining, said
from graphwright.agents.schemas import many, record

_REPEATS = 2


def execute(state: PaperState, context: CounselorContext, budget: Budget) -> PaperState:
    schema = record(calls=many(call_schema(context), MAX_CALLS))
    reply = ask("executor", "executor", schema, 800, state, context, budget, most=MAX_CALLS)
    update = after_calls(reply["calls"][:MAX_CALLS], state, context)
    if update["actions"] == state["actions"]:
        remark = "That step found nothing new. Use the results at hand, or try another way."
        update |= {"steps": said(update, "executor", remark), "repeats": state["repeats"] + 1}
        if update["repeats"] >= _REPEATS:
            update["proposal"] = declining(
                "gave_up", "repeated_action", "The executor kept repeating itself."
            )
    return update


def after_calls(calls: list[Call], state: PaperState, context: CounselorContext) -> PaperState:
    ran = run_calls(calls, context, state["facts"], state["handles"])
    return {
        "steps": said(state, "executor", *ran.lines),
        "facts": ran.facts,
        "handles": state["handles"] + len(calls),
        "actions": list(dict.fromkeys([*state["actions"], *ran.actions])),
        "turns": state["turns"] + 1,
    }
