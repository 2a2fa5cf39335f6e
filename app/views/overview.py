"""What the page knows before the first question: the schema, what is on offer, and where to start."""

from __future__ import annotations

import threading
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np

from graphwright.api.lessons import lessons_in
from graphwright.api.services import Services
from graphwright.graph_tools.errors import GraphwrightError
from graphwright.graph_tools.progress import log
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.program import parse
from graphwright.graph_tools.ranker.phrasing import phrase
from graphwright.views.scenes import title_of
from graphwright.views.suggestions import suggest_questions

_STARTS = 4
_LESSONS = 500


class Overview:
    def __init__(self, services: Services) -> None:
        self._services, self._lock = services, threading.Lock()
        self._questions: list[str] | None = None

    def facts(self) -> dict[str, Any]:
        services, graph = self._services, self._services.shown
        return asdict(graph.schema) | {
            "title": title_of(graph),
            "supported": list(services.workflows),
            "unsupported": dict(services.unsupported),
            "has_model": bool(services.workflows["ask"].context.models),
            "hubs": self._hubs(),
        }

    def questions(self) -> list[str]:
        with self._lock:
            if self._questions is None:
                try:
                    self._questions = suggest_questions(
                        self._services.shown, self._services.workflows["ask"].context
                    )
                except GraphwrightError as error:
                    log.warning(f"No questions are suggested. {error}")
            return self._questions or []

    def lessons(self) -> list[dict[str, str]]:
        latest = lessons_in(self._services.experience.memory)[::-1][:_LESSONS]
        interpreter = Interpreter(self._services.graph)
        for lesson in (each for each in latest if each["kind"] in ("example", "one question")):
            # A lesson may have no program, or one that no longer fits the graph.
            with suppress(GraphwrightError):
                lesson["words"] = phrase(interpreter, parse(lesson["lesson"]))
        return latest

    def _hubs(self) -> list[str]:
        graph = self._services.graph
        if not graph.node_count:
            return []
        rows = np.argpartition(-graph.degrees, min(_STARTS, graph.node_count) - 1)[:_STARTS]
        return graph.ids_of(np.sort(rows))
