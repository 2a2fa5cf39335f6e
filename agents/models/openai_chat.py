"""ChatOpenAI, for OpenAI and for compatible servers: strict schemas, and scores from logprobs."""

from __future__ import annotations

import math
import os
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import openai
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from graphwright.agents.models.base import GREEDY, BadReply, JsonSchema, Prompt, Reply, Sampling, Usage
from graphwright.agents.models.chat import (
    ChatModel,
    finish_reason,
    messages_for,
    sampling_settings,
    schema_name,
    scores_for_choice,
    traced_as,
    usage_of,
    with_schema,
)
from graphwright.agents.models.replies import without_thinking
from graphwright.agents.models.retries import RETRIES
from graphwright.graph_tools.errors import InputError

_DEFAULT_TIMEOUT = 300
_TOP_LOGPROBS = 20
_MIN_LABEL_PROBABILITY = 0.01
"""With less than this on all labels together, the model was starting to say something else."""


def named_openai(name: str) -> OpenAIModel:
    url = os.environ.get("OPENAI_BASE_URL", "").strip()
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not url and not key:
        raise InputError(
            f"The model openai:{name} needs OPENAI_API_KEY, or OPENAI_BASE_URL for a compatible server. "
            "Set one in the environment or in .env."
        )
    if url and not _is_http(url):
        raise InputError("OPENAI_BASE_URL must be an http or https URL, such as http://localhost:8000/v1.")
    if not (key.isascii() and key.isprintable()):
        raise InputError("OPENAI_API_KEY holds characters that a key cannot have. Copy it again.")
    chat = ChatOpenAI(
        model=name,
        # Spelled out, because the client takes a blank variable for a URL.
        base_url=url or os.environ.get("OPENAI_API_BASE") or "https://api.openai.com/v1",
        api_key=SecretStr(key or "no-key-was-set"),
        timeout=_timeout(),
    )
    return OpenAIModel(chat, f"openai:{name}", own_temperature=False)


class OpenAIModel(ChatModel):
    def __init__(self, chat: BaseChatModel, name: str | None = None, *, own_temperature: bool = True) -> None:
        super().__init__(chat, name)
        own_retries = getattr(chat, "max_retries", None)
        self._retries = RETRIES if own_retries is None else own_retries
        self._chat = _without_retries(chat)
        self._own_temperature = own_temperature
        self._own_limit = getattr(chat, "max_tokens", None) is not None
        url = getattr(getattr(chat, "root_client", None), "base_url", "")
        self._place = f"{self.name} at {url}"
        self.identity += f":{url}:{own_temperature}"

    def _ask(
        self, prompt: Prompt, schema: JsonSchema, max_tokens: int, sampling: Sampling, features: set[str]
    ) -> tuple[AIMessage, Usage]:
        settings = self._sampling(sampling, features)
        if "structured output" in features:
            form = {"name": schema_name(prompt), "strict": True, "schema": schema}
            settings["response_format"] = {"type": "json_schema", "json_schema": form}
        else:
            prompt = with_schema(prompt, schema)
        if self._own_limit or "token limits" not in features:
            return self._send(prompt, settings)
        # A loose limit stops a small model that loops. It is lifted for a model that is seen to reason.
        message, usage = self._send(prompt, {**settings, "max_tokens": 2 * max_tokens + 256})
        cut_off = finish_reason(message) == "length"
        if _reports_reasoning(message) or (cut_off and _mostly_hidden(message, usage)):
            self._unsupported.add("token limits")
            if cut_off:
                message, more = self._send(prompt, settings)
                usage += more
        return message, usage

    def _choose(self, prompt: Prompt, labels: list[str]) -> Reply[list[float]]:
        spent = Usage()
        if len(labels) <= _TOP_LOGPROBS:
            scores, spent = self._with_fallbacks(
                ["logprobs", "sampling", "token limits"],
                lambda features: self._label_scores(prompt, labels, features),
            )
            if scores:
                return Reply(scores, spent)
        try:
            reply = super()._choose(prompt, labels)
        except BadReply as error:
            raise BadReply(str(error), spent + error.usage) from None
        return Reply(reply.value, spent + reply.usage)

    def _label_scores(
        self, prompt: Prompt, labels: list[str], features: set[str]
    ) -> tuple[list[float] | None, Usage]:
        if not {"logprobs", "token limits"} <= features:
            return None, Usage()
        prompt = replace(prompt, user=f"{prompt.user}\n\nReply with the letter of the best option alone.")
        settings = {"logprobs": True, "top_logprobs": _TOP_LOGPROBS, "max_tokens": 1}
        message, usage = self._send(prompt, self._sampling(GREEDY, features) | settings)
        tokens = (message.response_metadata.get("logprobs") or {}).get("content") or [{}]
        top = [(entry["token"], entry["logprob"]) for entry in tokens[0].get("top_logprobs") or []]
        top = [(_bare(token), math.exp(value)) for token, value in top if value is not None]
        chances = [sum(chance for token, chance in top if token == label) for label in labels]
        if sum(chances) >= _MIN_LABEL_PROBABILITY:
            # A label that is not listed is less likely than any token that is.
            unlisted = max(min(*(chance for _, chance in top), 1 - sum(chances)) / 2, 1e-12)
            return [math.log(chance or unlisted) for chance in chances], usage
        if not top or not without_thinking(message.text):
            self._unsupported.add("logprobs")
        said = _bare(message.text)
        return (scores_for_choice(said, labels) if said in labels else None), usage

    def _sampling(self, sampling: Sampling, features: set[str]) -> dict[str, Any]:
        if "sampling" not in features or (self._own_temperature and sampling == GREEDY):
            return {}
        return sampling_settings(sampling)

    def _send(self, prompt: Prompt, settings: dict[str, Any]) -> tuple[AIMessage, Usage]:
        try:
            # Half a JSON object is of no use, and servers often leave usage out of a stream.
            message = self._chat.invoke(messages_for(prompt), traced_as(prompt), stream=False, **settings)
        except (openai.LengthFinishReasonError, openai.ContentFilterFinishReasonError) as error:
            message = _unfinished(error)
        return message, usage_of(prompt, message)


def _without_retries(chat: Any) -> Any:
    """A copy whose client tries once and always has a timeout. The user's own object is left as it is."""
    if getattr(chat, "root_client", None) is None:
        return chat
    client = chat.root_client.with_options(max_retries=0, timeout=chat.request_timeout or _timeout())
    return chat.model_copy(update={"root_client": client, "client": client.chat.completions})


def _unfinished(error: Exception) -> AIMessage:
    """The client raises for these endings, but they are the model's doing and their tokens count."""
    ending = "length" if isinstance(error, openai.LengthFinishReasonError) else "content_filter"
    completion = getattr(error, "completion", None)
    text = completion.choices[0].message.content if completion else ""
    message = AIMessage(text or "", response_metadata={"finish_reason": ending})
    if completion and (usage := completion.usage):
        reasoning = getattr(usage.completion_tokens_details, "reasoning_tokens", 0)
        message.usage_metadata = {
            "input_tokens": usage.prompt_tokens,
            "output_tokens": usage.completion_tokens,
            "total_tokens": usage.total_tokens,
            "output_token_details": {"reasoning": reasoning or 0},
        }
    return message


def _reports_reasoning(message: AIMessage) -> bool:
    usage = message.usage_metadata
    return bool(usage and usage.get("output_token_details", {}).get("reasoning"))


def _mostly_hidden(message: AIMessage, usage: Usage) -> bool:
    """Fewer visible characters than tokens: the rest went on thinking."""
    return len(without_thinking(message.text)) < max(usage.output_tokens, 1)


def _bare(token: str) -> str:
    return token.strip(" \n\t*.()\"'")


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _timeout() -> float:
    text = os.environ.get("GRAPHWRIGHT_MODEL_TIMEOUT", "").strip()
    try:
        seconds = float(text or _DEFAULT_TIMEOUT)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise InputError(f"GRAPHWRIGHT_MODEL_TIMEOUT must be a positive number of seconds, not {text!r}.")
    return seconds
