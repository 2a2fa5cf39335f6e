"""Limits on a run, checked before each model call."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal, TypeVar

from graphwright.agents.models.base import GREEDY, BadReply, JsonSchema, Model, Prompt, Reply, Sampling, Usage
from graphwright.agents.models.failures import ContextOverflow, HostedFailure
from graphwright.agents.models.limiter import WRAPPER
from graphwright.graph_tools.errors import GraphwrightError, InputError, ModelError
from graphwright.graph_tools.progress import log
from graphwright.graph_tools.stopping import check_stop

T = TypeVar("T")

SERVING: ContextVar[bool] = ContextVar("serving", default=False)
"""Whether runs in this context are for a client, who does not own the model."""

_TRIES = 3
_CUTS = 4


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What one run (a question, a node or a forecast) may spend."""

    steps: int | None = None
    """In each attempt. None means the method's own number."""
    reflections: int = 2
    calls: int = 100
    tokens: int = 500_000
    seconds: float = 1800

    def __post_init__(self) -> None:
        for field in fields(self):
            value, least = getattr(self, field.name), int(field.name == "steps")
            if not (value is None and least) and not (isinstance(value, int | float) and value >= least):
                raise InputError(f"The limit on {field.name} must be {least} or more, not {value!r}.")


class OverBudget(GraphwrightError):
    def __init__(self, limit: str, value: float) -> None:
        super().__init__(f"Stopped at the limit of {value:,g} {limit}.")
        self.limit = limit


FAILURES = (OverBudget, BadReply, ModelError)
Ending = tuple[Literal["over_budget", "error"], str, str]
"""The status, the reason and the message."""


def ending(error: GraphwrightError) -> Ending:
    if isinstance(error, OverBudget):
        return "over_budget", error.limit, str(error)
    if isinstance(error, BadReply):
        return "error", "bad_reply", f"The model's replies could not be used. {error}"
    return "error", "model_failed", for_client(error) if SERVING.get() else str(error)


def for_client(error: GraphwrightError) -> str:
    """The whole message may name the provider, an address or a folder, so that goes to the server's log."""
    log.warning("%s", error)
    who = "model" if isinstance(error, ModelError) else "server"
    problem = error.problem if isinstance(error, HostedFailure) else "failed"
    return f"The {who} {problem}. The server's log says more."


class Budget:
    """Makes model calls for one stretch of a run, and adds what they cost to what was spent before."""

    def __init__(self, limits: Limits, usage: Usage, seconds: float) -> None:
        self.usage = usage
        self._limits = limits
        self._started = time.monotonic() - seconds

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def write(
        self,
        model: Model,
        prompt: Prompt,
        schema: JsonSchema,
        max_tokens: int,
        sampling: Sampling = GREEDY,
        *,
        whole: bool = False,
    ) -> dict[str, Any]:
        """A `whole` prompt is never cut down: ContextOverflow is raised, for the caller to ask for less."""
        return self._call(
            model, prompt, lambda m, p: m.write(p, schema, max_tokens=max_tokens, sampling=sampling), whole
        )

    def score(self, model: Model, prompt: Prompt, options: Sequence[str]) -> list[float]:
        return self._call(model, prompt, lambda m, p: m.score(p, options))

    def _call(
        self, model: Model, prompt: Prompt, call: Callable[[Model, Prompt], Reply[T]], whole: bool = False
    ) -> T:
        """A model's own mistake goes back to it, and a prompt that does not fit is cut down."""
        model, remark, mistakes, cuts = WRAPPER.get()(model), "", 0, 0
        while True:
            self._check()
            before = time.monotonic()
            model.load()
            self._started += time.monotonic() - before
            asked = prompt.shorter(cuts) if cuts and prompt.shorter else prompt
            try:
                reply = call(model, replace(asked, user=asked.user + remark))
            except ContextOverflow:
                if whole or (cuts := cuts + 1) > _CUTS:
                    raise
            except BadReply as error:
                self.usage += error.usage
                if (mistakes := mistakes + 1) == _TRIES:
                    raise
                remark = f"\n\nReply {mistakes} could not be used. {error}"
            else:
                self.usage += reply.usage
                return reply.value

    def _check(self) -> None:
        check_stop()
        spent = {
            "calls": self.usage.calls,
            "tokens": self.usage.input_tokens + self.usage.output_tokens,
            "seconds": self.seconds,
        }
        for limit, amount in spent.items():
            if amount >= getattr(self._limits, limit):
                raise OverBudget(limit, getattr(self._limits, limit))


def budgeted(
    limits: Limits,
    state: Mapping[str, Any],
    act: Callable[[Budget], Mapping[str, Any]],
    failed: Callable[[Ending], Mapping[str, Any]],
) -> dict[str, Any]:
    """A node's update, with the run's `usage` and `seconds` brought up to date. A failure ends it by name."""
    budget = Budget(limits, Usage(**state["usage"]), state["seconds"])
    try:
        update = act(budget)
    except FAILURES as error:
        update = failed(ending(error))
    return {**update, "usage": asdict(budget.usage), "seconds": budget.seconds}
