"""The ranker, with what it has been taught: learned words, and the programs of similar solved questions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
from rapidfuzz.distance import Indel

from graphwright.graph_tools.embeddings import Vectors, embed
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.program import Program
from graphwright.graph_tools.ranker.drafts import Draft
from graphwright.graph_tools.ranker.features import Features, refusal_features
from graphwright.graph_tools.ranker.question import ParsedQuestion, analyse
from graphwright.graph_tools.ranker.ranking import Ranker, Ranking, default_weights
from graphwright.graph_tools.ranker.search import Effort, Found, Search, weigh
from graphwright.graph_tools.ranker.teaching.glossary import Glossary
from graphwright.graph_tools.ranker.teaching.lessons import (
    Filling,
    Lesson,
    fillings,
    gist_of,
    likely_pattern,
    pattern_of,
)
from graphwright.graph_tools.ranker.teaching.lexicon import learn, taught_vocabulary, without_idle_words
from graphwright.graph_tools.ranker.teaching.phrases import PhraseLabels, unused_labels

SIMILAR = 12
_UNUSED_LABELS = "broken_habit"
"""The name under which memories store this feature's shift."""

LESSON_WEIGHTS = {
    "same_question": 30.0,
    "same_pattern": 4.0,
    "same_gist": 3.0,
    "near_pattern": 1.0,
    "lesson_only": -3.0,
    "empty_as_taught": 1.5,
    _UNUSED_LABELS: -3.0,
}


class TaughtRanker:
    """`similar` finds the lessons nearest to a pattern. `shifts` are changes to the default weights."""

    def __init__(
        self,
        base: Ranker,
        lessons: Sequence[Lesson],
        glossary: Glossary,
        shifts: Mapping[str, float] | None = None,
        similar: Callable[[str], list[Lesson]] | None = None,
    ) -> None:
        self.base, self.lessons, self.glossary = base, lessons, glossary
        self.unshifted = default_weights() | LESSON_WEIGHTS
        self.weights = dict(self.unshifted)
        for name, shift in (shifts or {}).items():
            self.weights[name] = self.weights.get(name, 0.0) + shift
        self.similar = similar or self._nearest
        self._meanings = learn(base.vocabulary, lessons)
        self.vocabulary = taught_vocabulary(base.vocabulary, self._meanings, glossary)
        self._phrases = PhraseLabels(lessons)
        self._by_pattern = defaultdict(list)
        for lesson in lessons:
            self._by_pattern[lesson.pattern].append(lesson)
        self._by_question = {plain(lesson.question): lesson for lesson in lessons}
        self.analyse = lru_cache(2048)(self._analyse)

    def rank(self, text: str) -> Ranking:
        question = self.analyse(text)
        found = self.candidates(question)
        vouched = any(
            item.features.get(f"same_{what}") for item in found[:1] for what in ("question", "pattern")
        )
        return self.base.conclude(question, found, self.weights, vouched=vouched)

    def lessons_for(self, question: ParsedQuestion) -> list[Lesson]:
        if not self.lessons:
            return []
        pattern = likely_pattern(self.base.graph, question)
        same = [lesson] if (lesson := self._by_question.get(plain(question.text))) else []
        found = [*same, *self._by_pattern.get(pattern, [])[:SIMILAR], *self.similar(pattern)]
        return list({lesson.question: lesson for lesson in found}.values())

    def candidates(self, question: ParsedQuestion, effort: Effort | None = None) -> list[Found]:
        """Best first."""
        found = {
            f.draft.program: f
            for f in Search(self.vocabulary, question, self.weights, effort or Effort()).run()
        }
        # A program that the search missed is scored against the best that it found.
        rival = next(iter(found.values())).features if found else refusal_features(question)
        interpreter = Interpreter(self.base.graph)
        for program, (filling, support) in self._support(question).items():
            item = found.get(program)
            if item is None:
                if not (support["same_gist"] or support["same_pattern"] or support["same_question"]):
                    continue
                try:
                    result = interpreter.run(program)
                except ProgramError:
                    continue
                traits = ("exists",) * (program.operation == "exists")
                draft = Draft(
                    program, mentions=frozenset(filling.mentions), anchors=filling.nodes, traits=traits
                )
                item = Found(draft, result, {**rival, "lesson_only": 1.0}, 0.0)
            # Where a known way of asking finds nothing, the graph says none.
            features = {
                **item.features,
                **support,
                "empty_as_taught": support["same_pattern"] * (not len(item.result)),
            }
            found[program] = replace(item, features=features)
        expected, scored = self._phrases.expected(likely_pattern(self.base.graph, question)), []
        # Phrases choose among programs. Measured from the best program, they never argue for declining.
        least = min((unused_labels(expected, program) for program in found), default=0.0)
        for program, item in found.items():
            features = {**item.features, _UNUSED_LABELS: unused_labels(expected, program) - least}
            scored.append(replace(item, features=features, score=weigh(features, self.weights)))
        return sorted(scored, key=lambda item: -item.score)

    def _analyse(self, text: str) -> ParsedQuestion:
        return without_idle_words(analyse(self.vocabulary, self.glossary.spelled_out(text)), self._meanings)

    def _support(self, question: ParsedQuestion) -> dict[Program, tuple[Filling, Features]]:
        support: dict[Program, tuple[Filling, Features]] = {}
        for lesson in self.lessons_for(question):
            for filling in fillings(self.base.graph, lesson, question):
                pattern = pattern_of(question, filling.mentions, lesson.kinds)
                nearness = Indel.normalized_similarity(pattern.split(), lesson.pattern.split())
                same = plain(lesson.question) == plain(question.text)
                shown = {
                    "same_question": same and filling.program.versioned == lesson.program,
                    "same_pattern": pattern == lesson.pattern,
                    "same_gist": gist_of(question, filling.mentions) == self._gist(lesson),
                    "near_pattern": max(0.0, 2 * nearness - 1),
                }
                best = support.setdefault(filling.program, (filling, dict.fromkeys(shown, 0.0)))[1]
                best.update({name: max(best[name], float(value)) for name, value in shown.items()})
        return support

    def _gist(self, lesson: Lesson) -> tuple[object, ...] | None:
        question = self.analyse(lesson.question)
        own = (
            f for f in fillings(self.base.graph, lesson, question) if f.program.versioned == lesson.program
        )
        return next((gist_of(question, filling.mentions) for filling in own), None)

    def _nearest(self, pattern: str) -> list[Lesson]:
        order = np.argsort(-(self._vectors @ embed([pattern])[0]), kind="stable")
        return [self.lessons[n] for n in order[:SIMILAR]]

    @cached_property
    def _vectors(self) -> Vectors:
        return embed([lesson.pattern for lesson in self.lessons])


def plain(question: str) -> str:
    return " ".join(question.casefold().rstrip(" ?.").split())
