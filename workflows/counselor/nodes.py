"""The nodes. Each lets a role act within the limits, and turns any failure into a named ending."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any, cast

from langgraph.runtime import Runtime

from graphwright.agents.budget import Budget, budgeted, ending
from graphwright.agents.counselor import executor, planner, reflector, thought
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.conversation import TURNS, opening
from graphwright.agents.counselor.state import QuestionState, Turn, answering, declining, ended, new_attempt
from graphwright.agents.models.base import Usage
from graphwright.graph_tools.errors import GraphwrightError, ModelError
from graphwright.graph_tools.io.questions import MAX_QUESTION, complaint_about
from graphwright.graph_tools.progress import log
from graphwright.workflows.counselor.outcome import answer_from
from graphwright.workflows.counselor.state import CounselorState

Update = dict[str, Any]
Role = Callable[[QuestionState, CounselorContext, Budget], QuestionState]

ROLES: dict[str, Role] = {
    "planner": planner.plan,
    "thought": thought.think,
    "executor": executor.execute,
    "reflector": reflector.review,
}
_LISTS = (
    *("steps", "labels", "demonstrations", "candidates", "facts", "lessons", "rejected"),
    *("earlier", "ignored", "assumed", "terms", "tables", "hints", "mutual", "attempts"),
)


def prepare(state: CounselorState, runtime: Runtime[CounselorContext]) -> Update:
    """Sets every field, since a checkpointed thread still holds the last question's."""
    question, least = state.get("question"), state.get("min_confidence")
    text = str(question or "").encode(errors="replace").decode()
    blank = _blank(text)
    blank |= {"history": None, "min_confidence": runtime.context.min_confidence if least is None else least}
    if complaint := complaint_about(question) or _complaint_about_options(state.get("history"), least):
        return blank | {**ended(declining("error", "bad_input", complaint))}
    try:
        return blank | {
            **opening(text, list(map(_turn, (state.get("history") or [])[-TURNS:])), runtime.context)
        }
    except ModelError as error:
        return blank | {**ended(declining(*ending(error)))}
    except GraphwrightError:
        raise
    except Exception as error:  # The ranker meets any text, and one question must not end a batch.
        log.debug("The ranker failed.", exc_info=True)
        cause = f"Graphwright failed on this question, which is a bug ({type(error).__name__}: {error})."
        return blank | {**ended(declining("error", "internal", cause))}


def _blank(question: str) -> Update:
    blank: Update = {key: [] for key in _LISTS} | {"nearness": {}, "walk": None, "min_confidence": None}
    blank |= {"refusal": 0.0, "trust": 0.0, "obstacle": None, "doubt": False, "handles": 0, "settled": False}
    blank |= {"question": question, "standalone": question, "usage": asdict(Usage()), "seconds": 0.0}
    return blank | {**new_attempt({"steps": []})}


def _whole(state: CounselorState) -> CounselorState:
    """A run that release 0.1.0 left in a checkpoint lacks the newer fields."""
    if "standalone" in state:
        return state
    whole: dict[str, Any] = _blank(state["question"]) | {
        "trust": max((c["probability"] for c in state["candidates"]), default=0.0)
    }
    whole |= state
    whole |= {key: {**answering(None), **whole[key]} for key in ("proposal", "obstacle") if whole[key]}
    return cast(CounselorState, whole)


def finish(state: CounselorState, runtime: Runtime[CounselorContext]) -> Update:
    whole = _whole(state)
    return answer_from(whole, runtime.context) | {"standalone": whole["standalone"]}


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


def _turn(given: Turn) -> Turn:
    """Without the rest of an earlier result, which may be large."""
    asked = (given.get("standalone") or given["question"])[-MAX_QUESTION:].encode(errors="replace").decode()
    return Turn(question=asked, program=given.get("program"))


def acting(role: Role, state: CounselorState, runtime: Runtime[CounselorContext]) -> Update:
    context, state = runtime.context, _whole(state)
    return budgeted(context.limits, state, partial(role, state, context), lambda end: ended(declining(*end)))
