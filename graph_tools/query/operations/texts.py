"""Operations that find nodes by what their text says."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.operations.base import TYPE, Operation, Parameter, known_type, need_nodes
from graphwright.graph_tools.query.results import Links, Nodes, Read, Result
from graphwright.graph_tools.search.pieces import prose_attributes

if TYPE_CHECKING:
    from graphwright.graph_tools.search.ranking import Hits

MOST_HITS = 10_000
LONGEST_TEXT = 10_000
_FAINT = 0.2


@dataclass(frozen=True, eq=False, kw_only=True)
class Found(Nodes):
    """The best first."""

    found: Hits


def search(graph: Graph, text: str, k: int, node_type: str | None, among: Result | None) -> Found:
    from graphwright.graph_tools.search import ranking

    check_search(text, k)
    found = ranking.search(graph, text, k, candidates(graph, node_type, among))
    # The next step treats all members alike, so a faint hit must not be one merely to make up k.
    least = _FAINT * min([2, *(hit.score for hit in found.hits[:1])])
    return _found(graph, replace(found, hits=[hit for hit in found.hits if hit.score >= least]), among)


def similar(graph: Graph, of: Result, k: int, node_type: str | None, among: Result | None) -> Found:
    from graphwright.graph_tools.search import ranking

    check_search("-", k)
    given, allowed = need_nodes(of).members, candidates(graph, node_type, among)
    if allowed is None:
        allowed = np.flatnonzero(np.isin(graph.node_types, graph.node_types[given]))
    return _found(graph, ranking.similar(graph, given, k, allowed), among, of)


def check_search(text: object, k: object) -> None:
    if not isinstance(text, str) or not text.strip() or len(text) > LONGEST_TEXT:
        raise ProgramError(f"Give a text to search for, of up to {LONGEST_TEXT:,} characters.")
    if not isinstance(k, int | np.integer) or isinstance(k, bool) or not 1 <= k <= MOST_HITS:
        raise ProgramError(f"k must be a whole number from 1 to {MOST_HITS:,}.")


def candidates(graph: Graph, node_type: str | None, among: Result | None = None) -> Indices | None:
    nodes = None if among is None else need_nodes(among).members
    if node_type is None:
        return nodes
    typed = graph.nodes_of_type(known_type(graph, node_type))
    return typed if nodes is None else np.intersect1d(nodes, typed)


def _found(graph: Graph, found: Hits, among: Result | None, *context: Result) -> Found:
    """The evidence is the nodes' prose, and the edges whose descriptions fit."""
    nodes = np.array([hit.node for hit in found.hits], np.int64)
    edges = np.array([-1 if hit.edge is None else hit.edge for hit in found.hits], np.int64)
    edges, ends = edges[edges >= 0], nodes[edges >= 0]
    others = graph.sources[edges] + (graph.targets[edges] - ends)
    described = Links(edges, others, ends, None, tuple(prose_attributes(graph.edge_attributes)))
    kept = Nodes(nodes) if among is None else need_nodes(among).only(nodes)
    grounds = (
        *kept.grounds,
        described,
        *(Read(name, nodes) for name in prose_attributes(graph.node_attributes)),
    )
    noted = Nodes(nodes[:0], note=found.note)
    return Found(nodes, kept.links, grounds, (*kept.context, *context, noted), found=found)


_K = Parameter("k", "count", "How many nodes to give at most; 10 if omitted.", optional=True, default=10)
_AMONG = Parameter("among", "result", "Only these nodes.", optional=True)

OPERATIONS = (
    Operation(
        "search",
        "The nodes whose text best fits a topic or a question, by words and by meaning, the best first.",
        (Parameter("text", "text", "The topic or the question, in plain words."), _K, TYPE, _AMONG),
        search,
    ),
    Operation(
        "similar",
        "The other nodes whose text is most like that of some nodes, the best first. "
        "They are of the same type, unless type or among is given.",
        (Parameter("of", "result", "The nodes to compare with."), _K, TYPE, _AMONG),
        similar,
    ),
)
