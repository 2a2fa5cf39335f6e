"""Keeps replies on disk, so that a rerun is free and gives the same output."""

from __future__ import annotations

import hashlib
import json
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple
from typing import Any, Protocol, TypeVar

from graphwright.agents.models.base import GREEDY, BadReply, JsonSchema, Model, Prompt, Reply, Sampling, Usage
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.home import home_folder
from graphwright.graph_tools.progress import log

T = TypeVar("T")

FORMAT_VERSION = 1
_TABLE = """CREATE TABLE replies (
    key TEXT PRIMARY KEY, value TEXT, mistake TEXT,
    calls INTEGER NOT NULL, input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL
)"""


class ReplyStore(Protocol):
    """A row is the value, the mistake and the usage's three counts."""

    def find(self, key: str) -> Any: ...

    def store(self, key: str, row: Any) -> Any:
        """Returns the row that now stands."""
        ...


class CachedModel:
    """A model's mistakes are kept too, since the prompts that follow depend on them. Failures are not."""

    def __init__(self, inner: Model, replies: ReplyStore | None = None) -> None:
        self.name = inner.name
        self._inner = inner
        self._identity: str = getattr(inner, "identity", inner.name)
        self._replies = replies or _ReplyFile()

    def load(self) -> None:
        self._inner.load()

    def write(
        self, prompt: Prompt, schema: JsonSchema, *, max_tokens: int, sampling: Sampling = GREEDY
    ) -> Reply[dict[str, Any]]:
        draw = [float(sampling.temperature), float(sampling.top_p), sampling.sample]
        return self._through(
            ["write", astuple(prompt), schema, max_tokens, draw],
            lambda: self._inner.write(prompt, schema, max_tokens=max_tokens, sampling=sampling),
        )

    def score(self, prompt: Prompt, options: Sequence[str]) -> Reply[list[float]]:
        request = ["score", astuple(prompt), list(options)]
        return self._through(request, lambda: self._inner.score(prompt, options))

    def _through(self, request: Sequence[object], call: Callable[[], Reply[T]]) -> Reply[T]:
        # Keys are not sorted: the order of a schema's properties is the order in which a model writes them.
        key = hashlib.sha256(json.dumps([self._identity, *request]).encode()).hexdigest()
        row = self._replies.find(key)
        if row is None:
            try:
                reply = call()
                row = (json.dumps(reply.value), None, *astuple(reply.usage))
            except BadReply as error:
                row = (None, json.dumps(str(error)), *astuple(error.usage))
            row = self._replies.store(key, row)
        value, mistake, *counts = row
        if mistake is not None:
            raise BadReply(json.loads(mistake), Usage(*counts))
        return Reply(json.loads(value), Usage(*counts))


class _ReplyFile:
    def __init__(self) -> None:
        self._path = home_folder() / "replies.sqlite"
        self._warned = threading.Event()
        with self._database() as database:
            if _version(database) == 0:
                database.execute("BEGIN IMMEDIATE")
                if _version(database) == 0:  # Another process may have got here first.
                    database.execute(_TABLE)
                    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                database.execute("COMMIT")
            if (version := _version(database)) != FORMAT_VERSION:
                raise InputError(
                    f"The reply cache {self._path} has format {version}, and this Graphwright reads format "
                    f"{FORMAT_VERSION}. Upgrade Graphwright, or delete the file."
                )

    def find(self, key: str) -> Any:
        query = "SELECT value, mistake, calls, input_tokens, output_tokens FROM replies WHERE key = ?"
        with self._database() as database:
            return database.execute(query, (key,)).fetchone()

    def store(self, key: str, row: Any) -> Any:
        """Of two callers that raced, both get the first one's reply, as any rerun will."""
        try:
            with self._database() as database:
                database.execute("INSERT OR IGNORE INTO replies VALUES (?, ?, ?, ?, ?, ?)", (key, *row))
        except InputError as error:
            # The reply has been paid for, so a full disk must not lose it.
            if not self._warned.is_set():
                self._warned.set()
                log.warning("Replies are not being saved. %s", error)
            return row
        return self.find(key) or row

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        """A connection for each use, which leaves threads and processes to SQLite's own locks."""
        try:
            with closing(sqlite3.connect(self._path, timeout=60, isolation_level=None)) as database:
                yield database
        except sqlite3.Error as error:
            raise InputError(
                f"Cannot use the reply cache {self._path}: {error}. Delete it, or run without the cache."
            ) from error


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
