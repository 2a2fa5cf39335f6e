"""What Graph Counselor keeps in the experience memory. Only taught or confirmed answers are ever stored."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from graphwright.agents.memory import Memory
from graphwright.agents.memory.records import RecordFormat
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.migration import current_name, read_stored
from graphwright.graph_tools.query.program import parse
from graphwright.graph_tools.ranker.english import tokenise
from graphwright.graph_tools.ranker.ranking import default_weights
from graphwright.graph_tools.ranker.teaching.glossary import MAX_MEANING, MAX_TERM, Glossary
from graphwright.graph_tools.ranker.teaching.lessons import Lesson
from graphwright.graph_tools.ranker.teaching.taught import plain
from graphwright.graph_tools.stemming import stem

LESSONS, GLOSSARY, SETTINGS = "ask", "ask:glossary", "ask:settings"
EXACT, DEFINITIONS = "ask:exact", "ask:definitions"

_SIMILAR_ENOUGH = 0.4
_SAME_FIT = "a2fab31788fffe87"
"""The digest of release 0.2.0's weights. Today's are a subset of them; remove this when they are refitted."""

T = TypeVar("T")


@dataclass(frozen=True)
class _Term:
    kind: Literal["relation", "type", "attribute", "alias"]
    name: Annotated[str, Field(min_length=1)]
    text: Annotated[str, Field(min_length=1)]


@dataclass(frozen=True)
class _Setting:
    """Shifts to the weights of the ranker with this digest."""

    ranker: str | None = None
    shifts: dict[str, Annotated[float, Field(ge=-1e6, le=1e6)]] = field(default_factory=dict)


@dataclass(frozen=True)
class ExactLesson:
    """It settles its own question alone. Without a program, the graph cannot answer that."""

    question: str
    program: str | None
    is_example: bool
    """Whether models are shown it beside similar questions. A coincidence is not."""


@dataclass(frozen=True)
class Definition:
    term: Annotated[str, Field(min_length=1, max_length=MAX_TERM)]
    meaning: Annotated[str, Field(min_length=1, max_length=MAX_MEANING)]


_EXACT = RecordFormat(ExactLesson, version=1)
_DEFINITION = RecordFormat(Definition, version=1)
_LESSON = RecordFormat(Lesson, version=1)
_TERM = RecordFormat(_Term, version=1)
_SETTING = RecordFormat(_Setting, version=1)


class Taught:
    """The lessons, glossary and definitions of one graph, read from its memory each time."""

    def __init__(self, graph: Graph, memory: Memory) -> None:
        self.graph, self.memory = graph.unified, memory

    def lessons(self) -> list[Lesson]:
        """Those that still fit the graph."""
        stored = [_migrated(lesson, self.graph) for lesson in self._stored(LESSONS, _LESSON)]
        return [lesson for lesson in stored if lesson.fits(self.graph)]

    def exact_lessons(self) -> list[ExactLesson]:
        return [current for lesson in self._stored(EXACT, _EXACT) if (current := self._current(lesson))]

    def examples_near(self, question: str, most: int) -> list[ExactLesson]:
        found = self.memory.search(EXACT, question, most, keep=lambda e: bool(e.data.get("is_example")))
        near = (_EXACT.read(entry) for entry, score in found if score >= _SIMILAR_ENOUGH)
        return [current for lesson in near if lesson and (current := self._current(lesson))]

    def shifts(self) -> dict[str, float]:
        """They are relative to one fit of the weights, so another fit's are set aside."""
        fits = (_ranker_digest(), _SAME_FIT)
        return next((s.shifts for s in self._stored(SETTINGS, _SETTING) if s.ranker in fits), {})

    def exact(self, question: str) -> ExactLesson | None:
        """None too if its program no longer runs on the graph."""
        entry = self.memory.get(EXACT, plain(question))
        stored = _EXACT.read(entry) if entry else None
        with suppress(ProgramError):
            if (lesson := stored and self._current(stored)) and lesson.program:
                Interpreter(self.graph).run(parse(lesson.program))
            return lesson
        return None

    def definitions_in(self, question: str) -> list[Definition]:
        """Those whose terms the question uses, and those that their meanings use in turn."""
        stored, found = self._stored(DEFINITIONS, _DEFINITION), []
        texts = [question] if stored else []
        for text in texts:
            new = [d for d in stored if d not in found and _stemmed(d.term) in _stemmed(text)]
            found += new
            texts += [definition.meaning for definition in new]
        return found

    def glossary(self) -> Glossary:
        terms = self._stored(GLOSSARY, _TERM)
        return Glossary(
            {
                (term.kind, _name(self.graph, term.kind, term.name) or term.name): term.text
                for term in terms
                if term.kind != "alias"
            },
            {term.name: term.text for term in terms if term.kind == "alias"},
        )

    def keep_lessons(self, lessons: Sequence[Lesson]) -> None:
        rows = {plain(x.question): (x.pattern, _LESSON.data(asdict(x)), 0.0) for x in lessons}
        self.memory.add_many(LESSONS, [(key, *row) for key, row in rows.items()])
        self.memory.forget(entry.id for entry in self.memory.all(EXACT) if entry.key in rows)

    def keep_exact(self, lessons: Sequence[ExactLesson]) -> None:
        rows = {plain(x.question): (x.question, _EXACT.data(asdict(x)), 0.0) for x in lessons}
        self.memory.add_many(EXACT, [(key, *row) for key, row in rows.items()])
        self.memory.forget(entry.id for entry in self.memory.all(LESSONS) if entry.key in rows)

    def keep_glossary(self, glossary: Glossary) -> None:
        entries = [(kind, name, text) for (kind, name), text in glossary.descriptions.items()]
        entries += [("alias", name, text) for name, text in glossary.aliases.items()]
        rows = [_TERM.data({"kind": kind, "name": name, "text": text}) for kind, name, text in entries]
        self.memory.add_many(GLOSSARY, [(f"{row['kind']} {row['name']}", "", row, 0.0) for row in rows])
        defined = {plain(term): asdict(Definition(term, text)) for term, text in glossary.definitions.items()}
        self.memory.add_many(
            DEFINITIONS, [(key, "", _DEFINITION.data(row), 0.0) for key, row in defined.items()]
        )

    def keep_shifts(self, shifts: dict[str, float]) -> None:
        self.memory.add(SETTINGS, "ranker", "", _SETTING.data({"ranker": _ranker_digest(), "shifts": shifts}))

    def revisions(self) -> list[int]:
        return self.memory.revisions((LESSONS, GLOSSARY, SETTINGS, EXACT, DEFINITIONS))

    def _stored(self, task: str, form: RecordFormat[T]) -> list[T]:
        return [record for record in map(form.read, self.memory.all(task)) if record is not None]

    def _current(self, lesson: ExactLesson) -> ExactLesson | None:
        with suppress(ProgramError):
            return replace(lesson, program=lesson.program and _program(self.graph, lesson.program))
        return None


def _migrated(lesson: Lesson, graph: Graph) -> Lesson:
    """In the names that the graph has today."""
    labels = [
        [kind, name]
        for kind, *names in filter(None, lesson.labels)
        if (name := _name(graph, kind, " ".join(names)))
    ]
    kinds = [_name(graph, "type", kind) or kind for kind in lesson.kinds]
    with suppress(ProgramError):
        lesson = replace(
            lesson, program=_program(graph, lesson.program), template=_program(graph, lesson.template)
        )
    return replace(lesson, labels=labels, kinds=kinds)


def _name(graph: Graph, kind: str, stored: str) -> str | None:
    name = current_name(graph, kind, stored)
    return name and graph.spelling(kind, name)


def _program(graph: Graph, stored: str) -> str:
    current = read_stored(graph, stored)
    return stored if current == parse(stored) else current.versioned


def _stemmed(text: str) -> str:
    return f" {' '.join(stem(token.key) for token in tokenise(text))} "


def _ranker_digest() -> str:
    return hashlib.blake2b(json.dumps(default_weights(), sort_keys=True).encode(), digest_size=8).hexdigest()
