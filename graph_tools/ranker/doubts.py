"""Grounds for doubt that lie in the graph's shape, whatever the question's words are."""

from __future__ import annotations

import re

import pyarrow.compute as pc

from graphwright.graph_tools.graph.build import DEFAULT_RELATION
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import is_numbers
from graphwright.graph_tools.query.program import Program, steps_of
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


def percentages_of_fractions(program: Program, question: str, graph: Graph) -> list[str]:
    """A spreadsheet shows 0.15 as 15%, so "over 20%" must not be compared as 20."""
    found = []
    for step in (step for step in steps_of(program) if step.operation == "filter"):
        name, value = step.arguments[1] or "", step.arguments[3]
        column = graph.node_attributes.get(name, graph.edge_attributes.get(name.removeprefix(EDGE_PREFIX)))
        if column is not None and is_numbers(column) and (pc.max(column).as_py() or 0) <= 1:
            found += re.findall(rf"\b{re.escape(str(value))} ?%", question)
    return found
