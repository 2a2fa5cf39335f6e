"""What the roles know about a question. All of it is plain data, so that a run can be stored and resumed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from graphwright.agents.trace import Step
from graphwright.graph_tools.ranker.coverage import Term

Status = Literal["answered", "not_found", "ambiguous", "gave_up", "over_budget", "error"]

SURE = 0.9
"""Below this trust the best candidate is in doubt, and all four roles work."""
LIKELY = 0.6
"""Unless the caller says otherwise, a reading that no model has checked is an answer from this confidence."""
PLAUSIBLE = 0.25
"""The same for a reading that has been weighed against a model's query."""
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
    assumptions: list[str]
    confidence: float | None
    """None leaves it to the ranker's trust in the program."""


class Turn(TypedDict):
    """An earlier question of a conversation. A whole earlier result will do."""

    question: str
    program: NotRequired[str | None]
    standalone: NotRequired[str | None]


class Picked(TypedDict):
    """One of the usual walks on a network, as the planner picked it."""

    program: str
    assumptions: list[str]
    signs: dict[str, float]


class Attempt(TypedDict):
    """One query that the executor wrote, and what came of it."""

    written: str
    program: str | None
    """None if it could not be run."""
    outcome: str
    """The result as the user would get it, or else the error."""
    assumptions: list[str]
    missing: list[str]
    """Values that it looked for, and that the graph does not hold."""
    faults: list[str]
    """What a second attempt should do differently."""
    signs: dict[str, float]


class Reflection(TypedDict):
    """A reflection in its three stages, with what was rejected."""

    rejected: str
    recap: str
    analysis: str
    refinement: str


class QuestionState(TypedDict, total=False):
    question: str
    standalone: str
    """The question, with what it takes from earlier turns written out."""
    min_confidence: float | None
    earlier: list[Turn]
    """The turns that it follows on from. A fresh question has none."""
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
    trust: float
    """The probability that the first candidate is right."""
    ignored: list[str]
    assumed: list[str]
    """What the first candidate leaves out, and what it takes for granted."""
    terms: list[Term]
    nearness: dict[str, float]
    """How near the question comes to the labels that it comes nearest to."""
    doubt: bool
    tables: list[str]
    """The planner's choice, if a query is to be written."""
    hints: list[str]
    walk: Picked | None
    mutual: list[str]
    """The relations whose links are taken to hold both ways, though the graph does not say so."""
    attempts: list[Attempt]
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


def answering(
    program: str | None,
    written: Sequence[str] = (),
    assumptions: Sequence[str] = (),
    confidence: float | None = None,
) -> Proposal:
    return Proposal(
        status="answered",
        reason=None,
        text="",
        program=program,
        answer=list(written),
        suggestions=[],
        assumptions=list(assumptions),
        confidence=confidence,
    )


def declining(status: Status, reason: str, text: str, suggestions: Sequence[Suggestion] = ()) -> Proposal:
    return answering(None) | {
        "status": status,
        "reason": reason,
        "text": text,
        "suggestions": list(suggestions),
    }


def ended(proposal: Proposal) -> QuestionState:
    return {"proposal": proposal, "settled": True}


def known(state: QuestionState) -> dict[str, Fact]:
    return {fact["handle"]: fact for fact in (*state["candidates"], *state["facts"])}


def leading(state: QuestionState) -> RankedFact | None:
    """The likeliest candidate that has not been rejected. In a near tie, the ranker's own choice stands."""
    open_ones = [c for c in state["candidates"] if c["program"] not in state["rejected"]]
    return max(open_ones, key=lambda c: c["probability"] * (_LEAD if c is open_ones[0] else 1), default=None)


def queries_tried(state: QuestionState) -> list[Attempt]:
    """Those that the executor wrote itself."""
    return [attempt for attempt in state["attempts"] if "walk" not in attempt["signs"]]
