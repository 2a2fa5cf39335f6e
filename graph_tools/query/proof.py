"""A result as the fields of an answer: its items, a sentence, and the evidence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.evidence import evidence_of
from graphwright.graph_tools.query.results import Nodes, Result, answer_of

_SPOKEN = 25


def prove(graph: Graph, result: Result) -> dict[str, Any]:
    answer, evidence = answer_of(graph, result), evidence_of(graph, result)
    return {
        "answer": answer,
        "text": sentence(answer, len(result) if isinstance(result, Nodes) else None),
        "evidence": evidence.edges,
        "evidence_total": evidence.total,
        "names": evidence.names,
        "values": evidence.values,
    }


def sentence(answer: Sequence[str], size: int | None = None) -> str:
    if not answer:
        return "None: the graph has nothing that matches."
    more = (size or len(answer)) - _SPOKEN
    return ", ".join(answer[:_SPOKEN]) + (f" and {more:,} more" if more > 0 else "")
