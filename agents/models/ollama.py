"""Ollama cuts a prompt that is too long for its window, and does not say so."""

from __future__ import annotations

from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from langchain_core.messages import AIMessage

from graphwright.agents.models.base import Prompt, Usage, tokens_in
from graphwright.agents.models.chat import ChatModel, Settings
from graphwright.agents.models.failures import Fault
from graphwright.graph_tools.progress import log

_ROOM_TO_REPLY = 2048


class OllamaModel(ChatModel):
    limit_field = "num_predict"
    _window = 8192
    """It only grows, and by doubling, because Ollama loads the model again for each new size."""

    @cached_property
    def parameters_reported(self) -> int | None:
        chat: Any = self._chat
        with suppress(Exception):  # The first real request explains a server that is down.
            return int(chat._client.show(chat.model).modelinfo["general.parameter_count"])
        return None

    def _send(self, prompt: Prompt, settings: Settings, arguments: Settings) -> tuple[AIMessage, Usage]:
        chosen = getattr(self._chat, "num_ctx", None)
        needed = tokens_in(prompt.system, prompt.user) + _ROOM_TO_REPLY
        self._window = max(self._window, 1 << needed.bit_length())
        message, usage = super()._send(prompt, settings | {"num_ctx": chosen or self._window}, arguments)
        check_whole(prompt, usage.input_tokens, chosen)
        return message, usage


def check_whole(prompt: Prompt, read: int, window: int | None = None) -> None:
    """A prompt was cut if the tokens read fill a window to the brim, or are too few for its text."""
    length = len(prompt.system) + len(prompt.user)
    windows = [window] if window else [1 << power for power in range(11, 21)]
    if (any(-2 <= read - size <= 2 for size in windows) and length > 3 * read) or length > 6 * read > 3000:
        _advise()
        raise Fault(
            "overflow", "Ollama", f"it read only {read:,} tokens of a prompt of {length:,} characters"
        )


@cache
def _advise() -> None:
    log.warning(
        "Ollama cut a prompt to fit its window, so prompts are sent with less data. Use --model ollama:NAME, "
        "raise num_ctx or OLLAMA_CONTEXT_LENGTH, or choose a model with a larger window."
    )
