"""What the readers chose and which files they read, gathered during a load for `info` to show."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from graphwright.graph_tools.progress import log

_NAMED = 50


@dataclass
class Notes:
    choices: list[str] = field(default_factory=list)
    files: set[Path] = field(default_factory=set)

    def unread_in(self, folder: Path) -> list[str]:
        """A note that names what a folder holds besides the files that were read."""
        used = {part for file in self.files for part in (file, *file.parents)}
        entries = sorted(folder.iterdir()) if folder.is_dir() else []
        names = [e.name + "/" * e.is_dir() for e in entries if e not in used and e.name[0] != "."]
        more = f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
        return [f"Not read: {', '.join(names[:_NAMED])}{more}."] * bool(names)


_NOTES: ContextVar[Notes | None] = ContextVar("notes", default=None)


@contextmanager
def taking_notes() -> Iterator[Notes]:
    token = _NOTES.set(notes := Notes())
    try:
        yield notes
    finally:
        _NOTES.reset(token)


def note(place: Path | str, choice: str, *, warn: bool = False) -> None:
    """Says what a reader chose, now and in `Graph.notes`. `warn` is for rows that were skipped or mended."""
    notes = _NOTES.get() or Notes()
    # A graph's notes travel with it, so they name the file without its folder.
    text = f"{str(place).rpartition('/')[2]}: {choice}"
    if text not in notes.choices:
        notes.choices.append(text)
        (log.warning if warn else log.info)("%s: %s", place, choice)


def mark_read(path: Path) -> None:
    if notes := _NOTES.get():
        notes.files.add(path)
