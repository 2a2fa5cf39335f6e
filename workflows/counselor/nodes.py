"""The nodes. Each lets a role act within the limits, and turns any failure into a named ending."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from langgraph.runtime import Runtime

from graphwright.agents.budget import Budget, budgeted, ending
from graphwright.agents.counselor import executor, planner, reflector, thought
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.opening import initial_state
from graphwright.agents.counselor.state import QuestionState, declining, ended, new_attempt
from graphwright.agents.models.base import Usage
from graphwright.graph_tools.errors import GraphwrightError, ModelError
from graphwright.graph_tools.io.questions import complaint_about
from graphwright.graph_tools.progress import log
from graphwright.workflows.counselor.state import CounselorState

Update = dict[str, Any]
Role = Callable[[QuestionState, CounselorContext, Budget], QuestionState]

ROLES: dict[str, Role] = {
    "planner": planner.plan,
    "thought": thought.think,
    "executor": executor.execute,
    "reflector": reflector.review,
}


def prepare(state: CounselorState, runtime: Runtime[CounselorContext]) -> Update:
    """Sets every field, since a checkpointed thread still holds the last question's."""
    question = state.get("question")
    blank: Update = {
        key: [] for key in ("steps", "labels", "demonstrations", "candidates", "facts", "lessons", "rejected")
    }
    blank |= {"refusal": 0.0, "obstacle": None, "doubt": False, "handles": 0, "settled": False}
    blank |= {**new_attempt({"steps": []}), "usage": asdict(Usage()), "seconds": 0.0}
    if complaint := complaint_about(question):
        return blank | {**ended(declining("error", "bad_input", complaint)), "question": str(question or "")}
    text = str(question).encode(errors="replace").decode()
    try:
        return blank | {**initial_state(text, runtime.context), "question": text}
    except ModelError as error:
        return blank | {**ended(declining(*ending(error)))}
    except GraphwrightError:
        raise
    except Exception as error:  # The ranker meets any text, and one question must not end a batch.
        log.debug("The ranker failed.", exc_info=True)
        cause = f"Graphwright failed on this question, which is a bug ({type(error).__name__}: {error})."
        return blank | {**ended(declining("error", "internal", cause)), "question": text}


def acting(role: Role, state: CounselorState, runtime: Runtime[CounselorContext]) -> Update:
    context = runtime.context
    return budgeted(context.limits, state, partial(role, state, context), lambda end: ended(declining(*end)))
