"""Holds a query to the limits that DuckDB does not keep: time, and the memory that it does not count."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psutil

from graphwright.graph_tools.stopping import STOP


@contextmanager
def watching(
    database: Any, seconds: float, growth: float
) -> Iterator[tuple[threading.Event, threading.Event]]:
    """The signs that the query was interrupted, and that it was because the process grew by so many bytes.

    DuckDB counts little of what an expression builds on its way, as in a lambda or in `list_reduce`.
    """
    stop, deadline = STOP.get(), time.monotonic() + seconds
    done, interrupted, outgrown = threading.Event(), threading.Event(), threading.Event()

    def watch() -> None:
        least = math.inf
        while not done.wait(0.02):
            least = min(least, held := _held())
            if held - least > growth:
                outgrown.set()
            if outgrown.is_set() or time.monotonic() > deadline or (stop is not None and stop.is_set()):
                interrupted.set()
                database.interrupt()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield interrupted, outgrown
    finally:
        done.set()
        watcher.join()


def _held() -> int:
    """Less the pages of mapped files, such as a store's, where the system tells them apart."""
    memory = psutil.Process().memory_info()
    return int(memory.rss - getattr(memory, "shared", 0))


def bound_replacing(database: Any, size: float) -> None:
    """One call can square a text's size and cannot be interrupted, so on this connection it checks first."""
    size_of = "strlen(v::VARCHAR)::DOUBLE * strlen(w::VARCHAR)"
    # A failing cast, since TRY refuses `error`. The lambda keeps nested calls from being worked out twice.
    fits = f"(CASE WHEN {size_of} > {size:.0f} THEN 'Out of Memory' ELSE 'true' END)::BOOLEAN"
    given = f"invoke(lambda v, w: CASE WHEN {fits} THEN v END, s, b), a, b"
    database.execute(
        f"CREATE TEMP MACRO replace(s, a, b) AS system.main.replace({given}); "
        f"CREATE TEMP MACRO regexp_replace(s, a, b) AS system.main.regexp_replace({given}), "
        f"(s, a, b, options) AS system.main.regexp_replace({given}, options)"
    )
