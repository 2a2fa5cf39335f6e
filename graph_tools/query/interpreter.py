"""Runs programs on a graph."""

from __future__ import annotations

import threading
from collections import Counter, OrderedDict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import present
from graphwright.graph_tools.query.allowance import ask_for_more, in_turn, share
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.operations.tables import whole
from graphwright.graph_tools.query.program import Program, call
from graphwright.graph_tools.query.results import (
    Links,
    Nodes,
    Read,
    Result,
    Table,
    Trails,
    Values,
    nodes_behind,
)
from graphwright.graph_tools.stopping import check_stop

MEGABYTES = 500
_BYTES_PER_EDGE = 200
"""On a large graph the limit is this instead, which allows eight hops over every edge in both directions."""
_NEGLIGIBLE = 4096
_MADE_FROM = ("parent", "context", "inputs", "traced")

Held = dict[int, Any]
"""The arrays that a result keeps alive, by their identity, since results share them."""


class Interpreter:
    """Recent results are kept, but only as a cache: any process can recompute one from its program."""

    def __init__(self, graph: Graph, remember: int = 256) -> None:
        self.graph = graph.unified
        self._most = max(MEGABYTES * 1_000_000, _BYTES_PER_EDGE * graph.edge_count)
        self._recent = _Recent(remember, self._most)

    def run(self, program: Program) -> Result:
        """Every step's result is kept as evidence, so there is a limit on them all together."""
        return in_turn(lambda: self._run(program, {})[0])

    def _run(self, program: Program, so_far: Held) -> tuple[Result, Held]:
        if (known := self._recent.get(program)) is None:
            arguments = list(program.arguments)
            held: Held = {}
            for at, argument in enumerate(arguments):
                if isinstance(argument, Program):
                    arguments[at], more = self._run(argument, so_far)
                    held |= more
            check_stop()
            result = self._apply(program, arguments)
            held |= {id(array): array for array in _arrays(result) if array.nbytes > _NEGLIGIBLE}
            self._recent.add(program, known := (result, held))
        so_far |= known[1]
        if sum(array.nbytes for array in so_far.values()) > self._most * share():
            ask_for_more()
            raise ProgramError(
                f"The program's steps would hold more than {self._most // 1_000_000:,} MB together, "
                "which is the limit. Narrow its sets sooner, or use reachable to go many steps."
            )
        return known

    def _apply(self, program: Program, arguments: list[Any]) -> Result:
        operation = OPERATIONS[program.operation]
        for at, parameter in enumerate(operation.parameters):
            if parameter.kind in ("type", "relation", "attribute") and arguments[at] is not None:
                arguments[at] = self.graph.spelling(parameter.kind, arguments[at])
        if not operation.takes_tables:
            arguments = [_as_values(a) if isinstance(a, Table) else a for a in arguments]
        result: Result = operation.run(self.graph, *arguments)
        return result


class _Recent:
    """The results last used, up to a number and a size."""

    def __init__(self, count: int, size: int) -> None:
        self._count, self._room, self._lock = count, size, threading.Lock()
        self._results: OrderedDict[Program, tuple[Result, Held]] = OrderedDict()
        self._users: Counter[int] = Counter()

    def get(self, program: Program) -> tuple[Result, Held] | None:
        with self._lock:
            if known := self._results.get(program):
                self._results.move_to_end(program)
            return known

    def add(self, program: Program, known: tuple[Result, Held]) -> None:
        with self._lock:
            if self._results.setdefault(program, known) is not known:
                return
            self._room -= sum(array.nbytes for key, array in known[1].items() if key not in self._users)
            self._users.update(known[1].keys())
            while len(self._results) > self._count or self._room < 0:
                for key, array in self._results.popitem(last=False)[1][1].items():
                    self._users[key] -= 1
                    if not self._users[key]:
                        del self._users[key]
                        self._room += array.nbytes


def _arrays(part: object) -> Iterator[Any]:
    """A result's own arrays. What it was made from has been counted already."""
    if isinstance(part, np.ndarray | pa.Array | pa.Table):
        yield part
    elif isinstance(part, tuple):
        for item in part:
            yield from _arrays(item)
    elif isinstance(part, Nodes | Values | Table | Links | Read | Trails):
        yield from _arrays(tuple(value for name, value in vars(part).items() if name not in _MADE_FROM))


def _as_values(table: Table) -> Values:
    if table.data.num_columns > 1:
        raise ProgramError("This cannot take a table of several columns. Use sql on it, or nodes_in.")
    return Values(present(whole(table).column(0).combine_chunks())[1], nodes_behind(table))


def program_for(graph: Graph, node: int) -> Program:
    """The most readable program that retrieves exactly this node, with no guessing."""
    row = np.array([node])
    [name], [node_id], [node_type] = graph.names_of(row), graph.ids_of(row), graph.types_of(row)
    if 0 < len(name) <= 200:
        for narrowed in (None, node_type):
            match = graph.name_index.find(name, narrowed)
            if match.exact and match.nodes.tolist() == [node]:
                return call("retrieve", name, narrowed)
    return call("retrieve", node_id)
