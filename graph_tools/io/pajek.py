"""Pajek's networks and projects."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.contents import Contents
from graphwright.graph_tools.io.decoding import read_text
from graphwright.graph_tools.io.elements import Elements
from graphwright.graph_tools.io.options import ReadOptions

_WORD = re.compile(r'"([^"]*)"|(\S+)')
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_SHAPES = ("ellipse", "box", "diamond", "triangle", "cross", "empty", "house", "man", "woman")
_LINES = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
_VALUES = ("partition", "vector", "permutation")
_MOST_VERTICES = 10_000_000


def read_pajek(path: Path, options: ReadOptions) -> Contents:
    found = Elements(path, loose=True)
    nodes: dict[str, dict[str, Any]] = {}
    relations: dict[str, str] = {}
    section, title, row, first_mode = "", None, 0, 0
    for number, words in _lines(path):
        try:
            if not words[0].startswith("*"):
                row += 1
                if section == "vertices":
                    if row == 1 and words[0] == "0":
                        nodes = {str(n): {} for n in range(len(nodes))}
                    nodes[_known(words[0], nodes)] |= _vertex(words[1:])
                elif section in _VALUES:
                    nodes[_known(str(row), nodes)][title or section] = words[0]
                elif section in _LINES:
                    relation = title
                    if words[0].endswith(":"):
                        code = words.pop(0)[:-1]
                        relation = relations.get(code, code)
                    for source, target, data in _edges(section, words, row, first_mode):
                        ends = _known(source, nodes), _known(target, nodes)
                        found.edge(*ends, data, relation, not section.startswith("edges"))
            elif (word := words[0][1:].lower()) != "vertices":
                section, title, row = word, " ".join(words[1:]) or None, 0
                if section in _LINES and title:
                    code, name = re.findall(r"(?::\s*(\d+))?\s*(.*)", title)[0]
                    title = relations[code] = (name if code or not name.isdigit() else "") or code
                elif section not in (*_LINES, *_VALUES, "network"):
                    found.notes.append(f"The section {words[0][:40]} is not read.")
            elif section in ("", "network"):
                if nodes:
                    raise ValueError("it holds several networks; save each in a file of its own")
                if int(words[1]) > _MOST_VERTICES:
                    raise ValueError(f"more than {_MOST_VERTICES:,} vertices")
                section, first_mode = word, int(words[2]) if words[2:] else 0
                nodes = {str(n): {} for n in range(1, int(words[1]) + 1)}
        except (ValueError, IndexError) as error:
            cause = error if isinstance(error, ValueError) else "a number is missing"
            raise InputError(f"{path}, line {number}: this cannot be read as Pajek ({cause}).") from None
    for at, (key, data) in enumerate(nodes.items()):
        found.node(key, data | ({"mode": 1 + (at >= first_mode)} if first_mode else {}))
    found.fill_weights("1")
    return found.contents(options, None)


def _lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(map(str.strip, read_text(path).decode().split("\n")), 1):
        if line and not line.startswith("%"):
            yield number, [quoted or bare for quoted, bare in _WORD.findall(line)]


def _known(key: str, nodes: dict[str, Any]) -> str:
    if key not in nodes:
        raise ValueError(f"*Vertices declares no vertex {key[:40]}")
    return key


def _vertex(words: list[str]) -> dict[str, Any]:
    """A label, up to three coordinates, a shape, and then pairs of a name and a value."""
    label, rest = next(iter(words), None), words[1:]
    place: list[str] = []
    while rest and len(place) < 3 and _NUMBER.fullmatch(rest[0]):
        place.append(rest.pop(0))
    row = _pairs(rest[1:] if rest and (rest[0] in _SHAPES or len(rest) % 2) else rest)
    # Writers put zeros where there is no position.
    if any(map(float, place)):
        row = dict(zip("xyz", place, strict=False)) | row
    return {"label" if "name" in row else "name": label} | row


def _edges(section: str, words: list[str], row: int, shift: int) -> Iterator[tuple[str, str, dict[str, Any]]]:
    if section == "matrix":
        for column, weight in enumerate(words, shift + 1):
            if float(weight):
                yield str(row), str(column), {"weight": weight}
    elif section.endswith("list"):
        yield from ((words[0], target, {}) for target in words[1:])
    else:
        weighted = words[2:] and _NUMBER.fullmatch(words[2])
        data = _pairs(["weight", *words[2:]] if weighted else words[2:])
        yield words[0], words[1], {"label" if name == "l" else name: value for name, value in data.items()}


def _pairs(words: list[str]) -> dict[str, Any]:
    return dict(zip(words[::2], words[1::2], strict=False))
