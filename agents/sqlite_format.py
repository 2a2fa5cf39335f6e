"""The version of a SQLite file: writing it into a new one, and checking it in an old one."""

from __future__ import annotations

import sqlite3
from dataclasses import dataclass
from pathlib import Path

from graphwright.graph_tools.errors import InputError


@dataclass(frozen=True)
class SqliteFormat:
    name: str
    version: int
    tables: tuple[str, ...]
    remedy: str = "delete the file"
    application: int = 0

    def is_set_up(self, db: sqlite3.Connection, path: Path | None) -> bool:
        """False for an empty file."""
        application, version, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if application == self.application and version > self.version:
            raise InputError(
                f"{path} has {self.name} format {version}, and this release reads format "
                f"{self.version}. Upgrade Graphwright, or {self.remedy}."
            )
        if (application, version) != (self.application, self.version) and (application or version or tables):
            raise sqlite3.DatabaseError("it is another kind of database")
        return bool(version)

    def set_up(self, db: sqlite3.Connection, path: Path | None) -> None:
        """Begins a transaction, for the caller to end. Locking first lets two processes create the file."""
        db.execute("BEGIN IMMEDIATE")
        if not self.is_set_up(db, path):
            marks = f"PRAGMA application_id = {self.application}", f"PRAGMA user_version = {self.version}"
            for statement in (*marks, *self.tables):
                db.execute(statement)
