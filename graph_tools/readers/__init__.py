"""Opens a graph, whatever its source. A new file format is one module and one line in `FORMATS`."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa

from graphwright.graph_tools.build import Edges, Nodes, build_graph
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.readers import graph_tables, networkx
from graphwright.graph_tools.readers.contents import Contents
from graphwright.graph_tools.store import Graph

__all__ = ["load", "path_name"]

# Whether a path is in the format, and its reader. The first that fits is used, so the general ones are last.
FORMATS: tuple[tuple[Callable[[Path], bool], Callable[[Path], Contents]], ...] = (
    (Path.is_dir, graph_tables.read_folder),
    (Path.exists, graph_tables.read_edge_file),
)


def load(source: str | os.PathLike[str] | Graph | Any, *, directed: bool | None = None) -> Graph:
    """A graph from a file, a folder with `edges.*` and optionally `nodes.*`, or a NetworkX graph.

    `directed` says what a plain table does not. Left out, it is whatever the source states.
    """
    if isinstance(source, Graph):
        if directed in (None, source.directed):
            return source
        origin, contents, name = "The graph", _contents_of(source), source.name
    elif isinstance(source, str | os.PathLike):
        origin = os.fspath(source)
        contents, name = _read_path(origin), path_name(origin)
    else:
        origin, contents = "The NetworkX graph", networkx.read_networkx(source)
        name = None if source.name is None else str(source.name) or None
    if directed and contents.directed is False:
        raise InputError(f"{origin} is undirected, so its edges have no direction to follow.")
    directed = contents.directed if directed is None else directed
    return build_graph(contents.nodes, contents.edges, directed=directed, origin=origin, name=name)


def path_name(path: str | os.PathLike[str]) -> str:
    """The name of the graph at this path, however the path is spelt. Nothing is read."""
    return os.path.realpath(os.path.expanduser(path))  # noqa: PTH111 (as below)


def _read_path(name: str) -> Contents:
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises for a file named ~x)
    try:
        for fits, read in FORMATS:
            if name and fits(path):
                return read(path)
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}.") from None
    raise InputError(f"{name or 'The empty path'}: no such file or folder.")


def _contents_of(graph: Graph) -> Contents:
    types = pa.array(graph.type_names, pa.large_string()).take(graph.node_types)
    relations = pa.array(graph.relation_names, pa.large_string()).take(graph.relations)
    return Contents(
        Nodes(graph.ids, graph.names, types, graph.node_attributes),
        Edges(graph.ids.take(graph.sources), graph.ids.take(graph.targets), relations, graph.edge_attributes),
        graph.directed,
    )
