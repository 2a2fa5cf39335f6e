"""The thought role: grounds the question in the data, or says what information the plan needs next."""

from __future__ import annotations

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.prompts import NOTE, ask
from graphwright.agents.counselor.scoring import best_as, weigh
from graphwright.agents.counselor.state import QuestionState, leading, said
from graphwright.agents.schemas import note, record
from graphwright.graph_tools.ranker.phrasing import kind_phrase


def think(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    if context.queries:
        return _ground(state, context)
    return (_write if context.models["thought"].writes else _score)(state, context, budget)


def _ground(state: QuestionState, context: CounselorContext) -> QuestionState:
    """The graph knows its own names, values and join paths, so this takes no call."""
    from graphwright.agents.counselor.attempts import computed_for
    from graphwright.agents.counselor.grounding import hints_for

    if state["attempts"]:
        return {}
    hints = hints_for(state, context)
    if context.models["executor"].small:
        hints += computed_for(state, context).called_for(state["standalone"])
    return {"hints": hints, "steps": said(state, "thought", *hints)}


def _write(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    reply = ask("thought", "thought", record(needed=NOTE), 200, state, context, budget)
    return {"steps": said(state, "thought", note(reply["needed"]))}


def _score(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    if leading(state) is None:
        return {}
    update = weigh("thought", kind_phrase, state, context, budget)
    needed = best_as(kind_phrase, state | update, context)
    return update | {"steps": said(state, "thought", f"The kind of answer needed: {needed}.")}
