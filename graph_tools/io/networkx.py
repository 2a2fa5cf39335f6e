"""NetworkX graphs in and out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import EdgeColumns, counted
from graphwright.graph_tools.graph.store import Graph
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


def to_networkx(graph: Graph) -> Any:
    """A MultiDiGraph, or a MultiGraph if undirected. Nodes have `name` and `type`, and edges `relation`.

    A node with several types lists them in `labels`, or in `types` if it came from RDF.
    """
    import networkx as nx

    result = nx.MultiGraph() if graph.directed is False else nx.MultiDiGraph()
    ids = graph.ids.to_pylist()
    nodes = _rows(graph.node_attributes, graph.node_count)
    for data, name, code in zip(nodes, graph.names.to_pylist(), graph.node_types, strict=True):
        _put(data, name=name, type=graph.type_names[code])
    if len(graph.other_types):
        for data, labels in zip(nodes, graph.type_lists(np.arange(len(ids))).to_pylist(), strict=True):
            if labels[1:] and not any(_lists(data.get(key), labels) for key in ("labels", "types")):
                _put(data, labels=labels)
    result.add_nodes_from(zip(ids, nodes, strict=True))
    edges = _rows(graph.edge_attributes, graph.edge_count)
    for data, code in zip(edges, graph.relations, strict=True):
        _put(data, relation=graph.relation_names[code])
    result.add_edges_from(
        (ids[source], ids[target], data)
        for source, target, data in zip(graph.sources, graph.targets, edges, strict=True)
    )
    result.add_edges_from(
        (ids[graph.targets[row]], ids[graph.sources[row]], edges[row]) for row in graph.two_way
    )
    return result


def _lists(cell: Any, labels: list[str]) -> bool:
    return isinstance(cell, list) and set(labels) <= set(cell)


def _put(data: dict[str, Any], **roles: Any) -> None:
    """An attribute that is already called `type`, say, is kept as `own_type`."""
    for key, value in roles.items():
        if data.get(key, value) != value:
            data[f"own_{key}"] = data[key]
        data[key] = value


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


def _rows(columns: Mapping[str, pa.Array], count: int) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [{} for _ in range(count)]
    for name, column in columns.items():
        for row, value in zip(rows, column.to_pylist(), strict=True):
            if value is not None:
                row[name] = value
    return rows
