"""When a failed request is tried again.

The clients' own retries cannot be held to a run's rate, or ended with the request that wanted them, and they
give up before a limit for a minute has passed.
"""

from __future__ import annotations

import random
from collections.abc import Callable
from contextvars import ContextVar

from graphwright.agents.models.failures import Fault
from graphwright.graph_tools.stopping import sleep

RETRIES = 7

BEFORE_REQUEST: ContextVar[Callable[[], None]] = ContextVar("before_request", default=lambda: None)
"""Called before every request, retries too, so that a run can hold them all to a rate."""

_WAITS = {"rate": (1.0, 32.0), "timeout": (0.25, 8.0), "absent": (0.25, 8.0), "passing": (0.25, 8.0)}
"""The first and the longest, in seconds. Those for a rate limit add up to over a minute."""
_LONGEST_ASKED = 120.0
_WHEN_ABSENT = 3


def wait_to_retry(fault: Fault, failures: int, retries: int, *, has_answered: bool) -> bool:
    """Sleeps and returns True if another try is due. A server that was never there gets few."""
    retries = min(retries, _WHEN_ABSENT) if fault.kind == "absent" and not has_answered else retries
    if fault.kind not in _WAITS or failures > retries or (fault.wait or 0) > _LONGEST_ASKED:
        return False
    first, longest = _WAITS[fault.kind]
    backoff = min(longest, first * 2 ** (failures - 1)) * random.uniform(0.75, 1)
    sleep(backoff if fault.wait is None else fault.wait)
    return True
