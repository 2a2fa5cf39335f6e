"""The reflector: judges an attempt, and advises the next one."""

from __future__ import annotations

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.prompts import NOTE, ask, describe
from graphwright.agents.counselor.scoring import best_as, first_answers, weigh
from graphwright.agents.counselor.state import (
    QuestionState,
    Reflection,
    declining,
    ended,
    leading,
    new_attempt,
    said,
)
from graphwright.agents.schemas import BOOLEAN, note, record
from graphwright.graph_tools.ranker.phrasing import kind_phrase, phrase

_HALTS = ("steps", "repeated_action")


def review(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    if context.queries:
        from graphwright.agents.counselor.judging import judge_query

        return judge_query(state, context, budget)
    proposal, left = state["proposal"], context.limits.reflections - len(state["lessons"])
    assert proposal is not None
    halted, writes = proposal["reason"] in _HALTS, context.models["reflector"].writes
    # The paper lets its last attempt stand unjudged, and so does a run that may not reflect at all.
    if (left <= 0 and (halted or context.paper or not state["lessons"])) or (halted and not writes):
        return {"settled": True}
    update: QuestionState = {} if halted else (_judge if writes else _judge_by_scores)(state, context, budget)
    if update.get("settled"):
        return update
    if left <= 0:
        text = "The reflector rejected every attempt."
        return update | ended(declining("gave_up", "rejected", text))
    update["rejected"] = [*state["rejected"], *filter(None, [proposal["program"]])]
    lesson = (_reflect if writes else _reflect_on_scores)(state | update, context, budget)
    stages = (
        f"Recap: {lesson['recap']}",
        f"Analysis: {lesson['analysis']}",
        f"Refinement: {lesson['refinement']}",
    )
    update["steps"] = said(state | update, "reflector", *stages)
    return update | {"lessons": [*state["lessons"], lesson]} | new_attempt(update)


def _judge(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    """Sees the question and the trace, and never a gold answer."""
    assert state["proposal"] is not None
    schema = record(check=NOTE, correct=BOOLEAN)
    proposed = describe(state["proposal"], state)
    reply = ask("reflector", "judge", schema, 250, state, context, budget, proposed=proposed)
    verdict = "Accepted" if reply["correct"] else "Rejected"
    return {
        "steps": said(state, "reflector", f"{verdict}. {note(reply['check'])}"),
        "settled": reply["correct"],
    }


def _reflect(state: QuestionState, context: CounselorContext, budget: Budget) -> Reflection:
    assert state["proposal"] is not None
    proposed = describe(state["proposal"], state)
    schema = record(recap=NOTE, analysis=NOTE, refinement=NOTE)
    reply = ask("reflector", "reflection", schema, 600, state, context, budget, proposed=proposed)
    return Reflection(
        rejected=proposed,
        recap=note(reply["recap"]),
        analysis=note(reply["analysis"]),
        refinement=note(reply["refinement"]),
    )


def _judge_by_scores(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    """Weighs the answers themselves, and rejects the proposed one if another then leads."""
    assert state["proposal"] is not None
    proposed = state["proposal"]["program"]
    if all(candidate["program"] != proposed for candidate in state["candidates"]):
        return {"settled": True}
    update = weigh("reflector", first_answers, state, context, budget)
    best = leading(state | update)
    accepted = best is None or best["program"] == proposed
    verdict = (
        "Accepted. No other reading fits better." if accepted else "Rejected. Another answer fits better."
    )
    return update | {"steps": said(state, "reflector", verdict), "settled": accepted}


def _reflect_on_scores(state: QuestionState, context: CounselorContext, budget: Budget) -> Reflection:
    assert state["proposal"] is not None
    rejected = describe(state["proposal"], state)
    if leading(state) is None:
        return Reflection(rejected=rejected, recap="", analysis=state["proposal"]["text"], refinement="")
    return Reflection(
        rejected=rejected,
        recap=f"The kind of answer needed: {best_as(kind_phrase, state, context)}.",
        analysis=f"{best_as(first_answers, state, context)} suits the question better than what was found.",
        refinement=f"Find {best_as(phrase, state, context)}.",
    )
