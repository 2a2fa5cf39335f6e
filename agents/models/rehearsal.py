"""For a dry run: a model that calls nobody, takes the shortest way to an end, and counts what it is sent."""

from __future__ import annotations

import json
import threading
from collections.abc import Sequence
from typing import Any

from graphwright.agents.models.base import GREEDY, JsonSchema, Prompt, Reply, Sampling, Usage, tokens_in

_SHARE_WRITTEN = 0.2
_QUERY = "SELECT count(*) FROM nodes"


class Rehearsal:
    name = "rehearsal"

    def __init__(self) -> None:
        self.usage = Usage()
        self._lock = threading.Lock()

    def load(self) -> None:
        """There is nothing to load."""

    def write(
        self, prompt: Prompt, schema: JsonSchema, *, max_tokens: int, sampling: Sampling = GREEDY
    ) -> Reply[dict[str, Any]]:
        return Reply(
            _filled(schema), self._count(prompt, json.dumps(schema, separators=(",", ":")), max_tokens)
        )

    def score(self, prompt: Prompt, options: Sequence[str]) -> Reply[list[float]]:
        return Reply([0.0] * len(options), self._count(prompt, " ".join(options), 0))

    def _count(self, prompt: Prompt, extra: str, most: int) -> Usage:
        usage = Usage(1, tokens_in(prompt.system, prompt.user, extra), round(most * _SHARE_WRITTEN))
        with self._lock:
            self.usage += usage
        return usage


def _filled(schema: JsonSchema) -> Any:
    if "anyOf" in schema:
        options = [_filled(option) for option in schema["anyOf"]]
        ends = (o for o in options if isinstance(o, dict) and {"answer", "write"} & set(map(str, o.values())))
        return next(ends, options[0])
    if "properties" in schema:
        fields = schema["properties"].items()
        return {name: _QUERY if name == "query" else _filled(part) for name, part in fields}
    plain = {"string": "c1", "boolean": True, "array": [], "integer": 1, "number": 1, "null": None}
    return schema["enum"][0] if "enum" in schema else plain[schema["type"]]
