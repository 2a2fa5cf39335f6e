"""A graph's text, in pieces that are short enough to embed whole."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices
from graphwright.graph_tools.graph.node_rows import TEXT, plain
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.texts import DOCUMENT, NAME, PART_OF, PASSAGE, is_text

LETTERS = 1200
"""About the 256 tokens that the default embedder reads."""
MOST_PIECES = 2_000_000

_PIECE = re.compile(
    r"(?s)\S(?:.{0,MOST}\Z|.{399,MOST}(?:\n|[.!?](?=\s)|。)|.{399,MOST}(?=\s)|.{MOST})".replace(
        "MOST", str(LETTERS - 1)
    )
)
_PROSE = 40
_HASH = r"^[-\da-f]{32,}$"
_PHRASE = r"\pL\pL\PL*\s\PL*\pL|[\p{Han}\p{Hiragana}\p{Thai}]{4}"
_NO_TEXT = re.compile(r"(?i)_(ids|json)$")
_DESCRIBES = re.compile(r"(?i)descr|summary|text|note|comment")


@dataclass(frozen=True, eq=False)
class Pieces:
    """Columns of one length. The nodes' pieces come before the edges'."""

    heads: pa.Array
    """The node's name, or those of the edge's ends."""
    bodies: pa.Array
    ends: Indices
    """Two rows: an edge's source and target, or else the node twice."""
    edges: Indices
    """-1 for a node's own text."""
    node_count: int

    def __len__(self) -> int:
        return len(self.edges)

    def texts(self, rows: Indices) -> list[str]:
        """As they are indexed."""
        return list(_glued(self.heads.take(rows), "\n", self.bodies.take(rows)).to_pylist())

    def batches(self, size: int = 2048) -> list[Indices]:
        return [np.arange(at, min(at + size, len(self))) for at in range(0, len(self), size)]

    def of(self, nodes: Indices) -> tuple[Indices, Indices]:
        """The nodes' pieces, their edges' included: a position in `nodes` for each, and its row."""
        held = self._held[nodes]
        return np.repeat(np.arange(len(nodes)), np.diff(held.indptr)), held.indices

    @cached_property
    def _held(self) -> Any:
        from scipy.sparse import csr_array

        places = self.ends.ravel(), np.tile(np.arange(len(self)), 2)
        return csr_array((np.ones(self.ends.size, bool), places), (self.node_count, len(self)))


def pieces_of(graph: Graph) -> Pieces:
    bodies = node_texts(graph)
    bare = np.asarray(pc.equal(bodies, ""))
    numbered = pc.and_not(pc.equal(graph.names, graph.ids), pc.match_substring_regex(graph.names, r"\pL"))
    idle = bare & np.asarray(numbered)
    for kind in {DOCUMENT, NAME}.intersection(graph.type_names) if PASSAGE in graph.type_names else ():
        idle |= bare & (graph.node_types == graph.type_names.index(kind))
    said = edge_texts(graph, None if any(_texts(graph.edge_attributes, NO_INDICES)) else NO_INDICES)
    kept, written = np.flatnonzero(~idle), np.flatnonzero(pc.not_equal(said, ""))
    if (size := max(len(kept) + len(written), (bodies.nbytes + said.nbytes) // LETTERS)) > MOST_PIECES:
        raise ProgramError(
            f"The graph has about {size:,} pieces of text, and search takes {MOST_PIECES:,}. Use sql, "
            "or load a part of the graph."
        )
    (nodes, own), (edges, described) = _cut(bodies, kept), _cut(said, written)
    ends = np.array([np.append(nodes, end[edges]) for end in (graph.sources, graph.targets)])
    both = _glued(graph.names.take(graph.sources[edges]), ", ", graph.names.take(graph.targets[edges]))
    heads = pc.utf8_slice_codeunits(pa.concat_arrays([graph.names.take(nodes).cast(TEXT), both]), 0, 300)
    holders = np.append(np.full(len(nodes), -1), edges)
    return Pieces(heads, pa.concat_arrays([own, described]), ends, holders, graph.node_count)


def passages_of(graph: Graph, nodes: Indices) -> tuple[Indices, Indices]:
    """The passages that hold the text of those nodes that are documents, and the document of each."""
    if PASSAGE not in graph.type_names or PART_OF not in graph.relation_names:
        return NO_INDICES, NO_INDICES
    edges = graph.edges_at(nodes, "in")
    edges = edges[graph.relations[edges] == graph.relation_names.index(PART_OF)]
    edges = edges[graph.has_type(graph.sources[edges], PASSAGE)]
    return graph.sources[edges], graph.targets[edges]


def node_texts(graph: Graph, nodes: Indices | None = None) -> pa.Array:
    """Each node's prose as it is written, then a line `attribute: value` for each shorter text."""
    names = graph.names if nodes is None else graph.names.take(nodes)
    prose, lines = prose_attributes(graph.node_attributes), {}
    for name, cells in _texts(graph.node_attributes, nodes):
        cells = pc.if_else(pc.equal(cells, names), None, cells)
        lines[name] = cells if name in prose else _glued(pa.scalar(name, TEXT), ": ", cells)
    return _lines([lines[name] for name in sorted(lines, key=lambda name: name not in prose)], len(names))


def edge_texts(graph: Graph, edges: Indices | None = None) -> pa.Array:
    """Each edge's descriptions. Codes and categories are left to queries."""
    lines = [
        cells
        if _DESCRIBES.search(name)
        else pc.if_else(pc.match_substring_regex(cells, _PHRASE), cells, None)
        for name, cells in _texts(graph.edge_attributes, edges)
    ]
    return _lines(lines, graph.edge_count if edges is None else len(edges))


def prose_attributes(columns: Mapping[str, pa.Array]) -> list[str]:
    """Those that hold sentences, to judge by their names or by their size."""
    return [
        name
        for name, cells in columns.items()
        if is_text(cells.type) and not _NO_TEXT.search(name)
        if _DESCRIBES.search(name) or cells.nbytes - 8 * len(cells) > _PROSE * (len(cells) - cells.null_count)
    ]


def split(text: str) -> list[str]:
    """At the end of a line or a sentence where there is one, and otherwise between words."""
    return [found[0].rstrip() for found in _PIECE.finditer(text)]


def _texts(columns: Mapping[str, pa.Array], rows: Indices | None) -> Iterator[tuple[str, pa.Array]]:
    for name, cells in columns.items():
        listed = pa.types.is_nested(cells.type)
        if is_text(cells.type.value_type if listed else cells.type) and not _NO_TEXT.search(name):
            cells = cells if rows is None else cells.take(rows)
            if listed:
                cells = pc.binary_join(cells.cast(pa.large_list(TEXT)), pa.scalar(", ", TEXT))
            yield name, pc.if_else(pc.match_substring_regex(cells, f"^$|{_HASH}"), None, cells.cast(TEXT))


def _glued(first: Any, between: str, second: Any) -> pa.Array:
    return pc.binary_join_element_wise(first, second, pa.scalar(between, TEXT))


def _lines(columns: list[pa.Array], size: int) -> pa.Array:
    nothing = pa.scalar("", TEXT)
    ended = [_glued(cells, "\n", nothing).fill_null("") for cells in columns]
    return pc.utf8_trim_whitespace(pc.binary_join_element_wise(pa.repeat(nothing, size), *ended, nothing))


def _cut(texts: pa.Array, rows: Indices) -> tuple[Indices, pa.Array]:
    """The pieces of these rows, and the row that each is from."""
    long = np.asarray(pc.utf8_length(texts))[rows] > LETTERS
    parts = [pa.array(split(texts[row].as_py()), TEXT) for row in rows[long]]
    owners = np.append(rows[~long], np.repeat(rows[long], [len(part) for part in parts]))
    return owners, plain(pa.chunked_array([texts.take(rows[~long]), *parts], TEXT))
