"""The cheap evidence that a run opens with: the names in the question and the ranked candidate programs."""

from __future__ import annotations

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.state import (
    SURE,
    Fact,
    Proposal,
    QuestionState,
    RankedFact,
    Suggestion,
    declining,
)
from graphwright.graph_tools.query.interpreter import program_for
from graphwright.graph_tools.query.operations.lookup import Unresolved
from graphwright.graph_tools.query.program import Program
from graphwright.graph_tools.ranker.ranking import Ranking

SHOWN_LABELS = 60
_NAMES = 8
_FAINT = 0.01


def initial_state(question: str, context: CounselorContext) -> QuestionState:
    schema = context.graph.schema
    large = max(len(schema.relations), len(schema.types)) > SHOWN_LABELS
    if context.paper:
        return {
            "labels": _nearest_labels(context.experience.untaught(question)) if large else [],
            "doubt": True,
        }
    ranking = context.rank(question)
    candidates = [r for n, r in enumerate(ranking.candidates) if n == 0 or r.probability >= _FAINT]
    ranked = [
        RankedFact(**_fact(context, f"c{n}", candidate.program), probability=candidate.probability)
        for n, candidate in enumerate(candidates, 1)
    ]
    named = list(dict.fromkeys(node for _, nodes, _ in ranking.names for node in nodes[:3]))[:_NAMES]
    best = candidates[0].probability if candidates else 0.0
    obstacle = _obstacle(ranking, best)
    read = any(assigned.writes for assigned in context.models.values())
    sure = (ranking.refusal if obstacle else best) >= SURE
    return {
        "labels": _nearest_labels(ranking) if large else [],
        "demonstrations": context.experience.demonstrations(question) if read else [],
        "candidates": ranked,
        "facts": [
            _fact(context, f"n{n}", program_for(context.graph, node)) for n, node in enumerate(named, 1)
        ],
        "refusal": ranking.refusal,
        "obstacle": obstacle,
        "doubt": not sure and any(assigned.works for assigned in context.models.values()),
    }


def unresolved(error: Unresolved) -> Proposal:
    suggestions = [Suggestion(id=s["id"], name=s["name"], type=s["type"]) for s in error.suggestions]
    if error.status == "ambiguous":
        return declining("ambiguous", "several_entities", str(error), suggestions)
    return declining("not_found", "no_such_entity", str(error), suggestions)


def inexpressible() -> Proposal:
    text = "Nothing in this graph's relations and attributes answers that. `graphwright info` lists them."
    return declining("gave_up", "cannot_express", text)


def _obstacle(ranking: Ranking, best: float) -> Proposal | None:
    if ranking.unresolved is not None:
        return unresolved(ranking.unresolved)
    return inexpressible() if ranking.refusal > best else None


def _fact(context: CounselorContext, handle: str, program: Program) -> Fact:
    preview = context.toolbox.preview(program)
    return Fact(handle=handle, program=program.versioned, call=program.text, preview=preview)


def _nearest_labels(ranking: Ranking) -> list[str]:
    ranked = sorted(ranking.relevance, key=lambda label: -ranking.relevance[label])
    return [name for kind, name in ranked if kind != "attribute"][:SHOWN_LABELS]
