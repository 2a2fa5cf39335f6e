"""The planner: says what is still to be found, or ends the attempt."""

from __future__ import annotations

from typing import Any

from graphwright.agents.budget import Budget, OverBudget, ending
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.opening import inexpressible, unresolved
from graphwright.agents.counselor.prompts import NOTE, ask
from graphwright.agents.counselor.scoring import best_as, weigh
from graphwright.agents.counselor.state import (
    Proposal,
    QuestionState,
    answering,
    declining,
    known,
    leading,
    said,
)
from graphwright.agents.schemas import many, note, one_of, record, text
from graphwright.graph_tools.query.grading import is_exact
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.operations.lookup import Unresolved
from graphwright.graph_tools.query.previews import clip
from graphwright.graph_tools.query.results import answer_of
from graphwright.graph_tools.ranker.phrasing import phrase


def plan(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    update = (_write if context.models["planner"].writes else _score)(state, context, budget)
    if update.get("proposal") is None and state["turns"] >= context.steps:
        update["proposal"] = declining(*ending(OverBudget("steps", context.steps)))
    return update


def _write(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    # Doubtful candidates are not taken on trust: the executor looks at the graph first.
    may_answer = not state["doubt"] or state["turns"] > 0 or bool(state["lessons"])
    decisions = [record(kind=one_of(["continue"]))]
    if may_answer and (handles := list(known(state))):
        decisions.append(record(kind=one_of(["answer"]), handle=one_of(handles)))
    if may_answer:
        decisions.append(record(kind=one_of(["write"]), items=many(text(300), 200)))
    if may_decline := may_answer or state["obstacle"] is not None:
        decisions.append(record(kind=one_of(["unknown_name"]), name=text(100)))
        decisions.append(record(kind=one_of(["cannot_answer"])))
    schema = record(plan=NOTE, decision={"anyOf": decisions})
    allowed = {"may_answer": may_answer, "may_decline": may_decline}
    reply = ask("planner", "planner", schema, 600, state, context, budget, **allowed)
    proposal = _decided(reply, state, context)
    agrees = proposal is not None and _agrees(proposal, state)
    return {
        "steps": said(state, "planner", note(reply["plan"])),
        "proposal": proposal,
        "doubt": state["doubt"] or not agrees,
    }


def _score(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    if state["obstacle"] is not None or leading(state) is None:
        obstacle = state["obstacle"] or inexpressible()
        steps = said(state, "planner", "No program that the graph can run fits the question.")
        return {"steps": steps, "proposal": obstacle, "settled": not context.models["reflector"].writes}
    update = weigh("planner", phrase, state, context, budget)
    return update | {"steps": said(state, "planner", f"Find {best_as(phrase, state | update, context)}.")}


def _decided(reply: dict[str, Any], state: QuestionState, context: CounselorContext) -> Proposal | None:
    decision = reply["decision"]
    match decision["kind"]:
        case "answer":
            return answering(known(state)[decision["handle"]]["program"])
        case "write":
            return _grounded(decision["items"], state, context)
        case "unknown_name":
            return _unknown(decision["name"], context)
        case "cannot_answer":
            return declining("gave_up", "cannot_express", f"The graph does not say. {note(reply['plan'])}")
    return None


def _grounded(written: list[str], state: QuestionState, context: CounselorContext) -> Proposal:
    """A written answer is grounded only if it is exactly what some result holds."""
    for fact in reversed(known(state).values()):
        if is_exact(answer_of(context.graph, context.result(fact["program"])), written):
            return answering(fact["program"])
    return answering(None, written)


def _unknown(name: str, context: CounselorContext) -> Proposal:
    name, index = clip(name, 300), context.graph.name_index
    match = index.find(name)
    if len(match.nodes) == 1 and match.exact:
        return declining(
            "gave_up", "cannot_express", f"The graph has {quoted(name)}, but not what was asked."
        )
    several = len(match.nodes) > 1
    return unresolved(
        Unresolved(context.graph, name, match.nodes if several else index.nearest(name), ambiguous=several)
    )


def _agrees(proposal: Proposal, state: QuestionState) -> bool:
    if state["obstacle"] is not None:
        return proposal["status"] == state["obstacle"]["status"]
    best = leading(state)
    return best is not None and proposal["program"] == best["program"]
