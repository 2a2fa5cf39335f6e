"""Phrases that have always gone with a label. They settle a word that has two meanings."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations

from graphwright.graph_tools.query.program import Program, steps_of
from graphwright.graph_tools.ranker.english import FUNCTION_WORDS, QUESTION_WORDS
from graphwright.graph_tools.ranker.teaching.lessons import Lesson
from graphwright.graph_tools.stemming import stem

Phrase = tuple[str, ...]

_FEWEST = 2


class PhraseLabels:
    def __init__(self, lessons: Sequence[Lesson]) -> None:
        seen: Counter[Phrase] = Counter()
        overall: Counter[str] = Counter()
        together: dict[Phrase, Counter[str]] = defaultdict(Counter)
        for lesson in lessons:
            labels = {name for kind, name in lesson.labels if kind != "type"}
            overall.update(labels)
            for phrase in _phrases(lesson.pattern):
                seen[phrase] += 1
                together[phrase].update(labels)
        self._strengths = {
            phrase: {
                label: count / (count + 2) * (1 - overall[label] / len(lessons))
                for label, count in labels.items()
                if count == seen[phrase] >= _FEWEST
            }
            for phrase, labels in together.items()
        }

    def expected(self, pattern: str) -> dict[str, float]:
        """From 0 to 1, how strongly a question's phrases call for each label."""
        found: dict[str, float] = {}
        for phrase in _phrases(pattern):
            for label, strength in self._strengths.get(phrase, {}).items():
                found[label] = max(strength, found.get(label, 0.0))
        return found


def unused_labels(expected: dict[str, float], program: Program) -> float:
    used = {a for step in steps_of(program) for a in step.arguments if isinstance(a, str)}
    return sum(strength for label, strength in expected.items() if label not in used)


def _phrases(pattern: str) -> set[Phrase]:
    """Each meaningful word, alone and with each question word."""
    words = pattern.split()
    meaningful = sorted({stem(word) for word in words if word not in FUNCTION_WORDS and word[0] not in "$#"})
    asking = QUESTION_WORDS.intersection(words)
    return {*combinations(meaningful, 1), *((ask, word) for ask in asking for word in meaningful)}
