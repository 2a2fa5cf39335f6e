"""The last node: from the settled proposal to an answer with its evidence."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from langgraph.runtime import Runtime

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.state import Proposal, declining
from graphwright.agents.models.base import Usage
from graphwright.graph_tools.query.grading import is_exact
from graphwright.graph_tools.query.proof import prove, sentence
from graphwright.graph_tools.query.results import answer_of
from graphwright.workflows.counselor.state import Answer, CounselorState

_TRUST = 0.75
"""How often a model in charge is assumed to be right where the ranker is of no help."""
_UNGROUNDED = 0.3


def finish(state: CounselorState, runtime: Runtime[CounselorContext]) -> dict[str, Any]:
    context, proposal = runtime.context, state["proposal"]
    assert proposal is not None
    in_charge = any(assigned.writes for assigned in context.models.values())
    by = "model" if in_charge else "ranker and model" if state["usage"]["calls"] else "ranker"
    result: dict[str, Any] = _unproved(state.get("qid"), proposal) | {"decided_by": by}
    if proposal["program"] is not None:
        result |= prove(context.graph, context.result(proposal["program"]))
        support = _support(result["answer"], state, context)
        confidence = 1 - (1 - support) * (1 - _TRUST) if in_charge else support
        result |= {"grounded": True, "confidence": round(confidence, 4)}
    elif proposal["status"] == "answered":
        text = f"{sentence(proposal['answer'])} (written by the model, not computed from the graph)"
        result |= {"text": text, "confidence": _UNGROUNDED}
    return result


def unanswered(asked: Mapping[str, Any], text: str) -> dict[str, Any]:
    """The answer of a run that never reached its end."""
    result = _unproved(asked.get("qid"), declining("error", "internal", text))
    result |= {"question": asked["question"], "decided_by": "none", "steps": [], "usage": asdict(Usage())}
    return {name: result[name] for name in Answer.__annotations__}


def _unproved(qid: str | int | None, proposal: Proposal) -> dict[str, Any]:
    return {
        "qid": qid,
        **proposal,
        "evidence": [],
        "evidence_total": 0,
        "names": {},
        "values": [],
        "grounded": False,
        "confidence": 0.0,
    }


def _support(answer: list[str], state: CounselorState, context: CounselorContext) -> float:
    """The probability of the candidate that gives this answer."""
    assert state["proposal"] is not None
    for candidate in state["candidates"]:
        if candidate["program"] == state["proposal"]["program"]:
            return candidate["probability"]
    agreeing = [
        candidate["probability"]
        for candidate in state["candidates"]
        if is_exact(answer_of(context.graph, context.result(candidate["program"])), answer)
    ]
    return max(agreeing, default=0.0)
