"""Tells a word that is another name for a label from a condition that the program simply drops."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from graphwright.graph_tools.accounting.account import Loose
from graphwright.graph_tools.accounting.grammar import GRAMMAR
from graphwright.graph_tools.accounting.spelling import roots
from graphwright.graph_tools.accounting.usage import Field
from graphwright.graph_tools.ranker.english import PARTICLES, PREPOSITIONS, key_at, tokenise
from graphwright.graph_tools.ranker.mentions import SURE
from graphwright.graph_tools.ranker.question import ParsedQuestion
from graphwright.graph_tools.ranker.vocabulary import Vocabulary

_SUBJECTS = ("who", "that")
_AUXILIARIES = frozenset({"do", "does", "did", "can", "will"})
_OWNING = ("have", "has", "had")
_ASKING = ("which", "what", "many")
_AFTER_VERBS = (PARTICLES | PREPOSITIONS | {"a", "the"}) - {"of"}


def meanings_of(question: ParsedQuestion, loose: Sequence[Loose], vocabulary: Vocabulary) -> dict[str, Field]:
    """The label that each loose word stands for. A word that is not among them was dropped.

    In "Which icy rocks circle Mars?", "rocks" is a type and "circle" a relation, and "icy" is neither.
    That goes by where a word stands, since the user's own word need not be near its label in meaning.
    """
    tokens, graph = tokenise(question.text), vocabulary.graph
    keys, shift = [token.key for token in tokens], len(tokens) - len(question.tokens)
    places = {token.raw: at for at, token in reversed(list(enumerate(tokens)))}
    words = {places[word.text]: word for word in loose if word.is_word and word.text in places}
    nouns = {root for label in vocabulary.labels if label.kind == "type" for root in roots(label.words[-1])}
    mentions = [mention for mention in question.mentions if mention.nodes and mention.strength >= SURE]
    names = {at + shift for mention in mentions for at in mention.span}
    given = graph.all_types_of(np.array([mention.nodes[0] for mention in mentions], dtype=np.int64))

    def opener(at: int) -> str | None:
        """The word that opens the noun phrase in which this one stands, if it stands in one."""
        before = keys[at - 1] if at else ""
        if at - 1 in words and at - 1 not in meant:
            return opener(at - 1)
        return before if (before in GRAMMAR or before in _ASKING) and before not in _SUBJECTS else None

    def qualifies(at: int) -> bool:
        """It stands where an adverb or an adjective does."""
        key, before, after = keys[at], keys[at - 1] if at else "", key_at(tokens, at + 1)
        if key.endswith("ly") and after != "of" and before not in _ASKING:
            return True
        if not after:
            is_verb = key.endswith(("ed", "ing")) or not _AUXILIARIES.isdisjoint(keys)
            return before in _OWNING or not (opener(at) or is_verb)
        if opener(at) is None:
            return at + 1 in words and after not in _AFTER_VERBS
        has_object = at + 2 in names or key_at(tokens, at + 2) in _AFTER_VERBS
        return bool(roots(after) & nouns) or (at + 1 in words and not (opener(at) in _ASKING and has_object))

    def may_be(at: int) -> list[Field]:
        """The likeliest first. The type of a node that is named needs no word."""
        fields = [field for field in words[at].fields if field not in meant.values()]
        steps = [field for field in fields if field.kind != "type"]
        kinds = sorted((field for field in fields if field.kind == "type"), key=lambda f: f.label in given)
        if opener(at) in _ASKING:
            return kinds + steps
        return steps + [kind for kind in kinds if opener(at) and kind.label not in given]

    meant: dict[int, Field] = {}
    for at in words:
        if at - 1 in meant and keys[at] in PARTICLES:
            meant[at] = meant[at - 1]
        elif not qualifies(at) and (fields := may_be(at)):
            meant[at] = fields[0]
    return {words[at].text: field for at, field in meant.items()}
