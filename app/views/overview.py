"""What the page knows before the first question: the schema, what is on offer, and where to start."""

from __future__ import annotations

import threading
from dataclasses import asdict
from typing import Any

import numpy as np

from graphwright.api.services import Services
from graphwright.graph_tools.errors import GraphwrightError
from graphwright.graph_tools.progress import log
from graphwright.views.scenes import title_of
from graphwright.views.suggestions import suggest_questions

_STARTS = 4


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

    def _hubs(self) -> list[str]:
        graph = self._services.graph
        if "flow" not in self._services.workflows or not graph.node_count:
            return []
        rows = np.argpartition(-graph.degrees, min(_STARTS, graph.node_count) - 1)[:_STARTS]
        return graph.ids_of(np.sort(rows))
