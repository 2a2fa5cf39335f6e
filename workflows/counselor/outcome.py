"""From the settled proposal to an answer with its evidence."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.refusals import not_understood
from graphwright.agents.counselor.state import Citation, Proposal, QuestionState, declining
from graphwright.agents.models.base import Usage
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.grading import rows_in
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.operations.predictions import PREDICTED
from graphwright.graph_tools.query.program import parse, steps_of
from graphwright.graph_tools.query.proof import prove, sentence
from graphwright.graph_tools.ranker.phrasing import phrase
from graphwright.workflows.counselor.state import Answer, OfferedReading

_INCOMPLETE = 0.5
"""The most confidence in a result that leaves out a word."""
_LEAST_IF_CITED = 0.7
"""The least confidence in an answer that a model read from text."""
_ONLY_FOUND = "I found text that may say, but could not read the answer from it surely enough."
_FROM_TEXT = "what a model read in the quoted text"


def answer_from(state: QuestionState, context: CounselorContext) -> dict[str, Any]:
    proposal, called = state["proposal"], bool(state["usage"]["calls"])
    assert proposal is not None
    by = "model" if called or context.route.is_paper else "ranker"
    given = {
        "qid": state.get("qid"),
        "decided_by": "ranker and model" if called and proposal["by_ranker"] else by,
    }
    if proposal["status"] != "answered":
        return _unproved(proposal) | given
    sure = min(proposal["confidence"], _INCOMPLETE if proposal["unused"] else 1)
    result: dict[str, Any] = _unproved(proposal) | {"confidence": round(sure, 4)}
    if citations := proposal["citations"]:
        result |= quoted_from(citations, context.graph)
    elif proposal["program"] is None:
        result["text"] = f"{sentence(proposal['answer'])} (written by the model, not computed from the graph)"
    else:
        result |= prove(context.graph, context.result(proposal["program"])) | {"grounded": True}
    result["assumptions"] = list(dict.fromkeys(_assumptions(proposal, state, context)))
    least = context.route.min_confidence if state["min_confidence"] is None else state["min_confidence"]
    if citations and not proposal["program"] and state["min_confidence"] is None:
        least = _LEAST_IF_CITED
    # A result that leaves out a word is a guess, which only a least confidence of 0 takes.
    if least == 0 or (result["confidence"] >= least and not proposal["unused"]):
        return result | given
    declined = _unproved(not_understood(proposal["unused"], by_model=called)) | given
    if citations:
        declined |= {name: result[name] for name in ("citations", "names")} | {"text": _ONLY_FOUND}
    reading = _reading(result, context) if citations or proposal["program"] else None
    return declined | {"unused": proposal["unused"], "reading": reading}


def quoted_from(citations: list[Citation], graph: Graph) -> dict[str, Any]:
    edges = list({tuple(edge): edge for each in citations if (edge := each.get("edge"))}.values())
    ids = list(dict.fromkeys([*(each["id"] for each in citations), *(edge[2] for edge in edges)]))
    names = dict(zip(ids, graph.names_of(graph.name_index.rows_of_ids(ids)), strict=True))
    return {"grounded": True, "evidence": edges, "evidence_total": len(edges), "names": names}


def _reading(result: Mapping[str, Any], context: CounselorContext) -> OfferedReading:
    table: Any = result["table"] or {"columns": ["answer"], "total": len(result["answer"])}
    return OfferedReading(
        program=(program := result["program"]),
        words=phrase(context.toolbox.interpreter, parse(program)) if program else _FROM_TEXT,
        text=result["text"],
        confidence=result["confidence"],
        assumptions=result["assumptions"],
        answer=result["answer"],
        columns=table["columns"],
        rows=list(map(list, rows_in(result))),
        total=table["total"],
    )


def unanswered(asked: Mapping[str, Any], text: str) -> dict[str, Any]:
    """The answer of a run that never reached its end."""
    result = _unproved(declining("error", "internal", text)) | {"qid": asked.get("qid"), "decided_by": "none"}
    result |= {
        "question": asked["question"],
        "standalone": asked["question"],
        "steps": [],
        "usage": asdict(Usage()),
    }
    return {name: result[name] for name in Answer.__annotations__}


def _unproved(proposal: Proposal) -> dict[str, Any]:
    return {
        **{name: value for name, value in proposal.items() if name in Answer.__annotations__},
        "table": None,
        "reading": None,
        "evidence": [],
        "evidence_total": 0,
        "evidence_note": None,
        "names": {},
        "values": [],
        "grounded": False,
        "confidence": 0.0,
    }


def _assumptions(proposal: Proposal, state: QuestionState, context: CounselorContext) -> Iterator[str]:
    if state["standalone"] != state["question"] and not state["standalone"].endswith(state["question"]):
        yield f"The question was read as {quoted(state['standalone'])}."
    if proposal["program"] and any(
        s.operation == "likely_links" for s in steps_of(parse(proposal["program"]))
    ):
        yield PREDICTED
    yield from proposal["assumptions"]
    for (kind, name), kept in context.graph.as_written.respelled.items():
        if kept.lower() in (proposal["program"] or "").lower():
            yield f"{quoted(name)} and {quoted(kept)} were taken as one {kind}."
