"""What Graph Counselor keeps in the experience memory. Only taught or confirmed answers are ever stored."""

from __future__ import annotations

import hashlib
import json
import threading
from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import Any

from graphwright.agents.memory import Memory
from graphwright.graph_tools.readings.ranking import Ranker, Survey, default_weights
from graphwright.graph_tools.store import Graph
from graphwright.graph_tools.teaching.glossary import Glossary
from graphwright.graph_tools.teaching.lessons import Lesson
from graphwright.graph_tools.teaching.reader import SIMILAR, TaughtRanker, plain

LESSONS, GLOSSARY, SETTINGS = "ask", "ask:glossary", "ask:settings"

_FORMAT = 1
_DEMONSTRATIONS = 4


class Counsel:
    """The cheap evidence for a question. It follows the memory, so a new lesson counts at once."""

    def __init__(self, graph: Graph, memory: Memory) -> None:
        self.graph, self.memory, self._base = graph, memory, Ranker(graph)
        self._taught: tuple[list[int], TaughtRanker] | None = None
        self._lock = threading.Lock()

    def survey(self, question: str) -> Survey:
        return self.ranker().survey(question) if any(self.revisions()) else self._base.survey(question)

    def untaught(self, question: str) -> Survey:
        return self._base.survey(question)

    def demonstrations(self, question: str) -> list[list[str]]:
        """Similar solved questions with their programs, one for each template."""
        if not self.memory.revision(LESSONS):
            return []
        ranker = self.ranker()
        distinct: dict[str, Lesson] = {}
        for lesson in ranker.lessons_for(ranker.analyse(question)):
            distinct.setdefault(lesson.template, lesson)
        return [[x.question, x.program.partition(": ")[2]] for x in distinct.values()][:_DEMONSTRATIONS]

    def glossary(self) -> Glossary:
        entries = [data for data in self._stored(GLOSSARY) if data["kind"] != "alias"]
        aliases = {data["name"]: data["text"] for data in self._stored(GLOSSARY) if data["kind"] == "alias"}
        return Glossary({(data["kind"], data["name"]): data["text"] for data in entries}, aliases)

    def ranker(self) -> TaughtRanker:
        with self._lock:
            revisions = self.revisions()
            if self._taught is None or self._taught[0] != revisions:
                self._taught = revisions, self._rebuilt()
            return self._taught[1]

    def model_weight(self, name: str) -> float | None:
        return next((d["weight"] for d in self._stored(SETTINGS) if d.get("model") == name), None)

    def keep_lessons(self, lessons: Sequence[Lesson]) -> None:
        rows = {plain(x.question): (x.pattern, {"format": _FORMAT, **asdict(x)}, 0.0) for x in lessons}
        self.memory.add_many(LESSONS, [(key, *row) for key, row in rows.items()])

    def keep_glossary(self, glossary: Glossary) -> None:
        entries = [(kind, name, text) for (kind, name), text in glossary.descriptions.items()]
        entries += [("alias", name, text) for name, text in glossary.aliases.items()]
        rows = [{"format": _FORMAT, "kind": kind, "name": name, "text": text} for kind, name, text in entries]
        self.memory.add_many(GLOSSARY, [(f"{row['kind']} {row['name']}", "", row, 0.0) for row in rows])

    def keep_shifts(self, shifts: dict[str, float]) -> None:
        self.memory.add(
            SETTINGS, "ranker", "", {"format": _FORMAT, "ranker": _ranker_digest(), "shifts": shifts}
        )

    def keep_model_weight(self, name: str, weight: float) -> None:
        self.memory.add(SETTINGS, f"model {name}", "", {"format": _FORMAT, "model": name, "weight": weight})

    def revisions(self) -> list[int]:
        return [self.memory.revision(task) for task in (LESSONS, GLOSSARY, SETTINGS)]

    def _stored(self, task: str) -> list[dict[str, Any]]:
        return [entry.data for entry in self.memory.all(task) if entry.data.get("format") == _FORMAT]

    def _rebuilt(self) -> TaughtRanker:
        names = [field.name for field in fields(Lesson)]
        stored = (
            Lesson(*(d[name] for name in names)) for d in self._stored(LESSONS) if d.keys() >= set(names)
        )
        lessons = {plain(lesson.question): lesson for lesson in stored if lesson.fits(self.graph)}

        def similar(pattern: str) -> list[Lesson]:
            found = self.memory.search(LESSONS, pattern, SIMILAR, keep=lambda entry: entry.key in lessons)
            return [lessons[entry.key] for entry, _ in found]

        # Shifts are relative to one release's weights, and mean nothing without the lessons behind them.
        shifts: dict[str, float] = next(
            (d["shifts"] for d in self._stored(SETTINGS) if d.get("ranker") == _ranker_digest()), {}
        )
        return TaughtRanker(
            self._base, list(lessons.values()), self.glossary(), shifts if lessons else {}, similar
        )


def _ranker_digest() -> str:
    return hashlib.blake2b(json.dumps(default_weights(), sort_keys=True).encode(), digest_size=8).hexdigest()
