"""Asks a small model, in one token, whether a word of the question means what the program reads."""

from __future__ import annotations

from dataclasses import replace

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.meanings import meanings_of
from graphwright.agents.models import load_model
from graphwright.agents.models.base import Model
from graphwright.agents.templates import render
from graphwright.graph_tools.accounting.account import Account, Loose
from graphwright.graph_tools.accounting.usage import Field
from graphwright.graph_tools.home import optional_cache
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.ranker.english import label_words

ODDS = 2.0
"""The log-odds of Yes from which a word is vouched for. Below it, near misses of `tune` pass too."""
_FIELDS = 2
_WORDS = 2


def vouched(found: Account, question: str, context: CounselorContext, budget: Budget) -> Account:
    """One word that nothing vouches for makes a guess, so no more are asked about after it."""
    words = [replace(word, fields=(*word.fields[:_FIELDS], *word.named[:1])) for word in found.loose]
    if not words or words[_WORDS:] or not all(word.is_word for word in words):
        return found
    # A word that stands where an adjective or an adverb does is a condition, whatever it resembles.
    asked = context.experience.analyse(question)
    measures = {asked.tokens[at].key for cue in asked.cues if cue.dimension for at in cue.span}
    placed = meanings_of(asked, words, context.experience.vocabulary)
    if any(word.text not in placed for word in words):
        return found
    model = context.models["reflector"]
    with optional_cache("replies.sqlite"):
        # The verdicts are remembered whether or not other replies are.
        model = load_model(model, cache=True) or model
    readings = list(found.readings)
    for at, word in enumerate(words):
        # A superlative can only say what things are ranked by.
        fields = [field for field in word.fields if field.is_measured or word.text.lower() not in measures]
        meant = next((field for field in fields if odds(word, field, model, budget) >= ODDS), None)
        if meant is None:
            return Account(found.loose[at:], readings)
        readings.append(f"{quoted(word.text)} was read as {quoted(meant.name)}, as the model takes it.")
    return Account([], readings)


def odds(word: Loose, field: Field, model: Model, budget: Budget) -> float:
    named = ".".join(
        " ".join(words)[:60] for words in label_words([*filter(None, [field.owner]), field.name])
    )
    prompt = render("reflector", "counselor/vouch", is_open=True, word=word.text.lower()[:40], field=named)
    yes, no = budget.score(model, prompt, ["Yes", "No"])
    return yes - no
