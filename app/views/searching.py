"""Finds nodes for the page, by id, name or any of their text."""

from __future__ import annotations

import re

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
_WORDS = 8
_MAY_BE_MISSPELT = range(4, 30)
_SCANNED_BYTES = 300_000_000
"""Longer columns of text are not searched, since each keystroke would wait for them."""


class Match(Node):
    text: str
    """Some of its text, from where the words stand in it."""


class Matches(TypedDict):
    nodes: list[Match]
    total: int


def search(graph: Graph, text: str, skip: int = 0) -> Matches:
    """Exact ids and names come first, then the whole text, then its words in any order.

    Typos count only if that finds nothing. With no text, all nodes match.
    """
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
        names = [column for column in (graph.names, graph.ids) if column.nbytes < _SCANNED_BYTES]
        found += [_holding(column, text) for column in (*names, *columns)]
        names += [] if large else [index.plain_names]
        words = list(dict.fromkeys(re.findall(r"[^\W_]+", text.lower())))[:_WORDS]
        if len(words) > 1:
            found += [_with_all(words, some, rows) for some in (names, names + columns)]
        if words and not any(map(len, found)):
            found = [index.misspelled(key)]
            found += [_with_all(words, some, rows, typos=True) for some in (names, names + columns)]
        rows = np.concatenate(found)
        rows = rows[np.sort(np.unique(rows, return_index=True)[1])]
    shown = rows[skip : skip + _PAGE]
    pairs = zip(nodes_at(graph, shown), shown.tolist(), strict=True)
    return Matches(
        nodes=[Match(**node, text=_excerpt(columns, row, text, node)) for node, row in pairs], total=len(rows)
    )


def _holding(column: pa.Array, text: str) -> Indices:
    return np.flatnonzero(pc.match_substring(column, text, ignore_case=True).fill_null(False))


def _with_all(words: list[str], columns: list[pa.Array], rows: Indices, *, typos: bool = False) -> Indices:
    """Those of all the `rows` that have each word in one column or another."""
    for word in sorted(words, key=len, reverse=True):
        pattern = word
        if typos and word.isalpha() and len(word) in _MAY_BE_MISSPELT:
            pattern += rf"|(?:^|[^\pL])(?:{'|'.join(_one_typo_from(word))})(?:$|[^\pL])"
        has = np.zeros(len(rows), bool)
        for column in columns:
            texts = column if len(rows) == len(column) else column.take(rows)
            has |= np.asarray(pc.match_substring_regex(texts, pattern, ignore_case=True).fill_null(False))
        rows = rows[has]
    return rows


def _one_typo_from(word: str) -> list[str]:
    """Patterns for a letter that is wrong, extra or missing, and for two that are exchanged."""
    places = range(len(word))
    return [
        *(rf"{word[:at]}\S?{word[at + 1 :]}" for at in places),
        *(rf"{word[: at + 1]}\S{word[at + 1 :]}" for at in range(-1, len(word))),
        *(word[: at - 1] + word[at] + word[at - 1] + word[at + 1 :] for at in places[1:]),
    ]


def _excerpt(columns: list[pa.Array], row: int, text: str, node: Node) -> str:
    values = [value for column in columns if (value := column[row].as_py()) and value != node["name"]]
    holding = [value for value in values if text and text.lower() in value.lower()]
    best = max(holding or values, key=len, default="")
    start = max(0, best.lower().find(text.lower()) - 30)
    return clip("…" * bool(start) + best[start:], 100)
