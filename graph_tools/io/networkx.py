"""Reads a NetworkX graph."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import EdgeColumns, counted
from graphwright.graph_tools.io.contents import Contents, describe_nodes
from graphwright.graph_tools.io.elements import relation_name
from graphwright.graph_tools.io.labels import captioned, labelled
from graphwright.graph_tools.io.objects import column_of, text_column, valid_text
from graphwright.graph_tools.io.options import ReadOptions


def read_networkx(graph: Any, options: ReadOptions) -> Contents:
    import networkx as nx

    if not isinstance(graph, nx.Graph):
        raise InputError(
            "A graph is a path, a NetworkX graph, an edge frame, a (nodes, edges) pair of frames or "
            f"GraphDocuments, and this is a {type(graph).__name__}."
        )
    ids = _ids(list(graph))
    columns = _columns([data for _, data in graph.nodes(data=True)])
    nodes = describe_nodes(
        pa.array(ids.values(), pa.large_string()),
        columns,
        text=lambda name: text_column(columns[name]),
        typed=lambda name: column_of(columns[name]),
        options=options,
    )
    nodes = labelled(captioned(nodes, columns, options), columns, options)
    longer = [text for node, text in ids.items() if text != valid_text(str(node))]
    notes = tuple(
        f"A longer id, such as {text!r}, went to {counted(len(longer), 'node')} whose text is another's."
        for text in longer[:1]
    )
    return Contents(nodes, _edges(graph, ids, options), graph.is_directed(), notes=notes)


def _ids(nodes: list[Hashable]) -> dict[Hashable, str]:
    """Each node's `str()`, with its class added where two nodes, such as 1 and "1", would share that."""
    ids = {node: valid_text(str(node)) for node in nodes}
    taken = Counter(ids.values())
    clashing = [node for node in nodes if taken[ids[node]] > 1 and type(node) is not str]
    for node in clashing:
        stem = f"{ids[node]} ({type(node).__name__})"
        ids[node] = stem
        while taken[ids[node]]:
            taken[stem] += 1
            ids[node] = f"{stem} {taken[stem]}"
        taken[ids[node]] += 1
    return ids


def _edges(graph: Any, ids: Mapping[Hashable, str], options: ReadOptions) -> EdgeColumns:
    edges = list(graph.edges(keys=True, data=True) if graph.is_multigraph() else graph.edges(data=True))
    columns = _columns([edge[-1] for edge in edges])
    relation = relation_name(columns, options)
    relations = columns.pop(relation) if relation else [None] * len(edges)
    if graph.is_multigraph():
        # NetworkX numbers parallel edges itself, so a key that is text was chosen to mean something.
        keys = [edge[2] if isinstance(edge[2], str) else None for edge in edges]
        if relation is None:
            relations = keys
        elif any(key not in (None, str(name)) for key, name in zip(keys, relations, strict=True)):
            columns.setdefault("key", keys)
    sources, targets = (pa.array([ids[edge[end]] for edge in edges], pa.large_string()) for end in (0, 1))
    return EdgeColumns(
        sources, targets, text_column(relations), {k: column_of(v) for k, v in columns.items()}
    )


def _columns(rows: Sequence[Mapping[Hashable, Any]]) -> dict[str, list[Any]]:
    columns = {}
    for key in dict.fromkeys(key for row in rows for key in row):
        name = valid_text(str(key))
        while name in columns:
            name += f" ({type(key).__name__})"
        columns[name] = [row.get(key) for row in rows]
    return columns
