"""Chooses the route, once for a workflow. Each is imported only when it is chosen."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from graphwright.agents.counselor.route import Route


def route_for(*, paper: bool, small: Collection[str], capable: Collection[str]) -> Route:
    """By the mode, and then by the executor's model. `small` and `capable` name the roles that have one."""
    if paper:
        from graphwright.agents.counselor.paper import PAPER

        return PAPER
    if "executor" not in (*small, *capable):
        from graphwright.agents.counselor.ranker import RANKER

        return RANKER
    from graphwright.agents.counselor.capable import CAPABLE
    from graphwright.agents.counselor.small import JUDGED, SMALL

    if "executor" in small:
        return JUDGED if "reflector" in capable else SMALL
    return replace(CAPABLE, callers=tuple(role for role in CAPABLE.callers if role in capable))
