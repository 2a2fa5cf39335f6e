"""The nodes and relationships of a database that speaks Bolt, as Neo4j does, read in one read transaction."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import pyarrow.compute as pc

from graphwright.graph_tools.addresses import secrets_for, told
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.extras import install_command
from graphwright.graph_tools.io.contents import Contents
from graphwright.graph_tools.io.elements import Elements, of_database
from graphwright.graph_tools.io.options import ReadOptions
from graphwright.graph_tools.io.typed_tables import as_text
from graphwright.graph_tools.progress import progress

SCHEMES = tuple(name + security for name in ("neo4j", "bolt") for security in ("", "+s", "+ssc"))
CONNECT_SECONDS = 15.0

_OF_DATABASE = re.compile(r"^\d+:[-\da-f]{36}:")
"""How each of Neo4j's element ids starts. The rest is the id that its exports give."""
_CHANGED = "It may have changed while it was read: try again, or read a copy."


def read_bolt(address: str, options: ReadOptions) -> Contents:
    """`address` has no password in it."""
    try:
        import neo4j
        from neo4j.exceptions import AuthError, DriverError, Neo4jError
    except ImportError:
        raise InputError(f"Reading Neo4j needs its driver: {install_command('neo4j')}") from None
    found = Elements(address)
    try:
        server, login, database = _parts(address)
        with (
            neo4j.GraphDatabase.driver(
                server,
                auth=login,
                telemetry_disabled=True,
                connection_timeout=CONNECT_SECONDS,
                connection_acquisition_timeout=CONNECT_SECONDS,
            ) as driver,
            driver.session(database=database, default_access_mode=neo4j.READ_ACCESS) as session,
            session.begin_transaction() as transaction,
        ):
            _read(transaction, found)
            transaction.rollback()
    except InputError:
        raise
    except (DriverError, Neo4jError, OSError, ValueError) as error:
        hint = " A login can be given in NEO4J_USERNAME and NEO4J_PASSWORD." * isinstance(error, AuthError)
        raise InputError(f"{address}: cannot be read: {told(_cause(error), address)}.{hint}") from None
    return of_database(_named_by_id(found.contents(options, True), found))


def _parts(address: str) -> tuple[str, tuple[str, str] | None, str | None]:
    """The address as the driver takes it, the user with the password, and the database's name."""
    parts = urlsplit(address)
    if not parts.hostname:
        raise InputError(f"{address}: name a host, as in neo4j://localhost:7687.")
    settings = dict(parse_qsl(parts.query))
    database = settings.pop("database", None) or settings.pop("db", None) or unquote(parts.path.strip("/"))
    user = unquote(parts.username or "") or os.environ.get("NEO4J_USERNAME") or "neo4j"
    password = secrets_for(address).get("password") or os.environ.get("NEO4J_PASSWORD")
    server = parts._replace(netloc=parts.netloc.rpartition("@")[2], path="", query=urlencode(settings))
    return server.geturl(), (user, password) if password else None, database or None


def _cause(error: BaseException) -> str:
    """Where routing fails, the reason is in the errors beneath."""
    while isinstance(group := error.__cause__, BaseExceptionGroup):
        error = group.exceptions[0]
    # Only the server's errors have a code. The driver's own all have the same `message`.
    return str(getattr(error, "message", error) if hasattr(error, "code") else error)


def _read(transaction: Any, found: Elements) -> None:
    for node in _all(transaction, "(x)", "nodes", found):
        found.node(_id(node), _value(dict(node)), sorted(node.labels))
    known = {node[0] for node in found.nodes}
    for edge in _all(transaction, "()-[x]->()", "relationships", found):
        source, target = map(_id, edge.nodes)
        if source not in known or target not in known:
            raise InputError(
                f"{found.origin}: a relationship ends at a node that it did not list. {_CHANGED}"
            )
        found.edge(source, target, _value(dict(edge)), edge.type)


def _all(transaction: Any, pattern: str, what: str, found: Elements) -> Iterator[Any]:
    """A transaction is no snapshot here, so what arrives is held against a count."""
    [(count,)] = transaction.run(f"MATCH {pattern} RETURN count(x)")
    seen = set()
    for (element,) in progress(transaction.run(f"MATCH {pattern} RETURN x"), f"Reading {what}", count):
        if element.element_id not in seen:
            seen.add(element.element_id)
            yield element
    if len(seen) != count:
        raise InputError(f"{found.origin}: it counts {count:,} {what}, but gave {len(seen):,}. {_CHANGED}")


def _id(node: Any) -> str:
    return _OF_DATABASE.sub("", node.element_id)


def _value(value: Any) -> Any:
    """The value in Python's own types where they hold all of it, and else as ISO text."""
    if isinstance(value, str | int | float | bytes | None):
        return value
    if isinstance(value, list):
        return list(map(_value, value))
    if isinstance(value, dict):
        return {key: _value(item) for key, item in value.items()}
    from neo4j import spatial, time, vector

    if isinstance(value, spatial.Point):
        axes = ("longitude", "latitude", "height") if isinstance(value, spatial.WGS84Point) else "xyz"
        return {**dict(zip(axes, value, strict=False)), "srid": value.srid}
    if isinstance(value, time.Date | vector.Vector):
        return value.to_native()
    if isinstance(value, time.DateTime):
        return value.iso_format() if value.nanosecond % 1000 else value.to_native()
    if isinstance(value, time.Time | time.Duration):
        return value.iso_format().replace(".000000000", "")
    if type(value).__name__ == "UnsupportedType":
        raise ValueError(f"a property is a {value.name}, which needs a newer version of the package neo4j")
    return value


def _named_by_id(contents: Contents, found: Elements) -> Contents:
    """The database's own ids mean nothing to its users, so a node with no name goes by its property `id`."""
    nodes, ids = contents.nodes, as_text([row.get("id") for _, row, _ in found.nodes])
    if nodes is None or ids.null_count == len(ids):
        return contents
    names = ids if nodes.names is None else pc.coalesce(nodes.names.cast(ids.type), ids)
    return replace(contents, nodes=replace(nodes, names=names))
