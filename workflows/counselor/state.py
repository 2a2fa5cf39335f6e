"""What goes into a run, and what comes out. Clients can set the input alone."""

from typing import Any, NotRequired

from typing_extensions import TypedDict

from graphwright.agents.counselor.state import Citation, Status, Suggestion, Turn
from graphwright.agents.trace import Spent, Step


class Question(TypedDict):
    question: str
    qid: NotRequired[str | int | None]
    history: NotRequired[list[Turn] | None]
    min_confidence: NotRequired[float | None]


class AnswerTable(TypedDict):
    columns: list[str]
    rows: list[list[Any]]
    total: int


class OfferedReading(TypedDict):
    """The best guess: what would have been the answer, had it been sure enough and left out no word."""

    program: str | None
    """None if a model read it from text. The result's `citations` then support it."""
    words: str
    """What the program finds, in English."""
    text: str
    confidence: float
    assumptions: list[str]
    answer: list[str]
    columns: list[str]
    rows: list[list[Any]]
    total: int


class Answer(TypedDict):
    qid: str | int | None
    question: str
    standalone: str
    status: Status
    reason: str | None
    answer: list[str]
    table: AnswerTable | None
    text: str
    citations: list[Citation]
    assumptions: list[str]
    unused: list[str]
    grounded: bool
    confidence: float
    decided_by: str
    program: str | None
    reading: OfferedReading | None
    evidence: list[list[str]]
    evidence_total: int
    evidence_note: str | None
    names: dict[str, str]
    values: list[dict[str, str | list[str]]]
    suggestions: list[Suggestion]
    steps: list[Step]
    usage: Spent
