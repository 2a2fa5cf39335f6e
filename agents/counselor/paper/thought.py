"""The paper's thought role: says what information the plan needs next."""

from __future__ import annotations

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.paper.prompts import NOTE, ask
from graphwright.agents.counselor.paper.state import PaperState
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.state import said
from graphwright.agents.schemas import note, record


def think(state: PaperState, context: CounselorContext, budget: Budget) -> Update:
    reply = ask("thought", "thought", record(needed=NOTE), 200, state, context, budget)
    return {"steps": said(state, "thought", note(reply["needed"]))}
