"""A small model's reflector: sends a faulty attempt back once, then takes the likeliest reading."""

from __future__ import annotations

from graphwright.agents.budget import Budget
from graphwright.agents.counselor import confidence
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.query_state import queries_tried
from graphwright.agents.counselor.reading import rankers_answer
from graphwright.agents.counselor.refusals import inexpressible, not_understood, unknown_name
from graphwright.agents.counselor.route import Update, ended
from graphwright.agents.counselor.small.state import SmallState
from graphwright.agents.counselor.small.vouching import vouched
from graphwright.agents.counselor.state import LIKELY, Proposal, said
from graphwright.agents.counselor.verdicts import (
    accepted,
    agreement_with_ranker,
    ambiguity,
    may_retry,
    sent_back,
)
from graphwright.agents.counselor.words import held_against, with_account
from graphwright.graph_tools.query.operations.base import quoted

_PLAUSIBLE = 0.25
"""Below this confidence, a reason why there is no answer says more than the reading does."""


def review(state: SmallState, context: CounselorContext, budget: Budget) -> Update:
    last, best = state["attempts"][-1], _best(state, context)
    lacks_name = state["obstacle"] is not None and state["obstacle"]["status"] != "gave_up"
    is_disputed = "disputed" in last["signs"] and best["program"] == last["program"]
    if may_retry(state, context) and (best["confidence"] < LIKELY or is_disputed):
        if not queries_tried(state):
            return sent_back("The walk may not be what is asked for.", state)
        if last["faults"] and len(queries_tried(state)) == 1 and not lacks_name:
            return sent_back(" ".join(last["faults"]), state)
    verdict = "Accepted." if best["program"] == last["program"] else "An earlier reading fits better."
    if best["program"]:
        best = _accounted(best, state, context, budget)
    if best["unused"]:
        verdict = f"It leaves out {', '.join(map(quoted, best['unused']))}."
    elif best["confidence"] < _PLAUSIBLE:
        verdict = best["text"] or "No reading is likely to be right."
    return ended(best) | {"steps": said(state, "reflector", verdict)}


def _accounted(best: Proposal, state: SmallState, context: CounselorContext, budget: Budget) -> Proposal:
    is_own = any(attempt["program"] == best["program"] for attempt in state["attempts"])
    found = held_against(state["standalone"], best["program"] or "", context, by_model=is_own)
    least = context.route.min_confidence if state["min_confidence"] is None else state["min_confidence"]
    # No verdict on a word could make an answer of a result that is too unsure.
    if "reflector" in context.models and best["confidence"] >= least:
        found = vouched(found, state["standalone"], context, budget)
    return with_account(best, found)


def _best(state: SmallState, context: CounselorContext) -> Proposal:
    """The likeliest of the attempts and the ranker's reading, or else why there is no answer."""
    if ambiguous := ambiguity(state):
        return ambiguous
    obstacle = state["obstacle"]
    attempt = max(state["attempts"], key=lambda each: confidence.of_attempt(each, state, context))
    ours = accepted(attempt, state, context)
    sure, theirs = ours["confidence"], confidence.of_ranker(ours["confidence"], state)
    if theirs > sure and (sure < _PLAUSIBLE or not agreement_with_ranker(attempt, state, context)):
        ours, sure = rankers_answer(state, theirs), theirs
    elif attempt["missing"] and "hollow" in attempt["signs"]:
        is_told = obstacle and obstacle["status"] == "not_found"
        return obstacle if obstacle and is_told else unknown_name(context.graph, attempt["missing"][0])
    if sure >= _PLAUSIBLE:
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


def _unless_asked(unlikely: Proposal, refusal: Proposal, state: SmallState) -> Proposal:
    """A caller who lowers the least confidence gets the reading in place of the refusal."""
    least = state.get("min_confidence")
    return unlikely if least is not None and unlikely["confidence"] >= least else refusal
