"""The tables and declared keys of a PostgreSQL database, read in one read-only transaction."""

from __future__ import annotations

from typing import Any

from graphwright.graph_tools.addresses import secrets_for
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.related.databases import (
    Wanted,
    fetched,
    identifier,
    table_names,
    with_constraints,
)
from graphwright.graph_tools.io.related.table import RelatedTable
from graphwright.graph_tools.progress import log

_TABLES = """
SELECT c.oid, n.nspname, c.relname, has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid,
'SELECT')
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND n.nspname !~ '^(pg_|information_schema$)'
ORDER BY 2, 3"""
_COLUMNS = """ARRAY(SELECT attname::text FROM unnest({}) WITH ORDINALITY AS k(number, place)
JOIN pg_attribute ON attrelid = {} AND attnum = number ORDER BY place)"""
_CONSTRAINTS = f"""
SELECT CASE contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'FOREIGN KEY' END,
    {_COLUMNS.format("conkey", "conrelid")}, confrelid, {_COLUMNS.format("confkey", "confrelid")}
FROM pg_constraint WHERE conrelid = %s AND contype IN ('p', 'f') AND conparentid = 0 ORDER BY conkey"""


def read_postgres(address: str, wanted: Wanted) -> list[RelatedTable]:
    """`address` has no password in it."""
    if not address.startswith("postgresql:"):
        raise InputError(
            f"{address}: only postgresql:// addresses are opened. Name a file, "
            "or save the tables as a folder of CSV."
        )
    try:
        import psycopg
    except ImportError:
        raise InputError("Reading PostgreSQL needs its client: pip install 'graphwright[postgres]'") from None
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
    listed, tables = database.execute(_TABLES).fetchall(), []
    names = dict(zip((row[0] for row in listed), table_names([row[1:3] for row in listed]), strict=True))
    for number, schema, name, readable in (row for row in listed if wanted(names[row[0]])):
        origin = f"{address}, table {names[number]!r}"
        if not readable:
            log.warning("%s: this user may not read it, so it is left out.", origin)
            continue
        declared = database.execute(_CONSTRAINTS, [number]).fetchall()
        constraints = [(kind, own, names.get(other, ""), to) for kind, own, other, to in declared]
        with database.cursor("rows") as cursor:
            data = fetched(cursor.execute(f"SELECT * FROM {identifier(schema, name)}"), origin)
        tables.append(with_constraints(names[number], data, constraints))
    return tables
