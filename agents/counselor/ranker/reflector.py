"""The reflector with no model: says how sure the reading is."""

from __future__ import annotations

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.reading import ReadState, rankers_answer
from graphwright.agents.counselor.route import Update, ended


def review(state: ReadState, context: CounselorContext, budget: Budget) -> Update:
    return ended(rankers_answer(state, state["ranker_confidence"]))
