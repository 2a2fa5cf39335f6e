"""When a failed request is tried again.

The clients' own retries cannot be held to a run's rate, or ended with the request that wanted them, and they
give up before a limit for a minute has passed.
"""

from __future__ import annotations

import random
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from tenacity import Retrying, retry_if_exception, wait_exponential

from graphwright.agents.models.failures import Fault
from graphwright.graph_tools.stopping import sleep

RETRIES = 7

BEFORE_REQUEST: ContextVar[Callable[[], None]] = ContextVar("before_request", default=lambda: None)
"""Called before every request, retries too, so that a run can hold them all to a rate."""

_WAITS = {"rate": (1.0, 32.0), "timeout": (0.25, 8.0), "absent": (0.25, 8.0), "passing": (0.25, 8.0)}
"""The first and the longest, in seconds. Those for a rate limit add up to over a minute."""
_LONGEST_ASKED = 120.0
_WHEN_ABSENT = 3


def retrying(retries: int, rate_retries: int, *, has_answered: bool) -> Retrying:
    """A server that was never there gets few tries."""
    most = {"rate": rate_retries} | ({} if has_answered else {"absent": min(retries, _WHEN_ABSENT)})
    return Retrying(
        retry=retry_if_exception(_may_pass),
        stop=lambda state: state.attempt_number > most.get(_fault(state).kind, retries),
        wait=_wait,
        sleep=sleep,
        reraise=True,
    )


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, Fault) and error.kind in _WAITS and (error.wait or 0) <= _LONGEST_ASKED


def _fault(state: Any) -> Fault:
    fault: Fault = state.outcome.exception()
    return fault


def _wait(state: Any) -> float:
    fault = _fault(state)
    backoff = wait_exponential(*_WAITS[fault.kind])(state) * random.uniform(0.75, 1)
    return backoff if fault.wait is None else fault.wait
