"""From the settled proposal to an answer with its evidence."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.refusals import not_understood
from graphwright.agents.counselor.state import LIKELY, PLAUSIBLE, Proposal, declining
from graphwright.agents.models.base import Usage
from graphwright.graph_tools.query.grading import is_exact
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.proof import prove, sentence
from graphwright.graph_tools.query.results import answer_of
from graphwright.workflows.counselor.state import Answer, CounselorState, OfferedReading

_IN_PAPER_MODE = 0.75
"""Paper mode has no second opinion, and so nothing to measure an answer's confidence by."""
_UNGROUNDED = 0.3


def answer_from(state: CounselorState, context: CounselorContext) -> dict[str, Any]:
    proposal = state["proposal"]
    assert proposal is not None
    called = bool(state["usage"]["calls"])
    by = "ranker and model" if called else "ranker"
    if context.paper or (called and any(assigned.writes for assigned in context.models.values())):
        by = "model" if _candidate(proposal, state) is None else by
    given = {"qid": state.get("qid"), "decided_by": by}
    if proposal["status"] != "answered":
        return _unproved(proposal) | given
    if proposal["program"] is None:
        text = f"{sentence(proposal['answer'])} (written by the model, not computed from the graph)"
        result: dict[str, Any] = _unproved(proposal) | {"text": text, "confidence": _UNGROUNDED}
    else:
        result = _unproved(proposal) | prove(context.graph, context.result(proposal["program"]))
        result |= {"grounded": True, "confidence": round(_confidence(result["answer"], state, context), 4)}
    result["assumptions"] = list(dict.fromkeys(_assumptions(proposal, state, context)))
    least = state["min_confidence"]
    if least is None:
        checked = proposal["confidence"] is not None
        least = PLAUSIBLE if checked else 0.0 if by == "model" else LIKELY
    if result["confidence"] >= least:
        return result | given
    ignored = state["ignored"] if _candidate(proposal, state) == 0 else []
    declined = _unproved(not_understood(ignored, by_model=called)) | given
    if proposal["program"] is not None:
        declined["reading"] = OfferedReading(
            program=proposal["program"], text=result["text"], confidence=result["confidence"]
        )
    return declined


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
        **proposal,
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


def _candidate(proposal: Proposal, state: CounselorState) -> int | None:
    """The place of its program among the ranker's."""
    return next((n for n, c in enumerate(state["candidates"]) if c["program"] == proposal["program"]), None)


def _confidence(answer: list[str], state: CounselorState, context: CounselorContext) -> float:
    proposal = state["proposal"]
    assert proposal is not None
    if proposal["confidence"] is not None or context.paper:
        return _IN_PAPER_MODE if proposal["confidence"] is None else proposal["confidence"]
    if _candidate(proposal, state) == 0:
        return state["trust"]
    agreeing = [
        candidate["probability"]
        for candidate in state["candidates"]
        if is_exact(answer_of(context.graph, context.result(candidate["program"])), answer)
    ]
    return min(max(agreeing, default=0.0), max(state["trust"], LIKELY))


def _assumptions(proposal: Proposal, state: CounselorState, context: CounselorContext) -> Iterator[str]:
    if state["standalone"] != state["question"] and not state["standalone"].endswith(state["question"]):
        yield f"The question was read as {quoted(state['standalone'])}."
    if state["attempts"] and _candidate(proposal, state) is None:
        for definition in context.experience.definitions_in(state["standalone"]):
            yield f"{quoted(definition.term)} means {definition.meaning.rstrip('.')}, as you defined it."
    yield from proposal["assumptions"]
    if _candidate(proposal, state) == 0:
        yield from state["assumed"]
    for (kind, name), kept in context.graph.as_written.respelled.items():
        if kept.lower() in (proposal["program"] or "").lower():
            yield f"{quoted(name)} and {quoted(kept)} were taken as one {kind}."
