"""What goes into a run, what comes out, and the state between. Clients can set the input alone."""

from typing import NotRequired

from typing_extensions import TypedDict

from graphwright.agents.counselor.state import QuestionState, Status, Suggestion
from graphwright.agents.trace import Spent, Step


class Question(TypedDict):
    question: str
    qid: NotRequired[str | int | None]


class Answer(TypedDict):
    qid: str | int | None
    question: str
    status: Status
    reason: str | None
    answer: list[str]
    text: str
    grounded: bool
    confidence: float
    decided_by: str
    program: str | None
    evidence: list[list[str]]
    evidence_total: int
    names: dict[str, str]
    values: list[dict[str, str | list[str]]]
    suggestions: list[Suggestion]
    steps: list[Step]
    usage: Spent


class CounselorState(QuestionState, total=False):
    qid: str | int | None
    usage: Spent
    seconds: float
