"""Keeps LangSmith from cluttering or stalling a command when its endpoint cannot be reached."""

from __future__ import annotations

import logging
import os
import sys
import threading
from contextlib import AbstractContextManager

from graphwright.cli.terminal import diverted, tell

_PATIENCE = 5


class _Trouble(logging.Handler):
    """The client's own messages are long, repeat, and quote part of the key."""

    told = False

    def emit(self, record: logging.LogRecord | None) -> None:
        if not self.told:
            self.told = True
            tell("Some traces did not reach LangSmith. Check LANGSMITH_ENDPOINT and LANGSMITH_API_KEY.")


_TROUBLE = _Trouble(logging.WARNING)


def watching_tracing() -> AbstractContextManager[None]:
    _TROUBLE.told = False
    return diverted(logging.getLogger("langsmith"), _TROUBLE, logging.WARNING)


def finish_tracing(status: int) -> None:
    """Waits a little for the traces, then exits if need be: the client would hold the process for minutes."""
    if "langsmith.utils" not in sys.modules or not sys.modules["langsmith.utils"].tracing_is_enabled():
        return
    from langchain_core.tracers.langchain import wait_for_all_tracers

    flush = threading.Thread(target=wait_for_all_tracers, daemon=True)
    flush.start()
    flush.join(_PATIENCE)
    if flush.is_alive() or _TROUBLE.told:
        _TROUBLE.emit(None)
        sys.stdout.flush()
        os._exit(status)
