"""Memory as JSON Lines: a header, then one entry a line. Ids and vectors are left out, being derived."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from graphwright.agents.memory.experience import Experience, new_experience
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.decoding import read_text

FORMAT = "graphwright-memory"
VERSION = 1

_REQUIRED = ("task", "key", "text", "data")
_FIELDS = (*_REQUIRED, "bonus", "created")


def export_records(entries: Sequence[Experience]) -> Iterator[dict[str, Any]]:
    # The count shows up a file that was cut short between two lines.
    yield {"format": FORMAT, "version": VERSION, "entries": len(entries)}
    for entry in entries:
        yield {name: getattr(entry, name) for name in _FIELDS}


def read_export(path: Path) -> list[Experience]:
    """Every entry, or an error that names the first bad line."""
    lines = [(n, line) for n, line in enumerate(read_text(path).split(b"\n"), 1) if line.strip()]
    if not lines:
        raise InputError(f"{path} is empty. `graphwright memory export` writes the file to import.")
    entries: dict[str, tuple[int, Experience]] = {}
    promised = None
    for number, line in lines:
        try:
            record = _record(line)
            if number == lines[0][0]:
                promised = _check_header(record)
                continue
            entry = _entry(record)
            if entry.id in entries:
                raise InputError(f"line {entries[entry.id][0]} has the same task and key.")
            entries[entry.id] = (number, entry)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error} Nothing was imported.") from None
    if promised not in (None, len(entries)):
        raise InputError(
            f'{path}: the header has "entries": {promised!r}, but the file holds {len(entries)}. '
            "Export it again, or correct the header if you edited the file. Nothing was imported."
        )
    return [entry for _, entry in entries.values()]


def _record(line: bytes) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not JSON ({getattr(error, 'msg', 'too long or too deep')}).") from None
    if not isinstance(record, dict):
        raise InputError("each line must be a JSON object.")
    return record


def _check_header(record: dict[str, Any]) -> object:
    version = record.get("version")
    if record.get("format") != FORMAT or type(version) is not int or version < 1:
        raise InputError("this is not the header that `graphwright memory export` writes.")
    if version > VERSION:
        raise InputError(
            f"this is export format {version}, and this release reads {VERSION}. Upgrade Graphwright."
        )
    return record.get("entries")


def _entry(record: dict[str, Any]) -> Experience:
    if missing := [name for name in _REQUIRED if name not in record]:
        raise InputError(f"the entry has no {missing[0]!r}.")
    if unknown := [name for name in record if name not in _FIELDS]:
        raise InputError(f"{unknown[0][:60]!r} is not one of the fields {', '.join(_FIELDS)}.")
    return new_experience(**{"bonus": 0.0} | record)
