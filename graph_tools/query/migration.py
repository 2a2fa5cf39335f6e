"""Reads a stored program in the terms of the graph as it is read today.

A file that an earlier release read without types or relations may now have them. TinkerPop's
`labelV` and `labelE`, which were attributes, are its types and relations. RDF's types, relations and
attributes went by their codes, and now go by their labels.
"""

from __future__ import annotations

import re
from typing import Any

from graphwright.graph_tools.graph.build import DEFAULT_RELATION, DEFAULT_TYPE
from graphwright.graph_tools.graph.names import normalise
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.operations.attributes import EDGE_RELATION, attribute_names
from graphwright.graph_tools.query.program import Program, call, parse

_FORMER = {
    ("type", DEFAULT_TYPE): None,
    ("relation", DEFAULT_RELATION): None,
    ("attribute", "labelV"): "type",
    ("attribute", "edge.labelE"): EDGE_RELATION,
}
_COLUMNS = {"labelv": "nodes", "labele": "edges"}


def read_stored(graph: Graph, text: str) -> Program:
    return _migrated(graph.unified, parse(text))


def current_name(graph: Graph, kind: str, name: str) -> str | None:
    """None for a default type or relation that the graph no longer has. It stood for them all."""
    graph = graph.as_written
    known = {"type": graph.type_names, "relation": graph.relation_names}.get(kind) or attribute_names(graph)
    if name in known:
        return name
    if (kind, name) in _FORMER:
        return _FORMER[kind, name]
    coded = graph.name_index.by_code.rows(normalise([name])[0].as_py())
    return next((label for label in graph.names_of(coded[:10]) if label in known), name)


def _migrated(graph: Graph, program: Program) -> Program:
    arguments: list[Any] = []
    for parameter, value in zip(OPERATIONS[program.operation].parameters, program.arguments, strict=True):
        if isinstance(value, Program):
            value = _migrated(graph, value)
        elif value is not None and parameter.kind in ("type", "relation", "attribute"):
            value = current_name(graph, parameter.kind, value)
        arguments.append(value)
    if program.operation == "sql" and re.search("|".join(_COLUMNS), arguments[0], re.IGNORECASE):
        arguments[0] = _migrated_query(graph, arguments[0])
    return call(program.operation, *arguments)


def _migrated_query(graph: Graph, text: str) -> str:
    """In the table of one type or relation, its label is a constant."""
    from sqlglot import exp
    from sqlglot.optimizer.scope import traverse_scope

    from graphwright.graph_tools.query.sql.catalogs import catalog_of
    from graphwright.graph_tools.query.sql.checking import parse_query, written

    if any(name.lower() in _COLUMNS for name in (*graph.node_attributes, *graph.edge_attributes)):
        return text
    query, catalog, changed = parse_query(text), catalog_of(graph), False
    for scope in traverse_scope(query):
        for column in scope.columns:
            labels = [
                view.label
                for alias, table in scope.sources.items()
                if isinstance(table, exp.Table) and column.table.lower() in ("", alias.lower())
                if (view := catalog.find(table.name)) and view.holds == _COLUMNS.get(column.name.lower())
            ]
            if len(labels) == 1:
                label, changed = exp.cast(exp.Literal.string(labels[0]), "text"), True
                column.replace(label.as_(column.name) if isinstance(column.parent, exp.Select) else label)
    return written(query) if changed else text
