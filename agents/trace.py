"""One record of what a role did, for the terminal, the page and memory."""

from __future__ import annotations

from typing_extensions import TypedDict


class Step(TypedDict):
    role: str
    text: str


class Spent(TypedDict):
    calls: int
    input_tokens: int
    output_tokens: int
    cached_tokens: int
