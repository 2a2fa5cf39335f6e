"""Adds reading to a route. Only the executor differs between routes, and only it calls a model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.reading import ReadState
from graphwright.agents.counselor.route import Reader, Role, Route, Update, ended
from graphwright.agents.counselor.state import Turn, said
from graphwright.agents.counselor.text.asking import inquiry_for, is_worth_reading, opened, with_subject
from graphwright.agents.counselor.text.passages import gathered
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.previews import clip


def with_reader(route: Route, reader: Reader) -> Route:
    def prepare(question: str, history: Sequence[Turn], context: CounselorContext) -> Mapping[str, Any]:
        if worded := with_subject(question, history, context):
            return {**prepare(worded, [], context), "question": question}
        state: Any = {
            "question": question,
            "standalone": question,
            **route.prepare(question, history, context),
        }
        return {**state, **inquiry_for(state, history, context, by_rule=not reader.is_chosen)}

    def either(own: Role, reading: Role, state: Any, context: CounselorContext, budget: Budget) -> Update:
        if state["inquiry"]:
            return dict(reading(state, context, budget))
        update = dict(own(state, context, budget))
        if update.get("settled") and not reader.is_chosen and is_worth_reading(state | update, context):
            return update | {"proposal": None, "settled": False, "inquiry": opened(state["standalone"])}
        return update

    reading: dict[str, Role] = {"planner": _plan, "thought": partial(_find, reader.rooms)}
    reading |= {"executor": reader.read, "reflector": _review}
    roles: dict[str, Any] = {name: partial(either, getattr(route, name), reading[name]) for name in reading}
    return replace(route, prepare=prepare, reader=None, **roles)


def _plan(state: ReadState, context: CounselorContext, budget: Budget) -> Update:
    assert state["inquiry"]
    wanted = ", ".join(quoted(clip(text, 200)) for text in state["inquiry"]["searches"])
    return {"steps": said(state, "planner", f"Read the text on {wanted}.")} if wanted else {}


def _find(rooms: Sequence[int], state: ReadState, context: CounselorContext, budget: Budget) -> Update:
    assert state["inquiry"]
    inquiry = gathered(state["inquiry"], rooms, context)
    new = inquiry["passages"][len(state["inquiry"]["passages"]) :]
    names = ", ".join(quoted(clip(passage["name"], 60)) for passage in new) or "nothing new"
    return {"inquiry": inquiry, "steps": said(state, "thought", f"Found {names}.")}


def _review(state: ReadState, context: CounselorContext, budget: Budget) -> Update:
    """A draft whose quotations are not all real goes back once."""
    inquiry, proposal = state["inquiry"], state["proposal"]
    assert inquiry and proposal
    if inquiry["faults"] and not inquiry["remarks"] and context.limits.reflections:
        steps = said(state, "reflector", f"Sent back. {' '.join(inquiry['faults'])}")
        return {"inquiry": inquiry | {"remarks": inquiry["faults"]}, "proposal": None, "steps": steps}
    verdict = "Each quotation is in its source." if proposal["citations"] else proposal["text"]
    return ended(proposal) | {"steps": said(state, "reflector", verdict)}
