"""Records of spreads: flow tables of snapshots, and event tables of who was infected when."""

from __future__ import annotations

import datetime as dt
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.diffusion.timing import Clock
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting.records import MAX_INTERVAL, Direction, History, Query, Run, rows_of
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import compact_dates
from graphwright.graph_tools.io.contents import find_name
from graphwright.graph_tools.io.dates import iso_dates
from graphwright.graph_tools.io.tables import read_table
from graphwright.graph_tools.progress import log
from graphwright.graph_tools.query.operations.base import quoted

COLUMNS = ("run", "source_interval", "source_nodes", "target_interval", "target_nodes")

NODE_COLUMNS = (
    *("node", "id", "node_id", "case", "person", "name"),
    *("case_id", "person_id", "patient", "patient_id", "user", "user_id", "host"),
)
_INFECTED = (
    *("time_infected", "infected_at", "infection_time", "infection_date", "date_infected", "infected"),
    *("onset", "onset_date", "date_of_onset", "time", "date", "timestamp", "day", "start"),
)
_RECOVERED = (
    *("time_recovered", "recovered_at", "recovery_time", "recovery_date", "date_recovered", "recovered"),
    *("removed", "end"),
)
_INFECTION, _RECOVERY = re.compile("(?i)infect|onset|diagnos"), re.compile("(?i)recover|remov")
_NO_MOMENT = re.compile(r"(?i)duration|period|length|days|rate|infector|source|(\b|_)(by|id|is|has)(\b|_)")
_STATUS = ("infected", "is_infected", "status", "state", "result", "test_result", "positive", "sick", "ill")
_ILL = frozenset({"1", "true", "yes", "y", "positive", "pos", "infected", "i", "sick", "ill", "confirmed"})
_HEALTHY = frozenset(
    {"0", "false", "no", "n", "negative", "neg", "susceptible", "s", "healthy", "uninfected"}
)
_USUAL_INTERVALS = 200
_PYTHON_LIST = re.compile(r"\[\s*('[^'\"\\]*'\s*,?\s*)+\]")


@dataclass(frozen=True)
class Records:
    """Rows from a file or from Python, with what to call each in a message."""

    origin: str
    columns: list[str]
    rows: list[dict[str, Any]]
    place: Callable[[int], str]
    decimal_comma: bool = False

    def column(self, *usual: str) -> str:
        if found := find_name(self.columns, usual):
            return found
        raise InputError(
            f"{self.origin}: there is no column {usual[0]}. The columns are: {', '.join(self.columns)}."
        )


def read_records(source: str | Path | Iterable[Mapping[str, Any]] | Any) -> Records:
    if isinstance(source, str | Path):
        table = read_table(source, expected=[(*COLUMNS, *NODE_COLUMNS)])
        cells = zip(*(column.to_pylist() for column in table.columns.values()), strict=True)
        rows = [dict(zip(table.columns, row, strict=True)) for row in cells]
        return Records(str(source), list(table.columns), rows, table.where, table.decimal_comma)
    given = source.to_dict("records") if hasattr(source, "to_dict") else source
    given = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(row, Mapping) for row in given):
        raise InputError("The history must be a file, a data frame or a list of rows as dictionaries.")
    rows = [{str(name): None if _is_missing(cell) else cell for name, cell in row.items()} for row in given]
    columns = list(dict.fromkeys(key for row in rows for key in row))
    return Records("The history", columns, rows, lambda row: f"The history, row {row + 1}")


def _is_missing(cell: object) -> bool:
    return (isinstance(cell, float) and math.isnan(cell)) or type(cell).__name__ in ("NaTType", "NAType")


def node_list(graph: Graph, rows: Indices) -> str:
    return json.dumps(graph.ids_of(rows), ensure_ascii=False)


def id_list(ids: object, what: str) -> Iterable[object]:
    if isinstance(ids, str) or not isinstance(ids, Iterable):
        raise InputError(f"{what} must be a list of ids, such as [{ids!r}].")
    return ids


def history_of(graph: Graph, records: Records, interval_length: float | None = None) -> History:
    if not records.rows:
        return ()
    if any(find_name(records.columns, [name]) for name in COLUMNS[1:]):
        return _from_snapshots(graph, records)
    return _from_events(graph, records, interval_length)


def queries_of(graph: Graph, records: Records, direction: Direction) -> list[Query]:
    """The side that is to be predicted is never read."""
    known = records.column("source_nodes" if direction == "forward" else "target_nodes")
    queries = []
    for number, (first, last) in enumerate(_intervals(records)):
        nodes = _nodes(graph, records, number, known)
        queries.append(Query(direction, nodes, first if direction == "forward" else last, last - first))
    return queries


def _intervals(records: Records) -> list[tuple[int, int]]:
    names, pairs = (records.column("source_interval"), records.column("target_interval")), []
    for number, row in enumerate(records.rows):
        cells = [str(row.get(name)).removesuffix(".0").removesuffix(",0") for name in names]
        for name, cell in zip(names, cells, strict=True):
            if not (cell.isdecimal() and len(cell) < 9 and int(cell) <= MAX_INTERVAL):
                raise InputError(
                    f"{records.place(number)}: {name} must be a whole number from 0 to {MAX_INTERVAL:,}, "
                    f"not {quoted(str(row.get(name) or '')[:40])}."
                )
        first, last = map(int, cells)
        if last < first:
            raise InputError(
                f"{records.place(number)}: the target interval, {last}, is before the source, {first}."
            )
        pairs.append((first, last))
    return pairs


def _nodes(graph: Graph, records: Records, number: int, column: str) -> Indices:
    cell = records.rows[number].get(column)
    try:
        if isinstance(cell, str):
            cell = json.loads(
                cell.replace("'", '"') if _PYTHON_LIST.fullmatch(cell) else cell, parse_float=str
            )
        if not isinstance(cell, list | tuple | set | np.ndarray):
            raise ValueError
    except (ValueError, RecursionError):
        cause = "is empty" if cell is None else "is not a JSON array"
        raise InputError(
            f'{records.place(number)}: {column} {cause}. Write ["a", "b"], or [] for nobody.'
        ) from None
    try:
        return rows_of(graph, cell, column)
    except InputError as error:
        raise InputError(f"{records.place(number)}, {error}") from None


def _from_snapshots(graph: Graph, records: Records) -> History:
    run_column, *sides = (records.column(name) for name in ("run", "source_nodes", "target_nodes"))
    runs: dict[str, dict[int, Indices]] = {}
    for number, intervals in enumerate(_intervals(records)):
        run = runs.setdefault(str(records.rows[number].get(run_column)), {})
        for interval, column in zip(intervals, sides, strict=True):
            nodes = _nodes(graph, records, number, column)
            if not np.array_equal(run.setdefault(interval, nodes), nodes):
                raise InputError(
                    f"{records.place(number)}: this run already has other nodes at interval {interval}. "
                    "Give each spread its own run."
                )
    return tuple(Run(name, dict(sorted(snapshots.items()))) for name, snapshots in runs.items())


def _from_events(graph: Graph, records: Records, length: float | None) -> History:
    """Interval 0 holds the first infection. A node with no time of infection was never infected."""
    records, marks = _only_cases(records)
    infected = _time_column(records, _INFECTED, _INFECTION, marks)
    if infected is None and marks:
        raise InputError(
            f"{records.origin}: {marks[0]} says who is infected, and no column says when. Add time_infected "
            "or, if these are times, give the column that name."
        )
    infected = infected or records.column(*_INFECTED)
    recovered = _time_column(records, _RECOVERED, _RECOVERY, [*marks, infected])
    node = _node_column(graph, records, besides=(infected, recovered))
    cases = [number for number, row in enumerate(records.rows) if not _is_blank(row.get(infected))]
    if not cases:
        raise InputError(f"{records.origin}: no row has a time in {infected}.")
    ids = [str(records.rows[number].get(node)) for number in cases]
    rows = graph.name_index.rows_of_ids(ids)
    for at in np.flatnonzero(rows < 0)[:1]:
        rows_of(graph, [ids[at]], records.place(cases[at]))
    records = _with_iso_dates(records, (infected, recovered))
    kinds: set[str] = set()
    starts, ends = (
        np.array([_time(records, n, name, kinds) for n in cases]) for name in (infected, recovered)
    )
    for at in np.flatnonzero(ends < starts)[:1]:
        raise InputError(f"{records.place(cases[at])}: this node recovers before it is infected.")
    origin = starts.min()
    span = max(starts.max(), ends[np.isfinite(ends)].max(initial=origin)) - origin
    if length is None:
        length = span / 20 if 0 < span < 1 else float(max(1, math.ceil(span / _USUAL_INTERVALS)))
    if not length > 0 or span / length > MAX_INTERVAL:
        raise InputError(
            f"{records.origin}: intervals of {length:g} would be over {MAX_INTERVAL:,}. Make them longer."
        )
    first, last = (np.floor((times - origin) / length + 1e-9) for times in (starts, ends))
    last = np.maximum(last, first + 1)
    count = int(span / length + 1e-9) + 1
    unit = (" day" if length == 1 else " days") if "date" in kinds else ""
    log.info(
        f"{records.origin}: {len(cases):,} infections, in intervals 0 to {count - 1} of {length:g}{unit}."
    )
    snapshots = {k: np.unique(rows[(first <= k) & (k < last)]) for k in range(count)}
    clock = Clock(float(origin), float(length), float(origin + span), "date" in kinds)
    return (Run("events", snapshots, clock, recovered is not None),)


def infected_in(records: Records) -> list[Any]:
    """The ids in a table of who is infected now."""
    records, _ = _only_cases(records)
    column = records.column(*NODE_COLUMNS)
    return [row[column] for row in records.rows if row.get(column) is not None]


def _only_cases(records: Records) -> tuple[Records, list[str]]:
    """Without the rows that a column such as `status` marks as healthy, and the name of that column."""
    for name in filter(None, (find_name(records.columns, [usual]) for usual in _STATUS)):
        cells = [str(row.get(name)).lower().removesuffix(".0") for row in records.rows]
        kinds = {cell for cell in cells if not _is_blank(cell)}
        if kinds.isdisjoint(_HEALTHY) or not kinds & _ILL or (kinds - _HEALTHY - _ILL and "0" in kinds):
            continue
        kept = [n for n, cell in enumerate(cells) if cell not in _HEALTHY]
        log.info(
            "%s: by their %s, %d rows are no cases.", records.origin, quoted(name), len(cells) - len(kept)
        )
        return _rows_at(records, kept), [name]
    return records, []


def _rows_at(records: Records, kept: list[int]) -> Records:
    return replace(records, rows=[records.rows[n] for n in kept], place=lambda n: records.place(kept[n]))


def _time_column(
    records: Records, usual: Sequence[str], like: re.Pattern[str], besides: list[str]
) -> str | None:
    """One with a usual name, or else the only one that is named after the event and holds times."""

    def holds_times(name: str) -> bool:
        cells = [str(row[name]) for row in records.rows if not _is_blank(row.get(name))]
        return bool(cells) and all(any(map(str.isdigit, cell)) for cell in cells)

    free = [name for name in records.columns if name not in besides]
    named = [name for name in free if like.search(name) and not _NO_MOMENT.search(name) and holds_times(name)]
    if found := find_name(free, usual):
        return found
    if named[1:]:
        raise InputError(
            f"{records.origin}: {named[0]} and {named[1]} could each be the {usual[0]}. Give one that name."
        )
    if named:
        log.info("%s: %s is read as the %s.", records.origin, quoted(named[0]), usual[0])
    return next(iter(named), None)


def _node_column(graph: Graph, records: Records, besides: tuple[str | None, ...]) -> str:
    """One with a usual name, or else the only one that holds the graph's ids."""

    def holds_ids(name: str) -> bool:
        cells = list({str(row.get(name)) for row in records.rows})
        return bool(np.count_nonzero(graph.name_index.rows_of_ids(cells) >= 0) > len(records.rows) / 2)

    if not find_name(records.columns, NODE_COLUMNS):
        found = [name for name in records.columns if name not in besides and holds_ids(name)]
        if len(found) == 1:
            log.info("%s: the cases are in the column %s.", records.origin, quoted(found[0]))
            return found[0]
    return records.column(*NODE_COLUMNS)


def _with_iso_dates(records: Records, columns: tuple[str | None, ...]) -> Records:
    """The columns are taken together, since one date in either can settle the order of day and month."""
    names = [name for name in columns if name]
    cells = list({str(row[n]) for row in records.rows for n in names if not _is_blank(row.get(n))})
    compact = compact_dates(pa.array([cell.removesuffix(".0") for cell in cells], pa.string()))
    if not (dates := iso_dates(cells) if compact is None else list(map(str, compact.to_pylist()))):
        return records
    iso = dict(zip(cells, dates, strict=True))
    return replace(records, rows=[row | {n: iso.get(str(row.get(n))) for n in names} for row in records.rows])


def _is_blank(cell: object) -> bool:
    return cell is None or str(cell).lower() in ("", "na", "n/a", "nan", "null", "none", "never")


def _time(records: Records, number: int, column: str | None, kinds: set[str]) -> float:
    """A number, or a date as days. A blank is never."""
    cell = records.rows[number].get(column or "")
    if _is_blank(cell):
        return math.inf
    text = str(cell).replace(",", ".") if records.decimal_comma else str(cell)
    try:
        if re.match(r"\d{4}[-/]\d\d[-/]", text):
            moment = dt.datetime.fromisoformat(text.replace("/", "-"))
            kind, value = "date", moment.replace(tzinfo=moment.tzinfo or dt.UTC).timestamp() / 86_400
        else:
            kind, value = "number", float(text)
        if not math.isfinite(value):
            raise ValueError
    except ValueError:
        wanted = "a number or a date as YYYY-MM-DD"
        raise InputError(
            f"{records.place(number)}: {column} must be {wanted}, not {quoted(text[:40])}."
        ) from None
    kinds.add(kind)
    if len(kinds) > 1:
        raise InputError(f"{records.place(number)}: the times mix dates and plain numbers. Use one kind.")
    return value


def snapshot_at(events: Run, interval: int | None) -> tuple[Indices, int]:
    """Who an event table says is infected at the interval, or at its last."""
    last = max(events.snapshots)
    if interval is not None and interval > last:
        log.info(f"The events end at interval {last}, so nothing is taken to have happened since.")
    interval = last if interval is None else interval
    return events.snapshots[min(interval, last)], interval


def as_history(graph: Graph, source: Any, interval_length: float | None = None) -> History:
    if source is None:
        return ()
    if (
        isinstance(source, Sequence)
        and not isinstance(source, str)
        and all(isinstance(r, Run) for r in source)
    ):
        return tuple(source)
    return history_of(graph, read_records(source), interval_length)
