"""What words mean in this graph, learned word by word so that it carries over to new combinations."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from graphwright.graph_tools.embeddings import Vectors, embed
from graphwright.graph_tools.ranker.english import tokenise
from graphwright.graph_tools.ranker.question import ParsedQuestion
from graphwright.graph_tools.ranker.teaching.glossary import Glossary
from graphwright.graph_tools.ranker.teaching.lessons import Lesson
from graphwright.graph_tools.ranker.vocabulary import Vocabulary
from graphwright.graph_tools.stemming import stem

_ROUNDS = 6
_CHANCE = 0.03
_IDLE_AFTER = 3


@dataclass(frozen=True)
class Meaning:
    seen: int
    shares: dict[int, float]
    """For each row of the vocabulary, how often the word called for it."""

    @property
    def idle(self) -> bool:
        return self.seen >= _IDLE_AFTER and sum(self.shares.values()) < 0.2


def learn(vocabulary: Vocabulary, lessons: Sequence[Lesson]) -> dict[str, Meaning]:
    """Expectation-maximisation. Each step of a program needs a word, and a word serves one step."""
    spellings = sorted({word for lesson in lessons for word in lesson.words})
    column = {word: n for n, word in enumerate(spellings)}
    before = vocabulary.affinities(spellings)
    pairs = [
        (lesson.words, [row for key in lesson.labels if (row := _row(vocabulary, key)) is not None])
        for lesson in lessons
    ]
    seen = Counter(stem(word) for words, _ in pairs for word in words)
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    for _ in range(_ROUNDS):
        found: dict[str, Counter[int]] = defaultdict(Counter)
        for words, rows in pairs:
            if not words or not rows:
                continue
            stems = [stem(word) for word in words]
            learned = np.array([[counts[key][row] / (seen[key] + 1) for key in stems] for row in rows])
            shares = _matched(
                _CHANCE + before[np.ix_(rows, [column[w] for w in words])] ** 2 + 3 * learned**2
            )
            for (i, j), share in np.ndenumerate(shares):
                found[stems[j]][rows[i]] += share  # type: ignore[assignment]
        counts = found
    return {key: Meaning(n, {row: c / n for row, c in counts[key].items()}) for key, n in seen.items()}


def taught_vocabulary(base: Vocabulary, meanings: dict[str, Meaning], glossary: Glossary) -> Vocabulary:
    return cast(Vocabulary, _Taught(base, meanings, glossary))


def without_idle_words(question: ParsedQuestion, meanings: dict[str, Meaning]) -> ParsedQuestion:
    """A word that has never called for anything need not be explained."""
    best = question.affinity.max(axis=0, initial=0)
    words = [
        replace(word, implied=True, role=False)
        if (meaning := meanings.get(stem(word.text))) and meaning.idle and fit < 0.7
        else word
        for word, fit in zip(question.words, best, strict=True)
    ]
    return replace(question, words=words)


class _Taught:
    """The graph's vocabulary, with nearness of words corrected by lessons and by the glossary."""

    def __init__(self, base: Vocabulary, meanings: dict[str, Meaning], glossary: Glossary) -> None:
        self._base, self._meanings = base, meanings
        self._described = [
            (base.row[key], token.key)
            for key, text in glossary.descriptions.items()
            for token in tokenise(text)
            # A description names the types that a relation joins, but those words do not call for it.
            if key in base.row and not token.is_filler and stem(token.key) not in base.stems
        ]
        self._described_vectors = embed([word for _, word in self._described])

    def __getattr__(self, name: str) -> Any:
        return getattr(self._base, name)

    def affinities(self, phrases: Sequence[str]) -> Vectors:
        table = self._base.affinities(phrases)
        if self._described and phrases:
            near = np.clip((self._described_vectors @ embed(phrases).T - 0.45) / 0.45, 0, 0.9)
            for (row, word), fits in zip(self._described, near, strict=True):
                same = [stem(phrase) == stem(word) for phrase in phrases]
                table[row] = np.maximum(table[row], np.where(same, 0.95, fits))
        for column, phrase in enumerate(phrases):
            if meaning := self._meanings.get(stem(phrase)):
                # A word that spells a label keeps that meaning, whatever else it was used for.
                fits = table[:, column]
                fits *= np.where(fits >= 0.85, 1, 3 / (3 + meaning.seen))
                for row, share in meaning.shares.items():
                    fits[row] = max(fits[row], min(1, 1.3 * share * meaning.seen / (meaning.seen + 0.4)))
        return table


def _row(vocabulary: Vocabulary, key: Sequence[str]) -> int | None:
    rows: dict[Any, int] = vocabulary.row
    return rows.get(tuple(key))


def _matched(odds: Vectors) -> Vectors:
    """Sinkhorn scaling, with a spare column for steps that no word calls for."""
    table = np.hstack([odds, np.full((len(odds), 1), _CHANCE)])
    for _ in range(8):
        table /= table.sum(axis=1, keepdims=True)
        table[:, :-1] /= np.maximum(1, table[:, :-1].sum(axis=0))
    return table[:, :-1]
