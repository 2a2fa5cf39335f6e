"""A capable model's thought role. The graph knows its own names and values, so this takes no call."""

from __future__ import annotations

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.grounding import hints_for
from graphwright.agents.counselor.query_state import QueryState
from graphwright.agents.counselor.recommending import HINT, asks_for_prediction
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.state import said


def think(state: QueryState, context: CounselorContext, budget: Budget) -> Update:
    if state["attempts"]:
        return {}
    hints = hints_for(state, context) + [HINT] * asks_for_prediction(state["standalone"], context)
    return {"hints": hints, "steps": said(state, "thought", *hints)}
