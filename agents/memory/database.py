"""The SQLite file: its format, and transactions that other threads and processes see whole or not at all."""

from __future__ import annotations

import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from graphwright.agents.sqlite_format import SqliteFormat
from graphwright.graph_tools.addresses import sqlite_address
from graphwright.graph_tools.errors import GraphwrightError, InputError
from graphwright.graph_tools.home import data_path

FILE = "memory.sqlite"
WAIT_SECONDS = 60

_HEADER_BYTES = 100
_TABLES = (
    "CREATE TABLE tasks (task TEXT PRIMARY KEY NOT NULL, revision INTEGER NOT NULL)",
    "CREATE TABLE experiences (id TEXT PRIMARY KEY NOT NULL, task TEXT NOT NULL, key TEXT NOT NULL,"
    " text TEXT NOT NULL, data TEXT NOT NULL, bonus REAL NOT NULL, created TEXT NOT NULL,"
    " embedder TEXT, vector BLOB, UNIQUE (task, key))",
)
_FORMAT = SqliteFormat("memory", 1, _TABLES, "choose another memory folder", int.from_bytes(b"GWXM"))
# Failures of the machine, which say nothing about the file.
_PASSING = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_NOMEM")


class Database:
    """A folder's file is opened anew for each transaction, so nothing needs closing and a file that was
    replaced or deleted is noticed. It keeps SQLite's rollback journal: with WAL, readers would write files.
    """

    def __init__(self, folder: Path | None) -> None:
        self.path = None if folder is None else folder / FILE
        self._lock = threading.Lock()
        self._private: sqlite3.Connection | None = None

    def damaged(self, cause: object) -> InputError:
        return InputError(
            f"{self.path} is damaged, or is not a Graphwright memory ({cause}). "
            "It was left as it is: move it away, or choose another memory folder."
        )

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection | None]:
        """One consistent view, or None if nothing was ever written."""
        with self._explained(), self._connection(create=False) as db:
            if db is None:
                yield None
                return
            with db:
                db.execute("BEGIN")
                yield db if _FORMAT.is_set_up(db, self.path) else None

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._explained(), self._connection(create=True) as db:
            assert db is not None
            with db:
                _FORMAT.set_up(db, self.path)
                yield db

    @contextmanager
    def _connection(self, *, create: bool) -> Iterator[sqlite3.Connection | None]:
        if self.path is None:
            with self._lock:
                if self._private is None and create:
                    self._private = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
                    weakref.finalize(self, self._private.close)
                yield self._private
            return
        try:
            # SQLite would take a one-byte file for an empty one, and overwrite it.
            if 0 < self.path.stat().st_size < _HEADER_BYTES:
                raise self.damaged("it is too short")
        except (FileNotFoundError, NotADirectoryError) as error:
            # A home that cannot exist holds no memory. A folder that the user named is a mistake.
            if isinstance(error, NotADirectoryError) and not self.path.is_relative_to(data_path()):
                raise
            if not create:
                yield None
                return
            self.path.parent.mkdir(parents=True, exist_ok=True)
        # Even a reader opens it for writing, to roll back what a killed writer left.
        address = sqlite_address(self.path, "rwc" if create else "rw")
        with closing(sqlite3.connect(address, WAIT_SECONDS, uri=True, isolation_level=None)) as db:
            # What is forgotten must not linger in free pages.
            db.execute("PRAGMA secure_delete = ON")
            yield db

    @contextmanager
    def _explained(self) -> Iterator[None]:
        unusable = f"Cannot use the memory {self.path or 'in this process'}"
        try:
            yield
        except OSError as error:
            raise InputError(f"{unusable}: {error.strerror}. Choose another memory folder.") from error
        except UnicodeEncodeError as error:
            raise InputError(f"{error.object[:60]!a} is not valid Unicode.") from None
        except UnicodeDecodeError as error:
            raise self.damaged("its text is not UTF-8") from error
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(_PASSING):
                raise GraphwrightError(f"{unusable}: {error}. Nothing was changed.") from error
            if name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_PERM")):
                raise InputError(f"{unusable}: {error}. Choose a folder that you can write to.") from error
            raise self.damaged(str(error)[:100]) from error
