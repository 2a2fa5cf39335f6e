"""The two things that a reflector can do with a query: accept it, or send it back."""

from __future__ import annotations

from graphwright.agents.counselor import confidence
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.following import sought_by, tables_searched
from graphwright.agents.counselor.query_state import Attempt, QueryState, earlier_queries
from graphwright.agents.counselor.refusals import not_understood
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.state import LIKELY, Proposal, answering, said
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.guidance.guide import stems
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.program import parse, steps_of
from graphwright.graph_tools.query.sql.naming import words_of


def accepted(attempt: Attempt, state: QueryState, context: CounselorContext) -> Proposal:
    """Its words are still to be accounted for."""
    program, assumptions = attempt["program"], list(attempt["assumptions"])
    if state["obstacle"] and state["obstacle"]["status"] == "ambiguous":
        name = state["obstacle"]["suggestions"][0]["name"]
        kind, name = _type_picked(attempt, state), quoted(name[:100])
        assumptions.append(
            f"Of those called {name}, the {kind} was taken."
            if kind
            else f"Several nodes are called {name}, and the query does not tell them apart by id."
        )
    sure = confidence.of_attempt(attempt, state, context)
    if lost := _lost_conditions(attempt, state):
        assumptions.append(f"It does not keep the last query's condition on {', '.join(lost)}.")
        sure = min(sure, LIKELY)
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
    if not is_ambiguous or state["ranker_confidence"] < LIKELY:
        return None
    ran = [attempt for attempt in state["attempts"] if attempt["program"]]
    return None if ran and all(_type_picked(attempt, state) for attempt in ran) else obstacle


def _type_picked(attempt: Attempt, state: QueryState) -> str | None:
    """The one type in which the query looks for an ambiguous name, if only one node of it has that name."""
    if not attempt["program"] or not state["obstacle"]:
        return None
    name, places = state["obstacle"]["suggestions"][0]["name"], set()
    for step in steps_of(parse(attempt["program"])):
        if step.operation == "retrieve" and step.arguments[0].lower() == name.lower():
            places.add(step.arguments[1] or "")
        elif step.operation == "sql":
            places |= tables_searched(step.arguments[0], name)
    kinds = [kind for kind in state["namesakes"] if [words_of(kind)] == list(map(words_of, places))]
    return kinds[0] if len(kinds) == 1 else None


def standing(attempt: Attempt, state: QueryState) -> Proposal | None:
    """The ranker's obstacle, unless the attempt has a use for the name that the ranker could not find."""
    name = stems(state.get("lacking") or "")
    if name and name <= stems(attempt["program"] or "") and not (name & stems(" ".join(attempt["missing"]))):
        return state["obstacle"] if "hollow" in attempt["signs"] else not_understood(by_model=True)
    return state["obstacle"]


def _lost_conditions(attempt: Attempt, state: QueryState) -> list[str]:
    """The values of the last turn that a follow-up's query drops without putting others in their place."""
    if not attempt["program"] or not any(query for _, query in earlier_queries(state)[-1:]):
        return []
    try:
        old, new = (
            {str(each.value).strip("%").lower() for each in sought_by(parse(text)) if each.test != "limit"}
            for text in (state["earlier"][-1]["program"] or "", attempt["program"])
        )
    except ProgramError:
        return []
    return [quoted(value[:60]) for value in sorted(old - new)] if len(old - new) > len(new - old) else []


def agreement_with_ranker(attempt: Attempt, state: QueryState, context: CounselorContext) -> str | None:
    if not attempt["program"] or not state["candidates"]:
        return None
    return confidence.agreement(attempt["program"], state["candidates"][0], context)
