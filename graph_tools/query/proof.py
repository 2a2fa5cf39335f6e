"""A result as the fields of an answer: its items, a sentence, and the evidence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.evidence import evidence_of
from graphwright.graph_tools.query.results import Nodes, Result, Table, answer_of, row_text, rows_of, table_of

_SPOKEN = 25


def prove(graph: Graph, result: Result) -> dict[str, Any]:
    evidence = evidence_of(graph, result)
    answer, table = answer_of(graph, result), None
    if rows := table_of(graph, result):
        table = {"columns": rows[0].column_names, "rows": rows_of(rows[0]), "total": rows[1]}
    size = rows[1] if rows else len(result) if isinstance(result, Nodes) else None
    gap = result.traced.note if isinstance(result, Table) else None
    return {
        "answer": answer,
        "table": table,
        "text": sentence(
            [row_text(row) for row in table["rows"]] if table else answer,
            size,
            "; " if rows and rows[0].num_columns > 1 else ", ",
        ),
        "evidence_note": " ".join(filter(None, [gap, *evidence.notes])) or None,
        "evidence": evidence.edges,
        "evidence_total": evidence.total,
        "names": evidence.names,
        "values": evidence.values,
    }


def sentence(answer: Sequence[str], size: int | None = None, between: str = ", ") -> str:
    if not answer:
        return "None: the graph has nothing that matches."
    more = (size or len(answer)) - _SPOKEN
    return between.join(answer[:_SPOKEN]) + (f" and {more:,} more" if more > 0 else "")
