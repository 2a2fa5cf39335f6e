"""A graph's memory: adding, reading, searching and forgetting."""

from __future__ import annotations

import json
import os
import secrets
import sqlite3
import threading
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from graphwright.agents.memory.database import Database
from graphwright.agents.memory.experience import MAX_BONUS, Experience, new_experience
from graphwright.agents.memory.places import folder_for, record
from graphwright.graph_tools import embeddings
from graphwright.graph_tools.errors import InputError

if TYPE_CHECKING:
    from graphwright.agents.memory.index import Index
    from graphwright.graph_tools.graph.store import Graph

_FIELDS = "id, task, key, text, data, bonus, created"
_TYPES = [str, str, str, str, str, float, str]
_VECTOR = np.dtype("<f2")


def open_memory(graph: Graph, where: str | os.PathLike[str] | bool | None = None) -> Memory:
    """The memory in a folder; with None or True, the graph's own; with False, one in this process only.

    An unnamed graph has no folder of its own. Nothing is created until something is added.
    """
    if where is not None and where is not True:
        return Memory(None if where is False else where)
    if not graph.name:
        return Memory()
    folder = folder_for(graph, graph.name)
    return Memory(folder, lambda: record(graph, folder))


class Memory:
    """Experiences by task and key. Threads may share one, and processes its folder."""

    def __init__(
        self, folder: str | os.PathLike[str] | None = None, added: Callable[[], None] | None = None
    ) -> None:
        if folder is not None and not (isinstance(folder, str | os.PathLike) and os.fspath(folder)):
            raise InputError(f"A memory is the path of a folder, and {folder!r} is not one.")
        # Absolute, so that it stays put if the working folder changes.
        self.folder = None if folder is None else Path(os.path.expanduser(folder)).absolute()  # noqa: PTH111
        self._database, self._added = Database(self.folder), added
        self._indexes: dict[str, tuple[int, Index | None]] = {}
        self._indexing = threading.Lock()
        # A file that cannot be used is reported now, before any work is spent.
        self.revision("")

    def __repr__(self) -> str:
        return f"<Memory in {self.folder or 'this process'}>"

    def add(self, task: str, key: str, text: str, data: dict[str, Any], bonus: float = 0.0) -> Experience:
        """Replaces any entry with this task and key."""
        return self.add_many(task, [(key, text, data, bonus)])[0]

    def add_many(self, task: str, rows: Iterable[tuple[str, str, dict[str, Any], float]]) -> list[Experience]:
        """Adds every `(key, text, data, bonus)`, or none. Of two rows with one key, the later stays."""
        entries = [new_experience(task, key, text, data, bonus) for key, text, data, bonus in rows]
        self.restore(entries)
        return entries

    def restore(self, entries: Sequence[Experience]) -> None:
        """Writes entries of any tasks as they are, in one transaction."""
        if not entries:
            return
        # Embedding is slow, so it is done before other writers are locked out.
        texts = list({entry.text: None for entry in entries if entry.text.strip()})
        vectors = embeddings.embed(texts).astype(_VECTOR) if texts else ()
        made = {text: (embeddings.EMBEDDER, row.tobytes()) for text, row in zip(texts, vectors, strict=True)}
        rows = [
            (
                e.id,
                e.task,
                e.key,
                e.text,
                json.dumps(e.data),
                e.bonus,
                e.created,
                *made.get(e.text, [None] * 2),
            )
            for e in entries
        ]
        with self._database.writing() as db:
            db.executemany("INSERT OR REPLACE INTO experiences VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
            _revise(db, {entry.task for entry in entries})
        if self._added:
            self._added()

    def get(self, task: str, key: str) -> Experience | None:
        return next(iter(self._select("WHERE task = ? AND key = ?", task, key)), None)

    def all(self, task: str | None = None) -> list[Experience]:
        """In order of task and then key, whichever was added first."""
        return self._select("") if task is None else self._select("WHERE task = ?", task)

    def ids_as_added(self) -> list[str]:
        with self._database.reading() as db:
            return (
                []
                if db is None
                else [row[0] for row in db.execute("SELECT id FROM experiences ORDER BY rowid")]
            )

    def forget(self, ids: Iterable[str]) -> int:
        """Removes the entries with these ids, and returns how many there were."""
        wanted = [ids] if isinstance(ids, str) else list(ids)
        with self._database.reading() as db:
            if db is None or not wanted:
                return 0
        with self._database.writing() as db:
            tasks = []
            for each in wanted:
                tasks += db.execute("SELECT task FROM experiences WHERE id = ?", (each,)).fetchall()
                db.execute("DELETE FROM experiences WHERE id = ?", (each,))
            _revise(db, {task for (task,) in tasks})
        return len(tasks)

    def revision(self, task: str) -> int:
        """Changes whenever any process changes the task, and is 0 while it is empty. It has no order."""
        return self.revisions([task])[0]

    def revisions(self, tasks: Sequence[str]) -> list[int]:
        with self._database.reading() as db:
            return [0 if db is None else _revision(db, task) for task in tasks]

    def search(
        self,
        task: str,
        text: str,
        k: int,
        *,
        keep: Callable[[Experience], bool] | None = None,
        bonus: bool = True,
    ) -> list[tuple[Experience, float]]:
        """The exact top k by cosine + bonus among the entries that `keep` accepts. Ties go by key.

        `keep` is asked at most once about an entry, and must not change it.
        """
        index = self._index(task) if k > 0 else None
        found = [] if index is None else index.search(text, k, keep, bonus)
        # Copies, because the index keeps its entries for later searches.
        return [(deepcopy(entry), score) for entry, score in found]

    def _select(self, condition: str, *values: str) -> list[Experience]:
        with self._database.reading() as db:
            query = f"SELECT {_FIELDS} FROM experiences {condition} ORDER BY task, key"
            rows = [] if db is None else db.execute(query, values).fetchall()
        return [self._entry(row) for row in rows]

    def _entry(self, row: Sequence[Any]) -> Experience:
        try:
            data = json.loads(row[4]) if list(map(type, row)) == _TYPES else None
        except (ValueError, RecursionError):
            data = None
        if not isinstance(data, dict) or abs(row[5]) > MAX_BONUS:
            raise self._database.damaged(f"entry {row[0]!r} cannot be read")
        return Experience(row[0], row[1], row[2], row[3], data, row[5], row[6])

    def _index(self, task: str) -> Index | None:
        with self._indexing:
            with self._database.reading() as db:
                if db is None:
                    return None
                revision = _revision(db, task)
                if task in self._indexes and self._indexes[task][0] == revision:
                    return self._indexes[task][1]
                query = f"SELECT {_FIELDS}, embedder, vector FROM experiences WHERE task = ? ORDER BY key"
                rows = db.execute(query, (task,)).fetchall()
            self._indexes[task] = (revision, self._built(rows))
            return self._indexes[task][1]

    def _built(self, rows: list[Any]) -> Index | None:
        stored = [(self._entry(row[:-2]), _vector(*row[-2:])) for row in rows]
        stored = [(entry, vector) for entry, vector in stored if entry.text.strip()]
        if not stored:
            return None
        from graphwright.agents.memory.index import Index

        # Not written back: searching changes nothing, and the embeddings cache makes the next time cheap.
        stale = [entry.text for entry, vector in stored if vector is None]
        fresh = iter(embeddings.embed(stale) if stale else ())
        vectors = np.array([next(fresh) if vector is None else vector for _, vector in stored], np.float32)
        if not np.isfinite(vectors).all():
            raise self._database.damaged("a vector is not made of numbers")
        return Index([entry for entry, _ in stored], vectors)


def _vector(embedder: object, blob: object) -> Any:
    """None unless today's embedder made it."""
    size = embeddings.DIMENSIONS * _VECTOR.itemsize
    if embedder == embeddings.EMBEDDER and isinstance(blob, bytes) and len(blob) == size:
        return np.frombuffer(blob, _VECTOR)
    return None


def _revision(db: sqlite3.Connection, task: str) -> int:
    row = db.execute("SELECT revision FROM tasks WHERE task = ?", (task,)).fetchone()
    revision: int = row[0] if row else 0
    return revision


def _revise(db: sqlite3.Connection, tasks: set[str]) -> None:
    for task in tasks:
        db.execute("DELETE FROM tasks WHERE task = ?", (task,))
        if db.execute("SELECT 1 FROM experiences WHERE task = ? LIMIT 1", (task,)).fetchone():
            # Random, since a counter would repeat itself in a folder that was deleted and filled again.
            db.execute("INSERT INTO tasks VALUES (?, ?)", (task, 1 + secrets.randbits(62)))
