"""Listing and undoing what Graph Counselor has been taught."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from graphwright.agents.counselor.taught import DEFINITIONS, EXACT, GLOSSARY, LESSONS
from graphwright.agents.memory import Experience, Memory, open_memory
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io import load


def lessons(graph: Any, *, memory: str | Path | None = None) -> list[dict[str, str]]:
    """What has been taught, oldest first. Each has an `id`, `created`, `kind`, `subject` and `lesson`."""
    return lessons_in(open_memory(load(graph), memory))


def undo_lesson(graph: Any, lesson: str | None = None, *, memory: str | Path | None = None) -> dict[str, str]:
    """Forget the lesson whose id starts so, or else the latest. Returns it."""
    return undo_in(open_memory(load(graph), memory), lesson)


def lessons_in(memory: Memory) -> list[dict[str, str]]:
    entries = [entry for task in (LESSONS, EXACT, DEFINITIONS, GLOSSARY) for entry in memory.all(task)]
    order = {entry_id: place for place, entry_id in enumerate(memory.ids_as_added())}
    return [_described(entry) for entry in sorted(entries, key=lambda entry: order.get(entry.id, 0))]


def undo_in(memory: Memory, start: str | None) -> dict[str, str]:
    taught = lessons_in(memory)
    found = (
        taught[-1:] if start is None else [each for each in taught if start and each["id"].startswith(start)]
    )
    if len(found) != 1:
        several = f"{len(found):,} lessons have" if found else "No lesson has"
        raise InputError(
            f"{several} an id that starts with {start!r}." if taught else "There are no lessons."
        )
    memory.forget(found[0]["id"])
    return found[0]


def _described(entry: Experience) -> dict[str, str]:
    data = entry.data
    if entry.task == DEFINITIONS:
        parts = "definition", data.get("term"), data.get("meaning")
    elif entry.task == GLOSSARY:
        parts = "alias" if data.get("kind") == "alias" else "description", data.get("name"), data.get("text")
    else:
        kind = "example" if entry.task == LESSONS or data.get("is_example") else "one question"
        parts = kind, data.get("question"), data.get("program") or "The graph cannot answer this."
    described = dict(zip(("kind", "subject", "lesson"), map(str, parts), strict=True))
    return {"id": entry.id, "created": entry.created, **described}
