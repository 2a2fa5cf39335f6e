"""The cheap evidence that a case opens with: the names in the question and the ranked candidate programs."""

from __future__ import annotations

from graphwright.agents.counselor.case import SURE, Candidate, Case, Fact, Proposal, Suggestion, declining
from graphwright.agents.counselor.desk import Desk
from graphwright.graph_tools.interpreter import program_for
from graphwright.graph_tools.operations.lookup import Unresolved
from graphwright.graph_tools.program import Program
from graphwright.graph_tools.readings.ranking import Survey

SHOWN_LABELS = 60
_NAMES = 8
_FAINT = 0.01


def open_case(question: str, desk: Desk) -> Case:
    schema = desk.graph.schema
    large = max(len(schema.relations), len(schema.types)) > SHOWN_LABELS
    if desk.paper:
        return {"labels": _nearest_labels(desk.counsel.untaught(question)) if large else [], "doubt": True}
    survey = desk.survey(question)
    readings = [r for n, r in enumerate(survey.readings) if n == 0 or r.probability >= _FAINT]
    candidates = [
        Candidate(**_fact(desk, f"c{n}", reading.program), probability=reading.probability)
        for n, reading in enumerate(readings, 1)
    ]
    named = list(dict.fromkeys(node for _, nodes, _ in survey.names for node in nodes[:3]))[:_NAMES]
    best = readings[0].probability if readings else 0.0
    obstacle = _obstacle(survey, best)
    read = any(seat.writes for seat in desk.seats.values())
    sure = (survey.refusal if obstacle else best) >= SURE
    return {
        "labels": _nearest_labels(survey) if large else [],
        "demonstrations": desk.counsel.demonstrations(question) if read else [],
        "candidates": candidates,
        "facts": [_fact(desk, f"n{n}", program_for(desk.graph, node)) for n, node in enumerate(named, 1)],
        "refusal": survey.refusal,
        "obstacle": obstacle,
        "doubt": not sure and any(seat.works for seat in desk.seats.values()),
    }


def unresolved(error: Unresolved) -> Proposal:
    suggestions = [Suggestion(id=s["id"], name=s["name"], type=s["type"]) for s in error.suggestions]
    if error.status == "ambiguous":
        return declining("ambiguous", "several_entities", str(error), suggestions)
    return declining("not_found", "no_such_entity", str(error), suggestions)


def inexpressible() -> Proposal:
    text = "Nothing in this graph's relations and attributes answers that. `graphwright info` lists them."
    return declining("gave_up", "cannot_express", text)


def _obstacle(survey: Survey, best: float) -> Proposal | None:
    if survey.unresolved is not None:
        return unresolved(survey.unresolved)
    return inexpressible() if survey.refusal > best else None


def _fact(desk: Desk, handle: str, program: Program) -> Fact:
    preview = desk.toolbox.preview(program)
    return Fact(handle=handle, program=program.versioned, call=program.text, preview=preview)


def _nearest_labels(survey: Survey) -> list[str]:
    ranked = sorted(survey.relevance, key=lambda label: -survey.relevance[label])
    return [name for kind, name in ranked if kind != "attribute"][:SHOWN_LABELS]
