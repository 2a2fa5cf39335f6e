"""Opens a graph, whatever its source."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from graphwright.graph_tools.build import Edges, Nodes, build_graph
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.readers.contents import Contents
from graphwright.graph_tools.readers.formats import read_object, read_path
from graphwright.graph_tools.readers.options import read_options
from graphwright.graph_tools.store import Graph

__all__ = ["load", "path_name"]


def load(
    source: str | os.PathLike[str] | Graph | Any,
    *,
    directed: bool | None = None,
    columns: Mapping[str, str | None] | None = None,
    format: str | None = None,
    sheet: str | None = None,
) -> Graph:
    """A graph from a file, a folder, a NetworkX graph, data frames or LangChain's GraphDocuments.

    `directed` says what a plain table does not. Left out, it is whatever the source states.
    `columns` names the column for any of source, target, relation, id, name and type. `format` overrides
    what the file's name suggests, and `sheet` picks the edges' sheet in a workbook.
    """
    options = read_options(columns, format, sheet)
    if isinstance(source, Graph):
        if directed in (None, source.directed):
            return source
        origin, contents, name = "The graph", _contents_of(source), source.name
    elif isinstance(source, str | os.PathLike):
        origin = os.fspath(source)
        contents, name = read_path(origin, options), path_name(origin)
    else:
        origin, contents, name = read_object(source, options)
    if directed and contents.directed is False:
        raise InputError(f"{origin} is undirected, so its edges have no direction to follow.")
    directed = contents.directed if directed is None else directed
    return build_graph(contents.nodes, contents.edges, directed=directed, origin=origin, name=name)


def path_name(path: str | os.PathLike[str]) -> str:
    """The name of the graph at this path, however the path is spelt. Nothing is read."""
    return os.path.realpath(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises for a file named ~x)


def _contents_of(graph: Graph) -> Contents:
    types = pa.array(graph.type_names, pa.large_string()).take(graph.node_types)
    relations = pa.array(graph.relation_names, pa.large_string()).take(graph.relations)
    return Contents(
        Nodes(graph.ids, graph.names, types, graph.node_attributes),
        Edges(graph.ids.take(graph.sources), graph.ids.take(graph.targets), relations, graph.edge_attributes),
        graph.directed,
    )
