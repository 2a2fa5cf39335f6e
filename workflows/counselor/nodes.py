"""The nodes. Each lets a role act within the limits, and turns any failure into a named ending."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from langgraph.runtime import Runtime

from graphwright.agents.budget import Meter, OverBudget, ending, metered
from graphwright.agents.counselor import scoring, writing
from graphwright.agents.counselor.case import Case, Proposal, declining, new_attempt, said
from graphwright.agents.counselor.desk import Desk
from graphwright.agents.counselor.opening import open_case
from graphwright.agents.models.base import Usage
from graphwright.graph_tools.errors import GraphwrightError, ModelError
from graphwright.graph_tools.progress import log
from graphwright.workflows.counselor.state import State, complaint_about

Update = dict[str, Any]
Role = Callable[[Case, Desk, Meter], Case]

_REPEATS = 2
_HALTS = ("steps", "repeated_action")


def prepare(state: State, runtime: Runtime[Desk]) -> Update:
    """Sets every field, since a checkpointed thread still holds the last question's."""
    question = state.get("question")
    blank: Update = {
        key: [] for key in ("steps", "labels", "demonstrations", "candidates", "facts", "lessons", "rejected")
    }
    blank |= {"refusal": 0.0, "obstacle": None, "doubt": False, "handles": 0, "settled": False}
    blank |= {**new_attempt({"steps": []}), "usage": asdict(Usage()), "seconds": 0.0}
    if complaint := complaint_about(question):
        return blank | {**_ended(declining("error", "bad_input", complaint)), "question": str(question or "")}
    text = str(question).encode(errors="replace").decode()
    try:
        return blank | {**open_case(text, runtime.context), "question": text}
    except ModelError as error:
        return blank | {**_ended(declining(*ending(error)))}
    except GraphwrightError:
        raise
    except Exception as error:  # The ranker meets any text, and one question must not end a batch.
        log.debug("The ranker failed.", exc_info=True)
        cause = f"Graphwright failed on this question, which is a bug ({type(error).__name__}: {error})."
        return blank | {**_ended(declining("error", "internal", cause)), "question": text}


def planner(state: State, runtime: Runtime[Desk]) -> Update:
    return _metered(_plan, state, runtime.context)


def thought(state: State, runtime: Runtime[Desk]) -> Update:
    desk = runtime.context
    return _metered(writing.think if desk.seats["thought"].writes else scoring.think, state, desk)


def executor(state: State, runtime: Runtime[Desk]) -> Update:
    return _metered(_execute, state, runtime.context)


def reflector(state: State, runtime: Runtime[Desk]) -> Update:
    return _metered(_review, state, runtime.context)


def _plan(case: Case, desk: Desk, meter: Meter) -> Case:
    update = (writing.plan if desk.seats["planner"].writes else scoring.plan)(case, desk, meter)
    if update.get("proposal") is None and case["turns"] >= desk.steps:
        update["proposal"] = declining(*ending(OverBudget("steps", desk.steps)))
    return update


def _execute(case: Case, desk: Desk, meter: Meter) -> Case:
    update = (writing.execute if desk.seats["executor"].writes else scoring.execute)(case, desk, meter)
    if update.get("repeats", 0) >= _REPEATS:
        update["proposal"] = declining("gave_up", "repeated_action", "The executor kept repeating itself.")
    return update


def _review(case: Case, desk: Desk, meter: Meter) -> Case:
    proposal, left = case["proposal"], desk.limits.reflections - len(case["lessons"])
    assert proposal is not None
    halted, writes = proposal["reason"] in _HALTS, desk.seats["reflector"].writes
    # The paper lets its last attempt stand unjudged, and so does a run that may not reflect at all.
    if (left <= 0 and (halted or desk.paper or not case["lessons"])) or (halted and not writes):
        return {"settled": True}
    update: Case = {} if halted else (writing.judge if writes else scoring.judge)(case, desk, meter)
    if update.get("settled"):
        return update
    if left <= 0:
        text = "The reflector rejected every attempt."
        return update | _ended(declining("gave_up", "rejected", text))
    update["rejected"] = [*case["rejected"], *filter(None, [proposal["program"]])]
    lesson = (writing.reflect if writes else scoring.reflect)(case | update, desk, meter)
    stages = (
        f"Recap: {lesson['recap']}",
        f"Analysis: {lesson['analysis']}",
        f"Refinement: {lesson['refinement']}",
    )
    update["steps"] = said(case | update, "reflector", *stages)
    return update | {"lessons": [*case["lessons"], lesson]} | new_attempt(update)


def _metered(role: Role, state: State, desk: Desk) -> Update:
    return metered(desk.limits, state, partial(role, state, desk), lambda end: _ended(declining(*end)))


def _ended(proposal: Proposal) -> Case:
    return {"proposal": proposal, "settled": True}
