"""Keeps a store for each source that is opened directly, for as long as the source is unchanged."""

from __future__ import annotations

import hashlib
import logging
import os
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from weakref import WeakKeyDictionary

import pyarrow as pa

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.disk.folders import clear_leftovers, read_manifest
from graphwright.graph_tools.graph.disk.saving import open_store, write_store
from graphwright.graph_tools.graph.disk.stamps import Stamp, let_the_clock_tick, stamps_of
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.home import home_folder, home_path
from graphwright.graph_tools.progress import log

SMALLEST_BYTES = 1 << 20
"""A smaller source is read about as quickly as a store is written."""

READ_FROM: WeakKeyDictionary[Graph, list[Stamp]] = WeakKeyDictionary()
"""The files of a graph's source, as they were just before it was read."""

_MOST_FILES = 2000
_BYPASSED = ContextVar("bypassed", default=False)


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
    files = stamps_of(source, _MOST_FILES)
    small = sum(file.size for file in files) < SMALLEST_BYTES
    graph = read() if small or _BYPASSED.get() else _stored(source, name, files, options, read)
    # A store records a link's target, whose files have other names.
    READ_FROM[graph] = files if str(source) == name else []
    return graph


def _stored(source: Path, name: str, files: list[Stamp], options: str, read: Callable[[], Graph]) -> Graph:
    entry = home_path("graphs", f"{_digest(name)}-{_digest([options, source])}")
    clear_leftovers(entry)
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

    let_the_clock_tick(files)
    with _recorded_warnings() as warnings:
        graph = read()
    if stamps_of(source, _MOST_FILES) != files:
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
