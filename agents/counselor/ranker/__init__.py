"""The route with no model. It is also the fast path of the routes that have one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from graphwright.agents.counselor.ranker import executor, planner, reader, reflector, thought
from graphwright.agents.counselor.reading import ReadState
from graphwright.agents.counselor.route import ROLES, Reader, Role, Route

RANKER = Route(
    "ranker",
    ReadState,
    planner.prepare,
    planner.plan,
    thought.think,
    executor.execute,
    reflector.review,
    callers=(),
    reader=Reader(reader.read, reader.ROOMS),
)


def with_fast_path(route: Route, is_sure: Callable[[Any], bool]) -> Route:
    """The route, but with the ranker's roles for a question whose reading needs no model."""

    def either(name: str) -> Role:
        return lambda state, *rest: getattr(RANKER if is_sure(state) else route, name)(state, *rest)

    roles: dict[str, Any] = {name: either(name) for name in ROLES}
    return replace(route, **roles)
