"""Any LangChain chat model as a `Model`."""

from __future__ import annotations

import hashlib
import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from string import ascii_uppercase
from typing import Any, TypeVar

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.runnables import RunnableConfig
from pydantic import SecretStr

from graphwright.agents.models.base import (
    GREEDY,
    BadReply,
    JsonSchema,
    Prompt,
    Reply,
    Sampling,
    Usage,
    tokens_in,
)
from graphwright.agents.models.failures import SECRET_NAME, explain, failure_for, is_overflow, status_of
from graphwright.agents.models.replies import CUT_OFF, parsed, validated, without_lengths
from graphwright.agents.models.retries import BEFORE_REQUEST, wait_to_retry
from graphwright.graph_tools.progress import log

T = TypeVar("T")

CHOSEN_PROBABILITY = 0.9

# What a server may reject, and the words by which its complaint is recognised.
_COMPLAINTS = {
    "logprobs": re.compile(r"logprobs", re.IGNORECASE),
    "sampling": re.compile(r"temperature|top_p", re.IGNORECASE),
    "token limits": re.compile(r"max_(completion_|output_)?tokens", re.IGNORECASE),
    "structured output": re.compile(r"response.format|schema|grammar|structured|\btool", re.IGNORECASE),
}
_REJECTION_STATUSES = (400, 403, 422, 500, 501)


class ChatModel:
    """Thread-safe: the only shared state is a set of unsupported features, which only grows."""

    def __init__(self, chat: BaseChatModel, name: str | None = None) -> None:
        self._chat = chat
        self._unsupported: set[str] = set()
        self._has_answered = False
        self._retries = 0
        """Another provider's client does its own retries, and two layers would multiply."""
        fields = vars(chat)
        self.name = name or str(fields.get("model_name") or fields.get("model") or type(chat).__name__)
        self._place = self.name
        self._keys = [
            value.get_secret_value() if isinstance(value, SecretStr) else value
            for field, value in fields.items()
            if isinstance(value, SecretStr) or (isinstance(value, str) and SECRET_NAME.search(field))
        ]
        self.identity = _fingerprint(chat)

    def load(self) -> None:
        """A hosted model has nothing to load."""

    def write(
        self, prompt: Prompt, schema: JsonSchema, *, max_tokens: int, sampling: Sampling = GREEDY
    ) -> Reply[dict[str, Any]]:
        schema = without_lengths(schema)
        message, usage = self._with_fallbacks(
            ["sampling", "token limits", "structured output"],
            lambda features: self._ask(prompt, schema, max_tokens, sampling, features),
        )
        ending = finish_reason(message)
        if message.additional_kwargs.get("refusal") or ending in ("content_filter", "refusal"):
            raise BadReply("The reply was refused or filtered. Reply with the JSON object alone.", usage)
        if ending in ("length", "max_tokens"):
            raise BadReply(CUT_OFF, usage)
        if message.tool_calls:
            return Reply(validated(message.tool_calls[0]["args"], schema, usage), usage)
        text = (message.invalid_tool_calls[0]["args"] or "") if message.invalid_tool_calls else message.text
        return Reply(parsed(text, schema, usage), usage)

    def score(self, prompt: Prompt, options: Sequence[str]) -> Reply[list[float]]:
        if len(options) < 2:
            return Reply([0.0] * len(options), Usage())
        few = len(options) <= len(ascii_uppercase)
        labels = [ascii_uppercase[i] if few else str(i + 1) for i in range(len(options))]
        # Indented, so that a line break in an option cannot pass for another option.
        lines = [f"{a}. " + b.replace("\n", "\n   ") for a, b in zip(labels, options, strict=True)]
        return self._choose(replace(prompt, user="\n".join([prompt.user, "", "Options:", *lines])), labels)

    def _choose(self, prompt: Prompt, labels: list[str]) -> Reply[list[float]]:
        schema = {
            "type": "object",
            "properties": {"choice": {"type": "string", "enum": labels}},
            "required": ["choice"],
            "additionalProperties": False,
        }
        user = f'{prompt.user}\n\nReply in JSON, with the label of the best option as "choice".'
        reply = self.write(replace(prompt, user=user), schema, max_tokens=16)
        return Reply(scores_for_choice(reply.value["choice"], labels), reply.usage)

    def _ask(
        self, prompt: Prompt, schema: JsonSchema, max_tokens: int, sampling: Sampling, features: set[str]
    ) -> tuple[AIMessage, Usage]:
        # Providers name the token limit differently, so the model's own limit stands.
        chat = self._chat
        if sampling != GREEDY and "sampling" in features:
            settings = sampling_settings(sampling).items()
            chat = chat.model_copy(update={k: v for k, v in settings if k in type(chat).model_fields})
        if "structured output" in features:
            tool = {"description": "Give your reply.", **schema, "title": schema_name(prompt)}
            try:
                structured = chat.with_structured_output(tool, include_raw=True)
            except NotImplementedError:
                self._unsupported.add("structured output")
            else:
                result: Any = structured.invoke(messages_for(prompt), traced_as(prompt))
                return result["raw"], usage_of(prompt, result["raw"])
        prompt = with_schema(prompt, schema)
        message = chat.invoke(messages_for(prompt), traced_as(prompt))
        return message, usage_of(prompt, message)

    def _with_fallbacks(self, wanted: list[str], call: Callable[[set[str]], T]) -> T:
        """Call with the wanted features, less any that the server rejects."""
        features = set(wanted) - self._unsupported
        rejected, failures = set(), 0
        while True:
            BEFORE_REQUEST.get()()
            try:
                result = call(features)
            except Exception as error:  # Every provider has exceptions of its own.
                blamed = [f for f in wanted if f in features and _COMPLAINTS[f].search(str(error))]
                if not blamed or status_of(error) not in _REJECTION_STATUSES or is_overflow(error):
                    failures += 1
                    if wait_to_retry(error, failures, self._retries, has_answered=self._has_answered):
                        continue
                    message = explain(error, self._place, self._keys)
                    # Not chained, because the cause may quote a key.
                    raise failure_for(error, message, has_answered=self._has_answered) from None
                log.debug("%s rejected %s; trying without.", self.name, blamed[0])
                features.remove(blamed[0])
                # One schema that is too large says nothing about the next.
                if "invalid schema" not in str(error).lower():
                    rejected.add(blamed[0])
            else:
                self._unsupported.update(rejected)
                self._has_answered = True
                return result


def messages_for(prompt: Prompt) -> list[BaseMessage]:
    user = HumanMessage(prompt.user)
    return [SystemMessage(prompt.system), user] if prompt.system else [user]


def traced_as(prompt: Prompt) -> RunnableConfig:
    """Callbacks are left out, so that they are inherited from the running LangGraph node."""
    return {"run_name": f"{prompt.role} model"}


def schema_name(prompt: Prompt) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", prompt.role)[:64] or "reply"


def with_schema(prompt: Prompt, schema: JsonSchema) -> Prompt:
    form = json.dumps(schema, ensure_ascii=False, separators=(",", ":"))
    return replace(prompt, user=f"{prompt.user}\n\nReply with one JSON object that fits this schema:\n{form}")


def sampling_settings(sampling: Sampling) -> dict[str, float]:
    # Some providers refuse to be given both, so the neutral top_p is left out.
    return {"temperature": sampling.temperature} | ({"top_p": sampling.top_p} if sampling.top_p < 1 else {})


def finish_reason(message: AIMessage) -> str:
    about = message.response_metadata
    if about.get("incomplete_details"):
        return "length" if about["incomplete_details"].get("reason") != "content_filter" else "content_filter"
    return str(about.get("finish_reason") or about.get("stop_reason") or about.get("done_reason")).lower()


def usage_of(prompt: Prompt, message: AIMessage) -> Usage:
    """What the server counted, or else an estimate from the length of the text."""
    counted: Mapping[str, Any] = message.usage_metadata or {}
    reply = message.text + "".join(json.dumps(call["args"]) for call in message.tool_calls)
    return Usage(
        1,
        counted.get("input_tokens") or tokens_in(prompt.system, prompt.user),
        counted.get("output_tokens") or tokens_in(reply),
    )


def scores_for_choice(chosen: str, labels: list[str]) -> list[float]:
    other = (1 - CHOSEN_PROBABILITY) / (len(labels) - 1)
    return [math.log(CHOSEN_PROBABILITY if label == chosen else other) for label in labels]


def _fingerprint(chat: BaseChatModel) -> str:
    """Tells apart models that may reply differently. Plain fields count too, as many models declare none."""
    plain = {name: value for name, value in vars(chat).items() if isinstance(value, str | int | float)}
    settings = {k: v for k, v in {**plain, **chat._identifying_params}.items() if not SECRET_NAME.search(k)}
    text = json.dumps(settings, sort_keys=True, default=repr)
    return f"{type(chat).__qualname__}:{hashlib.sha256(text.encode()).hexdigest()}"
