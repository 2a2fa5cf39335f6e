"""Which of a graph's columns hold text to read, as opposed to names, codes and categories."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.texts import PASSAGE, matches_any
from graphwright.graph_tools.search.pieces import passages_of, prose_attributes

_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|[^\W\d_]+(?=[.,;:!?]?(?:\s|$))")
_LONG, _DESCRIPTION = 12, 6
"""The words that a column's cells have on average, if it is prose. An edge's description may have half."""
_SAMPLE = 200


class Prose:
    """It is false for a graph that has none."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.is_corpus = any(
            kind in graph.type_names and name in graph.node_attributes
            for kind, name in ((PASSAGE, "text"), ("text_unit", "text"), ("community_report", "summary"))
        )
        self._nodes = _columns(graph.node_attributes, 0 if self.is_corpus else _DESCRIPTION)
        self._edges = _columns(graph.edge_attributes, 0 if self.is_corpus else _DESCRIPTION // 2)

    def __bool__(self) -> bool:
        return bool(self._nodes or self._edges)

    @cached_property
    def holders(self) -> NDArray[np.bool_]:
        """Whether each node has any."""
        return _filled(self._nodes, self._graph.node_count)

    @property
    def is_most(self) -> bool:
        return self.is_corpus or 2 * int(self.holders.sum()) > len(self.holders)

    @cached_property
    def types(self) -> list[str]:
        return self._graph.all_types_of(np.flatnonzero(self.holders))

    def of_node(self, node: int, first: str = "description") -> list[str]:
        return _cells(self._nodes, node, first)

    def says(self, name: str) -> bool:
        pattern = rf"(?i)(^|\PL){re.escape(name)}($|\PL)"
        return bool(name) and any(matches_any(cells, pattern) for cells in self._nodes.values())

    def describing(self, nodes: Indices) -> list[int]:
        """Those of the nodes that have text, and the passages of those that are documents."""
        nodes = np.append(nodes, np.unique(passages_of(self._graph, nodes)[0]))
        return [node for node in nodes.tolist() if self.of_node(node)]

    def of_edge(self, edge: int) -> list[str]:
        return _cells(self._edges, edge, "description")

    def edges_between(self, nodes: Indices, others: Indices | None) -> list[int]:
        """Those that have text, in either direction."""
        graph = self._graph
        out, back = graph.edges_at(nodes, "out"), graph.edges_at(nodes, "in")
        edges, far = np.append(out, back), np.append(graph.targets[out], graph.sources[back])
        edges = np.unique(edges if others is None else edges[np.isin(far, others)])
        held = _filled({name: cells.take(edges) for name, cells in self._edges.items()}, len(edges))
        return list(map(int, edges[held]))

    def edges_by_way_of_another(self, nodes: Indices, others: Indices) -> list[int]:
        """The two edges with text that join them through the least linked third node."""
        graph = self._graph
        own = [self.edges_between(each, None) for each in (nodes, others)]
        ours, theirs = (np.append(graph.sources[each], graph.targets[each]) for each in own)
        middles = np.setdiff1d(np.intersect1d(ours, theirs), np.append(nodes, others))
        middle = middles[np.argsort(graph.degrees[middles], kind="stable")[:1]]
        return [edge for each in (nodes, others) for edge in self.edges_between(each, middle)[:1]]


def _columns(columns: Mapping[str, pa.Array], described: int) -> dict[str, pa.Array]:
    found = {}
    for name in prose_attributes(columns):
        rows = np.flatnonzero(columns[name].is_valid())
        sample = columns[name].take(rows[:: len(rows) // _SAMPLE + 1]).to_pylist()
        least = described if re.search(r"(?i)descr|summary|^text$", name) else _LONG
        if sample and sum(len(_WORD.findall(cell[:1000])) for cell in sample) >= least * len(sample):
            found[name] = columns[name]
    return found


def _filled(columns: Mapping[str, pa.Array], size: int) -> NDArray[np.bool_]:
    found = np.zeros(size, bool)
    for cells in columns.values():
        found |= np.asarray(cells.is_valid())
    return found


def _cells(columns: Mapping[str, pa.Array], row: int, first: str) -> list[str]:
    cells = (columns[name][row].as_py() for name in sorted(columns, key=lambda name: name != first))
    return [cell for cell in cells if cell and cell.strip()]
