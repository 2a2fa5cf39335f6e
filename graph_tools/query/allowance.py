"""One bound on the memory of all the queries that a process runs at once.

One query at a time has the whole of a query's limits. A few more run beside it on a small share of them, so
that light queries are not kept waiting. One that outgrows its share starts again when the whole is free.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

from graphwright.graph_tools.stopping import sleep

SMALL_SHARE = 1 / 32
SMALL_AT_ONCE = 8

_WHOLE, _SMALL = threading.Semaphore(1), threading.Semaphore(SMALL_AT_ONCE)
_SHARE: ContextVar[float | None] = ContextVar("share", default=None)

T = TypeVar("T")


class _Outgrown(Exception):
    """This says nothing about the query, so nothing but `in_turn` catches it."""


def in_turn(work: Callable[[], T]) -> T:
    """Does `work` when there is memory for it, which may mean starting it twice."""
    if _SHARE.get() is not None:
        return work()
    places = [(_WHOLE, 1.0), (_SMALL, SMALL_SHARE)]
    while True:
        free = next(((place, part) for place, part in places if place.acquire(blocking=False)), None)
        if free is None:
            sleep(0.02)
            continue
        token = _SHARE.set(free[1])
        try:
            return work()
        except _Outgrown:
            places = places[:1]
        finally:
            _SHARE.reset(token)
            free[0].release()


def share() -> float:
    """The part of each limit on memory that the running query may use."""
    return _SHARE.get() or 1.0


def ask_for_more() -> None:
    """For a query that has used up its share. This returns only if that was the whole."""
    if share() < 1:
        raise _Outgrown
