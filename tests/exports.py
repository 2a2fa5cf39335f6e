"""A graph as NetworkX has it, to compare with what was read."""

import networkx as nx
import numpy as np


def to_networkx(graph):
    """A MultiDiGraph, or a MultiGraph if undirected. Nodes have `name` and `type`, and edges `relation`.

    A node with several types lists them in `labels`, or in `types` if it came from RDF.
    """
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


def _lists(cell, labels):
    return isinstance(cell, list) and set(labels) <= set(cell)


def _put(data, **roles):
    """An attribute that is already called `type`, say, is kept as `own_type`."""
    for key, value in roles.items():
        if data.get(key, value) != value:
            data[f"own_{key}"] = data[key]
        data[key] = value


def _rows(columns, count):
    rows = [{} for _ in range(count)]
    for name, column in columns.items():
        for row, value in zip(rows, column.to_pylist(), strict=True):
            if value is not None:
                row[name] = value
    return rows
