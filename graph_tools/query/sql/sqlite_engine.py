"""Runs a query in a SQLite that is in memory, has nothing but the tables it is handed, and can only read."""

from __future__ import annotations

import math
import re
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import pyarrow as pa

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.source_tables import mixed
from graphwright.graph_tools.query.allowance import in_turn
from graphwright.graph_tools.query.results import ANSWER_LIMIT
from graphwright.graph_tools.query.sql import engine
from graphwright.graph_tools.query.sql.engine import OverLimit, check_size, headings
from graphwright.graph_tools.query.sql.functions import known_functions
from graphwright.graph_tools.query.sql.source_views import Source
from graphwright.graph_tools.query.sql.tables import Column
from graphwright.graph_tools.stopping import STOP, check_stop

_OWN_FUNCTIONS = """-> ->> char current_date current_time current_timestamp datetime glob iif json_group_array
json_group_object julianday like printf quote time total unicode unixepoch"""
_TABLE_FUNCTIONS = ("json_each", "json_tree")
_AFFINITIES = {"INT": "INT", "CHAR|CLOB|TEXT": "TEXT", "BLOB|^$|^ANY$": "BLOB", "REAL|FLOA|DOUB": "REAL"}
_ROWS = 8192
_LONGEST_VALUE = 50_000_000


class Failed(ProgramError):
    """SQLite took the query for its own, and could not finish it."""


def execute(text: str, sources: Sequence[Source]) -> tuple[pa.Table, int]:
    """The first rows, and how many there are."""

    def fetch() -> tuple[pa.Table, int]:
        kept: list[Any] = []
        total = size = 0
        for names, rows in _batches(text, sources, engine.SECONDS):  # noqa: B007
            if total < ANSWER_LIMIT:
                kept += rows
                check_size(size := size + sum(map(_size, rows)))
            total += len(rows)
        return _table(names, kept[:ANSWER_LIMIT]), total

    return in_turn(fetch)


def every_row(text: str, sources: Sequence[Source]) -> Iterator[pa.Table]:
    return (_table(names, rows) for names, rows in _batches(text, sources, math.inf) if rows)


def _batches(text: str, sources: Sequence[Source], seconds: float) -> Iterator[tuple[list[str], list[Any]]]:
    stop, deadline = STOP.get(), time.monotonic() + seconds
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as database:
        # SQLite counts the memory of all its connections together.
        database.execute(f"PRAGMA hard_heap_limit = {int(engine.MEGABYTES * 1e6)}")
        database.execute("PRAGMA temp_store = MEMORY")
        database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
        database.text_factory = lambda data: data.decode(errors="backslashreplace")
        database.set_progress_handler(
            lambda: time.monotonic() > deadline or bool(stop and stop.is_set()), 10_000
        )
        try:
            _prepare(database, text, sources)
            cursor, size = database.execute(text), 1
            names = [column[0] for column in cursor.description]
            yield names, []
            while rows := cursor.fetchmany(size):
                yield names, rows
                size = max(1, min(2 * size, _ROWS, _LONGEST_VALUE // max(map(_size, rows))))
        except MemoryError:
            raise OverLimit(
                f"The query needs more than the limit of {engine.MEGABYTES:,} MB of memory."
            ) from None
        except sqlite3.Error as error:
            check_stop()
            if time.monotonic() > deadline:
                raise OverLimit(f"The query was stopped at the limit of {seconds:g} seconds.") from None
            raise Failed(f"The query failed: {str(error)[:300]}.") from None


def _prepare(database: sqlite3.Connection, text: str, sources: Sequence[Source]) -> None:
    """Fills the columns that the query reads, and leaves the connection able to do nothing but read them."""
    tables = {source.origin["name"].lower(): source for source in sources}
    read: dict[str, set[str]] = defaultdict(set)
    functions = known_functions().pure | set(_OWN_FUNCTIONS.split())

    def allow(action: int, table: str | None, name: str | None, *_: object) -> int:
        if action == sqlite3.SQLITE_READ:
            read[own := (table or "").lower()].add((name or "").lower())
            allowed = own in tables or not own.startswith(("sqlite_", "pragma_", "dbstat"))
        elif action == sqlite3.SQLITE_FUNCTION:
            allowed = (name or "").lower() in functions
        else:
            allowed = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_RECURSIVE)
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    for source in sources:
        database.execute(_definition(source))
    for function in (name for name in _TABLE_FUNCTIONS if name not in tables):
        database.execute(f"SELECT * FROM {function}('[]')")  # Its first use writes to the schema.
    database.set_authorizer(allow)
    try:
        database.execute(f"EXPLAIN {text}")
    except (sqlite3.Error, ValueError) as error:
        raise ProgramError(f"The query failed: {str(error)[:300]}.") from None
    database.set_authorizer(None)
    # SQLite does not tell which columns such a join compares.
    everything = re.search(r"\b(using|natural)\b", text, re.I)
    for name, source in tables.items():
        if name in read or everything:
            own = [column for column in source.exact.columns.values() if not column.extra]
            key = source.origin.get("row_id")
            _fill(
                database,
                source,
                [c for c in own if everything or c.name.lower() in read[name] or c.name == key] or own[:1],
            )
    database.set_authorizer(allow)


def _definition(source: Source) -> str:
    columns = []
    for name, column in source.origin["columns"].items():
        kind = next(
            (to for of, to in _AFFINITIES.items() if re.search(of, column["type"] or "", re.I)), "NUMERIC"
        )
        kind = "INTEGER PRIMARY KEY" if name == source.origin.get("row_id") else kind
        columns.append(f"{_quoted(name)} {kind} COLLATE {_quoted(column.get('collation', 'binary'))}")
    return f"CREATE TABLE {_quoted(source.origin['name'])} ({', '.join(columns)})"


def _fill(database: sqlite3.Connection, source: Source, columns: Sequence[Column]) -> None:
    table, names = _quoted(source.origin["name"]), [_quoted(column.name) for column in columns]
    insert = f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
    for chunk in source.exact.chunks():
        for start in range(0, len(chunk), _ROWS):
            check_stop()
            cells = (column.for_engine(chunk[start : start + _ROWS]).to_pylist() for column in columns)
            database.executemany(insert, zip(*cells, strict=True))
    for column in columns:
        # Without one, a subquery reads the whole table for each row, and some versions miss RTRIM's matches.
        if (column.refers and source.exact.size > _ROWS // 8) or (column.exact and column.exact.collation):
            index = _quoted(f"{source.origin['name']} by {column.name}")
            database.execute(f"CREATE INDEX {index} ON {table} ({_quoted(column.name)})")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _size(row: Sequence[Any]) -> int:
    return sum(8 + (len(cell) if isinstance(cell, str | bytes) else 0) for cell in row)


def _table(names: list[str], rows: Sequence[Sequence[Any]]) -> pa.Table:
    names = headings(["count" if name.lower() == "count(*)" else name for name in names])
    return pa.table([_column([row[at] for row in rows]) for at in range(len(names))], names)


def _column(cells: list[Any]) -> pa.Array:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {str}:
        return pa.array(cells, pa.large_string())
    if kinds == {int, float} and all(abs(cell) < 10**15 for cell in cells if isinstance(cell, int)):
        return pa.array(cells, pa.float64())
    return mixed(cells) if len(kinds) > 1 else pa.array(cells)
