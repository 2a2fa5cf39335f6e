"""Opens a graph, whatever its source."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import build_graph, redirected
from graphwright.graph_tools.graph.disk.cache import cached
from graphwright.graph_tools.graph.disk.folders import is_store
from graphwright.graph_tools.graph.disk.saving import open_store
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io.contents import Contents
from graphwright.graph_tools.io.formats import read_object, read_path
from graphwright.graph_tools.io.options import ReadOptions, read_options

__all__ = ["load", "path_name"]


def load(
    source: str | os.PathLike[str] | Graph | Any,
    *,
    directed: bool | None = None,
    columns: Mapping[str, str | None] | None = None,
    format: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
) -> Graph:
    """A graph from a file, a folder, a store, a NetworkX graph, data frames or LangChain's GraphDocuments.

    `directed` says what a plain table does not. Left out, it is whatever the source states.
    `columns` names the column for any of source, target, relation, id, name and type. `format` overrides
    what the file's name suggests, and `sheet` picks the edges' sheet in a workbook.
    """
    options = read_options(columns, format, sheet, encoding, separator, header)
    if isinstance(source, Graph):
        return redirected(source, _direction("The graph", source.directed, directed), "The graph")
    if not isinstance(source, str | os.PathLike):
        return _built(*read_object(source, options), directed)
    origin = os.fspath(source)
    if not origin or "\0" in origin:
        raise InputError(f"{repr(origin) if origin else 'The empty path'}: no such file or folder.")
    name = path_name(origin)
    if not is_store(Path(name)):
        path, settings = Path(os.path.expanduser(origin)), repr((options, directed))  # noqa: PTH111 (as below)
        return cached(path, settings, lambda: _built(origin, read_path(origin, options), name, directed))
    if options != ReadOptions():
        raise InputError(f"{origin} is a store, whose columns were chosen on import. Leave out the options.")
    graph = open_store(Path(name), name)[0]
    return redirected(graph, _direction(origin, graph.directed, directed), origin)


def path_name(path: str | os.PathLike[str]) -> str:
    """The name of the graph at this path, however the path is spelt. Nothing is read."""
    return os.path.realpath(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises for a file named ~x)


def _built(origin: str, contents: Contents, name: str | None, directed: bool | None) -> Graph:
    directed = _direction(origin, contents.directed, directed)
    return build_graph(contents.nodes, contents.edges, directed=directed, origin=origin, name=name)


def _direction(origin: str, stated: bool | None, wanted: bool | None) -> bool | None:
    if wanted and stated is False:
        raise InputError(f"{origin} is undirected, so its edges have no direction to follow.")
    return stated if wanted is None else wanted
