"""What a user says about a graph in a small file: what its labels mean, and other names for its nodes."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io.decoding import read_text
from graphwright.graph_tools.query.operations.attributes import attribute_names
from graphwright.graph_tools.query.operations.base import listed, quoted
from graphwright.graph_tools.ranker.teaching.lessons import LabelKey

_SECTIONS = {"relations": "relation", "types": "type", "attributes": "attribute"}
MAX_TERM, MAX_MEANING = 100, 1000


@dataclass(frozen=True)
class Glossary:
    descriptions: Mapping[LabelKey, str] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    """From an alias in lower case to the name or id that it stands for."""
    definitions: Mapping[str, str] = field(default_factory=dict)
    """What the user's own terms mean, in words."""

    def spelled_out(self, question: str) -> str:
        if not self.aliases:
            return question
        return self._alias.sub(lambda match: self.aliases.get(match[0].lower(), match[0]), question)

    @cached_property
    def _alias(self) -> re.Pattern[str]:
        # The full names are listed too, or "Bob" would be spelled out again inside "Bob Stone".
        longest_first = sorted({*self.aliases, *self.aliases.values()}, key=len, reverse=True)
        return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)", re.IGNORECASE)


def read_glossary(graph: Graph, source: str | Path | Mapping[str, Any]) -> Glossary:
    origin = "The glossary" if isinstance(source, Mapping) else str(source)
    sections = source if isinstance(source, Mapping) else _parsed(Path(source))
    known = {"relation": graph.relation_names, "type": graph.type_names, "attribute": attribute_names(graph)}
    descriptions, aliases, definitions = {}, {}, {}
    for section, entries in sections.items():
        if section not in (*_SECTIONS, "aliases", "definitions") or not isinstance(entries, Mapping):
            raise InputError(
                f"{origin}: {quoted(section)} is not a table of relations, types, attributes, "
                "aliases or definitions."
            )
        for name, value in entries.items():
            place, text = (
                f"{origin}, {section}, {quoted(name)}",
                ", ".join(map(str, value)) if isinstance(value, list) else value,
            )
            if not isinstance(text, str) or not text.strip() or not name.strip():
                raise InputError(f"{place}: give some text.")
            if section == "definitions":
                if len(name) > MAX_TERM or len(text) > MAX_MEANING:
                    raise InputError(
                        f"{place}: a term may have {MAX_TERM} characters, and its meaning {MAX_MEANING:,}."
                    )
                definitions[" ".join(name.split())] = " ".join(text.split())
            elif section == "aliases":
                aliases[name.strip().lower()] = _node_called(graph, text, place)
            elif name in known[_SECTIONS[section]]:
                descriptions[_SECTIONS[section], name] = " ".join(text.split())
            else:
                choices = listed(known[_SECTIONS[section]], name)
                raise InputError(f"{place}: the graph has no such {_SECTIONS[section]}. It has {choices}.")
    return Glossary(descriptions, aliases, definitions)


def definition_in(sentence: str) -> dict[str, dict[str, str]]:
    """A glossary from a sentence such as "revenue is price times quantity"."""
    parts = re.split(
        r"\s+(?:is|are|means?)\s+|\s*[=:]\s*", sentence.strip()[: MAX_TERM + MAX_MEANING + 10], maxsplit=1
    )
    if len(parts) != 2:
        raise InputError(f'{quoted(sentence[:100])} is not a definition. Write it as "TERM is MEANING".')
    return {"definitions": {re.sub(r"(?i)^(?:an?|the|our)\s+", "", parts[0]).strip("\"'"): parts[1]}}


def _parsed(path: Path) -> Mapping[str, Any]:
    text = read_text(path).decode()
    try:
        sections: Mapping[str, Any] = (
            json.loads(text) if text.lstrip().startswith("{") else tomllib.loads(text)
        )
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a TOML or JSON glossary: {error}") from None
    return sections


def _node_called(graph: Graph, text: str, place: str) -> str:
    match = graph.name_index.find(text)
    if len(match.nodes) != 1 or not match.exact:
        cause = (
            "fits several nodes, so give an id" if match.exact and len(match.nodes) else "is not in the graph"
        )
        raise InputError(f"{place}: {quoted(text)} {cause}.")
    return text.strip()
