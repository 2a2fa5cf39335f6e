"""The tables, views and declared keys of a PostgreSQL database, read in one read-only transaction."""

from __future__ import annotations

import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.addresses import secrets_for
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.extras import install_command
from graphwright.graph_tools.graph.source_tables import Origin
from graphwright.graph_tools.graph.texts import matches_any
from graphwright.graph_tools.io.notes import note
from graphwright.graph_tools.io.related.databases import (
    CLOSED,
    Wanted,
    fetched,
    identifier,
    limit,
    read_each,
    table_names,
    typed_column,
    with_constraints,
)
from graphwright.graph_tools.io.related.exact import database_table
from graphwright.graph_tools.io.related.table import RelatedTable

_SETTINGS = """SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres;
SET LOCAL extra_float_digits = 3"""
_TABLES = """
SELECT c.oid, n.nspname, c.relname, c.relkind IN ('v', 'm'),
    array_position(current_schemas(false), n.nspname),
    has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm') AND NOT c.relispartition AND n.nspname !~ '^(pg_|information_schema$)'
    AND NOT (c.relkind = 'v' AND EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype = 'e'))
ORDER BY 2, 3"""
_READABLE = """
WITH RECURSIVE own(number, name, type, is_list, collated) AS (
    SELECT attnum, attname, atttypid, false, attcollation FROM pg_attribute
    WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped
        AND has_column_privilege(attrelid, attnum, 'SELECT')
    UNION ALL
    SELECT number, name, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,
        is_list OR typtype != 'd', collated
    FROM own JOIN pg_type t ON t.oid = type WHERE typtype = 'd' OR typcategory = 'A')
SELECT name, typname, is_list,
    ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder),
    CASE collname WHEN 'default' THEN (SELECT datcollate FROM pg_database WHERE datname = current_database())
        ELSE collname::text END
FROM own JOIN pg_type t ON t.oid = type LEFT JOIN pg_collation l ON l.oid = collated
WHERE typtype != 'd' AND typcategory != 'A' ORDER BY number"""
_COLUMNS = """ARRAY(SELECT attname::text FROM unnest({}) WITH ORDINALITY AS k(number, place)
JOIN pg_attribute ON attrelid = {} AND attnum = number ORDER BY place)"""
_CONSTRAINTS = f"""
SELECT CASE contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'FOREIGN KEY' END,
    {_COLUMNS.format("conkey", "conrelid")}, confrelid, {_COLUMNS.format("confkey", "confrelid")}
FROM pg_constraint WHERE conrelid = %s AND contype IN ('p', 'f') AND conparentid = 0 ORDER BY conkey"""

_PLAIN = {"int2": "SMALLINT", "int4": "INTEGER", "int8": "BIGINT", "float8": "DOUBLE", "bool": "BOOLEAN"}
_PLAIN |= {"bytea": "BLOB"}
_FROM_TEXT = {"float4": "FLOAT", "timestamptz": "TIMESTAMP WITH TIME ZONE", "jsonb": "JSON"}
_FROM_TEXT |= {name: name.upper() for name in ("date", "time", "timestamp", "interval", "json", "uuid")}
_NUMBERS = ("numeric", "money")
_ITEM = re.compile(r'("(?:[^"\\]|\\.)*")|[{}]|[^{},"]+', re.S)


def read_postgres(address: str, wanted: Wanted) -> list[RelatedTable]:
    """`address` has no password in it."""
    try:
        import psycopg
    except ImportError:
        raise InputError(f"Reading PostgreSQL needs its client: {install_command('postgres')}") from None
    settings: dict[str, Any] = {} if "connect_timeout=" in address else {"connect_timeout": 10}
    settings |= secrets_for(address)
    try:
        with psycopg.connect(address, **settings) as database:
            database.read_only, database.isolation_level = True, psycopg.IsolationLevel.REPEATABLE_READ
            return _tables(database, address, wanted)
    except psycopg.Error as error:
        cause = " ".join(str(error).split())[:300].rstrip(".")
        hint = " A password can be given in PGPASSWORD or ~/.pgpass." * ("no password" in cause)
        raise InputError(f"{address}: cannot be read: {cause}.{hint}") from None


def _tables(database: Any, address: str, wanted: Wanted) -> list[RelatedTable]:
    import duckdb
    import psycopg

    database.execute(_SETTINGS)
    found = database.execute(_TABLES).fetchall()
    names = dict(zip((row[0] for row in found), table_names([row[1:3] for row in found]), strict=True))
    rows = {names[row[0]]: row for row in found if row[-1]}
    for name in (name for name in names.values() if name not in rows and wanted(name)):
        note(address, f"table {name!r}: this user may not read it, so it is left out.", warn=True)
    (zone,) = database.execute("SHOW TimeZone").fetchone()

    def read(own: str) -> RelatedTable:
        number, schema, name, is_view, rank, _ = rows[own]
        origin = Origin(engine="postgres", schema=schema, name=name, rank=rank, zone=zone, columns={})
        with database.transaction():
            cells = _cells(database, caster, number, origin, is_view)
        constraints = [
            (kind, columns, names.get(other, ""), to)
            for kind, columns, other, to in database.execute(_CONSTRAINTS, [number]).fetchall()
            if set(columns) <= set(cells)
        ]
        return with_constraints(database_table(own, address, origin, cells), constraints)

    with duckdb.connect(config=CLOSED) as caster:
        if not caster.execute("SELECT 1 FROM pg_timezone_names() WHERE name = ?", [zone]).fetchall():
            note(address, f"its time zone {zone!r} is not known, so times are in UTC.", warn=True)
            zone = "UTC"
        caster.execute("SET TimeZone = ?", [zone])
        listed = {name: row[3] for name, row in rows.items()}
        return read_each(address, listed, wanted, read, database.cancel, psycopg.Error)


def _cells(database: Any, caster: Any, number: int, origin: Origin, is_view: bool) -> dict[str, Any]:
    """The columns that this user may read. Each is added to `origin`."""
    listed, cells = database.execute(_READABLE, [number]).fetchall(), {}
    wanted = ", ".join(_selected(name, kind, is_list) for name, kind, is_list, *_ in listed)
    with database.cursor("rows") as cursor:
        cursor.execute(f"SELECT {wanted} FROM {identifier(origin['schema'], origin['name'])}{limit(is_view)}")
        for (name, kind, is_list, labels, order), values in zip(listed, fetched(cursor), strict=True):
            values, own = _as_duckdb(values, kind, labels, is_list)
            column, cells[name] = typed_column(caster, name, own, values)
            if kind in ("citext", "bpchar") and not is_list:
                column["collation"] = "nocase" if kind == "citext" else "rtrim"
            if language := re.match(r"[a-z]{2}(?=[-_]|$)", order or ""):
                column["order"] = language[0]
            origin["columns"][name] = column
    return cells


def _selected(name: str, kind: str, is_list: bool) -> str:
    """Text holds every value, where Python's own types do not."""
    if kind == "inet" and not is_list:
        return f"abbrev({identifier(name)})"
    column = identifier(name) + ("::numeric" + "[]" * is_list) * (kind == "money")
    return column if kind in _PLAIN and not is_list else f"{column}::text"


def _as_duckdb(values: Any, kind: str, labels: list[str], is_list: bool) -> tuple[Any, str]:
    """The cells as DuckDB reads them, and its type for them."""
    own = _PLAIN.get(kind) or _FROM_TEXT.get(kind, "VARCHAR")
    if labels:
        own = "ENUM({})".format(", ".join("'" + label.replace("'", "''") + "'" for label in labels))
    if kind == "interval":
        values = pc.replace_substring(values, "+", "")
    if kind in ("date", "timestamp"):
        values = pc.replace_substring_regex(values, r"(\d+-\d\d-\d\d)([ \d:.]*) BC", r"\1 (BC)\2")
    if is_list:
        # DuckDB reads the same list in square brackets, and text in it may have either.
        depth = pc.max(pc.utf8_length(pc.replace_substring_regex(values, r"(?s)[^{].*", ""))).as_py() or 1
        if depth > 1 and own == "VARCHAR":
            return values, own
        lists = [None if cell is None else _ITEM.sub(_bracketed, cell) for cell in values.to_pylist()]
        return pa.array(lists, pa.large_string()), ("DOUBLE" if kind in _NUMBERS else own) + "[]" * depth
    return values, _decimal(values) if kind in _NUMBERS else own


def _bracketed(found: re.Match[str]) -> str:
    return {"{": "[", "}": "]", "NULL": "NULL"}.get(found[0]) or (found[0] if found[1] else f'"{found[0]}"')


def _decimal(values: pa.Array) -> str:
    """The narrowest scale that holds them all. DuckDB has 38 digits, and no NaN among them."""
    if matches_any(values, "[NI]"):
        return "DOUBLE"
    digits, scale = (
        pc.max(pc.utf8_length(pc.replace_substring_regex(values, rest, ""))).as_py() or 0
        for rest in (r"^-|\..*", r"^[^.]*\.?")
    )
    if digits + scale > 38:
        return "DOUBLE" if scale else "BIGNUM"
    return f"DECIMAL(38,{scale})"
