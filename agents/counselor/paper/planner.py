"""The paper's planner: says which path is still to be followed, or ends the attempt."""

from __future__ import annotations

import re
from typing import Any

from graphwright.agents.budget import Budget, OverBudget, ending
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.paper.prompts import NOTE, ask
from graphwright.agents.counselor.paper.state import PaperState
from graphwright.agents.counselor.refusals import unknown_name
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.state import Proposal, answering, declining, said
from graphwright.agents.schemas import many, note, one_of, record, text
from graphwright.graph_tools.query.grading import is_exact
from graphwright.graph_tools.query.results import answer_of

_GROUNDED, _UNGROUNDED = 0.75, 0.3
"""This route has no second opinion, and so nothing to measure an answer's confidence by."""
_NO_ANSWER = re.compile(
    r"(?i)\W*(?:i (?:do not|don.t|cannot|can.t)\b.*|unknown|not (?:known|available|found)|n/a)\W*"
)


def plan(state: PaperState, context: CounselorContext, budget: Budget) -> Update:
    decisions = [record(kind=one_of(["continue"]))]
    # The executor looks at the graph before anything is decided.
    if may_answer := state["turns"] > 0 or bool(state["reflections"]):
        if handles := [fact["handle"] for fact in state["facts"]]:
            decisions.append(record(kind=one_of(["answer"]), handle=one_of(handles)))
        decisions.append(record(kind=one_of(["write"]), items=many(text(300), 200)))
        decisions.append(record(kind=one_of(["unknown_name"]), name=text(100)))
        decisions.append(record(kind=one_of(["cannot_answer"])))
    schema = record(plan=NOTE, decision={"anyOf": decisions})
    reply = ask("planner", "planner", schema, 600, state, context, budget, may_answer=may_answer)
    proposal = _decided(reply, state, context)
    if proposal is None and state["turns"] >= context.steps:
        proposal = declining(*ending(OverBudget("steps", context.steps)))
    return {"steps": said(state, "planner", note(reply["plan"])), "proposal": proposal}


def _decided(reply: dict[str, Any], state: PaperState, context: CounselorContext) -> Proposal | None:
    decision = reply["decision"]
    match decision["kind"]:
        case "answer":
            program = next(fact["program"] for fact in state["facts"] if fact["handle"] == decision["handle"])
            return answering(program, _GROUNDED)
        case "write":
            return _grounded(decision["items"], state, context)
        case "unknown_name":
            return unknown_name(context.graph, decision["name"])
        case "cannot_answer":
            return declining("gave_up", "cannot_express", f"The graph does not say. {note(reply['plan'])}")
    return None


def _grounded(written: list[str], state: PaperState, context: CounselorContext) -> Proposal:
    """A written answer is grounded only if it is exactly what some result holds."""
    for fact in reversed(state["facts"]):
        if is_exact(answer_of(context.graph, context.result(fact["program"])), written):
            return answering(fact["program"], _GROUNDED)
    if len(written) == 1 and _NO_ANSWER.fullmatch(written[0]):
        return declining("gave_up", "cannot_express", "The model did not find the answer in the graph.")
    return answering(None, _UNGROUNDED) | {"answer": written}
