"""One run's finished results and paid-for model replies, stored as each arrives."""

from __future__ import annotations

import json
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple
from typing import Any

from graphwright.agents.models.base import Usage
from graphwright.agents.models.cache import REPLIES_TABLE
from graphwright.agents.sqlite_format import SqliteFormat
from graphwright.graph_tools.errors import GraphwrightError
from graphwright.graph_tools.home import home_folder

_KEPT_SECONDS = 90 * 86_400
_RESULTS_TABLE = """CREATE TABLE results (
    stage TEXT, item INTEGER, failed INTEGER NOT NULL, value TEXT NOT NULL, PRIMARY KEY (stage, item)
)"""
_FORMAT = SqliteFormat("ledger", 1, (_RESULTS_TABLE, REPLIES_TABLE))


class Ledger:
    """The file stays locked while it is open, so two commands cannot pay for the same run."""

    def __init__(self, name: str) -> None:
        folder = home_folder("runs")
        self.path, self._lock = folder / f"{name}.sqlite", threading.Lock()
        for old in folder.glob("*.sqlite*"):
            with suppress(OSError):
                if not old.name.startswith(name) and time.time() - old.stat().st_mtime > _KEPT_SECONDS:
                    old.unlink()
        with self._explained():
            self._db = sqlite3.connect(self.path, timeout=2, isolation_level=None, check_same_thread=False)
            for setting in ("locking_mode = EXCLUSIVE", "journal_mode = WAL", "synchronous = NORMAL"):
                self._db.execute(f"PRAGMA {setting}")
            with self._db:
                _FORMAT.set_up(self._db, self.path)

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
        self._run("INSERT INTO replies VALUES (hex(randomblob(16)), NULL, NULL, ?, ?, ?)", *astuple(usage))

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
            self.path.unlink(missing_ok=True)

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock, self._explained():
            return self._db.execute(statement, values).fetchall()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if "locked" in str(error):
                raise GraphwrightError("The same run is already in progress in another process.") from None
            damaged = type(error) is sqlite3.DatabaseError
            remedy = "Delete the file to start again." if damaged else "If the disk is full, make room."
            raise GraphwrightError(
                f"Cannot keep the run's progress in {self.path}: {error}. {remedy}"
            ) from None
