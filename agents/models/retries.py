"""The one layer in which a request that failed in a passing way is tried again."""

from __future__ import annotations

import random
from collections.abc import Callable
from contextvars import ContextVar
from email.utils import parsedate_to_datetime
from time import sleep, time
from typing import Any

from graphwright.agents.models.failures import is_passing, is_refused_connection

RETRIES = 7

BEFORE_REQUEST: ContextVar[Callable[[], None]] = ContextVar("before_request", default=lambda: None)
"""Called before every request, retries too, so that a run can hold them all to a rate."""

_FIRST_WAIT, _LONGEST_WAIT, _LONGEST_ASKED = 0.25, 8.0, 120.0
_WHEN_ABSENT = 3


def wait_to_retry(error: Exception, failures: int, retries: int, *, has_answered: bool) -> bool:
    """Sleeps and returns True if another try is due. A server that was never there gets few."""
    absent = is_refused_connection(error) and not has_answered
    if not is_passing(error) or failures > (min(retries, _WHEN_ABSENT) if absent else retries):
        return False
    asked = _asked_wait(getattr(getattr(error, "response", None), "headers", {}))
    if asked is not None and asked > _LONGEST_ASKED:
        return False
    backoff = min(_LONGEST_WAIT, _FIRST_WAIT * 2 ** (failures - 1)) * random.uniform(0.75, 1)
    sleep(backoff if asked is None else asked)
    return True


def _asked_wait(headers: Any) -> float | None:
    try:
        if milliseconds := headers.get("retry-after-ms"):
            return max(0.0, float(milliseconds) / 1000)
        asked = headers.get("retry-after", "")
        is_date = asked[:1].isalpha()
        return max(0.0, parsedate_to_datetime(asked).timestamp() - time() if is_date else float(asked))
    except ValueError:
        return None
