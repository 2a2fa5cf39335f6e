"""The files of a source, with what tells that one has changed without reading it."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from graphwright.graph_tools.graph.disk.folders import MANIFEST
from graphwright.graph_tools.home import home_path


class Stamp(NamedTuple):
    path: str
    size: int
    inode: int
    modified: int
    changed: int
    """Unlike the time of modification, this cannot be set back."""


def stamps_of(source: Path, most: int | None = None) -> list[Stamp]:
    """Every file that a reader might open, or none if there is no telling whether they have changed."""
    found = []
    try:
        paths = list(islice(_paths(source), most))
        for path in sorted(set(paths)) if len(paths) != most else ():
            if path != source and not path.exists():
                continue
            status = path.stat()
            if stat.S_ISREG(status.st_mode):
                # SQLite's readers may set the owner of its log, which counts as a change of status.
                times = status.st_mtime_ns, 0 if path.name.endswith("-wal") else status.st_ctime_ns
                found.append(Stamp(str(path), status.st_size, status.st_ino, *times))
            elif path == source and not stat.S_ISDIR(status.st_mode):
                return []
    except (OSError, ValueError):
        return []
    # Merely reading a SQLite database makes an empty log and its index.
    return [s for s in found if not s.path.endswith("-shm") and (s.size or not s.path.endswith("-wal"))]


def let_the_clock_tick(stamps: Sequence[Stamp]) -> None:
    """Two edits in one tick of the file system's clock leave the same times."""
    latest = max((stamp.changed for stamp in stamps), default=0)
    tick = 0.02 if latest % 10**9 else 2.0
    time.sleep(min(tick, max(0.0, latest / 1e9 + tick - time.time())))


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
    seen = {os.path.realpath(home_path())}
    for folder, folders, files in os.walk(source, followlinks=True):
        real = os.path.realpath(folder)
        if folder != str(source) and (real in seen or MANIFEST in files):
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(folder, name) for name in (*folders, *files) if not name.startswith((".", "~$")))
