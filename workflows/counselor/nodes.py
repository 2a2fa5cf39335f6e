"""The nodes. Each lets a role act within the limits, and turns any failure into a named ending."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from langgraph.runtime import Runtime

from graphwright.agents.budget import budgeted, ending
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.conversation import TURNS
from graphwright.agents.counselor.route import Role, Update, ended
from graphwright.agents.counselor.state import TRUSTED, QuestionState, Turn, declining
from graphwright.agents.models.base import Usage
from graphwright.graph_tools.errors import GraphwrightError, ModelError
from graphwright.graph_tools.io.questions import MAX_QUESTION, complaint_about
from graphwright.graph_tools.progress import log
from graphwright.workflows.counselor.outcome import answer_from


def prepare(state: QuestionState, runtime: Runtime[CounselorContext]) -> Update:
    """Sets every field, since a checkpointed thread still holds the last question's."""
    context, question, least = runtime.context, state.get("question"), state.get("min_confidence")
    text = str(question or "").encode(errors="replace").decode()
    blank: Update = {"question": text, "standalone": text, "history": None, "steps": []}
    blank |= {"usage": asdict(Usage()), "seconds": 0.0, "inquiry": None, "proposal": None, "settled": False}
    blank["min_confidence"] = context.min_confidence if least is None else least
    if complaint := complaint_about(question) or _complaint_about_options(state.get("history"), least):
        return blank | ended(declining("error", "bad_input", complaint))
    try:
        history = [_turn(turn, context) for turn in (state.get("history") or [])[-TURNS:]]
        return {**blank, **context.route.prepare(text, history, context)}
    except ModelError as error:
        return blank | ended(declining(*ending(error)))
    except GraphwrightError:
        raise
    except Exception as error:  # The ranker meets any text, and one question must not end a batch.
        log.debug("The ranker failed.", exc_info=True)
        cause = f"Graphwright failed on this question, which is a bug ({type(error).__name__}: {error})."
        return blank | ended(declining("error", "internal", cause))


def acting(role: Role, state: Any, runtime: Runtime[CounselorContext]) -> Update:
    context = runtime.context
    return budgeted(context.limits, state, partial(role, state, context), lambda end: ended(declining(*end)))


def finish(state: QuestionState, runtime: Runtime[CounselorContext]) -> Update:
    return answer_from(state, runtime.context)


def _complaint_about_options(history: object, least: object) -> str | None:
    if least is not None and not (isinstance(least, int | float) and 0 <= least <= 1):
        return '"min_confidence" must be a number from 0 to 1.'
    if history is not None and not isinstance(history, list | tuple):
        return '"history" must be a list of earlier results.'
    for turn in list(history or ())[-TURNS:]:
        if not isinstance(turn, Mapping) or complaint_about(turn.get("question")):
            return 'Each turn of "history" needs its "question".'
        if not all(isinstance(turn.get(field), str | None) for field in ("program", "standalone")):
            return 'In "history", "program" and "standalone" must be text.'
    return None


def _turn(given: Turn, context: CounselorContext) -> Turn:
    """Without the rest of an earlier result, which may be large."""
    asked = (given.get("standalone") or given["question"])[-MAX_QUESTION:].encode(errors="replace").decode()
    turn = Turn(question=asked, program=given.get("program"))
    if not turn["program"] and isinstance(answer := given.get("answer"), list):
        turn["answer"] = [str(item)[:300].encode(errors="replace").decode() for item in answer[:3]]
        if "program" not in given:
            # A chat's messages hold no program, so the question is read again.
            again = context.route.prepare(asked, [], context)
            is_read = again.get("ranker_confidence", 0) >= TRUSTED and not again["ignored"]
            turn["program"] = again["candidates"][0] if is_read and not again.get("inquiry") else None
    return turn
