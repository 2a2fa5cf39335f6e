"""A call to a local model as a LangChain chat model, so that callbacks and traces see it."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic import Field, PrivateAttr

from graphwright.agents.models.base import Prompt, Reply
from graphwright.agents.models.chat import messages_for, traced_as


class LocalChat(BaseChatModel):
    model: str
    call: Callable[[], Reply[Any]] = Field(exclude=True, repr=False)
    _reply: Reply[Any] = PrivateAttr()

    @property
    def _llm_type(self) -> str:
        return "llama.cpp"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        return {"model": self.model}

    def reply_to(self, prompt: Prompt, **details: Any) -> Reply[Any]:
        self.invoke(messages_for(prompt), traced_as(prompt), **details)
        return self._reply

    def _generate(self, *_: Any, **__: Any) -> ChatResult:
        reply = self._reply = self.call()
        read, written = reply.usage.input_tokens, reply.usage.output_tokens
        message = AIMessage(
            json.dumps(reply.value, ensure_ascii=False),
            usage_metadata={"input_tokens": read, "output_tokens": written, "total_tokens": read + written},
            response_metadata={"model_name": self.model},
        )
        return ChatResult(generations=[ChatGeneration(message=message)])
