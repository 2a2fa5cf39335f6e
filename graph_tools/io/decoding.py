"""Turns a text file into UTF-8 with plain line ends."""

from __future__ import annotations

import json
import re
from pathlib import Path

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.files import head_of, read_bytes
from graphwright.graph_tools.io.options import SPARE_ENCODING, STATED
from graphwright.graph_tools.progress import log

# A letter in UTF-8, or a word in another script. Read as Windows-1252, either would be garbled.
_NOT_WESTERN = re.compile(
    rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}|[\x80-\xff]{4}|(?:[\x81-\x90][\x40-\xff]){2}"
)


def read_text(path: Path, *, quiet: bool = False) -> bytes:
    from bs4.dammit import UnicodeDammit

    data, stated = read_bytes(path), STATED.get().encoding
    if not stated and data.isascii() and not any(mark in data for mark in b"\0\r\x1a"):
        return data  # It is already what is wanted, and a large file is spared two copies.
    encodings = (
        [stated] if stated else [json.detect_encoding(data).removesuffix("-sig"), SPARE_ENCODING.get()]
    )
    decoded = UnicodeDammit(data, encodings)
    text, tried = decoded.unicode_markup or "", [name for name, _ in decoded.tried_encodings]
    if "\0" in text:
        raise InputError(f"{path}: this is binary data, not text. Save it as CSV or TSV.")
    spare = len(tried) > 1
    if len(tried) > len(encodings) or (spare and tried[-1] == "windows-1252" and _NOT_WESTERN.search(data)):
        raise _undecodable(path, data, encodings[0])
    if spare and not quiet:
        log.warning(
            "%s is not UTF-8, so it is read as %s. If it is not that, name its --encoding.", path, tried[-1]
        )
    return _plain(text)


def _undecodable(path: Path, data: bytes, encoding: str) -> InputError:
    line = data.decode(encoding, "replace").partition("\ufffd")[0].count("\n") + 1
    return InputError(
        f"{path}, line {line}: the text is damaged here, or the file is not {encoding}. "
        "Mend the line, or name the file's --encoding."
    )


def text_head(path: Path) -> bytes:
    """The start of a text file, to tell its format by."""
    head = head_of(path)
    return _plain(head.decode(STATED.get().encoding or json.detect_encoding(head), "ignore"))


def _plain(text: str) -> bytes:
    """Files that were joined carry a byte order mark at each seam, and DOS ends one with Ctrl-Z."""
    text = text.replace("\ufeff", "").removesuffix("\x1a")
    return (re.sub(r"\r+\n|\r", "\n", text) if "\r" in text else text).encode(errors="replace")
