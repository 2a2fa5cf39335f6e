"""RDF as N-Triples or Turtle: resources are nodes, labels their names, and literals their attributes."""

from __future__ import annotations

import datetime as dt
import logging
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.contents import Contents
from graphwright.graph_tools.io.decoding import read_text
from graphwright.graph_tools.io.elements import Elements
from graphwright.graph_tools.io.limits import check_brackets
from graphwright.graph_tools.io.options import ReadOptions

_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
_NAMES = ("prefLabel", "name", "title")
# Without a base, relative ids would depend on the working folder.
_BASE = "http://relative.invalid/"
_TEXT = re.compile(
    rb"""(?s)("{3}|'{3})(?:\\.|(?!\1).)*+(?:\1)?|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
    rb"|<[^<>\s]*+>|#[^\n]*+|\\."
)

Triple = tuple[Any, Any, Any]


def read_ntriples(path: Path, options: ReadOptions) -> Contents:
    from rdflib.exceptions import ParserError
    from rdflib.plugins.parsers.ntriples import NTGraphSink, W3CNTriplesParser

    text, (sink, triples) = _text(path), _sink()
    parser = W3CNTriplesParser(NTGraphSink(sink))
    for number, line in enumerate(text.split("\n"), 1):
        parser.line = line.strip()
        try:
            parser.parseline()
        except (ParserError, ValueError):
            raise InputError(
                f"{path}, line {number}: this is not a triple such as <http://a> <http://b> <http://c> . "
                "If the file is Turtle, add --format turtle."
            ) from None
    return _contents(triples, path, options)


def read_turtle(path: Path, options: ReadOptions) -> Contents:
    text, (sink, triples) = _text(path), _sink()
    try:
        sink.parse(data=text + "\n", format="turtle", publicID=_BASE)
    except Exception as error:  # rdflib reports bad syntax with many classes, the bare one among them.
        place = f", line {error.lines + 1}" if hasattr(error, "lines") else ""
        cause = getattr(error, "_why", None) or str(error)[:200]
        raise InputError(f"{path}{place}: this is not Turtle ({cause}).") from None
    return _contents(triples, path, options)


def _text(path: Path) -> str:
    data = read_text(path)
    check_brackets(data, _TEXT, path)
    return data.decode()


def _sink() -> tuple[Any, dict[Triple, None]]:
    """A graph that only notes its triples, in the file's order."""
    import rdflib

    # It logs a traceback for each literal that does not fit its type. Those are kept as text.
    logging.getLogger("rdflib.term").setLevel(logging.ERROR)
    triples: dict[Triple, None] = {}

    class Sink(rdflib.Graph):
        def add(self, triple: Triple) -> Any:
            triples[triple] = None
            return self

    return Sink(), triples


def _contents(triples: dict[Triple, None], path: Path, options: ReadOptions) -> Contents:
    from rdflib import BNode, Literal

    ids: dict[Any, str] = {}
    facts: dict[str, dict[str, list[Any]]] = {}

    def node(term: Any) -> str:
        if term not in ids:
            ids[term] = f"_:b{len(ids)}" if isinstance(term, BNode) else str(term).removeprefix(_BASE) or "."
            facts[ids[term]] = {}
        return ids[term]

    found = Elements(path)
    words = _short_names(str(predicate) for _, predicate, _ in triples)
    classes = _short_names(str(value) for _, predicate, value in triples if str(predicate) == _TYPE)
    for subject, term, value in triples:
        source, predicate = node(subject), str(term)
        if isinstance(value, Literal) or (predicate == _TYPE and not isinstance(value, BNode)):
            facts[source].setdefault(predicate, []).append(value)
        else:
            found.edge(source, node(value), {}, words[predicate])
    naming = [_LABEL, *(iri for name in _NAMES for iri in words if _local(iri) == name)]
    for key, own in facts.items():
        kinds = [classes[str(kind)] for kind in own.pop(_TYPE, [])]
        named = next((iri for iri in naming if iri in own), None)
        labels = sorted(own[named], key=_foreignness) if named else []
        row: dict[str, Any] = {words[iri]: _values(own[iri]) for iri in own if iri not in (named, _LABEL)}
        if named and _local(named) == "title":
            row[words[named]] = str(labels[0])
        if labels[1:]:
            row["other_names"] = [str(label) for label in labels[1:]]
        if kinds[1:]:
            row["types"] = kinds
        if "name" in row:
            row["also_named"] = row.pop("name")
        row["name"] = str(labels[0]) if labels else key if key.startswith("_:") else _local(key)
        found.node(key, row, next(iter(kinds), None))
    return found.contents(replace(options, name=options.name or "name"), True)


def _local(iri: str) -> str:
    last = re.split("[/#]" if "/" in iri else "[:#]", iri.rstrip("/#"))[-1]
    return unquote(last) or iri


def _short_names(iris: Iterable[str]) -> dict[str, str]:
    """The last part of each, unless two would share it."""
    names = {iri: _local(iri) for iri in dict.fromkeys(iris)}
    uses = Counter(name for iri, name in names.items() if iri not in (_TYPE, _LABEL))
    return {iri: name if uses[name] <= 1 else iri for iri, name in names.items()}


def _foreignness(label: Any) -> int:
    return 1 if not label.language else 0 if label.language.lower().split("-")[0] == "en" else 2


def _values(literals: list[Any]) -> Any:
    values = [_value(literal) for literal in literals]
    return values if values[1:] else values[0]


def _value(literal: Any) -> Any:
    if str(literal.datatype).endswith("#gYear") and re.match(r"-?\d{4}", literal):
        return int(str(literal)[: 5 if literal.startswith("-") else 4])
    usable = isinstance(literal.value, int | float | Decimal | dt.date) and not literal.ill_typed
    return literal.value if usable else str(literal)
