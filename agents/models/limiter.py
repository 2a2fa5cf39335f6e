"""What holds across every model call of a long run: stored replies, a rate, a width and a token budget."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable
from contextlib import nullcontext
from contextvars import ContextVar
from typing import TypeVar

from graphwright.agents.models.base import (
    BadReply,
    Model,
    Reply,
    Usage,
    tokens_in,
)
from graphwright.agents.models.cache import CachedModel, ReplyStore
from graphwright.agents.models.failures import PassingFailure
from graphwright.agents.models.retries import BEFORE_REQUEST
from graphwright.agents.models.wrapper import Request, WrappedModel
from graphwright.graph_tools.errors import GraphwrightError, ModelError

T = TypeVar("T")

Wrapper = Callable[[Model], Model]

WRAPPER: ContextVar[Wrapper] = ContextVar("wrapper", default=lambda model: model)
"""Every metered call in this context goes through it."""


class Halted(GraphwrightError):
    """The whole run must stop. No node catches this, so it never becomes an item's result."""


class Limiter:
    def __init__(
        self,
        replies: ReplyStore,
        *,
        paid: int = 0,
        token_budget: int | None = None,
        per_minute: float | None = None,
        at_once: int | None = None,
    ) -> None:
        from langchain_core.rate_limiters import InMemoryRateLimiter

        self.tokens = paid
        self._replies, self._budget, self._reserved = replies, token_budget, 0
        self._pace = (
            InMemoryRateLimiter(requests_per_second=per_minute / 60, check_every_n_seconds=0.005)
            if per_minute
            else None
        )
        self._width = threading.Semaphore(at_once) if at_once else nullcontext()
        self._turn = threading.Condition()
        self._halt: str | None = None

    def __call__(self, model: Model) -> Model:
        return CachedModel(_LimitedModel(model, self), self._replies)

    def halt(self, message: str) -> None:
        self._halt = self._halt or message

    def pay_for(self, most: int, call: Callable[[], Reply[T]]) -> Reply[T]:
        """`most` tokens are set aside first, so that calls in flight cannot overshoot the budget together."""
        self._reserve(most)
        usage, token = Usage(), BEFORE_REQUEST.set(self._before_request)
        try:
            with self._width:
                self._check()
                reply = call()
            usage = reply.usage
        except BadReply as error:
            usage = error.usage
            raise
        except PassingFailure:
            raise
        except ModelError as error:
            self.halt(str(error))
            raise Halted(str(error)) from None
        finally:
            BEFORE_REQUEST.reset(token)
            with self._turn:
                self._reserved -= most
                self.tokens += usage.input_tokens + usage.output_tokens
                self._turn.notify_all()
        return reply

    def _reserve(self, most: int) -> None:
        with self._turn:
            while self._budget is not None and self.tokens + self._reserved + most > self._budget:
                if not self._reserved:
                    raise Halted(budget_message(self.tokens, self._budget))
                self._turn.wait()
            self._reserved += most

    def _before_request(self) -> None:
        if self._pace is not None:
            self._pace.acquire()
        self._check()

    def _check(self) -> None:
        if self._halt is not None:
            raise Halted(self._halt)


def budget_message(spent: int, budget: int) -> str:
    return f"{spent:,} tokens of the budget of {budget:,} are spent. To go on, raise --token-budget."


class _LimitedModel(WrappedModel):
    def __init__(self, inner: Model, limiter: Limiter) -> None:
        super().__init__(inner)
        self._limiter = limiter

    def load(self) -> None:
        try:
            self.inner.load()
        except ModelError as error:
            raise Halted(str(error)) from None

    def around(self, request: Request, call: Callable[[], Reply[T]]) -> Reply[T]:
        form = json.dumps(request.schema or request.options)
        # A hosted model is sent the schema twice: in the prompt, and in the request.
        most = tokens_in(request.prompt.system, request.prompt.user, form, form) + (request.max_tokens or 50)
        return self._limiter.pay_for(most, call)
