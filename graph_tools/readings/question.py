"""A question taken apart: its names, its cues, and what its other words could mean in this graph."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from graphwright.graph_tools.embeddings import Vectors
from graphwright.graph_tools.readings.cues import Cue, find_cues
from graphwright.graph_tools.readings.english import REQUEST_WORDS, Token, stem, tokenise
from graphwright.graph_tools.readings.mentions import SURE, Linker, Mention
from graphwright.graph_tools.readings.vocabulary import Vocabulary

_ASKS_FOR = {"who": "person", "whom": "person", "where": "place", "when": "date"}
_MAX_MENTIONS = 8


@dataclass(frozen=True)
class Word:
    at: int
    text: str
    implied: bool = False
    """Not written but implied, as cheapest implies price. A program may use it, but need not."""


@dataclass(frozen=True)
class Question:
    text: str
    tokens: list[Token]
    mentions: list[Mention]
    unknown: list[Mention]
    cues: list[Cue]
    words: list[Word]
    affinity: Vectors
    """How well each word (a column) could stand for each of the vocabulary's labels (a row)."""
    focus: list[int]
    """The columns of the words that say what is asked for, as "city" does in "which city"."""

    def cues_of(self, *kinds: str) -> list[Cue]:
        return [cue for cue in self.cues if cue.kind in kinds]


def analyse(vocabulary: Vocabulary, text: str) -> Question:
    tokens = tokenise(text)
    linker = Linker(vocabulary, text, tokens)
    exact = linker.exact()
    cues = find_cues(text, tokens, _named(exact))
    words = _words(vocabulary, tokens, _named(exact), cues)
    best = _affinity(vocabulary, words).max(axis=0, initial=0)
    explained = {
        word.at
        for word, fit in zip(words, best, strict=True)
        if fit >= 0.75 or (fit >= 0.45 and tokens[word.at].raw.islower())
    }
    inexact = linker.inexact(exact, explained | {at for cue in cues for at in cue.span})
    guessed = [mention for mention in inexact if mention.nodes]
    unknown = [mention for mention in inexact if not mention.nodes]
    # A name within a longer one that was misspelled, or that the graph lacks, is not what was meant.
    longer = [other for other in inexact if other.strength >= SURE]
    kept = [m for m in exact if not any(o.start <= m.start and m.end <= o.end for o in longer)]
    mentions = sorted(kept + guessed, key=lambda mention: -mention.strength)[:_MAX_MENTIONS]
    named = _named(mentions + unknown)
    cues = find_cues(text, tokens, named)
    words = _words(vocabulary, tokens, named, cues)
    return Question(
        text, tokens, mentions, unknown, cues, words, _affinity(vocabulary, words), _focus(tokens, words)
    )


def _named(mentions: list[Mention]) -> set[int]:
    return {at for m in mentions if m.strength > SURE for at in m.span}


def _words(vocabulary: Vocabulary, tokens: list[Token], named: set[int], cues: list[Cue]) -> list[Word]:
    cued = {at for cue in cues for at in cue.span}
    words = [Word(cue.start, cue.dimension, implied=True) for cue in cues if cue.dimension]
    for at, token in enumerate(tokens):
        in_schema = stem(token.key) in vocabulary.stems
        if at in named or token.key.isdigit():
            continue
        if token.key in _ASKS_FOR:
            words.append(Word(at, _ASKS_FOR[token.key], implied=True))
        elif at in cued or token.is_filler:
            if in_schema and (at in cued or token.key in REQUEST_WORDS):
                words.append(Word(at, token.key, implied=True))
        elif token.key.startswith("grand") and len(token.key) > 7 and not in_schema:
            # A grandparent is a parent's parent.
            words += [Word(at, token.key.removeprefix("grand"))] * 2
        else:
            words.append(Word(at, token.key))
    return sorted(words, key=lambda word: word.at)


def _affinity(vocabulary: Vocabulary, words: list[Word]) -> Vectors:
    """Two words in a row are also tried as one phrase."""
    pairs = [
        n for n, (a, b) in enumerate(pairwise(words)) if b.at == a.at + 1 and not (a.implied or b.implied)
    ]
    phrases = [word.text for word in words] + [f"{words[n].text} {words[n + 1].text}" for n in pairs]
    table = vocabulary.affinities(phrases)
    single = table[:, : len(words)]
    affinity = single.copy()
    for column, n in enumerate(pairs, len(words)):
        gains = table[:, column] > single[:, n : n + 2].max(axis=1) + 0.02
        affinity[gains, n : n + 2] = np.maximum(affinity[gains, n : n + 2], table[gains, column, None])
    dates = list(vocabulary.dates)
    for n, word in enumerate(words):
        if word.text in ("date", "year"):
            affinity[dates, n] = np.maximum(affinity[dates, n], 0.8)
    return affinity


def _focus(tokens: list[Token], words: list[Word]) -> list[int]:
    keys = [token.key for token in tokens]
    written = {word.at: column for column, word in enumerate(words) if not word.implied}
    for at, key in enumerate(keys):
        if key in ("which", "what", "many") and (
            key != "which" or not any(w < at for w in written) or keys[at - 1] in ("in", "of")
        ):
            start = at + 1
            while start < len(keys) and keys[start] in ("kind", "kinds", "sort", "of", "the", "other"):
                start += 1
            if start in written:
                return [written[start], *([written[start + 1]] if start + 1 in written else [])]
    return []
