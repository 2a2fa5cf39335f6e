"""ChatOpenAI, for OpenAI and for compatible servers: strict schemas, and scores from logprobs."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import openai
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from graphwright.agents.models.base import GREEDY, BadReply, JsonSchema, Prompt, Reply, Usage
from graphwright.agents.models.chat import Binding, ChatModel, Settings, scores_for_choice
from graphwright.agents.models.ollama import check_whole
from graphwright.agents.models.replies import without_thinking
from graphwright.agents.models.retries import RETRIES

_AZURE_RENAMED = "2024-09"
"""The first version of Azure's API that has `max_completion_tokens`."""
_TOP_LOGPROBS = 20
_MIN_LABEL_PROBABILITY = 0.01
"""With less than this on all labels together, the model was starting to say something else."""


class OpenAIModel(ChatModel):
    limit_field = "max_tokens"

    def __init__(self, chat: Any, binding: Binding, timeout: float) -> None:
        retries = next(count for count in (binding.retries, chat.max_retries, RETRIES) if count is not None)
        # Azure's client renames its own limit, and not a call's. Reasoning models refuse the former name.
        is_azure = hasattr(chat, "azure_endpoint")
        self._renames = is_azure and (chat.openai_api_version or "v1") >= _AZURE_RENAMED
        super().__init__(chat, replace(binding, retries=retries, arguments=self._named(binding.arguments)))
        url = getattr(chat.root_client, "base_url", "")
        self._place = f"{self.name} at {url}"
        self.identity += f":{url}:{binding.own_temperature}"
        if chat.root_client is not None:
            # A copy whose client tries once and always has a timeout. The user's own object is left as it is.
            client = chat.root_client.with_options(max_retries=0, timeout=chat.request_timeout or timeout)
            self._chat = chat.model_copy(update={"root_client": client, "client": client.chat.completions})

    def _named(self, arguments: Settings) -> Settings:
        names = {"max_tokens": "max_completion_tokens"} if self._renames else {}
        return {names.get(name, name): value for name, value in arguments.items()}

    def _structured(self, schema: JsonSchema, name: str) -> Settings:
        form = {"name": name, "strict": True, "schema": schema}
        return {"response_format": {"type": "json_schema", "json_schema": form}}

    def _choose(self, prompt: Prompt, labels: list[str]) -> Reply[list[float]]:
        spent = Usage()
        if len(labels) <= _TOP_LOGPROBS and not self.unsupported & {"logprobs", "token limits"}:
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
        message, usage = self._send(prompt, self._sampling(GREEDY, features) | settings, {})
        tokens = (message.response_metadata.get("logprobs") or {}).get("content") or [{}]
        top = [(entry["token"], entry["logprob"]) for entry in tokens[0].get("top_logprobs") or []]
        top = [(_bare(token), math.exp(value)) for token, value in top if value is not None]
        chances = [sum(chance for token, chance in top if token == label) for label in labels]
        if sum(chances) >= _MIN_LABEL_PROBABILITY:
            # A label that is not listed is less likely than any token that is.
            unlisted = max(min(*(chance for _, chance in top), 1 - sum(chances)) / 2, 1e-12)
            return [math.log(chance or unlisted) for chance in chances], usage
        if not top or not without_thinking(message.text):
            self.unsupported.add("logprobs")
        said = _bare(message.text)
        return (scores_for_choice(said, labels) if said in labels else None), usage

    def _send(self, prompt: Prompt, settings: Settings, arguments: Settings) -> tuple[AIMessage, Usage]:
        # As arguments, because the client then drops those that it knows a model to reject.
        message, usage = super()._send(prompt, {}, self._named({**settings, **arguments, "stream": False}))
        if message.response_metadata.get("system_fingerprint") == "fp_ollama":
            check_whole(prompt, usage.input_tokens)
        return message, usage

    def _generated(self, generate: Callable[[], ChatResult]) -> ChatResult:
        def ended() -> ChatResult:
            """The client raises for these endings, but they are the model's doing and their tokens count."""
            chat: Any = self._chat
            try:
                return generate()
            except (openai.LengthFinishReasonError, openai.ContentFilterFinishReasonError) as error:
                if completion := getattr(error, "completion", None):
                    result: ChatResult = chat._create_chat_result(completion)
                    return result
                filtered = AIMessage("", response_metadata={"finish_reason": "content_filter"})
                return ChatResult(generations=[ChatGeneration(message=filtered)])

        return super()._generated(ended)


def _bare(token: str) -> str:
    return token.strip(" \n\t*.()\"'")
