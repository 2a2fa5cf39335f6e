"""Runs programs on a graph."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.build import DEFAULT_RELATION, DEFAULT_TYPE
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import present
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.operations.tables import whole
from graphwright.graph_tools.query.program import Program, call
from graphwright.graph_tools.query.results import Result, Table, Values, nodes_behind


class Interpreter:
    """Recent results are kept, but only as a cache: any process can recompute one from its program."""

    def __init__(self, graph: Graph, remember: int = 256) -> None:
        self.graph = graph.unified
        self.run = lru_cache(remember)(self._run)

    def _run(self, program: Program) -> Result:
        operation = OPERATIONS[program.operation]
        arguments = [self.run(a) if isinstance(a, Program) else a for a in program.arguments]
        for at, parameter in enumerate(operation.parameters):
            if parameter.kind in ("type", "relation", "attribute") and arguments[at] is not None:
                arguments[at] = self._label(parameter.kind, arguments[at])
        if not operation.takes_tables:
            arguments = [_as_values(a) if isinstance(a, Table) else a for a in arguments]
        result: Result = operation.run(self.graph, *arguments)
        return result

    def _label(self, kind: str, name: str) -> str | None:
        """A default name means any, in a program that was written when the graph was read without these labels."""
        lacks_type = (kind, name) == ("type", DEFAULT_TYPE) and name not in self.graph.type_names
        lacks_relation = (kind, name) == (
            "relation",
            DEFAULT_RELATION,
        ) and name not in self.graph.relation_names
        return None if lacks_type or lacks_relation else self.graph.spelling(kind, name)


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
