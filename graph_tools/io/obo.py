"""Ontologies in the OBO format: terms are nodes, and `is_a` and `relationship` lines are edges."""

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

_QUOTED = r'"((?:[^"\\]|\\.)*+)"'
# A comment starts at a bare `!`, and modifiers in braces may stand before it.
_VALUE = re.compile(rf"((?:{_QUOTED}|\\.|(?!\s!|\s\{{[\w:/#.-]+=).)*+)(.*)")
_ESCAPES = {"n": "\n", "t": "\t", "W": " "}
_NAMES = {"def": "definition", "synonym": "synonyms", "xref": "xrefs"}
_LISTS = ("synonyms", "synonym_scopes", "xrefs", "alt_id", "subset")

Stanza = dict[str, list[tuple[str, str]]]
"""Each tag's values, with the comment after each."""


def read_obo(path: Path, options: ReadOptions) -> Contents:
    header, stanzas = _stanzas(path)
    # A relation with a code for an id, such as BFO:0000050, goes by its name.
    relations = {
        key: tags["name"][0][0]
        for (kind, key), tags in stanzas.items()
        if kind == "typedef" and ":" in key and "name" in tags
    }
    defaults: dict[str, Any] = {}
    if namespaces := header.get("default-namespace"):
        defaults["namespace"] = namespaces[0][0]
    if any("is_obsolete" in tags for tags in stanzas.values()):
        defaults["is_obsolete"] = False
    found, ends = Elements(path), {}
    for (kind, key), tags in stanzas.items():
        if kind == "typedef":
            continue
        links: dict[tuple[str, str], None] = {}
        for tag in ("is_a", "instance_of", "relationship"):
            for value, comment in tags.pop(tag, []):
                words = value.split() if tag == "relationship" else [tag, *value.split()]
                if len(words) < 2:
                    raise InputError(f"{path}: in {key}, the line '{tag}: {value[:40]}' names no term.")
                links[words[0], words[1]] = None
                ends[words[1]] = comment
        for relation, target in links:
            found.edge(key, target, {}, relations.get(relation, relation))
        values: dict[str, list[Any]] = {}
        for name, cell in _attributes(tags):
            values.setdefault(relations.get(name, name), []).append(cell)
        row = {name: cells if cells[1:] or name in _LISTS else cells[0] for name, cells in values.items()}
        found.node(key, defaults | row, kind)
    listed = {key for kind, key in stanzas if kind != "typedef"}
    for key, comment in ends.items():
        if key not in listed:
            found.node(key, {"name": comment}, "term")
    return found.contents(options, True)


def _stanzas(path: Path) -> tuple[Stanza, dict[tuple[str, str], Stanza]]:
    """The header, and the stanzas by kind and id. The format joins those that share an id."""
    blocks: list[tuple[str, int, Stanza]] = [("", 1, {})]
    for number, line in enumerate(map(str.strip, read_text(path).decode().split("\n")), 1):
        if start := re.fullmatch(r"\[(\w+)\]\s*(!.*)?", line):
            blocks.append((start[1].lower(), number, {}))
        elif line and not line.startswith("!"):
            tag, colon, rest = line.partition(":")
            if not colon or not (value := _VALUE.fullmatch(rest)):
                raise InputError(f"{path}, line {number}: expected [Term], or a tag, a colon and a value.")
            comment = value[3].partition(" ! ")[2].strip()
            blocks[-1][2].setdefault(tag.strip(), []).append((value[1].strip(), comment))
    stanzas: dict[tuple[str, str], Stanza] = {}
    for kind, number, tags in blocks[1:]:
        if len(ids := tags.pop("id", [])) != 1:
            raise InputError(f"{path}, line {number}: this stanza needs exactly one id.")
        whole = stanzas.setdefault((kind, ids[0][0]), {})
        for tag, values in tags.items():
            whole[tag] = list(dict([*whole.get(tag, []), *values]).items())
    return blocks[0][2], stanzas


def _attributes(tags: Stanza) -> Iterator[tuple[str, Any]]:
    for tag, values in tags.items():
        for value, _ in values:
            name, text = _NAMES.get(tag, tag), value
            if tag == "property_value":
                name, _, text = value.partition(" ")
            if tag in ("def", "synonym", "property_value") and (quoted := re.match(_QUOTED, text)):
                rest, text = text[quoted.end() :], quoted[1]
                if tag == "synonym":
                    yield "synonym_scopes", next(iter(re.findall(r"^\s*([A-Z]+)", rest)), "RELATED")
                elif tag == "def" and (sources := rest.strip(" []")):
                    yield "definition_sources", sources
            text = re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text)
            yield name, text == "true" if tag.startswith("is_") else text
