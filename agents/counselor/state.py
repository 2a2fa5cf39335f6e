"""What the roles know about a question. All of it is plain data, so that a run can be stored and resumed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from typing_extensions import TypedDict

from graphwright.agents.trace import Step

Status = Literal["answered", "not_found", "ambiguous", "gave_up", "over_budget", "error"]

SURE = 0.9
"""Below this probability the best candidate is in doubt, and all four roles work."""
_LEAD = 1.65
"""On solved questions, a small model that overturns the ranker by lesser odds is wrong as often as right."""


class Fact(TypedDict):
    """A handle: a name for a program. Facts outlive the attempt that found them."""

    handle: str
    program: str
    call: str
    preview: str


class RankedFact(Fact):
    probability: float


class Suggestion(TypedDict):
    id: str
    name: str
    type: str


class Proposal(TypedDict):
    """How a role would end the run."""

    status: Status
    reason: str | None
    text: str
    program: str | None
    answer: list[str]
    """Written by a model. With a program, the answer is computed instead."""
    suggestions: list[Suggestion]


class Reflection(TypedDict):
    """A reflection in its three stages, with what was rejected."""

    rejected: str
    recap: str
    analysis: str
    refinement: str


class QuestionState(TypedDict, total=False):
    question: str
    steps: list[Step]
    labels: list[str]
    """In a schema too large to show whole, the relations and types that the question comes nearest to."""
    demonstrations: list[list[str]]
    """Similar solved questions, each with its program."""
    candidates: list[RankedFact]
    refusal: float
    """The probability that no candidate is what was asked."""
    obstacle: Proposal | None
    """What the cheap evidence says instead of an answer, when it has none."""
    doubt: bool
    facts: list[Fact]
    handles: int
    lessons: list[Reflection]
    rejected: list[str]
    # The rest belongs to the current attempt.
    start: int
    """Where the attempt begins in `steps`."""
    turns: int
    actions: list[str]
    repeats: int
    proposal: Proposal | None
    settled: bool


def new_attempt(state: QuestionState) -> QuestionState:
    return {"start": len(state["steps"]), "turns": 0, "actions": [], "repeats": 0, "proposal": None}


def said(state: QuestionState, role: str, *texts: str) -> list[Step]:
    return [*state["steps"], *(Step(role=role, text=text) for text in texts)]


def answering(program: str | None, written: Sequence[str] = ()) -> Proposal:
    return Proposal(
        status="answered", reason=None, text="", program=program, answer=list(written), suggestions=[]
    )


def declining(status: Status, reason: str, text: str, suggestions: Sequence[Suggestion] = ()) -> Proposal:
    return Proposal(
        status=status, reason=reason, text=text, program=None, answer=[], suggestions=list(suggestions)
    )


def ended(proposal: Proposal) -> QuestionState:
    return {"proposal": proposal, "settled": True}


def known(state: QuestionState) -> dict[str, Fact]:
    return {fact["handle"]: fact for fact in (*state["candidates"], *state["facts"])}


def leading(state: QuestionState) -> RankedFact | None:
    """The likeliest candidate that has not been rejected. In a near tie, the ranker's own choice stands."""
    open_ones = [c for c in state["candidates"] if c["program"] not in state["rejected"]]
    return max(open_ones, key=lambda c: c["probability"] * (_LEAD if c is open_ones[0] else 1), default=None)
