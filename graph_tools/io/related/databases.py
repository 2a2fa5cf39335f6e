"""The tables, views and declared keys of a SQLite or DuckDB file, and what all databases share.

They are only read.
"""

from __future__ import annotations

import re
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa

from graphwright.graph_tools.addresses import sqlite_address
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.source_tables import Origin, OriginColumn, Reference
from graphwright.graph_tools.io.files import head_of
from graphwright.graph_tools.io.notes import note
from graphwright.graph_tools.io.related.exact import Cells, cast_cells, database_table, plain_cells, whole
from graphwright.graph_tools.io.related.table import RelatedTable

Wanted = Callable[[str], bool]

CLOSED: dict[str, Any] = {"enable_external_access": False, "autoinstall_known_extensions": False}
VIEW_ROWS, VIEW_SECONDS = 1_000_000, 60
"""A view is kept as its rows, and may have no end."""

_BATCH = 50_000
_AS_ARROW = re.compile(
    r"U?(TINY|SMALL|BIG)INT|U?INTEGER|DOUBLE|BOOLEAN|VARCHAR|BLOB|DATE|TIMESTAMP|DECIMAL\([\d, ]+\)"
)
"""DuckDB's other types are read as text, from which it gets them back whole."""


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
    listing = """SELECT m.name, l.type FROM sqlite_master m JOIN pragma_table_list l USING (name)
        WHERE m.type IN ('table', 'view') AND l.type != 'shadow' AND m.name NOT GLOB 'sqlite_*'
        ORDER BY m.rowid"""
    try:
        with closing(sqlite3.connect(sqlite_address(path.absolute(), "ro"), uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="backslashreplace")
            database.execute("BEGIN")
            listed = {name: kind != "table" for name, kind in database.execute(listing)}

            def read(name: str) -> RelatedTable:
                return _sqlite_table(database, name, path, is_view=listed[name])

            return read_each(str(path), listed, wanted, read, database.interrupt, sqlite3.OperationalError)
    except sqlite3.Error as error:
        raise InputError(f"{path}: cannot be read as SQLite ({error}).") from None


def _sqlite_table(database: sqlite3.Connection, name: str, path: Path, *, is_view: bool) -> RelatedTable:
    listing = "SELECT name, type, pk FROM pragma_table_xinfo(?) WHERE hidden != 1"
    listed = database.execute(listing, [name]).fetchall()
    columns, cells = {}, {}
    rows = fetched(database.execute(f"SELECT * FROM {identifier(name)}{limit(is_view)}"))
    for (own, kind, _), values in zip(listed, rows, strict=True):
        column = columns[own] = OriginColumn(name=own, type=kind)
        if isinstance(values, list) and (numbers := _as_reals(values, kind)) is not None:
            values = numbers
        cells[own] = plain_cells(own, values)
        if not isinstance(values, list) and values.type == pa.large_string():
            column["is_text"] = True
        # A compound query takes its first column's collation, of which SQLite tells in no other way.
        probe = (
            f"SELECT x = 'A', x = 'a ' FROM (SELECT {identifier(own)} AS x FROM {identifier(name)} WHERE 0"
        )
        nocase, rtrim = database.execute(f"{probe} UNION ALL SELECT 'a' LIMIT 1)").fetchone()
        if nocase or rtrim:
            column["collation"] = "nocase" if nocase else "rtrim"
    origin = Origin(engine="sqlite", schema="main", name=name, rank=0, zone=None, columns=columns)
    table = database_table(name, str(path), origin, cells)
    table.key = [own for own, _, place in sorted(listed, key=lambda row: row[2]) if place] or None
    if table.key and [kind.upper() for _, kind, place in listed if place] == ["INTEGER"]:
        key = cells[table.key[0]]
        if key.exact is None and pa.types.is_integer(key.attribute.type) and not key.attribute.null_count:
            origin["row_id"] = table.key[0]
    declared = 'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq'
    table.references = []
    for (_, other), parts in groupby(database.execute(declared, [name]), lambda row: row[:2]):
        _, _, own, to = zip(*parts, strict=True)
        table.references.append(Reference(columns=list(own), table=other, to=list(filter(None, to))))
    return table


def _as_reals(values: list[Any], declared: str) -> pa.Array | None:
    """A numeric column stores 2.0 as 2, and will do so again when SQLite is given it back."""
    if not declared or re.search("BLOB|ANY", declared, re.I) or set(map(type, values)) & {str, bytes}:
        return None
    try:
        return pa.array(values, pa.float64())
    except pa.ArrowInvalid:  # An integer that no float equals.
        return None


def read_duckdb(path: Path, wanted: Wanted) -> list[RelatedTable]:
    import duckdb

    listing = """SELECT schema_name, table_name, false, sql FROM duckdb_tables() UNION ALL
        SELECT schema_name, view_name, true, '' FROM duckdb_views() WHERE NOT internal ORDER BY ALL"""
    try:
        with duckdb.connect(str(path.absolute()), read_only=True, config=CLOSED) as database:
            found = database.execute(listing).fetchall()
            rows = dict(zip(table_names([row[:2] for row in found]), found, strict=True))
            names = {row[:2]: name for name, row in rows.items()}

            def read(name: str) -> RelatedTable:
                return _duckdb_table(database, path, names, *rows[name])

            listed = {name: row[2] for name, row in rows.items()}
            return read_each(str(path), listed, wanted, read, database.interrupt, duckdb.Error)
    except duckdb.Error as error:
        raise InputError(f"{path}: cannot be read as DuckDB ({str(error).splitlines()[0][:300]}).") from None


def _duckdb_table(
    database: Any, path: Path, names: dict[Any, str], schema: str, name: str, is_view: bool, script: str
) -> RelatedTable:
    rows = database.sql(f"SELECT * FROM {identifier(schema, name)}{limit(is_view)}")
    kinds = dict(zip(rows.columns, map(str, rows.types), strict=True))
    wanted = (identifier(own) + "::VARCHAR" * (not _AS_ARROW.fullmatch(kind)) for own, kind in kinds.items())
    data = rows.project(", ".join(wanted)).to_arrow_table().columns
    columns, cells = {}, {}
    for own, kind in kinds.items():
        columns[own], cells[own] = typed_column(database, own, kind, whole(data.pop(0)))
        if kind == "VARCHAR" and (is_view or "COLLATE" in script.upper()):
            probe = (
                f"(SELECT {identifier(own)} FROM {identifier(schema, name)} WHERE false UNION ALL SELECT 'a')"
            )
            [found] = database.execute(f"SELECT x = 'A', x = 'á' FROM {probe} t(x)").fetchall()
            if collation := ".".join(
                c for c, holds in zip(("nocase", "noaccent"), found, strict=True) if holds
            ):
                columns[own]["collation"] = collation
    [(zone,)] = database.execute("SELECT current_setting('TimeZone')").fetchall()
    rank = 0 if schema == "main" else None
    origin = Origin(engine="duckdb", schema=schema, name=name, rank=rank, zone=zone, columns=columns)
    declared = """SELECT constraint_type, constraint_column_names, referenced_table, referenced_column_names
        FROM duckdb_constraints() WHERE schema_name = ? AND table_name = ?"""
    constraints = [
        (kind, own, names.get((schema, other), other), to)
        for kind, own, other, to in database.execute(declared, [schema, name]).fetchall()
    ]
    return with_constraints(database_table(names[schema, name], str(path), origin, cells), constraints)


def typed_column(database: Any, name: str, kind: str, values: Any) -> tuple[OriginColumn, Cells]:
    """A column of one of DuckDB's types. If a value does not fit that, the column is kept as text."""
    if kind not in ("VARCHAR", "BLOB") and (cells := cast_cells(database, name, values, kind)):
        return OriginColumn(name=name, type=kind), cells
    if kind not in ("VARCHAR", "BLOB"):
        note(f"Column {name!r}", f"a value does not fit {kind[:40]}, so the column is text.", warn=True)
    if kind == "BLOB":
        return OriginColumn(name=name, type=kind), plain_cells(name, values.cast(pa.large_binary()))
    return OriginColumn(name=name, type=None, is_text=True), plain_cells(name, values.cast(pa.large_string()))


def with_constraints(table: RelatedTable, constraints: Sequence[Sequence[Any]]) -> RelatedTable:
    """Each constraint is its kind, its columns, and the table and columns that they refer to."""
    table.key = next((list(columns) for kind, columns, *_ in constraints if kind == "PRIMARY KEY"), None)
    table.references = [
        Reference(columns=list(columns), table=other, to=list(to))
        for kind, columns, other, to in constraints
        if kind == "FOREIGN KEY"
    ]
    return table


def limit(is_view: bool) -> str:
    return f" LIMIT {VIEW_ROWS + 1}" * is_view


def read_each(
    place: str,
    listed: Mapping[str, bool],
    wanted: Wanted,
    read: Callable[[str], RelatedTable],
    stop: Callable[[], None],
    failure: type[Exception],
) -> list[RelatedTable]:
    """`listed` says of each name whether it is a view. One that cannot be read loses nothing else."""
    names, tables = [name for name in listed if wanted(name)], []
    hides = any(not is_view and name not in names for name, is_view in listed.items())
    for name in names:
        if not listed[name]:
            tables.append(read(name))
            continue
        cause = "it may show a table that the mapping skips"
        if not hides:
            try:
                with _stopping(stop):
                    view = read(name)
                if len(view.data) <= VIEW_ROWS:
                    tables.append(replace(view, is_view=True))
                    continue
                cause = f"it has over {VIEW_ROWS:,} rows"
            except failure as error:
                cause = str(error).partition("\n")[0][:200].rstrip(".")
        note(place, f"the view {name!r} is left out: {cause}.", warn=True)
    return tables


@contextmanager
def _stopping(stop: Callable[[], None]) -> Iterator[None]:
    timer = threading.Timer(VIEW_SECONDS, stop)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def fetched(cursor: Any) -> Iterator[Any]:
    """A cursor's columns, as Arrow where they have one type: a batch at a time, that takes little memory."""
    pieces: list[list[Any]] = [[] for _ in cursor.description]
    while rows := cursor.fetchmany(_BATCH):
        for column, cells in zip(pieces, zip(*rows, strict=True), strict=True):
            column.append(list(cells) if len(set(map(type, cells)) - {type(None)}) > 1 else pa.array(cells))
    while pieces:
        yield _joined(pieces.pop(0))


def _joined(pieces: list[Any]) -> Any:
    kinds = {None if isinstance(piece, list) else piece.type for piece in pieces} - {pa.null()}
    if None in kinds or len(kinds) > 1:
        return [
            cell for piece in pieces for cell in (piece if isinstance(piece, list) else piece.to_pylist())
        ]
    kind = next(iter(kinds), pa.string())
    kind = {pa.string(): pa.large_string(), pa.binary(): pa.large_binary()}.get(kind, kind)
    return pa.chunked_array([piece.cast(kind) for piece in pieces], kind).combine_chunks()
