"""What the ranker and the lessons make of a question, before any model sees it."""

from __future__ import annotations

from dataclasses import replace

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.recommending import recommendation
from graphwright.agents.counselor.refusals import inexpressible, not_understood, unresolved
from graphwright.agents.counselor.state import Proposal, QuestionState, answering, declining
from graphwright.agents.counselor.words import held_against
from graphwright.graph_tools.accounting.account import Account
from graphwright.graph_tools.accounting.grammar import ASKS_FOR, GRAMMAR
from graphwright.graph_tools.query.program import Program, parse
from graphwright.graph_tools.ranker.coverage import Term, best_fit
from graphwright.graph_tools.ranker.english import tokenise
from graphwright.graph_tools.ranker.ranking import Ranking
from graphwright.graph_tools.stemming import stem

_NEAREST = 60
_FAINT = 0.01
_PREDICTED = 0.85
"""That a prediction is what was asked for. Each link has its own score."""
_LACKING = 0.15
"""The ranker's confidence is fitted on readings that lack no name, number or operation."""
_ALGORITHMS = ("pagerank", "betweenness", "triangles", "cycles")
"""Operations that the ranker cannot propose. Any graph holds what they find."""
_ALIEN = 0.45
"""A word that fits no label this well speaks of something that the graph does not have."""


class ReadState(QuestionState, total=False):
    candidates: list[str]
    """The ranker's programs, the likeliest first."""
    ranker_confidence: float
    """The probability that the first candidate is right."""
    refusal: float
    """The probability that no candidate is what was asked."""
    obstacle: Proposal | None
    """What the ranker says instead of an answer, when it has none."""
    lacking: str | None
    """The name that the obstacle finds no node for."""
    namesakes: list[str]
    """The type of each node that an ambiguous name may mean."""
    known: bool
    """A lesson or a rule settles this very question."""
    ignored: list[str]
    assumed: list[str]
    """What the first candidate leaves out, and what it takes for granted."""
    terms: list[Term]
    nearness: dict[str, float]
    """How near the question comes to the labels that it comes nearest to."""


def read(question: str, context: CounselorContext) -> ReadState:
    if taught := context.experience.exact(question):
        if taught.program is None:
            text = "The graph cannot answer this, as you have taught it."
            return unread() | {"known": True, "obstacle": declining("gave_up", "cannot_express", text)}
        return settled_on(parse(taught.program))
    if predicted := recommendation(question, context):
        program, assumed, left = predicted
        return settled_on(program, _PREDICTED) | {"known": not left, "ignored": left, "assumed": [assumed]}
    ranking = context.experience.rank(question)
    candidates = [r for n, r in enumerate(ranking.candidates) if n == 0 or r.probability >= _FAINT]
    obstacle = _obstacle(question, ranking, candidates[0].probability if candidates else 0.0, context)
    known, found = "same_question" in ranking.signs, Account([], [])
    if candidates and not known and (not obstacle or obstacle["status"] == "ambiguous"):
        found = held_against(question, candidates[0].program.versioned, context, by_model=False)
    nearest = sorted(ranking.relevance.items(), key=lambda pair: -pair[1])[:_NEAREST]
    if "same_pattern" in ranking.signs:
        # A lesson has these very words, about other nodes.
        found = replace(found, loose=[], is_unasked=False)
    is_whole = all(word.is_word for word in found.loose) and not found.is_unasked
    return {
        "candidates": [candidate.program.versioned for candidate in candidates],
        "ranker_confidence": ranking.confidence * (1 if is_whole else _LACKING),
        "refusal": ranking.refusal,
        "obstacle": obstacle,
        "lacking": ranking.missing,
        "namesakes": [context.graph.types_at(node)[0] for node in ranking.namesakes],
        "known": known,
        "ignored": list(dict.fromkeys(word.text for word in found.loose)),
        "assumed": _merged(found.readings, ranking.assumptions),
        "terms": ranking.terms,
        "nearness": {name: round(fit, 3) for (_, name), fit in reversed(nearest)},
    }


def unread() -> ReadState:
    return {
        "candidates": [],
        "ranker_confidence": 0.0,
        "refusal": 0.0,
        "obstacle": None,
        "lacking": None,
        "namesakes": [],
        "known": False,
        "ignored": [],
        "assumed": [],
        "terms": [],
        "nearness": {},
    }


def settled_on(program: Program, confidence: float = 1.0) -> ReadState:
    """For a question whose program needs no search."""
    return unread() | {"candidates": [program.versioned], "ranker_confidence": confidence, "known": True}


def rankers_answer(state: ReadState, confidence: float) -> Proposal:
    proposal = answering(state["candidates"][0], confidence, state["assumed"])
    return proposal | {"unused": state["ignored"], "by_ranker": True}


def _merged(readings: list[str], assumptions: list[str]) -> list[str]:
    """Where both say how a word was read, the one that gives its ground is kept."""
    return [*readings, *(text for text in assumptions if not any(r.startswith(text[:-1]) for r in readings))]


def _obstacle(question: str, ranking: Ranking, best: float, context: CounselorContext) -> Proposal | None:
    names_operation = not {stem(t.key) for t in tokenise(question)}.isdisjoint(map(stem, _ALGORITHMS))
    if ranking.unresolved is not None and not (names_operation and ranking.unresolved.status == "not_found"):
        return unresolved(ranking.unresolved)
    if ranking.refusal <= best:
        return None
    holds = context.experience.vocabulary.holds
    alien = [term["text"] for term in ranking.terms if best_fit(term) < _ALIEN]
    # An operation's word needs no label, and a value or a name is none.
    alien = [w for w in alien if w.lower() not in ASKS_FOR and w.lower() not in GRAMMAR and not holds(w)]
    lacking = [term["text"] for term in ranking.terms if term["noun"] and term["text"] in alien]
    is_beyond = "question_beyond" in ranking.signs or names_operation
    if not is_beyond and (lacking or (alien and len(alien) == len(ranking.terms))):
        return inexpressible(lacking or alien)
    return not_understood(ranking.ignored)
