"""Keeps text from users, graphs and models from acting on a terminal."""

from __future__ import annotations

import re

_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f"  # controls, less tab and newline
    r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # marks that reorder text
    r"\u2028\u2029\ud800-\udfff]"  # line separators, and surrogates, which cannot be encoded
)


def printable(text: str) -> str:
    """The text with control and bidirectional characters written as escapes. Newlines and tabs stay."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
