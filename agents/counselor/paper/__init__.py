"""The method as published: every role calls the model at every step, with no ranker, SQL or memory."""

from graphwright.agents.counselor.paper import executor, planner, reflector, state, thought
from graphwright.agents.counselor.route import ROLES, Route

PAPER = Route(
    "paper",
    state.PaperState,
    state.prepare,
    planner.plan,
    thought.think,
    executor.execute,
    reflector.review,
    callers=ROLES,
    min_confidence=0.0,
)
