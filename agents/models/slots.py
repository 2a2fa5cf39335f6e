"""Shares llama.cpp's window among calls, so that they are decoded together and each finds its prefix read."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rapidfuzz.distance import Prefix

from graphwright.agents.models.saved_prefixes import SavedPrefixes

SLOTS = 8
_WORTH_SAVING = 400
"""Characters of a prefix."""


@dataclass(eq=False)
class Slot:
    number: int
    prefix: str | None = None
    tokens: int = 0
    """How much of the window it takes. While it is busy, an estimate."""
    is_busy: bool = False


class Slots:
    def __init__(self, window: int, saved: SavedPrefixes) -> None:
        self._window, self._saved = window, saved
        self._slots = [Slot(number) for number in range(SLOTS)]
        """The one that has been idle longest comes first."""
        self._reading: set[str] = set()
        self._changed = threading.Condition()

    @contextmanager
    def taken(self, prefix: str, tokens: int) -> Iterator[Slot]:
        """Waits for room, and for another call that is reading this prefix for the first time."""
        is_long = len(prefix) >= _WORTH_SAVING
        with self._changed:
            self._changed.wait_for(lambda: prefix not in self._reading and self._has_room(tokens))
            idle = [slot for slot in self._slots if not slot.is_busy]
            slot = max(idle, key=lambda slot: _shared(slot.prefix or "", prefix))
            has_it, slot.prefix, slot.tokens, slot.is_busy = slot.prefix == prefix, prefix, tokens, True
            for other in idle:
                if other is not slot and other.tokens and sum(s.tokens for s in self._slots) > self._window:
                    self._saved.erase(other.number)
                    other.prefix, other.tokens = None, 0
            if is_new := is_long and not has_it and not self._saved.restore(prefix, slot.number):
                self._reading.add(prefix)
        try:
            yield slot
            if is_new:
                self._saved.keep(prefix, slot.number)
        finally:
            with self._changed:
                slot.is_busy = False
                self._slots.sort(key=lambda other: other is slot)
                self._reading -= {prefix} if is_new else set()
                self._changed.notify_all()

    def _has_room(self, tokens: int) -> bool:
        busy = [slot.tokens for slot in self._slots if slot.is_busy]
        return not busy or (len(busy) < SLOTS and sum(busy) + tokens <= self._window)


def _shared(held: str, prefix: str) -> int:
    """How much need not be read again, if that is worth the loss of the rest."""
    size = Prefix.similarity(held, prefix)
    return size + 1 if held == prefix else size * (size >= _WORTH_SAVING)
