"""The state of the routes on which a model writes queries, and how such a run opens."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from typing_extensions import TypedDict

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.conversation import read_in_turn
from graphwright.agents.counselor.reading import ReadState, read, unread
from graphwright.agents.counselor.state import Turn
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.program import parse, query_in

Kind = Literal["capable", "small", "walk"]


class Attempt(TypedDict):
    """One program that the executor tried, and what came of it."""

    kind: Kind
    """A capable model's query, a small one's, or a walk."""
    written: str
    program: str | None
    """None if it could not be run."""
    outcome: str
    """The result as the user would get it, or else the error."""
    assumptions: list[str]
    stated: list[str]
    """Those of the assumptions that the model wrote itself."""
    missing: list[str]
    """Values that it looked for, and that the graph does not hold."""
    faults: list[str]
    """What a second attempt should do differently."""
    signs: dict[str, float]


class QueryState(ReadState, total=False):
    earlier: list[Turn]
    """The turns that the model is still to read the question with. A fresh question has none."""
    tables: list[str]
    hints: list[str]
    attempts: list[Attempt]
    remarks: list[str]
    """Why the reflector sent each attempt back."""
    turns: int
    """The queries written since it last did."""


def prepare(question: str, history: Sequence[Turn], context: CounselorContext) -> QueryState:
    state: QueryState = {"earlier": [], "tables": [], "hints": [], "attempts": [], "remarks": [], "turns": 0}
    if (found := read_in_turn(question, history, context)) is None:
        # What the ranker makes of half a question is no evidence, but its words still point to tables.
        half = read(question, context)
        found = unread() | {"terms": half["terms"], "nearness": half["nearness"]}
        state["earlier"] = list(history)
    return {**state, **found}


def queries_tried(state: QueryState) -> list[Attempt]:
    """Those that the executor wrote itself."""
    return [attempt for attempt in state["attempts"] if attempt["kind"] != "walk"]


def shown_as(program: str) -> str:
    """Plain SQL where that is all there is to a program."""
    return query_in(program) or parse(program).text


def earlier_queries(state: QueryState) -> list[tuple[str, str | None]]:
    """Each earlier question with its query, if that can be read. They come from the caller."""

    def readable(program: str) -> str | None:
        try:
            return shown_as(program)
        except ProgramError:
            return None

    return [(turn["question"], readable(turn.get("program") or "")) for turn in state["earlier"]]
