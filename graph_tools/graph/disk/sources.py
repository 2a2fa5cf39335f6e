"""What a store records of its source, so that it never answers for a source that has since changed."""

from __future__ import annotations

import hashlib
import os
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from graphwright.graph_tools.addresses import is_address
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.disk.folders import MANIFEST, clear_leftovers
from graphwright.graph_tools.graph.disk.saving import open_store
from graphwright.graph_tools.graph.disk.stamps import Stamp, let_the_clock_tick, stamps_of
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.home import home_folder, home_path
from graphwright.graph_tools.progress import log

Notes = Mapping[str, Any]
"""`loaded_with` has the arguments of `load`, and `files` the stamp and digest of each file that it read."""

STORED_WITH: WeakKeyDictionary[Graph, Notes] = WeakKeyDictionary()

_PATHS = ("source", "mapping")
_COMPANIONS = ("-wal", ".wal", ".cites", ".content")
"""The files beside a source that are read with it."""
_NOT_DATA = (".html", ".png", ".jpg", ".svg", ".pdf", ".log", ".bak", ".py", ".pyc", ".ipynb", "~")


def notes_on(loaded_with: Mapping[str, Any], when_read: list[Stamp], store: Path) -> Notes:
    """A file that has changed since `when_read` gets no digest, so the store starts out of date."""
    files = {}
    for role in _PATHS:
        if (path := loaded_with.get(role)) and not is_address(path):
            now = _data_files(path, stamps_of(Path(path)))
            let_the_clock_tick(list(now.values()))
            then = (role == "source" and _data_files(path, when_read)) or now
            files[role] = {
                name: [*stamp[1:], _digest(stamp) if stamp == now.get(name) else None]
                for name, stamp in then.items()
            }
    return {"loaded_with": loaded_with, "files": files, "store": str(store), "day": str(date.today())}


def loaded_with(notes: Notes, store: Path) -> dict[str, Any]:
    """A source that was moved or copied together with its store is looked for in its new place."""
    arguments, before = dict(notes["loaded_with"]), Path(notes.get("store", store))
    for role in _PATHS if before.parent != store.parent else ():
        if (path := arguments.get(role)) and not is_address(path):
            with suppress(ValueError, OSError):
                moved = (store.parent / os.path.relpath(path, before.parent)).resolve(strict=True)
                # Any folder has a parent, so that is no sign of the source.
                if not store.is_relative_to(moved) or _has_any(moved, notes["files"][role]):
                    arguments[role] = str(moved)
    return arguments


def open_current(store: Path) -> Graph:
    graph, notes = open_store(store, str(store))
    clear_leftovers(store)
    if "loaded_with" in notes:
        notes = {**notes, "loaded_with": loaded_with(notes, store), "store": str(store)}
        if not notes.get("snapshot"):
            _check(store, notes)
    STORED_WITH[graph] = notes
    return graph


def _check(store: Path, notes: Notes) -> None:
    name, written = shlex.quote(str(store)), (store / MANIFEST).stat().st_mtime_ns
    for role in _PATHS:
        path = notes["loaded_with"].get(role)
        if path and is_address(path):
            log.warning(
                f"{store} holds {path} as it was on {notes.get('day') or date.fromtimestamp(written / 1e9)}, "
                f"and cannot tell if that has changed. `graphwright refresh {name}` reads it again."
            )
        elif path and (now := _data_files(path, stamps_of(Path(path)))):
            if "files" in notes:
                change = _difference(path, notes["files"].get(role, {}), now)
            else:  # Version 1 has only the time at which it was written.
                change = next((f"{s.path} is newer" for s in now.values() if s.modified > written), None)
            if change:
                raise InputError(
                    f"The store {store} is out of date: {change}. Run: graphwright refresh {name}\n"
                    f"Or keep it as it is: graphwright import {name} --out {name} --as-snapshot"
                )


def _difference(source: str, then: Mapping[str, list[Any]], now: Mapping[str, Stamp]) -> str | None:
    for name in sorted(then.keys() | now.keys()) if then else ():
        if name not in now:
            return f"{os.path.normpath(Path(source, name))} was removed"
        if name not in then:
            return f"{now[name].path} is new"
        *stamp, digest = then[name]
        if digest is None or (list(now[name][1:]) != stamp and not _holds(now[name], stamp[0], digest)):
            return f"{now[name].path} has changed"
    return None


def _holds(stamp: Stamp, size: int, digest: str) -> bool:
    """A file that was only touched or copied is read through once, and not at every opening."""
    receipt = hashlib.sha256(ascii([stamp, digest]).encode()).hexdigest()[:32]
    if os.access(home_path("checked", receipt), os.F_OK):
        return True
    let_the_clock_tick([stamp])
    if stamp.size != size or _digest(stamp) != digest:
        return False
    with suppress(OSError, InputError):
        (home_folder("checked") / receipt).touch()
    return True


def _data_files(source: str, stamps: Iterable[Stamp]) -> dict[str, Stamp]:
    """By their paths from the source, without the reports and notes that people keep beside their data."""
    found = {}
    for stamp in stamps:
        name, lower = os.path.relpath(stamp.path, source), stamp.path.lower().removesuffix(".gz")
        if name == "." or (
            lower.endswith(_COMPANIONS) if name[:2] == ".." else not lower.endswith(_NOT_DATA)
        ):
            found[name] = stamp
    return found


def _has_any(folder: Path, names: Iterable[str]) -> bool:
    return any((folder / name).is_file() for name in names)


def _digest(stamp: Stamp) -> str:
    try:
        with Path(stamp.path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
