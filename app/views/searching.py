"""Finds nodes for the page, by id, name or any of their text."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from typing_extensions import TypedDict

from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices
from graphwright.graph_tools.graph.names import SCAN_LIMIT, normalise
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.previews import clip
from graphwright.views.scenes import Node, nodes_at

_PAGE = 20
_SCANNED_BYTES = 300_000_000
"""Longer columns of text are not searched, since each keystroke would wait for them."""


class Match(Node):
    text: str
    """Some of its text, from where the words stand in it."""


class Matches(TypedDict):
    nodes: list[Match]
    total: int


def search(graph: Graph, text: str, among: Indices | None = None, skip: int = 0) -> Matches:
    """Exact ids and names come first. With no text, all nodes match."""
    text, index = text.strip().encode(errors="replace").decode(), graph.name_index
    columns = [
        c
        for c in graph.node_attributes.values()
        if pa.types.is_large_string(c.type) and c.nbytes < _SCANNED_BYTES
    ]
    rows: Indices = np.arange(graph.node_count)
    if text:
        key = str(normalise([text])[0].as_py())
        large = graph.node_count > SCAN_LIMIT
        found = [index.by_id.rows(text), index.by_name.rows(key) if key else NO_INDICES]
        found.append(
            NO_INDICES if not key else index.containing(key) if large else _holding(index.plain_names, key)
        )
        found += [
            _holding(column, text)
            for column in (graph.names, graph.ids, *columns)
            if column.nbytes < _SCANNED_BYTES
        ]
        rows = np.concatenate(found)
        rows = rows[np.sort(np.unique(rows, return_index=True)[1])] if len(rows) else index.misspelled(key)
    rows = rows if among is None else rows[np.isin(rows, among)]
    shown = rows[skip : skip + _PAGE]
    pairs = zip(nodes_at(graph, shown), shown.tolist(), strict=True)
    return Matches(
        nodes=[Match(**node, text=_excerpt(columns, row, text, node)) for node, row in pairs], total=len(rows)
    )


def _holding(column: pa.Array, text: str) -> Indices:
    return np.flatnonzero(pc.match_substring(column, text, ignore_case=True).fill_null(False))


def _excerpt(columns: list[pa.Array], row: int, text: str, node: Node) -> str:
    values = [value for column in columns if (value := column[row].as_py()) and value != node["name"]]
    holding = [value for value in values if text and text.lower() in value.lower()]
    best = max(holding or values, key=len, default="")
    start = max(0, best.lower().find(text.lower()) - 30)
    return clip("…" * bool(start) + best[start:], 100)
