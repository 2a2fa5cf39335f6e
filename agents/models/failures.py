"""Reads any chat client's exception, and words it for the user with no key in it."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from time import time
from typing import Any

from graphwright.graph_tools.errors import ModelError
from graphwright.graph_tools.text import printable

SECRET_NAME = re.compile(r"(key|token|secret|password)$", re.IGNORECASE)
_KEY_SHAPES = re.compile(
    r"\b(sk-|AIza|gsk_)[\w*-]{6,}|(?<=Bearer )\S+|(?<=://)[^/\s]+(?=@)|(?<=[?&])[\w-]+=[^\s&'\"]+"
)
_TOO_LONG = (
    r"context[ _](length|size|window)|(prompt|input) is too long|maximum model length|max_model_len"
    r"|exceeds the maximum number of tokens"
)
_NO_QUOTA = r"insufficient.(quota|credits)|exceeded your current quota|billing.(hard|not)|credit balance"
_PER_MINUTE = r"rate limit|PerMinute|retry in \d"
_NO_MODEL = r"model.not.found|(invalid|unknown|not a valid) model|model .{0,100}(does not exist|is invalid)"
_MAX_DETAIL_LENGTH = 300

# For each kind of fault: what is wrong with the model, and what to do.
_WORDING = {
    "overflow": ("has too small a context window", "Give it a larger one, or use another model."),
    "key": ("refused access", "Check the API key."),
    "missing": (
        "was not found",
        "Check its name, and any base URL, which for openai:NAME usually ends in /v1.",
    ),
    "quota": ("is out of quota", "Check the account."),
    "rate": ("is over its rate limit", "Wait and try again, or pass --rate-limit."),
    "timeout": ("did not answer in time", "Raise GRAPHWRIGHT_MODEL_TIMEOUT, or the client's own timeout."),
    "absent": ("cannot be reached", "Check the base URL and that the server is running."),
    "passing": ("failed", "Try again later."),
    "rejected": ("failed", "Check the model's settings and its server."),
}


class HostedFailure(ModelError):
    problem = "failed"
    """In our own words, which say nothing of the provider or its address."""


class PassingFailure(HostedFailure):
    """This request failed, but others may not. Any other ModelError would fail them all."""


class ContextOverflow(PassingFailure):
    """The prompt does not fit in the model's window."""

    problem = _WORDING["overflow"][0]


@dataclass
class Fault(Exception):
    """What a client's exception says, less any key. Callbacks and traces get this in its place."""

    kind: str
    cause: str
    """The HTTP status, or else the exception's class."""
    detail: str
    text: str = ""
    """All that the provider said, to look for the parameter that it blames."""
    wait: float | None = None

    __hash__ = Exception.__hash__

    def __str__(self) -> str:
        return f"{self.cause}: {self.detail}"

    def __repr__(self) -> str:
        return f"Fault({str(self)!r})"

    def explained(self, model: str, *, has_answered: bool) -> ModelError:
        problem, remedy = _WORDING[self.kind]
        fatal = self.kind in ("key", "missing", "quota") or (self.kind == "absent" and not has_answered)
        kind = ContextOverflow if self.kind == "overflow" else HostedFailure if fatal else PassingFailure
        error = kind(printable(f"The model {model} {problem} ({self}). {remedy}"))
        error.problem = problem
        return error


def fault_in(error: Exception, keys: Iterable[str]) -> Fault:
    body, chain = _body(error), list(_causes(error))
    status = next((code for code in _statuses(chain, body) if isinstance(code, int) and code >= 400), None)
    text = without_keys(f"{error} {json.dumps(body, default=str) if body else ''}"[:20_000], keys)
    detail = " ".join(without_keys(_message(body) or str(error), keys).split())[:_MAX_DETAIL_LENGTH]
    cause = f"HTTP {status}" if status else type(error).__name__
    return Fault(_kind(chain, status, text), cause, printable(detail.rstrip(".")), text, _wait(chain, text))


def without_keys(text: str, keys: Iterable[str] = ()) -> str:
    # A short value, such as the "x" that satisfies a local server, would blank ordinary words.
    known = [*keys, *(value for name, value in os.environ.items() if SECRET_NAME.search(name))]
    for key in sorted((key.strip() for key in known if len(key.strip()) >= 6), key=len, reverse=True):
        text = text.replace(key, "***")
    return _KEY_SHAPES.sub("***", text)


def _kind(chain: list[BaseException], status: int | None, text: str) -> str:
    """LangChain's error classes come first, but clients use them unevenly and compatible servers differ."""
    from langchain_core import exceptions as known

    def says(pattern: str) -> bool:
        return bool(re.search(pattern, text, re.IGNORECASE))

    error, classes = chain[0], " ".join(kind.__name__ for each in chain for kind in type(each).__mro__)
    limited = status == 429 or isinstance(error, known.ModelRateLimitError)
    # Gemini words its limit for a minute as a spent quota, and a rate limit may advertise a billing page.
    if status == 402 or (says(_NO_QUOTA) and (says("PerDay") or not says(_PER_MINUTE))):
        return "quota"
    if limited:
        return "rate"
    if isinstance(error, known.ContextOverflowError) or status == 413 or says(_TOO_LONG):
        return "overflow"
    denied = isinstance(error, known.ModelAuthenticationError | known.ModelPermissionDeniedError)
    if denied or status in (401, 403) or (status in (None, 400) and says("api.key|credentials")):
        return "key"
    if isinstance(error, known.ModelNotFoundError) or status == 404 or (status == 400 and says(_NO_MODEL)):
        return "missing"
    if re.search(r"ConnectError|ConnectionRefused|EndpointConnection", classes):
        return "absent"
    if "Timeout" in classes:
        return "timeout"
    dropped = re.search(r"Connection|TransportError", classes) or getattr(error, "is_retryable", False)
    return "passing" if dropped or status in (408, 409) or (status or 0) >= 500 else "rejected"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(8):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def _body(error: Exception) -> Any:
    """OpenAI's and Anthropic's clients, Google's and Amazon's each keep it elsewhere."""
    for each in _causes(error):
        response: Any = getattr(each, "response", None)
        for body in (getattr(each, "body", None), getattr(each, "details", None), response, *each.args[:1]):
            if body and isinstance(body, dict | list):
                return body
        with suppress(Exception):  # OpenRouter sends some errors with the status 200.
            return response.json()["error"]
    return None


def _statuses(chain: list[BaseException], body: Any) -> Iterator[object]:
    yield from (getattr(each, name, None) for each in chain for name in ("status_code", "code"))
    if isinstance(body, dict):
        yield from (body.get("code"), body.get("ResponseMetadata", {}).get("HTTPStatusCode"))
    yield from (getattr(getattr(each, "response", None), "status_code", None) for each in chain)


def _message(body: Any) -> str:
    """The innermost message, which is where a gateway keeps the provider's."""
    if isinstance(body, list):
        return "; ".join(filter(None, map(_message, body[:3])))
    if not isinstance(body, dict):
        return body if isinstance(body, str) else ""
    places = ("metadata", "raw", "error", "Error", "message", "Message", "detail", "msg")
    return next(filter(None, (_message(body.get(place)) for place in places)), "")


def _wait(chain: list[BaseException], text: str) -> float | None:
    """The seconds that the server asked for."""
    responses = (getattr(each, "response", None) for each in chain)
    headers: Any = next(filter(None, (getattr(response, "headers", None) for response in responses)), {})
    with suppress(ValueError):
        if milliseconds := headers.get("retry-after-ms"):
            return max(0.0, float(milliseconds) / 1000)
        if asked := headers.get("retry-after"):
            return max(
                0.0, parsedate_to_datetime(asked).timestamp() - time() if asked[0].isalpha() else float(asked)
            )
    worded = re.search(r"(?:retry|try again) in (\d+(?:\.\d+)?) ?s", text)
    return float(worded[1]) if worded else None
