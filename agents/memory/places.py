"""Where a graph's own memory lives, and how it follows a graph that was moved."""

from __future__ import annotations

import hashlib
import json
import os
import re
import secrets
import shlex
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphwright.agents.memory.database import FILE, WAIT_SECONDS, Database
from graphwright.graph_tools.errors import GraphwrightError
from graphwright.graph_tools.home import data_path, home_path
from graphwright.graph_tools.progress import log

if TYPE_CHECKING:
    from graphwright.graph_tools.graph.store import Graph

_RECORDS = "memory-graphs"
"""For each memory, which graph last used it. A record only helps to find a memory, and may be lost."""


def default_folder(name: str) -> Path:
    """A readable stem, and a digest that tells apart names which share it."""
    digest = hashlib.blake2b(name.encode(errors="surrogatepass"), digest_size=8).hexdigest()
    folder, cached = (path("memory", f"{_stem(name)}-{digest}") for path in (data_path, home_path))
    if folder.parent.resolve() == cached.parent.resolve():
        return folder
    _leave_the_cache(cached.parent, folder.parent)
    return cached if _exists(cached / FILE) else folder


def folder_for(graph: Graph, name: str) -> Path:
    """A graph with no memory is given that of the same graph at a path that is gone."""
    folder = default_folder(name)
    if not _exists(folder / FILE) and Path(name).is_absolute() and (twin := _twin(graph)):
        source, former = twin
        if _exists(Path(former)):
            log.warning(f"The same graph was taught at {former}. {_bringing(source, name)}")
        else:
            try:
                _copy(source, folder)
                log.info(f"{name} was at {former}, and its lessons have followed it.")
            except GraphwrightError as error:
                log.warning(f"The same graph was taught at {former}. {error}")
    record(graph, folder)
    return folder


def record(graph: Graph, folder: Path) -> None:
    if _exists(folder / FILE) and Path(graph.name or "").is_absolute():
        text = json.dumps({"name": graph.name, "nodes": graph.node_count, "fingerprint": graph.fingerprint})
        path = data_path(_RECORDS, f"{folder.name}.json")
        with suppress(OSError):
            if not path.exists() or path.read_bytes() != text.encode():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)


def namesakes(name: str) -> list[str]:
    """Where other graphs of this file name have lessons. It may be one of them, moved and then edited."""
    own = default_folder(name)
    return [
        f"Another graph called {_stem(name)} has lessons, and may be this one. {_bringing(folder, name)}"
        for folder in _taught(list(own.parent.glob(f"{_stem(name)}-{'[0-9a-f]' * 16}")))[:3]
        if folder != own
    ]


def _twin(graph: Graph) -> tuple[Path, str] | None:
    """The memory that was last taught on a graph with the very same content, and that graph's path."""
    names = {}
    with suppress(OSError):
        for path in data_path(_RECORDS).glob("*.json"):
            with suppress(OSError, ValueError, KeyError, TypeError):
                known: dict[str, Any] = json.loads(path.read_bytes())
                if known["nodes"] == graph.node_count and known["fingerprint"] == graph.fingerprint:
                    names[data_path("memory", path.stem)] = str(known["name"])
    return next(((folder, names[folder]) for folder in _taught(list(names))), None)


def _taught(folders: list[Path]) -> list[Path]:
    """Those that hold lessons or corrected labels, the latest first."""
    times = {}
    for folder in folders:
        with suppress(GraphwrightError, OSError), Database(folder).reading() as db:
            taught = "SELECT 1 FROM tasks WHERE task LIKE 'ask%' OR task LIKE 'labels:%'"
            if db and db.execute(taught).fetchone():
                times[folder] = (folder / FILE).stat().st_mtime_ns
    return sorted(times, key=times.__getitem__, reverse=True)


def _bringing(folder: Path, name: str) -> str:
    command = shlex.join(["graphwright", "memory", "import", name, "--from", str(folder)])
    return f"To bring its lessons: {command}"


def _leave_the_cache(cached: Path, kept: Path) -> None:
    """Moves every memory that a release up to 0.2.0 left in the cache. One that cannot move is used there."""
    with suppress(OSError):
        if not any(cached.glob(f"*/{FILE}")):
            return
        from filelock import FileLock

        with FileLock(cached.with_name("memory.lock"), timeout=WAIT_SECONDS):
            for file in list(cached.glob(f"*/{FILE}")):
                try:
                    _copy(file.parent, kept / file.parent.name)
                except GraphwrightError as error:
                    log.warning(f"{file.parent} stays in the cache, and would be lost with it. {error}")
                    continue
                file.unlink()
                with suppress(OSError):
                    file.parent.rmdir()


def _copy(source: Path, target: Path) -> None:
    """By transactions, so a killed writer's journal is applied first and a repeat does no harm."""
    with Database(source).reading() as old:
        rows = old.execute("SELECT * FROM experiences ORDER BY rowid").fetchall() if old else []
    with Database(target).writing() as new:
        for row in rows:
            later = "SELECT 1 FROM experiences WHERE id = ? AND created >= ?"
            if not new.execute(later, (row[0], row[6])).fetchone():
                new.execute("INSERT OR REPLACE INTO experiences VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
                new.execute("INSERT OR REPLACE INTO tasks VALUES (?, ?)", (row[1], 1 + secrets.randbits(62)))


def _stem(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", re.split(r"[/\\]", name)[-1]).strip("-")[:40] or "graph"


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (it never raises)
