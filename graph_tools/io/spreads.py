"""Records of spreads: flow tables of snapshots, and event tables of who was infected when."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting.records import MAX_INTERVAL, Direction, History, Query, Run, rows_of
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io.case_statuses import status_columns, verdicts
from graphwright.graph_tools.io.contents import find_name
from graphwright.graph_tools.io.line_lists import LineList, case_table, own_records
from graphwright.graph_tools.io.records import COLUMNS, NODE_COLUMNS, Records, read_records
from graphwright.graph_tools.progress import log
from graphwright.graph_tools.query.operations.base import quoted

_PYTHON_LIST = re.compile(r"\[\s*('[^'\"\\]*'\s*,?\s*)+\]")


def node_list(graph: Graph, rows: Indices) -> str:
    return json.dumps(graph.ids_of(rows), ensure_ascii=False)


def id_list(ids: object, what: str) -> Iterable[object]:
    if isinstance(ids, str) or not isinstance(ids, Iterable):
        raise InputError(f"{what} must be a list of ids, such as [{ids!r}].")
    return ids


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


def infected_in(records: Records, how: LineList | None = None) -> list[Any]:
    """The ids in a table of who is infected now."""
    how = how or LineList()
    column, status = (
        records.column(*filter(None, [how.columns.get("node")]), *NODE_COLUMNS),
        how.columns.get("status"),
    )
    statuses = (
        status_columns(records) if status is None else [] if status == "none" else [records.column(status)]
    )
    said = verdicts(records, statuses, how.cases)
    return [
        row[column]
        for row, case in zip(records.rows, said >= 0, strict=True)
        if case and row.get(column) is not None
    ]


def snapshot_at(events: Run, interval: int | None) -> tuple[Indices, int]:
    """Who an event table says is infected at the interval, or at its last."""
    last = max(events.snapshots)
    if interval is not None and interval > last:
        log.info(f"The events end at interval {last}, so nothing is taken to have happened since.")
    interval = last if interval is None else interval
    return events.snapshots[min(interval, last)], interval


def as_history(graph: Graph, source: Any, interval_length: float | None = None) -> History:
    """`LineList()` stands for the graph's own nodes, and is no history if they have no onsets."""
    if source is None:
        return ()
    if (
        isinstance(source, Sequence)
        and not isinstance(source, str)
        and all(isinstance(r, Run) for r in source)
    ):
        return tuple(source)
    how = source if isinstance(source, LineList) else LineList(source)
    records = own_records(graph, how) if how.source is None else read_records(how.source)
    if records is None:
        return ()
    if any(find_name(records.columns, [name]) for name in COLUMNS[1:]):
        return _from_snapshots(graph, records)
    if not records.rows:
        if not records.columns:
            return ()
        raise InputError(f"{records.origin}: there are no cases, as the table has no rows.")
    own = how.source is None or (
        isinstance(how.source, str | Path) and str(Path(how.source).resolve()) == graph.name
    )
    run = case_table(graph, records, how, own=own).run(interval_length)
    assert run.clock is not None
    unit = (" day" if run.clock.length == 1 else " days") * run.clock.dated
    log.info(f"The cases lie in intervals 0 to {max(run.snapshots):,}, each {run.clock.length:g}{unit} long.")
    return (run,)
