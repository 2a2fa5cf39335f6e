"""The base of the models that add something to another model's calls."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from graphwright.agents.models.base import GREEDY, JsonSchema, Model, Prompt, Reply, Sampling

T = TypeVar("T")


@dataclass(frozen=True)
class Request:
    """A call to `write` has a schema, and a call to `score` has options."""

    prompt: Prompt
    schema: JsonSchema | None = None
    max_tokens: int = 0
    sampling: Sampling = GREEDY
    options: Sequence[str] = ()


class WrappedModel(ABC):
    def __init__(self, inner: Model) -> None:
        self.name, self.inner = inner.name, inner

    @abstractmethod
    def around(self, request: Request, call: Callable[[], Reply[T]]) -> Reply[T]: ...

    def load(self) -> None:
        self.inner.load()

    def write(
        self, prompt: Prompt, schema: JsonSchema, *, max_tokens: int, sampling: Sampling = GREEDY
    ) -> Reply[dict[str, Any]]:
        return self.around(
            Request(prompt, schema, max_tokens, sampling),
            lambda: self.inner.write(prompt, schema, max_tokens=max_tokens, sampling=sampling),
        )

    def score(self, prompt: Prompt, options: Sequence[str]) -> Reply[list[float]]:
        return self.around(Request(prompt, options=options), lambda: self.inner.score(prompt, options))
