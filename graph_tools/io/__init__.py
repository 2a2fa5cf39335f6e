"""Opens a graph, whatever its source."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from graphwright.graph_tools.addresses import is_address, without_password
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import build_graph, redirected
from graphwright.graph_tools.graph.disk.cache import cached
from graphwright.graph_tools.graph.disk.folders import is_store
from graphwright.graph_tools.graph.disk.sources import open_current
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io.contents import Contents
from graphwright.graph_tools.io.decoding import read_text
from graphwright.graph_tools.io.formats import read_object, read_path
from graphwright.graph_tools.io.notes import taking_notes
from graphwright.graph_tools.io.options import (
    ASSUMED,
    MappingFile,
    ReadOptions,
    known_assumptions,
    read_options,
)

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
    assume: str | Sequence[str] | None = None,
) -> Graph:
    """A graph from a file, a folder, a database, a store, a NetworkX graph, data frames or GraphDocuments.

    `directed` says what a plain table does not. Left out, it is whatever the source states.
    `columns` names the column for any of source, target, relation, id, name and type. `format` overrides
    what the file's name suggests, and `sheet` picks the edges' sheet in a workbook. `encoding`, `separator`
    and `header` say how a table is saved. `mapping` is a file that says how related tables make a graph.
    `assume` answers a question at which the load stopped, such as "totals": the error gives the choices.
    """
    mapping = None if mapping is None else path_name(mapping)
    stated = None if mapping is None else MappingFile(mapping, read_text(Path(mapping)).decode())
    options = read_options(columns, format, sheet, encoding, separator, header, stated)
    answers = known_assumptions(assume)
    if isinstance(source, Graph):
        return redirected(source, _direction("The graph", source.directed, directed))
    if not isinstance(source, str | os.PathLike):
        return _built(lambda: read_object(source, options), directed, answers)
    origin = without_password(os.fspath(source))
    if not origin or "\0" in origin:
        raise InputError(f"{repr(origin) if origin else 'The empty path'}: no such file or folder.")
    name = path_name(origin)
    if is_store(Path(name)):
        if options != ReadOptions():
            raise InputError(
                f"{origin} is a store, whose columns were chosen on import. Leave out the options."
            )
        graph = open_current(Path(name))
        return redirected(graph, _direction(origin, graph.directed, directed))
    path, settings = Path(os.path.expanduser(origin)), repr((options, directed, answers))  # noqa: PTH111

    def read() -> tuple[str, Contents, str]:
        return origin, read_path(origin, options), name

    graph = cached(path, settings, lambda: _built(read, directed, answers, path))
    how = {"format": format, "sheet": sheet, "encoding": encoding, "separator": separator, "header": header}
    LOADED_WITH[graph] = {
        "source": name,
        "directed": directed,
        "columns": dict(columns or {}),
        "mapping": mapping,
        **how,
        **({"assume": list(answers)} if answers else {}),
    }
    return graph


def path_name(path: str | os.PathLike[str]) -> str:
    """The name of the graph at this path or address, however it is spelt. Nothing is read."""
    if is_address(os.fspath(path)):
        return without_password(os.fspath(path))
    return os.path.realpath(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises for a file named ~x)


def _built(
    read: Callable[[], tuple[str, Contents, str | None]],
    directed: bool | None,
    answers: tuple[str, ...],
    path: Path | None = None,
) -> Graph:
    token = ASSUMED.set(answers)
    try:
        with taking_notes() as taken:
            origin, contents, name = read()
    finally:
        ASSUMED.reset(token)
    directed = _direction(origin, contents.directed, directed)
    graph = build_graph(contents.nodes, contents.edges, directed=directed, origin=origin, name=name)
    notes = (*taken.choices, *contents.notes, *graph.notes, *(taken.unread_in(path) if path else ()))
    return replace(graph, tables=contents.tables, source_data=contents.source_data, notes=notes)


def _direction(origin: str, stated: bool | None, wanted: bool | None) -> bool | None:
    if wanted and stated is False:
        raise InputError(f"{origin} is undirected, so its edges have no direction to follow.")
    return stated if wanted is None else wanted
