"""Keeps replies on disk, so that a rerun is free and gives the same output."""

from __future__ import annotations

import hashlib
import json
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, Protocol, TypeVar

from graphwright.agents.models.base import BadReply, Model, Reply, Usage
from graphwright.agents.models.wrapper import Request, WrappedModel
from graphwright.agents.sqlite_format import SqliteFormat
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.home import home_folder, home_path
from graphwright.graph_tools.progress import log

T = TypeVar("T")

REPLIES_TABLE = """CREATE TABLE replies (
    key TEXT PRIMARY KEY, value TEXT, mistake TEXT,
    calls INTEGER NOT NULL, input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL
)"""
_FILE = "replies.sqlite"
_FORMAT = SqliteFormat("reply cache", 1, (REPLIES_TABLE,))


class ReplyStore(Protocol):
    """A row is the value, the mistake and the usage's three counts."""

    def find(self, key: str) -> Any: ...

    def store(self, key: str, row: Any) -> Any:
        """Returns the row that now stands."""
        ...


class CachedModel(WrappedModel):
    """A model's mistakes are kept too, since the prompts that follow depend on them. Failures are not."""

    def __init__(self, inner: Model, replies: ReplyStore | None = None) -> None:
        super().__init__(inner)
        self._identity: str = getattr(inner, "identity", inner.name)
        self._replies = replies or _ReplyFile()

    def around(self, request: Request, call: Callable[[], Reply[T]]) -> Reply[T]:
        prompt, sampling = [request.prompt.role, request.prompt.system, request.prompt.user], request.sampling
        draw = [float(sampling.temperature), float(sampling.top_p), sampling.sample]
        asked: list[object] = ["write", prompt, request.schema, request.max_tokens, draw]
        asked = ["score", prompt, list(request.options)] if request.schema is None else asked
        # Keys are not sorted: the order of a schema's properties is the order in which a model writes them.
        key = hashlib.sha256(json.dumps([self._identity, *asked]).encode()).hexdigest()
        row, spent = self._replies.find(key), Usage()
        if row is None:
            try:
                reply = call()
                row, spent = (json.dumps(reply.value), None), reply.usage
            except BadReply as error:
                row, spent = (None, json.dumps(str(error))), error.usage
            row = self._replies.store(key, (*row, *spent.stored))
        value, mistake, calls, read, written = row
        usage = Usage(calls, read, written, spent.cached_tokens)
        try:
            stored = json.loads(value if mistake is None else mistake)
        except (TypeError, ValueError):
            raise InputError(f"The reply cache {home_path(_FILE)} is damaged. Delete it.") from None
        if mistake is not None:
            raise BadReply(stored, usage)
        return Reply(stored, usage)


class _ReplyFile:
    def __init__(self) -> None:
        self._path = home_folder() / _FILE
        self._warned = threading.Event()
        with self._database() as database, database:
            if not _FORMAT.is_set_up(database, self._path):
                _FORMAT.set_up(database, self._path)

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
