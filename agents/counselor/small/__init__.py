"""The route of a small model: one short choice at a time, then plain SQL. The graph does the rest."""

from dataclasses import replace

from graphwright.agents.counselor.capable import reflector as capable_reflector
from graphwright.agents.counselor.ranker import with_fast_path
from graphwright.agents.counselor.route import Reader, Route
from graphwright.agents.counselor.small import executor, planner, reader, reflector, state, thought

_ROLES = Route(
    "small",
    state.SmallState,
    state.prepare,
    planner.plan,
    thought.think,
    executor.execute,
    reflector.review,
    callers=("planner", "executor", "reflector"),
    reader=Reader(reader.read, reader.ROOMS),
)
SMALL = with_fast_path(_ROLES, state.is_sure)
JUDGED = with_fast_path(replace(_ROLES, reflector=capable_reflector.review), state.is_sure)
"""The same, where the reflector alone has a capable model."""
