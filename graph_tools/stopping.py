"""How a run learns that whoever wanted it has gone."""

from __future__ import annotations

import threading
from contextvars import ContextVar

from graphwright.graph_tools.errors import GraphwrightError

STOP: ContextVar[threading.Event | None] = ContextVar("stop", default=None)
"""Once set, it ends every run in this context: at its next model call, or within a long computation."""


class Stopped(GraphwrightError):
    """This is no outcome of the run, so no node catches it."""


def check_stop() -> None:
    if (stop := STOP.get()) is not None and stop.is_set():
        raise Stopped("The run was stopped.")


def sleep(seconds: float) -> None:
    """Waits, unless the run is stopped meanwhile."""
    (STOP.get() or threading.Event()).wait(seconds)
    check_stop()
