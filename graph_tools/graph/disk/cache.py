"""Keeps a store for each source that is opened directly, for as long as the source is unchanged."""

from __future__ import annotations

import hashlib
import logging
import os
import shutil
import stat
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.disk.folders import read_manifest
from graphwright.graph_tools.graph.disk.saving import open_store, write_store
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.home import home_folder, home_path
from graphwright.graph_tools.progress import log

SMALLEST_BYTES = 1 << 20
"""A smaller source is read about as quickly as a store is written."""

_MOST_FILES = 2000
_BYPASSED = ContextVar("bypassed", default=False)


class _File(NamedTuple):
    path: str
    size: int
    inode: int
    modified: int
    changed: int
    """Unlike the time of modification, this cannot be set back."""


@contextmanager
def bypassed() -> Iterator[None]:
    """For a caller that is about to write a store of its own."""
    token = _BYPASSED.set(True)
    try:
        yield
    finally:
        _BYPASSED.reset(token)


def cached(source: Path, options: str, read: Callable[[], Graph]) -> Graph:
    """What `read` gives for the source, read with `options`."""
    name = os.path.realpath(source)
    # A link's own name and neighbours decide how it is read.
    source = source.absolute() if os.path.islink(source) else Path(name)  # noqa: PTH114 (it never raises)
    files = [] if _BYPASSED.get() else _files(source)
    if sum(file.size for file in files) < SMALLEST_BYTES:
        return read()
    entry = home_path("graphs", f"{_digest(name)}-{_digest([options, source])}")
    state = _digest([_release(), files])
    audible = log.isEnabledFor(logging.WARNING)
    with suppress(InputError):
        if read_manifest(entry)["notes"].get("state") == state:
            graph, notes = open_store(entry, name)
            # A reading with the log turned off has no warnings to replay.
            if notes["state"] == state and (notes["audible"] or not audible):
                for warning in notes["warnings"]:
                    log.warning("%s", warning)
                return graph

    _let_the_clock_tick(files)
    with _recorded_warnings() as warnings:
        graph = read()
    if _files(source) != files:
        return graph
    notes = {"source": name, "state": state, "audible": audible, "warnings": warnings}
    try:
        _remove_stale(home_folder("graphs"), name, state)
        write_store(graph, entry, notes)
        # The mapped graph takes less memory, and shares it with other processes.
        mapped, written = open_store(entry, name)
    except (OSError, InputError, pa.ArrowException) as error:
        log.info("%s is not cached, so it will be read again next time: %s", name, error)
        return graph
    return mapped if written == notes else graph


def _files(source: Path) -> list[_File]:
    """Every file that a reader might open, or none if there is no telling whether they have changed."""
    found = []
    try:
        paths = list(islice(_paths(source), _MOST_FILES))
        for path in sorted(set(paths)) if len(paths) < _MOST_FILES else ():
            status = path.stat()
            if stat.S_ISREG(status.st_mode):
                times = status.st_mtime_ns, status.st_ctime_ns
                found.append(_File(str(path), status.st_size, status.st_ino, *times))
            elif not stat.S_ISDIR(status.st_mode):
                return []
    except (OSError, ValueError):
        return []
    return found


def _paths(source: Path) -> Iterator[Path]:
    if not source.is_dir():
        # Some formats keep the rest of a graph beside the file, as `a.content` is beside `a.cites`.
        stem = source.name.lower().partition(".")[0]
        yield source
        yield from (
            path
            for path in source.parent.iterdir()
            if path.name.lower().startswith((f"{stem}.", f"{stem}-wal"))
        )
        return
    home = os.path.realpath(home_path())
    for folder, folders, files in os.walk(source, followlinks=True):
        inner = (Path(folder, name) for name in folders if not name.startswith("."))
        folders[:] = [path.name for path in inner if os.path.realpath(path) != home]
        yield from (Path(folder, name) for name in (*folders, *files) if not name.startswith("."))


def _let_the_clock_tick(files: list[_File]) -> None:
    """Two edits in one tick of the file system's clock leave the same times."""
    latest = max(file.changed for file in files)
    tick = 0.02 if latest % 10**9 else 2.0
    time.sleep(min(tick, max(0.0, latest / 1e9 + tick - time.time())))


def _remove_stale(graphs: Path, name: str, state: str) -> None:
    """Entries for this source as it used to be, and for sources that are gone."""
    for entry in graphs.glob("[0-9a-f]*-*"):
        with suppress(InputError, OSError, KeyError):
            notes = read_manifest(entry)["notes"]
            if notes["state"] != state if notes["source"] == name else not Path(notes["source"]).exists():
                shutil.rmtree(entry)


@contextmanager
def _recorded_warnings() -> Iterator[list[str]]:
    warnings: list[str] = []
    thread = threading.get_ident()

    def record(message: logging.LogRecord) -> bool:
        if message.levelno >= logging.WARNING and threading.get_ident() == thread:
            warnings.append(message.getMessage())
        return True

    log.addFilter(record)
    try:
        yield warnings
    finally:
        log.removeFilter(record)


@cache
def _release() -> str:
    """The code that reads and stores graphs, which also tells apart two checkouts of one version."""
    package = Path(__file__).parents[2]
    code = sorted(path for folder in ("graph", "io") for path in (package / folder).rglob("*.py"))
    return hashlib.sha256(b"".join([pa.__version__.encode(), *map(Path.read_bytes, code)])).hexdigest()


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:20]
