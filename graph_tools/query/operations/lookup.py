"""Where programs start: one node by its name, or all nodes of a type."""

from __future__ import annotations

import numpy as np

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.operations.base import (
    TYPE,
    Operation,
    Parameter,
    known_type,
    listed,
    quoted,
)
from graphwright.graph_tools.query.results import Nodes
from graphwright.graph_tools.text import bare

_SHOWN = 8


class Unresolved(ProgramError):
    """A text does not name exactly one node."""

    def __init__(self, graph: Graph, text: str, nodes: Indices, *, ambiguous: bool, advice: str = "") -> None:
        self.status = "ambiguous" if ambiguous else "not_found"
        shown, text = nodes[:_SHOWN], text if len(text) <= 200 else text[:199] + "…"
        self.suggestions = [
            {"id": node_id, "name": name, "type": graph.type_names[code]}
            for node_id, name, code in zip(
                graph.ids_of(shown), graph.names_of(shown), graph.node_types[shown], strict=True
            )
        ]
        if ambiguous:
            options = "; ".join(_introduce(graph, int(node)) for node in shown)
            message = (
                f"{quoted(text)} is ambiguous: it fits {len(nodes):,} nodes. Name one by its id: {options}."
            )
        else:
            nearest = ", ".join(quoted(option["name"][:100]) for option in self.suggestions)
            message = f"{quoted(text)} was not found in the graph. The nearest names are {nearest or 'none'}."
        super().__init__(message + advice)


def _introduce(graph: Graph, node: int) -> str:
    """A node with enough about it to tell it from its namesakes."""
    facts = [*map(bare, graph.types_at(node)), f"id {quoted(graph.ids[node].as_py())}"]
    filled = [(name, column[node].as_py()) for name, column in graph.node_attributes.items()]
    facts += [f"{bare(name)} {quoted(str(value)[:40])}" for name, value in filled if value is not None][:2]
    return f"{quoted(graph.names[node].as_py()[:100])} ({', '.join(facts)}, {graph.degrees[node]:,} edges)"


def retrieve(graph: Graph, text: str, node_type: str | None) -> Nodes:
    if node_type is not None:
        known_type(graph, node_type)
    nodes = graph.name_index.find(text, node_type).nodes
    if len(nodes) > 1:
        raise Unresolved(graph, text, nodes, ambiguous=True)
    if not len(nodes):
        nearest = graph.name_index.nearest(text, node_type)
        advice = "" if node_type is None else _other_types(graph, text)
        raise Unresolved(graph, text, nearest, ambiguous=False, advice=advice)
    return Nodes(nodes)


def _other_types(graph: Graph, text: str) -> str:
    match = graph.name_index.find(text)
    if not match.exact or not len(match.nodes):
        return ""
    return (
        f" Only one type was searched; the name exists with type {listed(graph.all_types_of(match.nodes))}."
    )


def all_nodes(graph: Graph, node_type: str | None) -> Nodes:
    if node_type is None:
        return Nodes(np.arange(graph.node_count))
    return Nodes(graph.nodes_of_type(known_type(graph, node_type)))


OPERATIONS = (
    Operation(
        "retrieve",
        "Find one node by its id or name. Near spellings and meanings are tried too.",
        (Parameter("text", "text", "The node's id or name."), TYPE),
        retrieve,
    ),
    Operation("nodes", "All nodes, or all of one type.", (TYPE,), all_nodes),
)
