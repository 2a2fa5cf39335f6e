"""Prints what a model is asked and what it replies, for `--show-prompts`."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from graphwright.agents.models.base import GREEDY, BadReply, JsonSchema, Model, Prompt, Reply, Sampling
from graphwright.graph_tools.text import printable

T = TypeVar("T")


class ShownModel:
    def __init__(self, inner: Model) -> None:
        self.name = inner.name
        self.inner = inner

    def load(self) -> None:
        self.inner.load()

    def write(
        self, prompt: Prompt, schema: JsonSchema, *, max_tokens: int, sampling: Sampling = GREEDY
    ) -> Reply[dict[str, Any]]:
        reply = self._shown(
            prompt,
            f"[schema]\n{json.dumps(schema, ensure_ascii=False)}",
            lambda: self.inner.write(prompt, schema, max_tokens=max_tokens, sampling=sampling),
        )
        _print(f"[reply to {prompt.role}]", json.dumps(reply.value, ensure_ascii=False))
        return reply

    def score(self, prompt: Prompt, options: Sequence[str]) -> Reply[list[float]]:
        listed = "\n".join(["[options]", *(f"- {option}" for option in options)])
        reply = self._shown(prompt, listed, lambda: self.inner.score(prompt, options))
        scores = (f"{score:8.2f}  {option}" for score, option in zip(reply.value, options, strict=True))
        _print(f"[reply to {prompt.role}: log-probabilities]", *scores)
        return reply

    def _shown(self, prompt: Prompt, form: str, call: Callable[[], Reply[T]]) -> Reply[T]:
        _print(f"--- {prompt.role} ({self.name}) ---", "[system]", prompt.system, "[user]", prompt.user, form)
        try:
            return call()
        except BadReply as error:
            _print(f"[bad reply to {prompt.role}]", str(error))
            raise


def _print(*lines: str) -> None:
    # One write, so that the blocks of different threads do not mix.
    sys.stderr.write(printable("\n".join(lines)) + "\n")
    sys.stderr.flush()
