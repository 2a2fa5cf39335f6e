"""One run's finished results and paid-for model replies, stored as each arrives."""

from __future__ import annotations

import json
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from graphwright.agents.models.base import Usage
from graphwright.agents.models.cache import REPLIES_TABLE
from graphwright.agents.sqlite_format import SqliteFormat
from graphwright.graph_tools.errors import GraphwrightError, InputError
from graphwright.graph_tools.home import home_folder
from graphwright.graph_tools.progress import log

_KEPT_SECONDS = 90 * 86_400
_RESULTS_TABLE = """CREATE TABLE results (
    stage TEXT, item INTEGER, failed INTEGER NOT NULL, value TEXT NOT NULL, PRIMARY KEY (stage, item)
)"""
_FORMAT = SqliteFormat("ledger", 1, (_RESULTS_TABLE, REPLIES_TABLE))
# SQLite reads a last page that was cut short as zeros, so the values are checked too.
_IS_SOUND = """SELECT (SELECT * FROM pragma_quick_check(1)) = 'ok'
    AND NOT EXISTS (SELECT 1 FROM results WHERE instr(CAST(value AS BLOB), x'00'))
    AND NOT EXISTS (SELECT 1 FROM replies WHERE instr(CAST(coalesce(value, mistake) AS BLOB), x'00'))"""
_MACHINE = tuple(f"SQLITE_{name}" for name in ("FULL", "IOERR", "CANTOPEN", "READONLY", "PERM", "NOMEM"))


class _InProgress(GraphwrightError):
    """Another process has the file open."""


class _Damaged(GraphwrightError):
    """The file was cut short or overwritten."""


class Ledger:
    """The file stays locked while it is open, so two commands cannot pay for the same run."""

    def __init__(self, name: str, *, fresh: bool = False, needed: bool = True) -> None:
        """`fresh` empties it, even if it is damaged. One that is not `needed` makes do with memory."""
        self.path: Path | None = None
        self._lock = threading.Lock()
        try:
            self.path = _path_for(name)
            self._open(fresh)
        except (_Damaged, _InProgress):
            raise
        except GraphwrightError as error:
            if needed:
                raise
            log.warning(f"If this run is stopped, it will start again from the beginning. {error}")
            self.path = None
            self._connect()

    def _open(self, fresh: bool) -> None:
        try:
            self._connect()
        except (_Damaged, InputError):
            if not fresh:
                raise
            self._delete()
            self._connect()
        if fresh:
            self.clear()

    def _connect(self) -> None:
        with self._explained(), ExitStack() as on_failure:
            place = self.path or ":memory:"
            self._db = sqlite3.connect(place, timeout=2, isolation_level=None, check_same_thread=False)
            on_failure.callback(self._db.close)
            for setting in ("locking_mode = EXCLUSIVE", "journal_mode = WAL", "synchronous = NORMAL"):
                self._db.execute(f"PRAGMA {setting}")
            with self._db:
                _FORMAT.set_up(self._db, self.path)
            if self._db.execute(_IS_SOUND).fetchone() != (1,):
                raise sqlite3.DatabaseError("part of it is missing")
            on_failure.pop_all()

    def _delete(self) -> None:
        for ending in ("", "-wal") if self.path else ():
            Path(f"{self.path}{ending}").unlink(missing_ok=True)

    def finished(self, stage: str) -> set[int]:
        return {row[0] for row in self._run("SELECT item FROM results WHERE stage = ? AND NOT failed", stage)}

    def failed(self, stage: str) -> set[int]:
        return {row[0] for row in self._run("SELECT item FROM results WHERE stage = ? AND failed", stage)}

    def failures(self) -> int:
        return int(self._run("SELECT count(*) FROM results WHERE failed")[0][0])

    def record(self, stage: str, item: int, value: object, *, failed: bool) -> None:
        self._run(
            "INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?)", stage, item, failed, json.dumps(value)
        )

    def result(self, stage: str, item: int) -> Any:
        return json.loads(
            self._run("SELECT value FROM results WHERE stage = ? AND item = ?", stage, item)[0][0]
        )

    def forget_mistakes(self) -> None:
        """If an item failed, the replies that failed it must be asked for again. Their cost still counts."""
        if self.failures():
            self._run("UPDATE replies SET key = hex(randomblob(16)) WHERE mistake IS NOT NULL")

    def clear(self) -> None:
        self._run("DELETE FROM results")
        self._run("DELETE FROM replies")

    def paid(self) -> int:
        return int(self._run("SELECT total(input_tokens + output_tokens) FROM replies")[0][0])

    def charge(self, usage: Usage) -> None:
        """For replies that are kept elsewhere, so that a resumed run's budget still counts them."""
        self._run("INSERT INTO replies VALUES (hex(randomblob(16)), NULL, NULL, ?, ?, ?)", *usage.stored)

    def find(self, key: str) -> Any:
        rows = self._run(
            "SELECT value, mistake, calls, input_tokens, output_tokens FROM replies WHERE key = ?", key
        )
        return rows[0] if rows else None

    def store(self, key: str, row: Any) -> Any:
        self._run("INSERT OR IGNORE INTO replies VALUES (?, ?, ?, ?, ?, ?)", key, *row)
        return self.find(key)

    def close(self, *, keep: bool) -> None:
        with self._lock:
            self._db.close()
        if not keep:
            self._delete()

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock, self._explained():
            return self._db.execute(statement, values).fetchall()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if "locked" in str(error):
                raise _InProgress("The same run is already in progress in another process.") from None
            said = f"Cannot keep the run's progress in {self.path}"
            if not getattr(error, "sqlite_errorname", "").startswith(_MACHINE):
                raise _Damaged(
                    f"{said}: the file is damaged ({error}). Pass --fresh to start again."
                ) from None
            raise GraphwrightError(
                f"{said}: {error}. Make room, or set GRAPHWRIGHT_HOME to a folder that you can write to."
            ) from None


def _path_for(name: str) -> Path:
    """Ledgers that have long been unused are deleted on the way."""
    folder = home_folder("runs")
    for old in folder.glob("*.sqlite*"):
        with suppress(OSError):
            if not old.name.startswith(name) and time.time() - old.stat().st_mtime > _KEPT_SECONDS:
                old.unlink()
    return folder / f"{name}.sqlite"
