"""Opens a graph, whatever its source."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from graphwright.graph_tools.addresses import is_address, without_password
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import build_graph, redirected
from graphwright.graph_tools.graph.disk.cache import cached
from graphwright.graph_tools.graph.disk.folders import is_store
from graphwright.graph_tools.graph.disk.saving import open_store
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io.contents import Contents
from graphwright.graph_tools.io.decoding import read_text
from graphwright.graph_tools.io.formats import read_object, read_path
from graphwright.graph_tools.io.options import MappingFile, ReadOptions, read_options

__all__ = ["LOADED_WITH", "load", "path_name"]

LOADED_WITH: WeakKeyDictionary[Graph, dict[str, Any]] = WeakKeyDictionary()
"""The arguments of `load` that would read a graph again. They hold no password."""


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
    mapping: str | os.PathLike[str] | None = None,
) -> Graph:
    """A graph from a file, a folder, a database, a store, a NetworkX graph, data frames or GraphDocuments.

    `directed` says what a plain table does not. Left out, it is whatever the source states.
    `columns` names the column for any of source, target, relation, id, name and type. `format` overrides
    what the file's name suggests, and `sheet` picks the edges' sheet in a workbook. `encoding`, `separator`
    and `header` say how a table is saved. `mapping` is a file that says how related tables make a graph.
    """
    mapping = None if mapping is None else path_name(mapping)
    stated = None if mapping is None else MappingFile(mapping, read_text(Path(mapping)).decode())
    options = read_options(columns, format, sheet, encoding, separator, header, stated)
    if isinstance(source, Graph):
        return redirected(source, _direction("The graph", source.directed, directed), "The graph")
    if not isinstance(source, str | os.PathLike):
        return _built(*read_object(source, options), directed)
    origin = without_password(os.fspath(source))
    if not origin or "\0" in origin:
        raise InputError(f"{repr(origin) if origin else 'The empty path'}: no such file or folder.")
    name = path_name(origin)
    if is_store(Path(name)):
        if options != ReadOptions():
            raise InputError(
                f"{origin} is a store, whose columns were chosen on import. Leave out the options."
            )
        graph = open_store(Path(name), name)[0]
        return redirected(graph, _direction(origin, graph.directed, directed), origin)
    path, settings = Path(os.path.expanduser(origin)), repr((options, directed))  # noqa: PTH111 (as below)
    graph = cached(path, settings, lambda: _built(origin, read_path(origin, options), name, directed))
    how = {"format": format, "sheet": sheet, "encoding": encoding, "separator": separator, "header": header}
    LOADED_WITH[graph] = {
        "source": name,
        "directed": directed,
        "columns": dict(columns or {}),
        "mapping": mapping,
        **how,
    }
    return graph


def path_name(path: str | os.PathLike[str]) -> str:
    """The name of the graph at this path or address, however it is spelt. Nothing is read."""
    if is_address(os.fspath(path)):
        return without_password(os.fspath(path))
    return os.path.realpath(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises for a file named ~x)


def _built(origin: str, contents: Contents, name: str | None, directed: bool | None) -> Graph:
    directed = _direction(origin, contents.directed, directed)
    graph = build_graph(contents.nodes, contents.edges, directed=directed, origin=origin, name=name)
    return replace(graph, tables=contents.tables) if contents.tables else graph


def _direction(origin: str, stated: bool | None, wanted: bool | None) -> bool | None:
    if wanted and stated is False:
        raise InputError(f"{origin} is undirected, so its edges have no direction to follow.")
    return stated if wanted is None else wanted
