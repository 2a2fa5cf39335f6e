"""The state of the paper's route, and how a run opens."""

from __future__ import annotations

from collections.abc import Sequence

from typing_extensions import TypedDict

from graphwright.agents.counselor.actions import Fact
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.state import QuestionState, Turn

SHOWN_LABELS = 60


class Reflection(TypedDict):
    """A reflection in its three stages, with what was rejected."""

    rejected: str
    recap: str
    analysis: str
    refinement: str


class PaperState(QuestionState, total=False):
    labels: list[str]
    """In a schema too large to show whole, the relations and types that the question comes nearest to."""
    facts: list[Fact]
    handles: int
    reflections: list[Reflection]
    # The rest belongs to the current attempt.
    start: int
    """Where the attempt begins in `steps`."""
    turns: int
    actions: list[str]
    repeats: int


def prepare(question: str, history: Sequence[Turn], context: CounselorContext) -> PaperState:
    schema, labels = context.graph.schema, []
    if max(len(schema.relations), len(schema.types)) > SHOWN_LABELS:
        relevance = context.experience.untaught(question).relevance
        labels = [
            name for kind, name in sorted(relevance, key=lambda k: -relevance[k]) if kind != "attribute"
        ]
    return new_attempt(0) | {"labels": labels[:SHOWN_LABELS], "facts": [], "handles": 0, "reflections": []}


def new_attempt(start: int) -> PaperState:
    return {"start": start, "turns": 0, "actions": [], "repeats": 0, "proposal": None}
