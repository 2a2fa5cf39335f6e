"""How well each of a question's words, alone or in a phrase, could stand for each of the graph's labels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from graphwright.graph_tools.embeddings import Vectors, common_words
from graphwright.graph_tools.ranker.english import (
    EDGE_WORDS,
    KINDRED,
    MEASURES,
    PARTICLES,
    VERB_SIDES,
    Token,
    forms_of,
    key_at,
)
from graphwright.graph_tools.ranker.vocabulary import Vocabulary
from graphwright.graph_tools.stemming import stem


@dataclass(frozen=True)
class Word:
    at: int
    text: str
    implied: bool = False
    """Not written but implied, as cheapest implies price. A program may use it, but need not."""
    role: bool = False
    """It is the A of "the A of X" or of "X's A", which is one step from X."""


def _phrases(tokens: list[Token], words: list[Word]) -> list[tuple[str, list[int]]]:
    """Other ways to say each word, and the runs of words that may be one phrase, with their columns."""
    found = []
    for n, word in enumerate(words):
        if word.implied:
            found += [(noun, [n]) for noun in MEASURES.get(word.text, ())]
            continue
        after, following = key_at(tokens, word.at + 1), words[n + 1 : n + 2]
        if after in PARTICLES or after == "to":
            found.append((f"{word.text} {after}", [n]))
        for other in following:
            if not other.implied and other.at == word.at + 1 + (after == "of"):
                found.append((" ".join(t.key for t in tokens[word.at : other.at + 1]), [n, n + 1]))
    return found


def affinity_of(vocabulary: Vocabulary, tokens: list[Token], words: list[Word]) -> Vectors:
    phrases = _phrases(tokens, words)
    table = vocabulary.affinities([word.text for word in words] + [phrase for phrase, _ in phrases])
    single = table[:, : len(words)]
    affinity = single.copy()
    for column, (_, parts) in enumerate(phrases, len(words)):
        fits = table[:, column] * (0.85 if words[parts[0]].implied else 1)
        # Two words are a phrase only where they say more together than either does alone.
        gains = fits > single[:, parts].max(axis=1) + 0.05 * (len(parts) - 1)
        if len(parts) > 1:
            gains &= fits >= single[:, parts].max(axis=0, initial=0).max() - 0.05
        for n in parts:
            affinity[gains, n] = np.maximum(affinity[gains, n], fits[gains])
    dates = list(vocabulary.dates)
    _hear_initials(vocabulary, tokens, words, affinity)
    for n, word in enumerate(words):
        if not word.implied and affinity[:, n].max(initial=0) < 0.75:
            # Where several relations fit, the graph names both ends, and the word is nearer to its own.
            kindred = _kindred(vocabulary, word.text)
            affinity[kindred if len(kindred) == 1 else [], n] = 0.75
        if word.text in ("date", "year", "years"):
            affinity[dates, n] = np.maximum(affinity[dates, n], 0.8)
        if len(vocabulary.graph.relation_names) == 1 and stem(word.text) in EDGE_WORDS:
            affinity[vocabulary.row["relation", vocabulary.graph.relation_names[0]], n] = 1
    if len(vocabulary.graph.type_names) == 1:
        # The one type of an untyped graph says nothing.
        affinity[vocabulary.row["type", vocabulary.graph.type_names[0]]] = 0
    return affinity


def _kindred(vocabulary: Vocabulary, word: str) -> list[int]:
    """The rows of the relations that the word names in other terms, or from their other end."""
    relations = vocabulary.labels[: len(vocabulary.graph.relation_names)]
    if others := [other for form in sorted(forms_of(word)) for other in KINDRED.get(form, ())]:
        fits = vocabulary.affinities(others).max(axis=1)
        if rows := [row for row in range(len(relations)) if fits[row] >= 0.8]:
            return rows
    pair = VERB_SIDES.get(stem(word), ())[:1]
    return [
        row
        for row, label in enumerate(relations)
        if pair
        and VERB_SIDES.get(stem(label.content[0]), ())[:1] == pair
        and label.name not in vocabulary.twins
    ]


def _hear_initials(vocabulary: Vocabulary, tokens: list[Token], words: list[Word], affinity: Vectors) -> None:
    """Three words in a question may be three letters in a label, and the other way round."""
    runs = {"".join(t.key[:1] for t in tokens[at : at + 3]): at for at in range(len(tokens) - 2)}
    for row, label in enumerate(vocabulary.labels):
        short = "".join(word[0] for word in label.words)
        spelled = [runs[w] for w in label.words if w in runs and w not in common_words()]
        ends = {at + step for at in spelled for step in range(3)}
        if spelled and (tokens[min(ends)].is_filler or tokens[max(ends)].is_filler):
            continue
        for n, word in enumerate(words):
            own = (
                len(short) > 2
                and word.text == short
                and (tokens[word.at].raw.isupper() or short not in common_words())
            )
            if own or word.at in ends:
                affinity[row, n] = 1
