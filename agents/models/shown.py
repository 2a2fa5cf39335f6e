"""Prints what a model is asked and what it replies, for `--show-prompts`."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from typing import TypeVar

from graphwright.agents.models.base import BadReply, Reply
from graphwright.agents.models.wrapper import Request, WrappedModel
from graphwright.graph_tools.text import printable

T = TypeVar("T")


class ShownModel(WrappedModel):
    def around(self, request: Request, call: Callable[[], Reply[T]]) -> Reply[T]:
        prompt, options = request.prompt, request.options
        form = ["[schema]", json.dumps(request.schema, ensure_ascii=False)]
        form = form if request.schema else ["[options]", *(f"- {option}" for option in options)]
        _print(
            f"--- {prompt.role} ({self.name}) ---", "[system]", prompt.system, "[user]", prompt.user, *form
        )
        try:
            reply = call()
        except BadReply as error:
            _print(f"[bad reply to {prompt.role}]", str(error))
            raise
        if isinstance(reply.value, list):
            scores = (f"{score:8.2f}  {option}" for score, option in zip(reply.value, options, strict=True))
            _print(f"[reply to {prompt.role}: log-probabilities]", *scores)
        else:
            _print(f"[reply to {prompt.role}]", json.dumps(reply.value, ensure_ascii=False))
        return reply


def _print(*lines: str) -> None:
    # One write, so that the blocks of different threads do not mix.
    sys.stderr.write(printable("\n".join(lines)) + "\n")
    sys.stderr.flush()
