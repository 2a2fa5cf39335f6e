"""Keeps text from users, graphs and models from acting on a terminal, or passing for a line of a prompt."""

from __future__ import annotations

import json
import re

_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f"  # controls, less tab and newline
    r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # marks that reorder text
    r"\u2028\u2029\ud800-\udfff]"  # line separators, and surrogates, which cannot be encoded
)
_ODD = re.compile(rf"[\n\t]|{_UNSAFE.pattern}")
_ODD_BREAKS = re.compile(r"[\x1b\x85\u2028\u2029]")


def printable(text: str) -> str:
    """The text with control and bidirectional characters written as escapes. Newlines and tabs stay."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def in_quotes(text: object) -> str:
    """As JSON on one line. JSON itself lets three of Unicode's line breaks through."""
    return without_odd_breaks(json.dumps(text, ensure_ascii=False))


def without_odd_breaks(text: str) -> str:
    """With Unicode's rarer line breaks, and the terminal's escape character, written as JSON escapes."""
    return _ODD_BREAKS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def bare(name: str) -> str:
    """A name that usually goes without quotes. It gets them if it could forge a line or act on a terminal."""
    return json.dumps(name) if _ODD.search(name) else name
