"""Data frames and LangChain's GraphDocuments. They are told by their shape, so no library is imported."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from graphwright.graph_tools.io.contents import ID, Contents, find_name
from graphwright.graph_tools.io.elements import Elements
from graphwright.graph_tools.io.graph_tables import contents_of_tables
from graphwright.graph_tools.io.objects import id_text
from graphwright.graph_tools.io.options import ReadOptions
from graphwright.graph_tools.io.text_table import TextTable
from graphwright.graph_tools.io.typed_tables import distinct_names, table_of_arrow, table_of_columns


def is_frame(source: Any) -> bool:
    return hasattr(source, "columns") and (hasattr(source, "iloc") or hasattr(source, "__arrow_c_stream__"))


def is_document(source: Any) -> bool:
    return hasattr(source, "nodes") and hasattr(source, "relationships")


def read_frames(nodes: Any, edges: Any, options: ReadOptions) -> Contents:
    listed = None if nodes is None else _table(nodes, "The node frame", holds_nodes=not options.id)
    return contents_of_tables(listed, _table(edges, "The edge frame", holds_nodes=False), options)


def _table(frame: Any, origin: str, holds_nodes: bool) -> TextTable:
    if not hasattr(frame, "iloc"):
        return table_of_arrow(origin, pa.table(frame))
    names = distinct_names(frame.columns, origin)
    columns = {name: _cells(frame.iloc[:, at]) for at, name in enumerate(names)}
    index = frame.index
    levels = {
        str(n): _cells(index.get_level_values(n)) for n in index.names if n is not None and n not in names
    }
    # An unnamed index of numbers may be only what filtering left, so it is never taken for the ids.
    unnamed = not levels and index.nlevels == 1 and index.dtype.kind not in "iu"
    if holds_nodes and unnamed and not find_name(names, ID):
        levels = {"id": _cells(index)}
    return table_of_columns(origin, levels | columns)


def _cells(series: Any) -> Any:
    if (categories := getattr(series.dtype, "categories", None)) is not None:
        # What `pandas.cut` gives are ranges, which go by their spelling.
        series = series.astype(object) if categories.dtype.name.startswith("interval") else series
    if series.dtype != object and not series.dtype.name.startswith("interval"):
        try:
            cells = pa.array(series, from_pandas=True)
            return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
        except (pa.ArrowException, TypeError, UnicodeError):
            pass  # Complex numbers and the like are spelt one by one.
    return [None if gone else cell for cell, gone in zip(series.tolist(), series.isna(), strict=True)]


def read_documents(documents: Sequence[Any], options: ReadOptions) -> Contents:
    """Documents mention one entity many times, so its mentions are merged.

    The first value of a property wins, and any that differ are listed beside it, as in `other_age`.
    """
    links = [link for document in documents for link in document.relationships]
    mentions = [node for document in documents for node in document.nodes]
    mentions += [end for link in links for end in (link.source, link.target)]
    # "Node" is what LangChain puts when no type is given.
    kinds: dict[str | None, dict[str, None]] = {}
    for node in mentions:
        kinds.setdefault(id_text(node.id), {}).update({} if node.type == "Node" else {node.type: None})

    def identity(node: Any) -> tuple[str | None, str | None]:
        """As in Neo4j, one id under two types is two nodes."""
        name = id_text(node.id)
        kind = next(iter(kinds[name]), None) if node.type == "Node" else node.type
        return f"{name} ({kind})" if name and len(kinds[name]) > 1 else name, kind

    merged: dict[tuple[str | None, str | None], dict[str, Any]] = {}
    for node in mentions:
        row = merged.setdefault(identity(node), {})
        for key, value in node.properties.items():
            if row.get(key) is None:
                row[key] = value
            elif value not in (None, row[key], *row.get(f"other_{key}", ())):
                row[f"other_{key}"] = [*row.get(f"other_{key}", ()), value]
        if len(kinds[id_text(node.id)]) > 1:
            row.setdefault("name", id_text(node.id))
    found = Elements("The GraphDocuments")
    for (key, kind), row in merged.items():
        found.node(key, row, kind)
    for link in links:
        found.edge(identity(link.source)[0], identity(link.target)[0], link.properties, link.type)
    return found.contents(options, True)
