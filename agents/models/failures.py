"""Turns a chat client's exception into one sentence for the user, with no key in it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from graphwright.graph_tools.errors import ModelError
from graphwright.graph_tools.text import printable

SECRET_NAME = re.compile(r"(key|token|secret|password)$", re.IGNORECASE)
_KEY_SHAPES = re.compile(r"\bsk-[\w*-]{6,}|(?<=Bearer )\S+|(?<=://)[^/\s]+(?=@)|(?<=[?&])[\w-]+=[^\s&'\"]+")
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|prompt is too long|maximum model length|max_model_len", re.IGNORECASE
)
_NO_QUOTA = re.compile(
    r"insufficient.quota|exceeded your current quota|billing|credit balance", re.IGNORECASE
)
_NO_MODEL = re.compile(
    r"model.not.found|(invalid|unknown) model|model .{0,100} does not exist|api.key", re.IGNORECASE
)
_MAX_DETAIL_LENGTH = 300


class PassingFailure(ModelError):
    """This request failed, but others may not. Any other ModelError would fail them all."""


class ContextOverflow(PassingFailure):
    """The prompt does not fit in the model's window."""


def is_overflow(error: Exception) -> bool:
    return status_of(error) != 429 and bool(_TOO_LONG.search(str(error)))


def is_passing(error: Exception) -> bool:
    """Worth sending again as it is."""
    status, kind = status_of(error), type(error).__name__
    if is_overflow(error) or _is_out_of_quota(error):
        return False
    return status in (408, 409, 429) or (status or 0) >= 500 or "Timeout" in kind or "Connect" in kind


def is_refused_connection(error: BaseException | None) -> bool:
    return error is not None and (
        type(error).__name__ == "ConnectError" or is_refused_connection(error.__cause__)
    )


def failure_for(error: Exception, message: str, *, has_answered: bool) -> ModelError:
    if is_overflow(error):
        return ContextOverflow(message)
    absent = is_refused_connection(error) and not has_answered
    misnamed = status_of(error) == 400 and _NO_MODEL.search(str(error))
    fatal = status_of(error) in (401, 402, 403, 404) or _is_out_of_quota(error) or absent or misnamed
    return ModelError(message) if fatal else PassingFailure(message)


def _is_out_of_quota(error: Exception) -> bool:
    # An ordinary rate limit may advertise a billing page too.
    return bool(_NO_QUOTA.search(str(error))) and "rate limit" not in str(error).lower()


def without_keys(text: str, keys: Iterable[str] = ()) -> str:
    # A short value, such as the "x" that satisfies a local server, would blank ordinary words.
    known = [*keys, *(value for name, value in os.environ.items() if SECRET_NAME.search(name))]
    for key in sorted((key.strip() for key in known if len(key.strip()) >= 6), key=len, reverse=True):
        text = text.replace(key, "***")
    return _KEY_SHAPES.sub("***", text)


def status_of(error: Exception) -> int | None:
    status = getattr(error, "status_code", None)
    return status if isinstance(status, int) else None


def explain(error: Exception, model: str, keys: Iterable[str]) -> str:
    body = getattr(error, "body", None)
    said = str(body["message"] if isinstance(body, dict) and "message" in body else error)
    detail = " ".join(without_keys(said, keys).split())[:_MAX_DETAIL_LENGTH].rstrip(".")
    status, kind = status_of(error), type(error).__name__
    if is_overflow(error):
        problem, remedy = "has too small a context window", "Give it a larger one, or use another model."
    elif status in (401, 403):
        problem, remedy = "refused access", "Check the API key (OPENAI_API_KEY for openai:NAME)."
    elif status == 404:
        problem, remedy = "was not found", "Check its name, and the base URL, which usually ends in /v1."
    elif status == 429:
        problem, remedy = "is over its rate limit or quota", "Wait and try again, or check the account."
    elif "Timeout" in kind:
        problem, remedy = "did not answer in time", "For openai:NAME, raise GRAPHWRIGHT_MODEL_TIMEOUT."
    elif "Connect" in kind:
        problem, remedy = "cannot be reached", "Check the base URL and that the server is running."
    else:
        problem, remedy = "failed", "Check the model's settings and its server."
    cause = f"HTTP {status}" if status else kind
    return printable(f"The model {without_keys(model, keys)} {problem} ({cause}: {detail}). {remedy}")
