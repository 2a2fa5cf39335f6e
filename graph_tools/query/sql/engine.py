"""Runs a checked query in a DuckDB that has nothing but the tables it is handed, within limits."""

from __future__ import annotations

import math
import re
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.source_tables import mixed
from graphwright.graph_tools.query.allowance import ask_for_more, in_turn, share
from graphwright.graph_tools.query.results import ANSWER_LIMIT, fits_float
from graphwright.graph_tools.query.sql.checking import written
from graphwright.graph_tools.query.sql.naming import unused
from graphwright.graph_tools.query.sql.tables import CHUNK, Column, Exact, Stream, View
from graphwright.graph_tools.query.sql.watching import bound_replacing, watching
from graphwright.graph_tools.stopping import check_stop

SECONDS = 60.0
MEGABYTES = 2000
_RESULT_MEGABYTES = 250
# A month has no number of days, and a list of a map's keys and values would not say which are which.
_AS_TEXT = r".*\b(INTERVAL\b|MAP\()"
_ROUNDED = r"(TIMESTAMP_NS|TIME_NS|TIME WITH TIME ZONE|UHUGEINT|BIGNUM|BIT)$"

_LOCKED: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
    "enable_external_access": False,
}
_IDLE: dict[str, list[Any]] = {}


class OverLimit(ProgramError):
    """The query may be right, but it costs too much."""


def execute(
    query: exp.Query,
    views: Mapping[str, View],
    extra: Mapping[str, Column] | None = None,
    seconds: float | None = None,
    *,
    exactly: bool = False,
) -> tuple[pa.Table, int]:
    """The first rows, and how many there are. `extra` gives tables one more column each.

    With `exactly`, values that the graph has no kind for are written as a database would write them.
    """

    def fetch() -> tuple[pa.Table, int]:
        with _running(query, views, extra, seconds) as result:
            return fetched(result, exactly)

    return in_turn(fetch)


def every_row(query: exp.Query, views: Mapping[str, View], *, exactly: bool = False) -> Iterator[pa.Table]:
    """All the rows, a part at a time, of a query that has already run within the limit on time."""
    with _running(query, views, None, math.inf) as result:
        for batch in _as_written(result, exactly).to_arrow_reader(8192):
            yield _table(pa.Table.from_batches([batch]), exactly)


@contextmanager
def _running(
    query: exp.Query, views: Mapping[str, View], extra: Mapping[str, Column] | None, seconds: float | None
) -> Iterator[Any]:
    # A table with types of its own is made a view, which would outlast the connection.
    is_plain = not any(column.exact for view in views.values() for column in view.columns.values())
    with sandbox(views, seconds, reuse=is_plain and not is_large(views)) as (database, _):
        named = _named(query)
        for name, view in views.items():
            columns = [
                *_needed(query, named, view, views),
                *([extra[name]] if extra and name in extra else []),
            ]
            _register(database, name, Stream(view, columns))
        if "replace" in (text := written(query, quote=True)).lower():
            bound_replacing(database, MEGABYTES * 1e6)
        yield database.sql(text)


@contextmanager
def sandbox(
    views: Mapping[str, View], seconds: float | None, *, reuse: bool = False
) -> Iterator[tuple[Any, threading.Event]]:
    """An empty, locked database for a query on these tables, and the sign that its time is up."""
    # One thread keeps the order of sums, and so their last digits, the same in every run.
    threads = {} if is_large(views) else {"threads": 1}
    settings = {"memory_limit": f"{MEGABYTES * share():f}MB", **threads, **_LOCKED}
    zones = {c.exact.zone for view in views.values() for c in view.columns.values() if c.exact} - {None}
    seconds = seconds or SECONDS
    opened = _reused(settings) if reuse else duckdb.connect(config=settings)
    # The process is measured as a whole. So a query on a share gives way first, to start again by itself,
    # and the whole leaves room for results and other work. A query without a deadline has run before.
    growth = MEGABYTES * 1e6 * (0.5 if share() < 1 else 1.5) if seconds < math.inf else math.inf
    with opened as database, watching(database, seconds, growth) as (interrupted, outgrown):
        try:
            for zone in zones:
                database.execute("SET TimeZone = ?", [zone])
            if not reuse:
                database.execute("SET lock_configuration = true")
            yield database, interrupted
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            check_stop()
            if interrupted.is_set() and not outgrown.is_set():
                raise OverLimit(f"The query was stopped at the limit of {seconds:g} seconds.") from None
            if outgrown.is_set() or "Out of Memory" in str(error):
                ask_for_more()
                raise OverLimit(
                    f"The query needs more than the limit of {MEGABYTES:,} MB of memory."
                ) from None
            raise ProgramError(_explained(error, views)) from None


@contextmanager
def _reused(settings: dict[str, Any]) -> Iterator[Any]:
    """Starting DuckDB takes longer than a small query. The tables go with the connection that had them.

    An instance serves one query at a time, so that its limit on memory is that query's own.
    """
    idle, started = _IDLE.setdefault(settings["memory_limit"], []), time.monotonic()
    with ExitStack() as closing:
        try:
            instance = idle.pop()
        except IndexError:
            instance = duckdb.connect(config=settings)
            instance.execute("SET lock_configuration = true")
        closing.enter_context(instance)
        with instance.cursor() as connection:
            yield connection
        if time.monotonic() - started < 1:  # A longer query may have left it holding much memory.
            closing.pop_all()
            idle.append(instance)


def _register(database: Any, name: str, stream: Stream) -> None:
    if not any(column.exact for column in stream.columns):
        database.register(name, stream)
        return
    columns = []
    for column in stream.columns:
        cells = exp.column(column.name, quoted=True).sql("duckdb")
        exact = column.exact or Exact(column.read)
        # DuckDB has no collation that ignores spaces at the end.
        typed = duckdb.SQLExpression(f"rtrim({cells})" if exact.collation == "rtrim" else cells)
        if exact.type:
            typed = typed.cast(database.sqltype(exact.type))
        if exact.collation and exact.collation != "rtrim":
            typed = typed.collate(exact.collation)
        columns.append(typed.alias(column.name))
    database.register(f"{name} as stored", stream)
    database.view(f"{name} as stored").select(*columns).create_view(name)


def _as_written(result: Any, exactly: bool) -> Any:
    """Arrow would round these, or has no such type."""
    kinds = f"{_AS_TEXT}|{_ROUNDED}" if exactly else _AS_TEXT
    lossy = [bool(re.match(kinds, str(kind), re.S)) for kind in result.types]
    if not any(lossy):
        return result
    names = (exp.to_identifier(name, quoted=True).sql("duckdb") for name in headings(result.columns))
    return result.project(
        ", ".join(f"#{at + 1}{'::VARCHAR' * lossy[at]} AS {name}" for at, name in enumerate(names))
    )


def check_size(size: int) -> None:
    if size > _RESULT_MEGABYTES * 1e6 * share():
        ask_for_more()
        raise OverLimit(f"The result is larger than the limit of {_RESULT_MEGABYTES} MB.")


def is_large(views: Mapping[str, View]) -> bool:
    return any(view.size > CHUNK for view in views.values())


def _named(query: exp.Query) -> set[str] | None:
    """The names in a query, or None if it may read a column without naming it."""
    names = set()
    for node in query.walk():
        if isinstance(node, exp.Identifier):
            names.add(node.name.lower())
        elif (
            (isinstance(node, exp.Star | exp.Columns) and not isinstance(node.parent, exp.Count))
            or (isinstance(node, exp.Table) and node.alias_column_names)
            or (isinstance(node, exp.Join) and node.method)
            or isinstance(node, exp.Pivot)
        ):
            return None
    return names


def _needed(query: exp.Query, named: set[str] | None, view: View, views: Mapping[str, View]) -> list[Column]:
    columns = [c for c in view.columns.values() if not c.extra or _is_asked_for(c.name, query, view, views)]
    if named is None:
        return columns
    return [column for column in columns if column.name.lower() in named] or columns[1:2] or columns


def _is_asked_for(name: str, query: exp.Query, view: View, views: Mapping[str, View]) -> bool:
    """A column that the user's table lacks must not make the `id` or `name` of another table ambiguous."""
    name = name.lower()
    aliases = {
        table.alias_or_name.lower() for table in query.find_all(exp.Table) if table.name.lower() == view.name
    }
    if all(name not in other.columns or other.columns[name].extra for other in views.values()):
        aliases.add("")
    return any(c.name.lower() == name and c.table.lower() in aliases for c in query.find_all(exp.Column))


def fetched(result: Any, exactly: bool) -> tuple[pa.Table, int]:
    reader, batches, total, size = _as_written(result, exactly).to_arrow_reader(2048), [], 0, 0
    for batch in reader:
        if total < ANSWER_LIMIT:
            batches.append(batch)
            check_size(size := size + batch.nbytes)
        total += len(batch)
    return _table(pa.Table.from_batches(batches, reader.schema).slice(0, ANSWER_LIMIT), exactly), total


def _table(data: pa.Table, exactly: bool) -> pa.Table:
    return pa.table([_plain(column, exactly) for column in data.columns], headings(data.column_names))


def headings(wishes: Sequence[str]) -> list[str]:
    names: list[str] = []
    for name in (heading.replace("count_star()", "count") for heading in wishes):
        taken = set(map(str.lower, names))
        names.append(unused(taken, name) if name.lower() in taken else name)
    return names


def _plain(column: pa.ChunkedArray, exactly: bool) -> pa.Array:
    """In the graph's own kinds of value, unless digits would be lost. DuckDB's sums are decimals."""
    cells, kind = column.combine_chunks(), column.type
    if pa.types.is_decimal(kind):
        values = cells.to_pylist()
        if kind.scale == 0:
            return cells.cast(pa.int64()) if all(abs(value or 0) < 2**63 for value in values) else cells
        if all(value is None or fits_float(value) for value in values):
            return pa.array([None if value is None else float(value) for value in values], pa.float64())
    if pa.types.is_float32(kind):
        cells = cells.cast(pa.string()).cast(pa.float64())  # So that 0.1 stays 0.1.
    if exactly and pa.types.is_floating(kind) and not pc.all(pc.is_finite(cells), min_count=0).as_py():
        return mixed([v if v is None or math.isfinite(v) else str(v) for v in cells.to_pylist()])
    if pa.types.is_timestamp(kind) and kind.tz and not exactly:
        return cells.cast(pa.timestamp(kind.unit))
    return (
        cells.cast(pa.large_string()) if pa.types.is_string(kind) or pa.types.is_dictionary(kind) else cells
    )


def _explained(error: Exception, views: Mapping[str, View]) -> str:
    first = re.split(r"\n\s*(?:LINE \d+|Candidate)", str(error))[0]
    cause = " ".join(re.sub(r"^[\w ]+ Error: ", "", first).split())[:300].rstrip(".!")
    if re.search("not found|does not have a column", cause):
        tables = (
            f"{name} has {', '.join(c.name for c in list(v.columns.values())[:60])}"
            for name, v in views.items()
        )
        return f"The query failed: {cause}. {'; '.join(tables)}."
    return f"The query failed: {cause}."
