"""The state of a small model's route, and how a run opens."""

from __future__ import annotations

from collections.abc import Sequence

from typing_extensions import TypedDict

from graphwright.agents.counselor import query_state
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.state import SURE, Turn


class Picked(TypedDict):
    """A walk, as the planner named it."""

    program: str
    text: str | None
    """The question with letters for its names, if a query over the walk's nodes is to answer it."""
    assumptions: list[str]
    signs: dict[str, float]


class SmallState(query_state.QueryState, total=False):
    walk: Picked | None
    mutual: list[str]
    """The relations whose links are taken to hold both ways, though the graph does not say so."""


def prepare(question: str, history: Sequence[Turn], context: CounselorContext) -> SmallState:
    return {**query_state.prepare(question, history, context), "walk": None, "mutual": []}


def is_sure(state: SmallState) -> bool:
    """Whether the ranker's reading needs no second opinion."""
    return state["known"] or (
        not (state["obstacle"] or state["ignored"]) and state["ranker_confidence"] >= SURE
    )


def follows_query(state: SmallState) -> bool:
    """Whether the question follows a turn in plain SQL, which the model can read and change."""
    queries = [query or "" for _, query in query_state.earlier_queries(state)[-1:]]
    return any(query.upper().startswith(("SELECT", "WITH")) for query in queries)
