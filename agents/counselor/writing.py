"""The four roles as a capable model plays them: it is in charge, and the candidates are only hints."""

from __future__ import annotations

from typing import Any

from graphwright.agents.budget import Meter
from graphwright.agents.counselor.actions import HANDLE, MAX_CALLS, call_schema, run_calls
from graphwright.agents.counselor.briefing import brief, describe
from graphwright.agents.counselor.case import (
    Case,
    Lesson,
    Proposal,
    answering,
    declining,
    known,
    leading,
    said,
)
from graphwright.agents.counselor.desk import Desk
from graphwright.agents.counselor.opening import unresolved
from graphwright.agents.models.base import JsonSchema
from graphwright.agents.schemas import BOOLEAN, many, note, one_of, optional, record, text
from graphwright.graph_tools.grading import is_exact
from graphwright.graph_tools.operations.base import quoted
from graphwright.graph_tools.operations.lookup import Unresolved
from graphwright.graph_tools.previews import clip
from graphwright.graph_tools.results import answer_of

_NOTE = text(400)


def plan(case: Case, desk: Desk, meter: Meter) -> Case:
    # Doubtful candidates are not taken on trust: the executor looks at the graph first.
    may_answer = not case["doubt"] or case["turns"] > 0 or bool(case["lessons"])
    decisions = [record(kind=one_of(["continue"]))]
    if may_answer and (handles := list(known(case))):
        decisions.append(record(kind=one_of(["answer"]), handle=one_of(handles)))
    if may_answer:
        decisions.append(record(kind=one_of(["write"]), items=many(text(300), 200)))
    if may_decline := may_answer or case["obstacle"] is not None:
        decisions.append(record(kind=one_of(["unknown_name"]), name=text(100)))
        decisions.append(record(kind=one_of(["cannot_answer"])))
    schema = record(plan=_NOTE, decision={"anyOf": decisions})
    allowed = {"may_answer": may_answer, "may_decline": may_decline}
    reply = _ask("planner", "planner", schema, 600, case, desk, meter, **allowed)
    proposal = _decided(reply, case, desk)
    agrees = proposal is not None and _agrees(proposal, case)
    return {
        "steps": said(case, "planner", note(reply["plan"])),
        "proposal": proposal,
        "doubt": case["doubt"] or not agrees,
    }


def think(case: Case, desk: Desk, meter: Meter) -> Case:
    reply = _ask("thought", "thought", record(needed=_NOTE), 200, case, desk, meter)
    return {"steps": said(case, "thought", note(reply["needed"]))}


def execute(case: Case, desk: Desk, meter: Meter) -> Case:
    fields = {"calls": many(call_schema(desk), MAX_CALLS)} | (
        {} if desk.paper else {"answer": optional(HANDLE)}
    )
    reply = _ask("executor", "executor", record(**fields), 800, case, desk, meter, most=MAX_CALLS)
    update = run_calls(reply["calls"][:MAX_CALLS], case, desk)
    now = case | update
    if fact := known(now).get(reply.get("answer") or ""):
        steps = said(now, "executor", f"{fact['handle']} is the answer.")
        return update | {"steps": steps, "proposal": answering(fact["program"])}
    if update["actions"] == case["actions"]:
        steps = said(
            now, "executor", "That step found nothing new. Use the results at hand, or try another way."
        )
        return update | {"steps": steps, "repeats": case["repeats"] + 1}
    return update


def judge(case: Case, desk: Desk, meter: Meter) -> Case:
    """Sees the question and the trace, and never a gold answer."""
    assert case["proposal"] is not None
    schema = record(check=_NOTE, correct=BOOLEAN)
    proposed = describe(case["proposal"], case)
    reply = _ask("reflector", "judge", schema, 250, case, desk, meter, proposed=proposed)
    verdict = "Accepted" if reply["correct"] else "Rejected"
    return {
        "steps": said(case, "reflector", f"{verdict}. {note(reply['check'])}"),
        "settled": reply["correct"],
    }


def reflect(case: Case, desk: Desk, meter: Meter) -> Lesson:
    assert case["proposal"] is not None
    proposed = describe(case["proposal"], case)
    schema = record(recap=_NOTE, analysis=_NOTE, refinement=_NOTE)
    reply = _ask("reflector", "reflection", schema, 600, case, desk, meter, proposed=proposed)
    return Lesson(
        rejected=proposed,
        recap=note(reply["recap"]),
        analysis=note(reply["analysis"]),
        refinement=note(reply["refinement"]),
    )


def _ask(
    role: str,
    template: str,
    schema: JsonSchema,
    tokens: int,
    case: Case,
    desk: Desk,
    meter: Meter,
    **extra: Any,
) -> dict[str, Any]:
    model = desk.seats[role].model
    assert model is not None
    return meter.write(model, brief(role, template, case, desk, **extra), schema, tokens)


def _decided(reply: dict[str, Any], case: Case, desk: Desk) -> Proposal | None:
    decision = reply["decision"]
    match decision["kind"]:
        case "answer":
            return answering(known(case)[decision["handle"]]["program"])
        case "write":
            return _grounded(decision["items"], case, desk)
        case "unknown_name":
            return _unknown(decision["name"], desk)
        case "cannot_answer":
            return declining("gave_up", "cannot_express", f"The graph does not say. {note(reply['plan'])}")
    return None


def _grounded(written: list[str], case: Case, desk: Desk) -> Proposal:
    """A written answer is grounded only if it is exactly what some result holds."""
    for fact in reversed(known(case).values()):
        if is_exact(answer_of(desk.graph, desk.result(fact["program"])), written):
            return answering(fact["program"])
    return answering(None, written)


def _unknown(name: str, desk: Desk) -> Proposal:
    name, index = clip(name, 300), desk.graph.name_index
    match = index.find(name)
    if len(match.nodes) == 1 and match.exact:
        return declining(
            "gave_up", "cannot_express", f"The graph has {quoted(name)}, but not what was asked."
        )
    several = len(match.nodes) > 1
    return unresolved(
        Unresolved(desk.graph, name, match.nodes if several else index.nearest(name), ambiguous=several)
    )


def _agrees(proposal: Proposal, case: Case) -> bool:
    if case["obstacle"] is not None:
        return proposal["status"] == case["obstacle"]["status"]
    best = leading(case)
    return best is not None and proposal["program"] == best["program"]
