"""The executor with no model: runs the reading through the graph's tools, a step at a time."""

from __future__ import annotations

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.actions import calls_for, run_calls
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.reading import ReadState
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.state import answering, said
from graphwright.graph_tools.query.program import parse


def execute(state: ReadState, context: CounselorContext, budget: Budget) -> Update:
    program = state["candidates"][0]
    ran = run_calls(calls_for(parse(program)), context)
    return {"steps": said(state, "executor", *ran.lines), "proposal": answering(program)}
