"""Turns prompts into a local model's tokens. Only the chat template can produce a control token."""

from __future__ import annotations

import re
import secrets
from typing import Any

from jinja2 import TemplateError

from graphwright.agents.models.base import Prompt


class ChatTokens:
    def __init__(self, tokenizer: Any) -> None:
        if not tokenizer.chat_template:
            raise ValueError("it has no chat template, so it is not an instruction-tuned model")
        self._tokenizer = tokenizer
        self._cut = secrets.token_hex(16)
        # All added tokens count: tags such as <think> are often not flagged as special.
        controls = [re.escape(token) for token in tokenizer.get_added_vocab() if len(token.strip()) > 1]
        self._control_start = re.compile(f"(?={'|'.join(controls) or '(?!)'}).", re.DOTALL)
        self.end_of_turn = self._find_end_of_turn()

    def prompt(self, prompt: Prompt) -> list[int]:
        system, user = self._defused(prompt.system), self._defused(prompt.user)
        turns = [("system", system), ("user", user)] if system else [("user", user)]
        try:
            text = self._render(turns)
        except TemplateError:  # Some templates have no system turn.
            text = self._render([("user", f"{system}\n\n{user}")])
        return self._encode(text)

    def reply(self, text: str) -> list[int]:
        """The text as a whole assistant turn."""
        return [*self._encode(self._defused(text)), self.end_of_turn]

    def _defused(self, text: str) -> str:
        """Mark a cut inside each control string. Its halves are tokenised apart, and so stay text."""
        text = text.encode(errors="replace").decode()  # The tokenizer rejects lone surrogates.
        return self._control_start.sub(lambda match: match[0] + self._cut, text)

    def _encode(self, text: str) -> list[int]:
        pieces = self._tokenizer(text.split(self._cut), add_special_tokens=False)["input_ids"]
        return [token for piece in pieces for token in piece]

    def _render(self, turns: list[tuple[str, str]]) -> str:
        text: str = self._tokenizer.apply_chat_template(
            [{"role": role, "content": content} for role, content in turns],
            tokenize=False,
            add_generation_prompt=turns[-1][0] == "user",
            enable_thinking=False,
        )
        return text

    def _find_end_of_turn(self) -> int:
        """Read from the template, because in some models it is not the end-of-text token."""
        ending = self._render([("user", "?"), ("assistant", self._cut)]).rpartition(self._cut)[2]
        tokens = self._encode(ending.strip())
        if tokens and tokens[0] in self._tokenizer.get_added_vocab().values():
            return tokens[0]
        return int(self._tokenizer.eos_token_id)
