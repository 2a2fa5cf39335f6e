"""The route of a capable model: it looks, writes queries with operations, and judges them."""

from graphwright.agents.counselor.capable import executor, planner, reader, reflector, thought
from graphwright.agents.counselor.query_state import QueryState, prepare
from graphwright.agents.counselor.ranker import with_fast_path
from graphwright.agents.counselor.route import Reader, Route

_ROLES = Route(
    "capable",
    QueryState,
    prepare,
    planner.plan,
    thought.think,
    executor.execute,
    reflector.review,
    callers=("planner", "executor", "reflector"),
    reader=Reader(reader.read, reader.ROOMS, is_chosen=True),
)
# The model is in charge of all but the very questions that were taught.
CAPABLE = with_fast_path(_ROLES, lambda state: state["known"])
