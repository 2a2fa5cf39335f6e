"""GRBench's graph.json, streamed: `<type>_nodes`, then ids, then each one's `features` and `neighbors`."""

from __future__ import annotations

import codecs
import json
import re
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import EdgeColumns
from graphwright.graph_tools.io.contents import Contents
from graphwright.graph_tools.io.decoding import text_head
from graphwright.graph_tools.io.elements import nodes_of
from graphwright.graph_tools.io.files import head_of, open_bytes
from graphwright.graph_tools.io.limits import MAX_DEPTH, check_field, too_deep
from graphwright.graph_tools.io.objects import id_text
from graphwright.graph_tools.io.options import STATED, ReadOptions
from graphwright.graph_tools.io.typed_tables import as_text

_START = re.compile(rb'\s*\{\s*"[^"]+_nodes"\s*:\s*\{')
# Python writes a missing number as NaN, which is not JSON.
_STRING_OR_NAN = re.compile(rb'("[^"\\]*+(?:\\.[^"\\]*+)*+")|(".*)|NaN|-?Infinity', re.DOTALL)

Events = Iterator[tuple[str, Any]]


def fits(path: Path) -> bool:
    return bool(_START.match(text_head(path / "graph.json" if path.is_dir() else path)))


def read_grbench(path: Path, options: ReadOptions) -> Contents:
    import ijson

    path = path / "graph.json" if path.is_dir() else path
    try:
        try:
            return _read(path, options, mend=False)
        except ijson.JSONError:
            return _read(path, options, mend=True)
    except (ijson.JSONError, UnicodeError) as error:
        raise InputError(f"{path}: not JSON ({str(error).splitlines()[0][:200]}).") from None


def _read(path: Path, options: ReadOptions, mend: bool) -> Contents:
    numbers: dict[str | None, int] = {}
    relation_numbers: dict[str, int] = {}
    listed: dict[str, str] = {}
    columns: dict[str, list[Any]] = {}
    sources, relations, targets = array("i"), array("i"), array("i")
    for kind, key, node in _nodes(path, mend):
        features, neighbours = (node.get(part) or {} for part in ("features", "neighbors"))
        if not isinstance(features, dict) or not isinstance(neighbours, dict) or not key:
            raise InputError(
                f'{path}: node {key[:40]!r} needs an id, and "features" and "neighbors" as objects.'
            )
        if key in listed:
            raise InputError(
                f"{path}: the id {key[:40]!r} is listed as {listed[key]} and again as {kind}, "
                "so edges to it are ambiguous. Give each node its own id."
            )
        for name, value in features.items():
            cells = columns.setdefault(name, [])
            cells += [None] * (len(listed) - len(cells))
            cells.append(value)
        listed[key] = kind
        source = numbers.setdefault(key, len(numbers))
        for relation, others in neighbours.items():
            others = others if isinstance(others, list) else [others]
            ends = [numbers.setdefault(end, len(numbers)) for end in map(id_text, others) if end]
            targets.extend(ends)
            sources.extend([source] * len(ends))
            relations.extend([relation_numbers.setdefault(relation, len(relation_numbers))] * len(ends))
    if not listed:
        raise InputError(f"{path}: there are no nodes in it.")
    for cells in columns.values():
        cells += [None] * (len(listed) - len(cells))
    nodes = nodes_of(as_text(list(listed)), columns, list(listed.values()), options, loose=True)
    first, kinds, second = (np.frombuffer(column, np.int32) for column in (sources, relations, targets))
    once = _one_of_each_pair(first, kinds, second)
    if once is not None:
        first, kinds, second = first[once], kinds[once], second[once]
    ids, names = as_text(list(numbers)), as_text(list(relation_numbers))
    return Contents(nodes, EdgeColumns(ids.take(first), ids.take(second), names.take(kinds)), once is None)


def _one_of_each_pair(sources: Any, relations: Any, targets: Any) -> Any:
    """The rows to keep if every edge is listed both ways under one relation, and otherwise None."""
    kept = []
    for relation in np.unique(relations):
        rows = np.flatnonzero(relations == relation)
        first, second = sources[rows].astype(np.int64), targets[rows].astype(np.int64)
        forth, back = first << 32 | second, second << 32 | first
        pairs, pair_of, counts = np.unique(forth, return_inverse=True, return_counts=True)
        if not np.array_equal(pairs, np.unique(back)):
            return None
        # A repeated edge is repeated at both its ends. If they disagree, the longer list is kept.
        here, there = counts[pair_of], counts[np.searchsorted(pairs, back)]
        kept.append(rows[(here > there) | ((here == there) & (first <= second))])
    return np.concatenate(kept) if kept else None


def _nodes(path: Path, mend: bool) -> Iterator[tuple[str, str, dict[str, Any]]]:
    import ijson

    with open_bytes(path) as raw:
        stream: Any = codecs.EncodedFile(
            raw, "utf-8", STATED.get().encoding or json.detect_encoding(head_of(path))
        )
        events = ijson.basic_parse(_WithoutNan(stream, path) if mend else stream, buf_size=1 << 20)
        for section in _keys(events, path, "the file"):
            for key in _keys(events, path, repr(section[:40])):
                node = _value(events, next(events), 3, path)
                if not isinstance(node, dict) or (node and not {"features", "neighbors"} & set(node)):
                    raise InputError(f'{path}: node {key[:40]!r} has neither "features" nor "neighbors".')
                yield section.removesuffix("_nodes"), id_text(key) or "", node
        next(events, None)  # Anything after the end is an error.


def _keys(events: Events, path: Path, what: str) -> Iterator[str]:
    if next(events)[0] != "start_map":
        raise InputError(f"{path}: {what} must be an object.")
    while (event := next(events))[0] != "end_map":
        yield event[1]


def _value(events: Events, first: tuple[str, Any], depth: int, path: Path) -> Any:
    event, value = first
    if event == "string":
        check_field(len(value), path)
    if event not in ("start_map", "start_array"):
        return value
    if depth > MAX_DEPTH:
        raise too_deep(path)
    if event == "start_array":
        items = []
        while (item := next(events))[0] != "end_array":
            items.append(_value(events, item, depth + 1, path))
        return items
    fields = {}
    while (item := next(events))[0] != "end_map":
        if item[1] in fields:
            raise InputError(f"{path}: the key {item[1][:40]!r} appears twice in one object. Keep one.")
        fields[item[1]] = _value(events, next(events), depth + 1, path)
    return fields


class _WithoutNan:
    """A stream with null for each NaN outside a string."""

    def __init__(self, stream: IO[bytes], path: Path) -> None:
        self._stream, self._path, self._held = stream, path, b""

    def read(self, size: int) -> bytes:
        while size and (block := self._stream.read(size)):
            data, self._held = self._held + block, b""
            data = _STRING_OR_NAN.sub(self._mended, data)
            if not self._held:
                # A word may be cut in two by the end of the block.
                whole = data.rstrip(b"NaInfity-")
                data, self._held = whole, data[len(whole) :]
            check_field(len(self._held), self._path)
            if data:
                return data
        data, self._held = self._held, b""
        return data

    def _mended(self, match: re.Match[bytes]) -> bytes:
        if match[2]:
            self._held = match[2]
            return b""
        return match[1] or b"null"
