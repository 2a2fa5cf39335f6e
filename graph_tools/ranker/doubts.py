"""Grounds for doubt that lie in the graph's shape, whatever the question's words are."""

from __future__ import annotations

from graphwright.graph_tools.graph.build import DEFAULT_RELATION
from graphwright.graph_tools.query.program import steps_of
from graphwright.graph_tools.ranker.search import Found
from graphwright.graph_tools.ranker.vocabulary import Vocabulary


def ignores_direction(best: Found, vocabulary: Vocabulary) -> bool:
    """Whether unnamed links are followed both ways, though the graph says or shows that they have one."""
    graph = vocabulary.graph
    either_way = any(
        step.operation in ("neighbors", "reachable", "degree", "shortest_path") and "both" in step.arguments
        for step in steps_of(best.draft.program)
    )
    if not either_way or graph.directed is False or DEFAULT_RELATION not in graph.relation_names:
        return False
    chain = vocabulary.chains.get(DEFAULT_RELATION)
    return chain is not None and bool(graph.directed or 0 < chain.returned < 1)
