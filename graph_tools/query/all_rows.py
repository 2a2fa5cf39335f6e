"""The whole of a result that is too long for an answer to hold, a part at a time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.grading import rows_in
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.operations.tables import whole
from graphwright.graph_tools.query.program import parse
from graphwright.graph_tools.query.results import (
    ANSWER_LIMIT,
    Nodes,
    Result,
    Table,
    Values,
    answer_of,
    rows_of,
    table_of,
)


def may_be_cut(answer: Mapping[str, Any]) -> bool:
    """A plain list has no total, so one that is exactly at the limit counts."""
    table = answer["table"]
    return bool(table["total"] > len(table["rows"]) if table else len(answer["answer"]) >= ANSWER_LIMIT)


def all_rows(graph: Graph, answer: Mapping[str, Any]) -> Iterator[Sequence[Any]]:
    """The answer's table, or else its items as one column. Its program runs again if they were cut."""
    if not may_be_cut(answer):
        yield from rows_in(answer)
    elif not answer["table"]:
        yield from ([item] for item in all_items(graph, answer))
    elif isinstance(result := _replayed(graph, answer), Table):
        for part in _parts(result):
            yield from rows_of(part)
    else:
        assert isinstance(result, Values) and result.owners is not None
        for rows in _slices(len(result)):
            table = table_of(graph, replace(result, values=result.values[rows], owners=result.owners[rows]))
            yield from rows_of(table[0]) if table else ()


def all_items(graph: Graph, answer: Mapping[str, Any]) -> Iterator[str]:
    """All that the field `answer` would hold without a limit."""
    result = _replayed(graph, answer)
    if isinstance(result, Table):
        pieces: Iterator[Result] = (replace(result, data=part) for part in _parts(result))
    elif isinstance(result, Nodes):
        pieces = (Nodes(result.members[part]) for part in _slices(len(result)))
    else:
        values = result.values if result.name == "count" else pc.unique(result.values)
        pieces = (replace(result, values=values[part]) for part in _slices(len(values)))
    for piece in pieces:
        yield from answer_of(graph, piece)


def _replayed(graph: Graph, answer: Mapping[str, Any]) -> Result:
    return Interpreter(graph).run(parse(answer["program"]))


def _parts(table: Table) -> Iterator[pa.Table]:
    yield from table.parts() if table.parts else [whole(table)]


def _slices(size: int) -> Iterator[slice]:
    return (slice(start, start + ANSWER_LIMIT) for start in range(0, size, ANSWER_LIMIT))
