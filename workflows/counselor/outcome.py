"""From the settled proposal to an answer with its evidence."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.refusals import not_understood
from graphwright.agents.counselor.state import Proposal, QuestionState, declining
from graphwright.agents.models.base import Usage
from graphwright.graph_tools.query.grading import rows_in
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.program import parse
from graphwright.graph_tools.query.proof import prove, sentence
from graphwright.graph_tools.ranker.phrasing import phrase
from graphwright.workflows.counselor.state import Answer, OfferedReading

_INCOMPLETE = 0.5
"""The most confidence in a result that leaves out a word."""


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
    if proposal["program"] is None:
        result["text"] = f"{sentence(proposal['answer'])} (written by the model, not computed from the graph)"
    else:
        result |= prove(context.graph, context.result(proposal["program"])) | {"grounded": True}
    result["assumptions"] = list(dict.fromkeys(_assumptions(proposal, state, context)))
    least = context.route.min_confidence if state["min_confidence"] is None else state["min_confidence"]
    # A result that leaves out a word is a guess, which only a least confidence of 0 takes.
    if least == 0 or (result["confidence"] >= least and not proposal["unused"]):
        return result | given
    declined = _unproved(not_understood(proposal["unused"], by_model=called)) | given
    reading = proposal["program"] and _reading(result, context)
    return declined | {"unused": proposal["unused"], "reading": reading or None}


def _reading(result: Mapping[str, Any], context: CounselorContext) -> OfferedReading:
    table: Any = result["table"] or {"columns": ["answer"], "total": len(result["answer"])}
    return OfferedReading(
        program=result["program"],
        words=phrase(context.toolbox.interpreter, parse(result["program"])),
        text=result["text"],
        confidence=result["confidence"],
        assumptions=result["assumptions"],
        answer=result["answer"],
        columns=table["columns"],
        rows=rows_in(result),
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
    yield from proposal["assumptions"]
    for (kind, name), kept in context.graph.as_written.respelled.items():
        if kept.lower() in (proposal["program"] or "").lower():
            yield f"{quoted(name)} and {quoted(kept)} were taken as one {kind}."
