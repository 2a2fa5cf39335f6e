"""The ranker of one graph, as its lessons have shaped it."""

from __future__ import annotations

import threading
from contextlib import suppress

from graphwright.agents.counselor.taught import LESSONS, ExactLesson, Taught
from graphwright.agents.memory import Memory
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.program import parse
from graphwright.graph_tools.ranker.question import ParsedQuestion
from graphwright.graph_tools.ranker.ranking import Ranker, Ranking
from graphwright.graph_tools.ranker.teaching.lessons import Lesson
from graphwright.graph_tools.ranker.teaching.taught import SIMILAR, TaughtRanker, plain
from graphwright.graph_tools.ranker.vocabulary import Vocabulary

_LONGEST_WAIT = 1.0
"""In seconds. A slow search holds the others up no longer than this."""
_DEMONSTRATIONS = 4


class Experience(Taught):
    """The cheap evidence for a question. It follows the memory, so a new lesson counts at once."""

    def __init__(self, graph: Graph, memory: Memory) -> None:
        super().__init__(graph, memory)
        self._base = Ranker(graph)
        self._taught: tuple[list[int], TaughtRanker] | None = None
        self._lock, self._turn = threading.Lock(), threading.Lock()

    def rank(self, question: str) -> Ranking:
        ranker = self._in_use()
        # Side by side, searches lose much of their time to handing over the interpreter's lock.
        my_turn = self._turn.acquire(timeout=_LONGEST_WAIT)
        try:
            return ranker.rank(question)
        finally:
            if my_turn:
                self._turn.release()

    @property
    def vocabulary(self) -> Vocabulary:
        return self._in_use().vocabulary

    def solved(self) -> list[tuple[str, str]]:
        """Each taught question with its program, but for those that count for themselves alone."""
        lessons = ranker.lessons if isinstance(ranker := self._in_use(), TaughtRanker) else []
        examples = [lesson for lesson in self.exact_lessons() if lesson.is_example]
        taught: list[Lesson | ExactLesson] = [*lessons, *examples]
        return [(x.question, x.program) for x in taught if x.program]

    def untaught(self, question: str) -> Ranking:
        return self._base.rank(question)

    def is_mutual(self, relation: str) -> bool:
        """Whether its name says that it holds both ways."""
        shape = self._base.vocabulary.shapes.get(relation)
        return shape is not None and shape.mutual

    def analyse(self, question: str) -> ParsedQuestion:
        return self._in_use().analyse(question)

    def demonstrations(self, question: str) -> list[list[str]]:
        """Similar solved questions with their programs, one for each template."""
        distinct: dict[str, Lesson | ExactLesson] = {
            x.question: x for x in self.examples_near(question, _DEMONSTRATIONS)
        }
        if self.memory.revision(LESSONS):
            for lesson in self.ranker().lessons_for(self.analyse(question)):
                distinct.setdefault(lesson.template, lesson)
        pairs = []
        for each in distinct.values():
            with suppress(ProgramError):
                pairs.append([each.question, parse(each.program or "").text])
        return pairs[:_DEMONSTRATIONS]

    def ranker(self) -> TaughtRanker:
        return self._ranker_at(self.revisions())

    def _in_use(self) -> Ranker | TaughtRanker:
        revisions = self.revisions()
        return self._ranker_at(revisions) if any(revisions[:3]) else self._base

    def _ranker_at(self, revisions: list[int]) -> TaughtRanker:
        with self._lock:
            if self._taught is None or self._taught[0] != revisions:
                self._taught = revisions, self._rebuilt()
            return self._taught[1]

    def _rebuilt(self) -> TaughtRanker:
        lessons = {plain(lesson.question): lesson for lesson in self.lessons()}

        def similar(pattern: str) -> list[Lesson]:
            found = self.memory.search(LESSONS, pattern, SIMILAR, keep=lambda entry: entry.key in lessons)
            return [lessons[entry.key] for entry, _ in found]

        # Shifts mean nothing without the lessons behind them.
        shifts = self.shifts() if lessons else {}
        return TaughtRanker(self._base, list(lessons.values()), self.glossary(), shifts, similar)
