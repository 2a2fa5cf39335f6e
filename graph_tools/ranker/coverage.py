"""What each word of a question could mean in the graph, so that any reading can be held against it."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
from typing_extensions import TypedDict

from graphwright.graph_tools.ranker.mentions import SURE
from graphwright.graph_tools.ranker.question import ParsedQuestion
from graphwright.graph_tools.ranker.vocabulary import Vocabulary

_MEANINGS = 12


class Term(TypedDict):
    """A word that is no name, number or cue."""

    text: str
    asked: bool
    """It says what kind of thing is wanted."""
    noun: bool
    fits: dict[str, float]
    """How well it could stand for the nearest labels, such as "relation orbits"."""


def terms_of(question: ParsedQuestion, vocabulary: Vocabulary) -> list[Term]:
    named = {at for mention in question.mentions if mention.strength >= SURE for at in mention.span}
    asked, terms = question.focus or question.head, []
    for n, word in enumerate(question.words):
        if not word.implied and word.at not in named:
            fits = question.affinity[:, n]
            nearest = (
                (vocabulary.labels[row], fits[row]) for row in np.argsort(-fits, kind="stable")[:_MEANINGS]
            )
            meanings = {
                f"{label.kind} {label.name}": round(float(fit), 3) for label, fit in nearest if fit > 0.05
            }
            text = question.tokens[word.at].raw
            terms.append(Term(text=text, asked=n in asked, noun=word.role or n in asked, fits=meanings))
    return terms


def cover(term: Term, used: Collection[str | None]) -> float:
    return max((fit for label, fit in term["fits"].items() if label in used), default=0.0)


def best_fit(term: Term) -> float:
    return max(term["fits"].values(), default=0.0)
