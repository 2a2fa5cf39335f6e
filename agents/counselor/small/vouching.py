"""Asks a small model, in one token, whether a word of the question means what the program reads."""

from __future__ import annotations

from graphwright.agents.budget import Budget
from graphwright.agents.models import load_model
from graphwright.agents.models.base import Model
from graphwright.agents.templates import render
from graphwright.graph_tools.accounting.account import Account, Loose
from graphwright.graph_tools.accounting.usage import Field
from graphwright.graph_tools.home import optional_cache
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.ranker.english import label_words

ODDS = 0.0
"""The log-odds of Yes from which a word is vouched for. benchmarks/vouching.py measures it."""
_FIELDS = 2
_WORDS = 4


def vouched(found: Account, model: Model, budget: Budget) -> Account:
    """One word that nothing vouches for makes a guess, so no more are asked about after it."""
    if (
        not found.loose
        or found.loose[_WORDS:]
        or not all(word.is_word and word.fields for word in found.loose)
    ):
        return found
    with optional_cache("replies.sqlite"):
        # The verdicts are remembered whether or not other replies are.
        model = load_model(model, cache=True) or model
    readings = list(found.readings)
    for at, word in enumerate(found.loose):
        meant = next((f for f in word.fields[:_FIELDS] if odds(word, f, model, budget) >= ODDS), None)
        if meant is None:
            return Account(found.loose[at:], readings)
        readings.append(f"{quoted(word.text)} was read as {quoted(meant.name)}, as the model takes it.")
    return Account([], readings)


def odds(word: Loose, field: Field, model: Model, budget: Budget) -> float:
    named = ".".join(
        " ".join(words)[:60] for words in label_words([*filter(None, [field.owner]), field.name])
    )
    prompt = render("reflector", "counselor/vouch", word=word.text.lower()[:40], field=named)
    yes, no = budget.score(model, prompt, ["Yes", "No"])
    return yes - no
