"""Any LangChain chat model as a `Model`."""

from __future__ import annotations

import hashlib
import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import wraps
from string import ascii_uppercase
from typing import Any, TypeVar

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.outputs import ChatResult
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import ensure_config, merge_configs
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
from graphwright.agents.models.failures import SECRET_NAME, Fault, fault_in, without_keys
from graphwright.agents.models.replies import BOUNDS, CUT_OFF, parsed, validated, without, without_thinking
from graphwright.agents.models.retries import BEFORE_REQUEST, RETRIES, retrying
from graphwright.agents.schemas import one_of, record
from graphwright.graph_tools.progress import log
from graphwright.graph_tools.stopping import check_stop

T = TypeVar("T")
Settings = dict[str, Any]

CHOSEN_PROBABILITY = 0.9

# What a server may reject, and the words by which its complaint is recognised.
_COMPLAINTS = {
    "logprobs": r"logprobs",
    "sampling": r"temperature|top_?p",
    "token limits": r"max_?(completion_?|output_?)?tokens|in the completion|\d output tokens",
    "structured output": r"response.format|output.(config|format)|schema|grammar|structured|\btool",
    "prompt caching": r"cache_?(control|point)|caching",
}
_SYSTEM_BLOCKS = "system blocks"
_ONE_SCHEMA = r"invalid schema|too (complex|large|many)"
_REFUSED = ("content_filter", "content_filtered", "refusal", "safety", "prohibited_content", "recitation")


@dataclass(frozen=True)
class Binding:
    """What goes with a chat model: the user's `bind`, `with_config` and `with_retry`, or its name."""

    arguments: Settings = field(default_factory=dict)
    config: RunnableConfig = field(default_factory=RunnableConfig)
    retries: int | None = None
    name: str | None = None
    own_temperature: bool = True


class ChatModel:
    """Thread-safe: the only shared state is a set of unsupported features, which only grows."""

    limit_field: str | None = None
    """Where the limit on a reply's tokens goes. With none, the model's own limit stands."""

    def __init__(self, chat: BaseChatModel, binding: Binding) -> None:
        fields = vars(chat)
        named = fields.get("model_name") or fields.get("model") or fields.get("model_id")
        self.name = binding.name or str(named or type(chat).__name__)
        self.identity = _fingerprint(chat, binding.arguments)
        self.unsupported: set[str] = set()
        self._chat, self._binding, self._place, self._has_answered = chat, binding, self.name, False
        self._keys = _keys_in({**fields, **binding.arguments})
        # Two layers of retries would multiply. A client left at its default gets help with rate limits alone.
        self._retries = 0 if "max_retries" in fields else RETRIES
        self._rate_retries = 0 if "max_retries" in chat.model_fields_set else RETRIES
        if binding.retries is not None:
            self._retries = self._rate_retries = binding.retries

    def load(self) -> None:
        """A hosted model has nothing to load."""

    def be_impatient(self) -> None:
        """One retry at most, for someone who is waiting to hear what is wrong."""
        self._retries = self._rate_retries = min(self._retries, 1)

    def write(
        self, prompt: Prompt, schema: JsonSchema, *, max_tokens: int, sampling: Sampling = GREEDY
    ) -> Reply[dict[str, Any]]:
        """The prompt states the schema too, since a server may ignore the one in the request."""
        # A pattern only steers a local model's tokens. Here it would refuse a good reply for its layout.
        schema = without(schema, ("pattern",))
        form = json.dumps(without(schema, ("maxLength",)), ensure_ascii=False, separators=(",", ":"))
        asked = replace(
            prompt, user=f"{prompt.user}\n\nReply with one JSON object that fits this schema:\n{form}"
        )
        # A request needs an object at the top of its schema. A reply may follow that, or the prompt.
        sent = record(reply=schema) if "anyOf" in schema else schema
        accepted = schema if sent is schema else {"anyOf": [*schema["anyOf"], sent]}
        wanted = ["structured output", "sampling", *(["token limits"] if self.limit_field else [])]
        wanted += ["prompt caching"] if prompt.system and self._cached(prompt.system) else []
        message, usage = self._with_fallbacks(
            wanted, lambda features: self._ask(asked, sent, max_tokens, sampling, features)
        )
        ending = finish_reason(message)
        if message.additional_kwargs.get("refusal") or ending in _REFUSED:
            raise BadReply("The reply was refused or filtered. Reply with the JSON object alone.", usage)
        if ending in ("length", "max_tokens"):
            raise BadReply(CUT_OFF, usage)
        if message.tool_calls:
            value = validated(message.tool_calls[0]["args"], accepted, usage)
        else:
            broken = message.invalid_tool_calls
            value = parsed((broken[0]["args"] or "") if broken else message.text, accepted, usage)
        return Reply(value if sent is schema else value.get("reply", value), usage)

    def score(self, prompt: Prompt, options: Sequence[str]) -> Reply[list[float]]:
        if len(options) < 2:
            return Reply([0.0] * len(options), Usage())
        few = len(options) <= len(ascii_uppercase)
        labels = [ascii_uppercase[i] if few else str(i + 1) for i in range(len(options))]
        # Indented, so that a line break in an option cannot pass for another option.
        lines = [f"{a}. " + "\n   ".join(b.splitlines()) for a, b in zip(labels, options, strict=True)]
        return self._choose(replace(prompt, user="\n".join([prompt.user, "", "Options:", *lines])), labels)

    def _choose(self, prompt: Prompt, labels: list[str]) -> Reply[list[float]]:
        schema = record(choice=one_of(labels))
        user = f'{prompt.user}\n\nGive the label of the best option as "choice".'
        reply = self.write(replace(prompt, user=user), schema, max_tokens=16)
        return Reply(scores_for_choice(reply.value["choice"], labels), reply.usage)

    def _ask(
        self, prompt: Prompt, schema: JsonSchema, max_tokens: int, sampling: Sampling, features: set[str]
    ) -> tuple[AIMessage, Usage]:
        settings = self._sampling(sampling, features)
        if "prompt caching" in features:
            settings[_SYSTEM_BLOCKS] = self._cached(prompt.system)
        name = re.sub(r"[^A-Za-z0-9_-]", "_", prompt.role)[:64] or "reply"
        form = self._structured(without(schema, BOUNDS), name) if "structured output" in features else {}
        limit = self.limit_field
        if not limit or "token limits" not in features or self._has_own_limit(limit):
            return self._send(prompt, settings, form)
        # A loose limit stops a small model that loops. It is lifted for a model that is seen to reason.
        most = 2 * max_tokens + 256
        message, usage = self._send(prompt, settings | {limit: most}, form)
        # Fewer visible characters than the limit has tokens: the rest went on thinking.
        starved = finish_reason(message) == "length" and len(without_thinking(message.text)) < most
        counted: Mapping[str, Any] = message.usage_metadata or {}
        if starved or counted.get("output_token_details", {}).get("reasoning"):
            self.unsupported.add("token limits")
        if starved:
            BEFORE_REQUEST.get()()
            message, more = self._send(prompt, settings, form)
            usage += more
        return message, usage

    def _cached(self, system: str) -> list[Settings] | None:
        """The system block with a breakpoint after it, for the providers that cache only when asked to."""
        block = {"type": "text", "text": system}
        if self._chat._llm_type.startswith("anthropic"):
            return [block | {"cache_control": {"type": "ephemeral"}}]
        if self._chat._llm_type == "amazon_bedrock_converse_chat":
            return [block, {"cachePoint": {"type": "default"}}]
        return None

    def _has_own_limit(self, limit: str) -> bool:
        names = {limit, "max_completion_tokens"}
        return getattr(self._chat, limit, None) is not None or bool(names & set(self._binding.arguments))

    def _structured(self, schema: JsonSchema, name: str) -> Settings:
        """How this client asks for a schema. Its parser is left out, since it hides what was wrong."""
        # Anthropic's default forces a tool, which its newest models and thinking do not allow.
        method: Settings = {"method": "json_schema"} if self._chat._llm_type == "anthropic-chat" else {}
        try:
            chain = self._chat.with_structured_output(
                {"description": "Give your reply.", **schema, "title": name}, **method
            )
        except NotImplementedError:
            self.unsupported.add("structured output")
        except ValueError:
            log.debug("The client of %s cannot send this schema.", self.name)
        else:
            return dict(getattr(getattr(chain, "first", chain), "kwargs", {}))
        return {}

    def _sampling(self, sampling: Sampling, features: set[str]) -> Settings:
        if "sampling" not in features or (self._binding.own_temperature and sampling == GREEDY):
            return {}
        # Some providers refuse to be given both, so the neutral top_p is left out.
        return {"temperature": sampling.temperature} | (
            {"top_p": sampling.top_p} if sampling.top_p < 1 else {}
        )

    def _send(self, prompt: Prompt, settings: Settings, arguments: Settings) -> tuple[AIMessage, Usage]:
        """`settings` are fields of the chat model, and `arguments` those of one call."""
        messages = messages_for(prompt)
        if blocks := settings.get(_SYSTEM_BLOCKS):
            messages[0] = SystemMessage(blocks)
        settings = {name: value for name, value in settings.items() if name in type(self._chat).model_fields}
        source = self._chat.model_copy(update=settings) if settings else self._chat
        # Half a JSON object is of no use, and servers often leave usage out of a stream.
        chat = source.model_copy(update={"disable_streaming": True})
        # Below the callbacks, because an exception that quotes the key must not reach a trace.
        vars(chat)["_generate"] = wraps(source._generate)(
            lambda *given, **named: self._generated(lambda: source._generate(*given, **named))
        )
        bound = {name: value for name, value in self._binding.arguments.items() if name not in settings}
        config = traced_as(prompt)
        if self._binding.config:
            config = merge_configs(ensure_config(), self._binding.config, config)
        message = chat.invoke(messages, config, **bound | arguments)
        return message, usage_of(prompt, message)

    def _generated(self, generate: Callable[[], ChatResult]) -> ChatResult:
        try:
            return generate()
        except Exception as error:  # Every provider has exceptions of its own.
            fault = fault_in(error, self._keys)
        raise fault

    def _with_fallbacks(self, wanted: list[str], call: Callable[[set[str]], T]) -> T:
        """Call with the wanted features, less any that the server rejects."""
        left = [feature for feature in wanted if feature not in self.unsupported]
        rejected: set[str] = set()
        guessed: set[str] = set()

        def attempt() -> T:
            nonlocal guessed
            while True:
                check_stop()
                BEFORE_REQUEST.get()()
                try:
                    return call(set(left))
                except Exception as error:
                    fault = error if isinstance(error, Fault) else fault_in(error, self._keys)
                if blamed := _blamed(fault, left):
                    # One prompt or schema that is too large says nothing about the next.
                    if fault.kind != "overflow" and not re.search(_ONE_SCHEMA, fault.text, re.IGNORECASE):
                        # What the client refuses is certain. A server is believed once the rest succeeds.
                        (rejected if fault.cause.startswith("HTTP") else self.unsupported).add(blamed)
                elif left and fault.kind == "rejected" and fault.cause in ("HTTP 400", "HTTP 422"):
                    blamed = left[0]  # The server does not say what it dislikes.
                    guessed = {blamed} - {"structured output"}
                else:
                    raise fault
                log.debug("%s rejected %s; trying without.", self.name, blamed)
                left.remove(blamed)

        try:
            result = retrying(self._retries, self._rate_retries, has_answered=self._has_answered)(attempt)
        except Fault as fault:
            place = without_keys(self._place, self._keys)
            raise fault.explained(place, has_answered=self._has_answered) from None
        self.unsupported |= rejected | guessed
        self._has_answered = True
        return result


def _blamed(fault: Fault, features: list[str]) -> str | None:
    if fault.kind == "overflow":
        features = [feature for feature in features if feature == "token limits"]
    elif fault.kind != "rejected" and fault.cause not in ("HTTP 403", "HTTP 500", "HTTP 501"):
        return None
    # A complaint may repeat the request, so its message counts before the rest of it.
    found = (
        f for text in (fault.detail, fault.text) for f in features if re.search(_COMPLAINTS[f], text, re.I)
    )
    return next(found, None)


def messages_for(prompt: Prompt) -> list[BaseMessage]:
    user = HumanMessage(prompt.user)
    return [SystemMessage(prompt.system), user] if prompt.system else [user]


def traced_as(prompt: Prompt) -> RunnableConfig:
    """Callbacks are left out, so that they are inherited from the running LangGraph node."""
    return {"run_name": f"{prompt.role} model"}


def finish_reason(message: AIMessage) -> str:
    about = message.response_metadata
    if about.get("incomplete_details"):
        return "length" if about["incomplete_details"].get("reason") != "content_filter" else "content_filter"
    names = ("stop_reason", "stopReason", "done_reason", "finish_reason")
    return str(next(filter(None, map(about.get, names)), None)).lower()


def usage_of(prompt: Prompt, message: AIMessage) -> Usage:
    """What the server counted, or else an estimate from the length of the text."""
    counted: Mapping[str, Any] = message.usage_metadata or {}
    reply = message.text + "".join(json.dumps(call["args"]) for call in message.tool_calls)
    read = counted.get("input_tokens") or tokens_in(prompt.system, prompt.user)
    # Gemini's compatible endpoint counts thinking in the total alone.
    written = max(counted.get("output_tokens") or 0, (counted.get("total_tokens") or 0) - read)
    cached = counted.get("input_token_details", {}).get("cache_read") or 0
    return Usage(1, read, written or tokens_in(reply), cached)


def scores_for_choice(chosen: str, labels: list[str]) -> list[float]:
    other = (1 - CHOSEN_PROBABILITY) / (len(labels) - 1)
    return [math.log(CHOSEN_PROBABILITY if label == chosen else other) for label in labels]


def _keys_in(settings: Mapping[Any, Any]) -> list[str]:
    """Headers count too, since a gateway's key often goes in one."""
    keys = []
    for name, value in settings.items():
        if isinstance(value, SecretStr):
            keys.append(value.get_secret_value())
        elif isinstance(value, Mapping):
            keys += _keys_in(value)
        elif isinstance(value, str) and (
            SECRET_NAME.search(str(name)) or str(name).lower() == "authorization"
        ):
            keys.append(value.rpartition(" ")[2])
    return keys


def _fingerprint(chat: BaseChatModel, arguments: Settings) -> str:
    """Tells apart models that may reply differently. Plain fields count too, as many models declare none."""
    plain = {name: value for name, value in vars(chat).items() if isinstance(value, str | int | float)}
    settings = {**plain, **chat._identifying_params, **arguments}
    text = json.dumps(
        {k: v for k, v in settings.items() if not SECRET_NAME.search(k)}, sort_keys=True, default=repr
    )
    return f"{type(chat).__qualname__}:{hashlib.sha256(text.encode()).hexdigest()}"
