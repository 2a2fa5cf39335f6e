"""Which files of a folder are which tables."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.files import suffix_of
from graphwright.graph_tools.io.tables import read_table
from graphwright.graph_tools.io.text_table import TextTable

Readers = dict[str, Callable[[], TextTable]]

_PART = re.compile(r"(?<=\D)([_-]part)?([_-]\d+)+$")
_FIRST_PART = re.compile(r"(?<=\D)(([_-]part)?[_-]00+|[_-]part[_-]0|_0_0)$")


def readers_of(files: Sequence[Path]) -> Readers:
    """By the table's name. An export's parts, such as `post_0_0` and `post_1_0`, are one table."""
    names: dict[str, Path] = {}
    for path in files:
        name = path.name[: path.name.lower().rindex(suffix_of(path))]
        if names.setdefault(name, path) != path:
            raise InputError(f"{path.parent}: two files could each be the table {name!r}. Keep one of them.")
    split = {whole_name(name) for name in names if whole_name(name) != name} - set(names)
    parts: dict[str, list[str]] = {}
    for name in names:
        parts.setdefault(whole if (whole := _PART.sub("", name)) in split else name, []).append(name)
    return {
        whole if own[1:] else own[0]: partial(_read, [names[name] for name in own])
        for whole, own in parts.items()
    }


def whole_name(name: str) -> str:
    """Without the numbers of an export's first part. Those count from zero, and years or weeks do not."""
    return _FIRST_PART.sub("", name)


def _read(files: Sequence[Path]) -> TextTable:
    first, *rest = parts = [read_table(path, stray_commas=True) for path in files]
    if not rest:
        return first
    if odd := next((part for part in rest if list(part.columns) != list(first.columns)), None):
        raise InputError(
            f"{odd.path} is named as a part of the same table as {first.path}, but has other columns. "
            "Give it the same header, or another name."
        )
    starts = list(accumulate(map(len, parts), initial=0))

    def line_of(row: int) -> int:
        at = int(np.searchsorted(starts, row, "right")) - 1
        return parts[at].line_of(row - starts[at])

    def stacked(pieces: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
        return pa.concat_tables(pa.table([piece], ["cells"]) for piece in pieces)["cells"]

    typed = [
        name
        for name, cells in first.values.items()
        if all(name in part.values and part.values[name].type == cells.type for part in rest)
    ]
    return replace(
        first,
        path=f"{first.path} and its other parts",
        columns={name: stacked([part.columns[name] for part in parts]) for name in first.columns},
        values={name: stacked([part.values[name] for part in parts]) for name in typed},
        line_of=line_of,
    )
