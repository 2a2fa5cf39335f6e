"""The limits on what a file may hold. They are far above real data, and stop a hostile file early."""

from __future__ import annotations

import re

import numpy as np

from graphwright.graph_tools.errors import InputError

MAX_FIELD = 16 << 20
MAX_DEPTH = 64
MAX_UNPACKED = 16 << 30
MAX_WORKBOOK = 2 << 30
MAX_SHEET_CELLS = 50_000_000
# Edge lists shrink about fourfold and sparse 0/1 matrices a hundredfold; gzip's own ceiling is 1,030.
MAX_RATIO = 500
ANY_RATIO_BELOW = 64 << 20

JSON_TEXT = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+(?:"|\\?\Z)', re.DOTALL)


def check_unpacked(unpacked: int, packed: int, place: object, most: int | None = None) -> None:
    most = most or MAX_UNPACKED
    if unpacked > most:
        raise InputError(f"{place}: it unpacks to more than the limit of {most >> 30} GB.")
    if unpacked > max(ANY_RATIO_BELOW, MAX_RATIO * packed):
        raise InputError(
            f"{place}: it unpacks to over {MAX_RATIO} times its size, which is the limit. "
            "If you trust it, unpack it first, or save it as CSV."
        )


def check_field(size: int, place: object) -> None:
    if size > MAX_FIELD:
        raise InputError(f"{place}: a value is longer than the limit of {MAX_FIELD >> 20} MB.")


def too_deep(place: object) -> InputError:
    return InputError(f"{place}: it is nested deeper than the limit of {MAX_DEPTH} levels.")


def check_brackets(data: bytes, text: re.Pattern[bytes], place: object) -> None:
    """Bounds nesting and field size before a recursive parser starts. `text` matches strings and comments."""
    if len(data) > MAX_FIELD:
        check_field(max((m.end() - m.start() - 2 for m in text.finditer(data)), default=0), place)
    if sum(map(data.count, (b"[", b"{", b"("))) <= MAX_DEPTH:
        return
    others = bytes(set(range(256)) - set(b"[{()}]"))
    steps = text.sub(b"", data).translate(bytes.maketrans(b"[{()}]", b"\1\1\1\xff\xff\xff"), others)
    if np.frombuffer(steps, np.int8).cumsum(dtype=np.int32).max(initial=0) > MAX_DEPTH:
        raise too_deep(place)
