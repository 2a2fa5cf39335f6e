"""The thought role with no model: says what the reading takes for granted."""

from __future__ import annotations

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.reading import ReadState
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.state import said


def think(state: ReadState, context: CounselorContext, budget: Budget) -> Update:
    return {"steps": said(state, "thought", *state["assumed"])}
