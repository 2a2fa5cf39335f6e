"""The two things that a reflector can do with a query: accept it, or send it back."""

from __future__ import annotations

from graphwright.agents.counselor import confidence
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.query_state import Attempt, QueryState
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.state import LIKELY, Proposal, answering, said


def accepted(attempt: Attempt, state: QueryState, context: CounselorContext) -> Proposal:
    """Its words are still to be accounted for."""
    program, assumptions = attempt["program"], list(attempt["assumptions"])
    if state["obstacle"] and state["obstacle"]["status"] == "ambiguous":
        name = state["obstacle"]["suggestions"][0]["name"]
        assumptions.append(
            f'Several nodes are called "{name[:100]}", and the query does not tell them apart by id.'
        )
    sure = confidence.of_attempt(attempt, state, context)
    return answering(program, sure, assumptions) | {"by_ranker": program in state["candidates"]}


def sent_back(why: str, state: QueryState) -> Update:
    steps = said(state, "reflector", f"Sent back. {why}")
    return {"steps": steps, "remarks": [*state["remarks"], why], "turns": 0, "proposal": None}


def may_retry(state: QueryState, context: CounselorContext) -> bool:
    return len(state["remarks"]) < context.limits.reflections


def ambiguity(state: QueryState) -> Proposal | None:
    """The ranker's question back, where it has read the rest of the question well."""
    obstacle = state["obstacle"]
    is_ambiguous = obstacle is not None and obstacle["status"] == "ambiguous"
    return obstacle if is_ambiguous and state["ranker_confidence"] >= LIKELY else None


def agreement_with_ranker(attempt: Attempt, state: QueryState, context: CounselorContext) -> str | None:
    if not attempt["program"] or not state["candidates"]:
        return None
    return confidence.agreement(attempt["program"], state["candidates"][0], context)
