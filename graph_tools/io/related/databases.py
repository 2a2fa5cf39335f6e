"""The tables and declared keys of a SQLite or DuckDB file, and what all databases share.

They are only read.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.source_tables import Reference
from graphwright.graph_tools.io.files import head_of
from graphwright.graph_tools.io.related.table import RelatedTable
from graphwright.graph_tools.io.text_table import TextTable
from graphwright.graph_tools.io.typed_tables import distinct_names, table_of_columns
from graphwright.graph_tools.progress import log

Wanted = Callable[[str], bool]

_BATCH = 50_000
_PLAIN = frozenset({int, float, str, bool})


def is_sqlite(path: Path) -> bool:
    return head_of(path).startswith(b"SQLite format 3\0")


def is_duckdb(path: Path) -> bool:
    return head_of(path)[8:12] == b"DUCK" and b"\0" in head_of(path)


def identifier(*names: str) -> str:
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


def table_names(tables: Sequence[tuple[str, str]]) -> list[str]:
    """A table's schema is part of its name only where two have a table of that name."""
    names = [name for _, name in tables]
    return [name if names.count(name) == 1 else f"{schema}.{name}" for schema, name in tables]


def read_sqlite(path: Path, wanted: Wanted) -> list[RelatedTable]:
    listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND rootpage"
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            database.execute("BEGIN")
            names = [name for (name,) in database.execute(listing) if wanted(name)]
            return [_sqlite_table(database, name, path) for name in names]
    except sqlite3.Error as error:
        raise InputError(f"{path}: cannot be read as SQLite ({error}).") from None


def _sqlite_table(database: sqlite3.Connection, name: str, path: Path) -> RelatedTable:
    key = database.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [name]).fetchall()
    declared = 'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq'
    references = []
    for (_, other), rows in groupby(database.execute(declared, [name]), lambda row: row[:2]):
        _, _, columns, to = zip(*rows, strict=True)
        references.append(Reference(columns=list(columns), table=other, to=list(filter(None, to))))
    data = fetched(database.execute(f"SELECT * FROM {identifier(name)}"), f"{path}, table {name!r}")
    return RelatedTable(name, data, [column for (column,) in key] or None, references)


def read_duckdb(path: Path, wanted: Wanted) -> list[RelatedTable]:
    import duckdb

    closed: dict[str, Any] = {"enable_external_access": False, "autoinstall_known_extensions": False}
    declared = """SELECT constraint_type, constraint_column_names, referenced_table, referenced_column_names
        FROM duckdb_constraints() WHERE schema_name = ? AND table_name = ?"""
    try:
        with duckdb.connect(str(path.absolute()), read_only=True, config=closed) as database:
            listed = database.execute(
                "SELECT schema_name, table_name FROM duckdb_tables() ORDER BY ALL"
            ).fetchall()
            tables = []
            for place, name in zip(listed, table_names(listed), strict=True):
                if wanted(name):
                    constraints = database.execute(declared, list(place)).fetchall()
                    rows: Any = database.sql(f"SELECT * FROM {identifier(*place)}").to_arrow_table()
                    data = _table(f"{path}, table {name!r}", rows.column_names, rows.columns)
                    tables.append(with_constraints(name, data, constraints))
            return tables
    except duckdb.Error as error:
        raise InputError(f"{path}: cannot be read as DuckDB ({str(error).splitlines()[0][:300]}).") from None


def with_constraints(name: str, data: TextTable, constraints: Sequence[Sequence[Any]]) -> RelatedTable:
    """Each constraint is its kind, its columns, and the table and columns that they refer to."""
    key = next((list(columns) for kind, columns, *_ in constraints if kind == "PRIMARY KEY"), None)
    references = [
        Reference(columns=list(columns), table=other, to=list(to))
        for kind, columns, other, to in constraints
        if kind == "FOREIGN KEY"
    ]
    return RelatedTable(name, data, key, references)


def fetched(cursor: Any, origin: str) -> TextTable:
    """A cursor's rows. Plain columns turn into Arrow a batch at a time, which takes a tenth of the memory."""
    names = [column[0] for column in cursor.description]
    pieces: list[list[Any]] = [[] for _ in names]
    while rows := cursor.fetchmany(_BATCH):
        for column, cells in zip(pieces, zip(*rows, strict=True), strict=True):
            column.append(_piece(cells))
    return _table(origin, names, map(_joined, pieces))


def _piece(cells: Sequence[Any]) -> Any:
    kinds = set(map(type, cells)) - {type(None)}
    if bytes in kinds:
        return pa.array([], pa.binary())
    try:
        # Decimals, dates and times are known to Arrow, and other objects are spelt out later.
        plain = len(kinds) <= 1 and all(k in _PLAIN or k.__module__ in ("decimal", "datetime") for k in kinds)
        return pa.array(cells) if plain else list(cells)
    except (pa.ArrowException, OverflowError, TypeError):
        return list(cells)


def _joined(pieces: list[Any]) -> Any:
    kinds = {None if isinstance(piece, list) else piece.type for piece in pieces} - {pa.null()}
    if pa.binary() in kinds:
        return pa.array([], pa.binary())
    if None in kinds or len(kinds) > 1:
        return [
            cell for piece in pieces for cell in (piece if isinstance(piece, list) else piece.to_pylist())
        ]
    kind = next(iter(kinds), pa.string())
    return pa.chunked_array([piece.cast(kind) for piece in pieces], kind)


def _table(origin: str, names: Sequence[str], cells: Iterable[Any]) -> TextTable:
    columns = dict(zip(distinct_names(names, origin), cells, strict=True))
    for name in [name for name, column in columns.items() if getattr(column, "type", None) == pa.binary()]:
        log.warning("%s: column %r holds binary data, and is left out.", origin, name)
        del columns[name]
    return table_of_columns(origin, columns)
