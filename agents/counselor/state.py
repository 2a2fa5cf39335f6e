"""What every route knows about a question. It is plain data, so that a run can be stored and resumed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from graphwright.agents.trace import Spent, Step

Status = Literal["answered", "not_found", "ambiguous", "gave_up", "over_budget", "error"]

SURE = 0.9
"""Below this confidence, the ranker's reading is not taken without a model's second opinion."""
TRUSTED = 0.8
"""Unless the caller says otherwise, a result is an answer from this confidence, and below it a guess.

Nine in ten of those above it are right. See docs/methods/questions.md.
"""
LIKELY = 0.6


class Suggestion(TypedDict):
    id: str
    name: str
    type: str


class Citation(TypedDict):
    id: str
    """The node whose text has the quotation. For an edge's text, it is the edge's source."""
    quote: str
    edge: NotRequired[list[str]]


class Passage(TypedDict):
    id: str
    name: str
    edge: list[str] | None
    texts: list[str]
    """Excerpts of the node's or the edge's text, exactly as they stand there."""
    group: int
    """The community that it stands for, or 0."""


class Inquiry(TypedDict):
    """A question that is being answered from text."""

    kind: str
    """ "about" a node, "between" two, on a "topic", about the "whole", or else "open"."""
    nodes: list[int]
    """The rows of those that it is about, or of the edges between."""
    type: str | None
    earlier: list[str]
    searches: list[str]
    """Those that are still to do."""
    searched: list[str]
    passages: list[Passage]
    notes: list[str]
    faults: list[str]
    remarks: list[str]
    """The last draft's faults, and those that were sent back."""
    may_query: bool


class Proposal(TypedDict):
    """How a role would end the run."""

    status: Status
    reason: str | None
    text: str
    program: str | None
    answer: list[str]
    """Written by a model. With a program and no citations, the answer is computed instead."""
    citations: list[Citation]
    suggestions: list[Suggestion]
    assumptions: list[str]
    unused: list[str]
    """The words of the question that the program leaves out."""
    confidence: float
    by_ranker: bool
    """The program is one of the ranker's."""


class Turn(TypedDict):
    """An earlier question of a conversation. A whole earlier result will do."""

    question: str
    program: NotRequired[str | None]
    standalone: NotRequired[str | None]
    answer: NotRequired[list[str] | None]


class QuestionState(TypedDict, total=False):
    qid: str | int | None
    question: str
    history: list[Turn] | None
    min_confidence: float | None
    standalone: str
    """The question, with what it takes from earlier turns written out."""
    steps: list[Step]
    usage: Spent
    seconds: float
    inquiry: Inquiry | None
    proposal: Proposal | None
    settled: bool


def said(state: QuestionState, role: str, *texts: str) -> list[Step]:
    return [*state["steps"], *(Step(role=role, text=text) for text in texts)]


def answering(program: str | None, confidence: float = 0.0, assumptions: Sequence[str] = ()) -> Proposal:
    return Proposal(
        status="answered",
        reason=None,
        text="",
        program=program,
        answer=[],
        citations=[],
        suggestions=[],
        assumptions=list(assumptions),
        unused=[],
        confidence=confidence,
        by_ranker=False,
    )


def declining(status: Status, reason: str, text: str, suggestions: Sequence[Suggestion] = ()) -> Proposal:
    return answering(None) | {
        "status": status,
        "reason": reason,
        "text": text,
        "suggestions": list(suggestions),
    }
