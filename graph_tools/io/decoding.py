"""Turns a text file into UTF-8 with plain line ends."""

from __future__ import annotations

import json
import re
from pathlib import Path

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.files import head_of, read_bytes
from graphwright.graph_tools.io.options import SPARE_ENCODING, STATED
from graphwright.graph_tools.progress import log


def read_text(path: Path, *, quiet: bool = False) -> bytes:
    from bs4.dammit import UnicodeDammit

    data, stated = read_bytes(path), STATED.get().encoding
    encodings = (
        [stated] if stated else [json.detect_encoding(data).removesuffix("-sig"), SPARE_ENCODING.get()]
    )
    decoded = UnicodeDammit(data, encodings)
    text, tried = decoded.unicode_markup or "", [name for name, _ in decoded.tried_encodings]
    if "\0" in text:
        raise InputError(f"{path}: this is binary data, not text. Save it as CSV or TSV.")
    if len(tried) > len(encodings):
        raise InputError(
            f"{path}: the text is damaged, or is not {' or '.join(encodings)}. Name its --encoding."
        )
    if len(tried) > 1 and not quiet:
        log.warning(
            "%s is not UTF-8, so it is read as %s. If it is not that, name its --encoding.", path, tried[-1]
        )
    return _plain(text)


def text_head(path: Path) -> bytes:
    """The start of a text file, to tell its format by."""
    head = head_of(path)
    return _plain(head.decode(STATED.get().encoding or json.detect_encoding(head), "ignore"))


def _plain(text: str) -> bytes:
    """Files that were joined carry a byte order mark at each seam, and DOS ends one with Ctrl-Z."""
    text = text.replace("\ufeff", "").removesuffix("\x1a")
    return (re.sub(r"\r+\n|\r", "\n", text) if "\r" in text else text).encode(errors="replace")
