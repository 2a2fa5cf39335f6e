"""How the reflector judges a query. It sees what the user would get, with the ranker's reading beside it."""

from __future__ import annotations

from graphwright.agents.budget import Budget
from graphwright.agents.counselor import confidence
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.querying import briefing, shown_as
from graphwright.agents.counselor.refusals import inexpressible, not_understood, unknown_name
from graphwright.agents.counselor.state import (
    LIKELY,
    PLAUSIBLE,
    Attempt,
    Proposal,
    QuestionState,
    Reflection,
    answering,
    declining,
    ended,
    new_attempt,
    queries_tried,
    said,
)
from graphwright.agents.schemas import note, one_of, record, text
from graphwright.agents.templates import render
from graphwright.graph_tools.query.guidance.usage import reads_of
from graphwright.graph_tools.query.program import parse

_WORTH_SHOWING = 0.15
_SCHEMA = 2500


def judge_query(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    proposal = state["proposal"]
    assert proposal is not None
    may_retry = len(state["lessons"]) < context.limits.reflections
    if proposal["reason"] == "steps":
        return {"settled": True}
    if context.models["reflector"].is_capable and (context.limits.reflections or state["lessons"]):
        return _by_model(proposal, may_retry, state, context, budget)
    if not context.models["executor"].small:
        return ended(_accepted(state["attempts"][-1], state, context) if proposal["program"] else proposal)
    last, best = state["attempts"][-1], _best(state, context)
    lacks_name = state["obstacle"] is not None and state["obstacle"]["status"] != "gave_up"
    unsure = (best["confidence"] or 0) < LIKELY
    if may_retry and unsure and not queries_tried(state):
        return _sent_back("The walk may not be what is asked for.", state)
    if may_retry and unsure and last["faults"] and len(queries_tried(state)) == 1 and not lacks_name:
        return _sent_back(" ".join(last["faults"]), state)
    verdict = "Accepted." if best["program"] == last["program"] else "An earlier reading fits better."
    if (best["confidence"] or 0) < PLAUSIBLE:
        verdict = best["text"] or "No reading is likely to be right."
    return ended(best) | {"steps": said(state, "reflector", verdict)}


def _best(state: QuestionState, context: CounselorContext) -> Proposal:
    """The likeliest of the attempts and the ranker's reading, or else why there is no answer."""
    obstacle = state["obstacle"]
    if obstacle and obstacle["status"] == "ambiguous" and state["trust"] >= LIKELY:
        return obstacle
    attempt = max(state["attempts"], key=lambda each: confidence.of_attempt(each, state, context))
    ours = _accepted(attempt, state, context)
    sure, theirs = ours["confidence"] or 0.0, confidence.of_ranker(ours["confidence"] or 0.0, state)
    if theirs > sure and (sure < PLAUSIBLE or not _agrees(attempt, state, context)):
        ours, sure = answering(state["candidates"][0]["program"], (), state["assumed"], theirs), theirs
    elif attempt["missing"] and "hollow" in attempt["signs"]:
        return obstacle if obstacle and obstacle["status"] == "not_found" else _lacking(attempt, context)
    if sure >= PLAUSIBLE:
        return ours
    if obstacle and obstacle["status"] != "gave_up":
        return obstacle
    # An unfamiliar word may be only another way to say it, so the model must have missed something too.
    if any("no_such_column" in first["signs"] for first in queries_tried(state)[:1]):
        if obstacle and obstacle["reason"] == "cannot_express":
            return _unless_asked(ours, obstacle, state) if ours["program"] else obstacle
        if not ours["program"]:
            return inexpressible()
    return ours if ours["program"] else not_understood(by_model=True)


def _unless_asked(unlikely: Proposal, refusal: Proposal, state: QuestionState) -> Proposal:
    """A caller who lowers the least confidence gets the reading in place of the refusal."""
    least = state.get("min_confidence")
    return unlikely if least is not None and (unlikely["confidence"] or 0) >= least else refusal


def _lacking(attempt: Attempt, context: CounselorContext) -> Proposal:
    return unknown_name(context.graph, attempt["missing"][0])


def _agrees(attempt: Attempt, state: QuestionState, context: CounselorContext) -> str | None:
    if not attempt["program"] or not state["candidates"]:
        return None
    return confidence.agreement(attempt["program"], state["candidates"][0]["program"], context)


def _accepted(attempt: Attempt, state: QuestionState, context: CounselorContext) -> Proposal:
    assumptions = list(attempt["assumptions"])
    if state["obstacle"] and state["obstacle"]["status"] == "ambiguous":
        name = state["obstacle"]["suggestions"][0]["name"]
        assumptions.append(
            f'Several nodes are called "{name[:100]}", and the query does not tell them apart by id.'
        )
    return answering(attempt["program"], (), assumptions, confidence.of_attempt(attempt, state, context))


def _by_model(
    proposal: Proposal, may_retry: bool, state: QuestionState, context: CounselorContext, budget: Budget
) -> QuestionState:
    model, obstacle = context.models["reflector"].model, state["obstacle"]
    attempt = state["attempts"][-1] if proposal["program"] else None
    assert model is not None
    if obstacle and obstacle["status"] == "ambiguous" and state["trust"] >= LIKELY:
        return ended(obstacle) | {"steps": said(state, "reflector", obstacle["text"])}
    if attempt and _agrees(attempt, state, context) == "telling":
        steps = said(state, "reflector", "Accepted. The ranker's own reading gives the same result.")
        return ended(_accepted(attempt, state, context)) | {"steps": steps}
    other = state["candidates"][0] if state["trust"] >= _WORTH_SHOWING and not obstacle else None
    if attempt is None and other is None:
        return {"settled": True}
    prompt = render(
        "reflector",
        "counselor/review",
        **briefing(state, context),
        tables=_tables(attempt, state, context),
        attempt=attempt,
        query=attempt and shown_as(attempt["program"] or ""),
        refusal=proposal["text"],
        other=other,
    )
    verdicts = ["accept", *["take_other"] * bool(other), "retry"]
    reply = budget.write(model, prompt, record(check=text(600), verdict=one_of(verdicts)), 500)
    check = note(reply["check"])
    if reply["verdict"] == "retry" and may_retry:
        return _sent_back(check, state)
    if reply["verdict"] == "retry":
        proposal = declining("gave_up", "rejected", f"The reflector rejected every attempt. {check}")
    elif reply["verdict"] == "take_other" and other:
        proposal = answering(
            other["program"], (), state["assumed"], state["trust"] if state["trust"] > LIKELY else LIKELY
        )
    elif attempt:
        absent = (
            attempt["missing"]
            and "hollow" in attempt["signs"]
            and obstacle
            and obstacle["status"] == "not_found"
        )
        proposal = obstacle if absent and obstacle else _accepted(attempt, state, context)
    word = {"accept": "Accepted", "take_other": "The ranker's reading is better", "retry": "Rejected"}
    return ended(proposal) | {"steps": said(state, "reflector", f"{word[reply['verdict']]}. {check}")}


def _tables(attempt: Attempt | None, state: QuestionState, context: CounselorContext) -> list[str]:
    """Those that the query reads, and as many of the others as are cheap."""
    guide, question = context.guide, state["standalone"]
    read = (
        reads_of(parse(attempt["program"]), guide.catalog).names if attempt and attempt["program"] else set()
    )
    used = [table for table in state["tables"] if table in read]
    others = [table for table in guide.by_relevance(question, state["nearness"]) if table in state["tables"]]
    return guide.lines(dict.fromkeys([*used, *guide.joined([*used, *others], _SCHEMA, question)]), question)


def _sent_back(why: str, state: QuestionState) -> QuestionState:
    rejected = state["attempts"][-1]["written"] if state["attempts"] else "no answer"
    lesson = Reflection(rejected=rejected, recap="", analysis="", refinement=why)
    update: QuestionState = {"steps": said(state, "reflector", f"Sent back. {why}")}
    return update | {"lessons": [*state["lessons"], lesson]} | new_attempt(update)
