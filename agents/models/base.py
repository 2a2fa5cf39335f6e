"""The one narrow interface between roles and language models."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

from graphwright.graph_tools.errors import GraphwrightError

JsonSchema = dict[str, Any]
T = TypeVar("T")


@dataclass(frozen=True)
class Prompt:
    """What a role says to a model. `system` is the same from call to call, so that it can be cached."""

    role: str
    system: str
    user: str
    shorter: Callable[[int], Prompt] | None = field(default=None, compare=False, repr=False)
    """The same prompt with less data, for a window that cannot hold it. Each level keeps about half."""
    is_open: bool = False
    """`user` is the last of a list of lines, for the model to finish. A local one reads it as no chat."""


def tokens_in(*texts: str) -> int:
    """An estimate on the high side, for where no tokenizer has counted."""
    return -(-sum(map(len, texts)) // 3)


@dataclass(frozen=True)
class Sampling:
    temperature: float = 0.0
    top_p: float = 1.0
    sample: int = 0
    """Tells apart repeated draws for one prompt, in the reply cache too."""


GREEDY = Sampling()


@dataclass(frozen=True)
class Usage:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    """Of the input tokens, those that a provider read from its prompt cache."""

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
        )

    @property
    def stored(self) -> tuple[int, int, int]:
        """What is kept with a reply. A replay reads no provider's cache."""
        return self.calls, self.input_tokens, self.output_tokens


@dataclass(frozen=True)
class Reply(Generic[T]):
    value: T
    usage: Usage


class BadReply(GraphwrightError):
    """The model answered, but not in the form that was asked for. The tokens were still spent."""

    def __init__(self, message: str, usage: Usage) -> None:
        super().__init__(message)
        self.usage = usage


@runtime_checkable
class Model(Protocol):
    """`write` and `score` raise `BadReply` for the model's own mistakes, and otherwise `ModelError`."""

    @property
    def name(self) -> str: ...

    def load(self) -> None:
        """Do now any slow start-up that the first call would do, so that it is not timed as part of it."""
        ...

    def write(
        self, prompt: Prompt, schema: JsonSchema, *, max_tokens: int, sampling: Sampling = GREEDY
    ) -> Reply[dict[str, Any]]:
        """A reply that has been validated against the schema."""
        ...

    def score(self, prompt: Prompt, options: Sequence[str]) -> Reply[list[float]]:
        """The log-probability of each option as the reply to the prompt. They need not sum to one."""
        ...
