"""The cheap evidence that a run opens with: the names in the question and the ranked candidate programs."""

from __future__ import annotations

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.refusals import inexpressible, not_understood, unresolved
from graphwright.agents.counselor.state import SURE, Fact, Proposal, QuestionState, RankedFact, declining
from graphwright.graph_tools.query.interpreter import program_for
from graphwright.graph_tools.query.program import Program, parse
from graphwright.graph_tools.ranker.coverage import best_fit
from graphwright.graph_tools.ranker.ranking import Ranking

SHOWN_LABELS = 60
_NAMES = 8
_FAINT = 0.01
_ALIEN = 0.45
"""A word that fits no label this well speaks of something that the graph does not have."""


def initial_state(question: str, context: CounselorContext) -> QuestionState:
    schema = context.graph.schema
    large = max(len(schema.relations), len(schema.types)) > SHOWN_LABELS
    if context.paper:
        return {
            "labels": _nearest_labels(context.experience.untaught(question)) if large else [],
            "doubt": True,
        }
    if taught := context.experience.exact(question):
        if taught.program is None:
            text = "The graph cannot answer this, as you have taught it."
            return settled_on(None, context) | {"obstacle": declining("gave_up", "cannot_express", text)}
        return settled_on(parse(taught.program), context)
    ranking = context.rank(question)
    candidates = [r for n, r in enumerate(ranking.candidates) if n == 0 or r.probability >= _FAINT]
    ranked = [
        RankedFact(**_fact(context, f"c{n}", candidate.program), probability=candidate.probability)
        for n, candidate in enumerate(candidates, 1)
    ]
    named = list(dict.fromkeys(node for _, nodes, _ in ranking.names for node in nodes[:3]))[:_NAMES]
    obstacle = _obstacle(ranking, candidates[0].probability if candidates else 0.0)
    read = any(assigned.writes for assigned in context.models.values())
    # The ranker knows no definitions, so it would answer with the word's everyday meaning.
    defined = [definition.term for definition in context.experience.definitions_in(question)]
    trust = min(ranking.trust, 0.3) if defined else ranking.trust
    if context.models["executor"].is_capable:
        # It is in charge of all but the very questions that were taught.
        sure = "same_question" in ranking.signs
    elif context.queries:
        sure = not obstacle and trust >= SURE
    else:
        sure = (ranking.refusal if obstacle else trust) >= SURE
    nearest = sorted(ranking.relevance.items(), key=lambda pair: -pair[1])[:SHOWN_LABELS]
    return {
        "labels": _nearest_labels(ranking) if large else [],
        "nearness": {name: round(fit, 3) for (_, name), fit in reversed(nearest)},
        "demonstrations": context.experience.demonstrations(question) if read else [],
        "candidates": ranked,
        "facts": [
            _fact(context, f"n{n}", program_for(context.graph, node)) for n, node in enumerate(named, 1)
        ],
        "refusal": ranking.refusal,
        "obstacle": obstacle,
        "trust": trust,
        "ignored": list(dict.fromkeys([*defined, *ranking.ignored])),
        "assumed": ranking.assumptions,
        "terms": ranking.terms,
        "doubt": not sure and any(assigned.works for assigned in context.models.values()),
    }


def settled_on(program: Program | None, context: CounselorContext, trust: float = 1.0) -> QuestionState:
    """For a question whose program needs no search."""
    ranked = [RankedFact(**_fact(context, "c1", program), probability=trust)] if program else []
    return {
        "candidates": ranked,
        "trust": trust,
        "obstacle": None,
        "ignored": [],
        "assumed": [],
        "doubt": False,
    }


def _obstacle(ranking: Ranking, best: float) -> Proposal | None:
    if ranking.unresolved is not None:
        return unresolved(ranking.unresolved)
    if ranking.refusal <= best:
        return None
    alien = [term["text"] for term in ranking.terms if best_fit(term) < _ALIEN]
    lacking = [term["text"] for term in ranking.terms if term["noun"] and term["text"] in alien]
    if "question_beyond" not in ranking.signs and (lacking or (alien and len(alien) == len(ranking.terms))):
        return inexpressible(lacking or alien)
    return not_understood(ranking.ignored)


def _fact(context: CounselorContext, handle: str, program: Program) -> Fact:
    preview = context.toolbox.preview(program)
    return Fact(handle=handle, program=program.versioned, call=program.text, preview=preview)


def _nearest_labels(ranking: Ranking) -> list[str]:
    ranked = sorted(ranking.relevance, key=lambda label: -ranking.relevance[label])
    return [name for kind, name in ranked if kind != "attribute"][:SHOWN_LABELS]
