"""RDF in its usual forms: resources are nodes, labels their names, and literals their attributes."""

from __future__ import annotations

import datetime as dt
import logging
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.store import folded
from graphwright.graph_tools.io.contents import Contents
from graphwright.graph_tools.io.decoding import read_text, text_head
from graphwright.graph_tools.io.elements import Elements
from graphwright.graph_tools.io.files import read_bytes
from graphwright.graph_tools.io.json_text import read_json
from graphwright.graph_tools.io.limits import check_brackets
from graphwright.graph_tools.io.options import ReadOptions

_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
_NAMES = ("prefLabel", "name", "title")
_KEPT = (*_NAMES, "label", "type")
_STANDARD = "http://www.w3.org/"
_MOST_LANGUAGES = 16
# Without a base, relative ids would depend on the working folder.
_BASE = "http://relative.invalid/"
_TEXT = re.compile(
    rb"""(?s)("{3}|'{3})(?:\\.|(?!\1).)*+(?:\1)?|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
    rb"|<[^<>\s]*+>|#[^\n]*+|\\."
)

Triple = tuple[Any, Any, Any]
Term = tuple[str, str, str, str]
"""As SPARQL's results have it: `uri`, `bnode` or `literal`, then the text, the language and the datatype."""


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


def read_rdf_xml(path: Path, options: ReadOptions) -> Contents:
    """Ontologies abbreviate with entities. The parser bounds their growth, and fetches none."""
    sink, triples = _sink()
    try:
        sink.parse(data=read_bytes(path), format="xml", publicID=_BASE)
    except InputError:
        raise
    except Exception as error:  # As for Turtle.
        raise InputError(f"{path}: this is not RDF/XML ({str(error)[-200:]}).") from None
    return _contents(triples, path, options)


def read_json_ld(path: Path, options: ReadOptions) -> Contents:
    from rdflib.plugins.parsers.jsonld import to_rdf

    sink, triples = _sink()
    document = _self_contained(read_json(path).rows, path)
    try:
        to_rdf(document, sink, _BASE, version=1.1)
    except Exception as error:  # As for Turtle.
        raise InputError(f"{path}: this is not JSON-LD ({str(error)[:200]}).") from None
    return _contents(triples, path, options)


def contents_of_terms(rows: Iterable[tuple[Term, ...]], origin: str, options: ReadOptions) -> Contents:
    from rdflib import BNode, Literal, URIRef

    @cache
    def term(kind: str, text: str, language: str, datatype: str) -> Any:
        if kind != "literal":
            return URIRef(text) if kind == "uri" else BNode(text)
        return Literal(text, lang=language) if language else Literal(text, datatype=datatype or None)

    sink, triples = _sink()
    try:
        for row in rows:
            sink.add(tuple(term(*own) for own in row))
    except ValueError as error:
        raise InputError(f"{origin}: this is not RDF ({str(error)[:200]}).") from None
    return _contents(triples, origin, options)


def _self_contained(part: Any, path: Path, context: bool = False) -> Any:
    """The parser would fetch a context that is given by its address."""
    if isinstance(part, list):
        items = [_self_contained(item, path, context) for item in part]
        return [inner for item in items for inner in (item if isinstance(item, list) else [item])]
    if isinstance(part, dict):
        return {
            key: _self_contained(value, path, key in ("@context", "@import")) for key, value in part.items()
        }
    if not (context and isinstance(part, str)):
        return float(part) if isinstance(part, Decimal) else part
    if re.fullmatch(r"https?://schema\.org/?", part):
        return {"@vocab": "http://schema.org/", "id": "@id", "type": "@type"}
    raise InputError(
        f"{path}: its context {part[:200]!r} is not fetched. Paste that context's contents in its place."
    )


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


def _contents(triples: dict[Triple, None], path: Path | str, options: ReadOptions) -> Contents:
    from rdflib import BNode, Literal

    ids: dict[Any, str] = {}
    facts: dict[str, dict[str, list[Any]]] = {}

    def node(term: Any) -> str:
        if term not in ids:
            ids[term] = f"_:b{len(ids)}" if isinstance(term, BNode) else str(term).removeprefix(_BASE) or "."
            facts[ids[term]] = {}
        return ids[term]

    found = Elements(path, listed_as="types")
    given = [(str(s), value) for s, p, value in triples if str(p) == _LABEL and isinstance(value, Literal)]
    titles = {
        iri: str(value).strip() for iri, value in sorted(given, key=lambda pair: _foreignness(pair[1]))[::-1]
    }
    words = _short_names((str(predicate) for _, predicate, _ in triples), titles)
    classes = _short_names((str(value) for _, predicate, value in triples if str(predicate) == _TYPE), titles)
    for subject, term, value in triples:
        source, predicate = node(subject), str(term)
        if isinstance(value, Literal) or (predicate == _TYPE and not isinstance(value, BNode)):
            facts[source].setdefault(predicate, []).append(value)
        else:
            found.edge(source, node(value), {}, words[predicate])
    naming = [_LABEL, *(iri for name in _NAMES for iri in words if _local(iri) == name)]
    languages = _languages(triples)
    for key, own in facts.items():
        kinds = [classes[str(kind)] for kind in own.pop(_TYPE, [])]
        named = next((iri for iri in naming if any(map(str.strip, own.get(iri, ())))), None)
        labels = sorted(filter(str.strip, own[named]), key=_foreignness) if named else []
        row: dict[str, Any] = {words[iri]: _values(own[iri]) for iri in own if iri not in (named, _LABEL)}
        if named and _local(named) == "title":
            row[words[named]] = str(labels[0])
        if labels[1:]:
            row["other_names"] = [str(label) for label in labels[1:]]
        for iri, literals in own.items():
            row = _qualified("name" if iri == named else words[iri], literals, languages.get(iri, [])) | row
        if "name" in row:
            row["also_named"] = row.pop("name")
        row["name"] = str(labels[0]) if labels else key if key.startswith("_:") else _local(key)
        found.node(key, row, kinds)
    if alone := sorted({tags[0] for tags in languages.values() if not tags[1:]}):
        found.notes.append(f"Text that the file gives in one language only is in: {', '.join(alone)}.")
    return found.contents(replace(options, name=options.name or "name"), True)


def _languages(triples: Iterable[Triple]) -> dict[str, list[str]]:
    """Each predicate's most used languages."""
    uses: dict[str, Counter[str]] = {}
    for _, predicate, value in triples:
        if language := getattr(value, "language", None):
            uses.setdefault(str(predicate), Counter())[language] += 1
    return {iri: [tag for tag, _ in tags.most_common(_MOST_LANGUAGES)] for iri, tags in uses.items()}


def _qualified(word: str, literals: list[Any], languages: list[str]) -> dict[str, Any]:
    """The attributes that keep the literals' languages, and datatypes such as units: `name_fr`."""
    found: dict[str, list[str]] = {}
    for literal in literals:
        if (tag := literal.language) and languages[1:]:
            column, text = (tag, literal) if tag in languages else ("other_languages", f"{literal}@{tag}")
            found.setdefault(column.replace("-", "_"), []).append(str(text))
    if any(literal.datatype and not str(literal.datatype).startswith(_STANDARD) for literal in literals):
        found["datatype"] = [_local(str(literal.datatype or "string")) for literal in literals]
    return {f"{word}_{column}": cells if cells[1:] else cells[0] for column, cells in found.items()}


def _local(iri: str) -> str:
    last = re.split("[/#]" if "/" in iri else "[:#]", iri.rstrip("/#"))[-1]
    return unquote(last) or iri


def _short_names(iris: Iterable[str], titles: dict[str, str]) -> dict[str, str]:
    """Each one's label if that says more than its last part, or else that part, unless two share it."""
    names = {iri: _local(iri) for iri in dict.fromkeys(iris)}
    uses = Counter(name for iri, name in names.items() if iri not in (_TYPE, _LABEL))
    short = {iri: name if uses[name] <= 1 else iri for iri, name in names.items()}
    taken = Counter(map(folded, [*short.values(), *(titles[iri] for iri in short if iri in titles), *_KEPT]))
    return {
        iri: titles[iri]
        if titles.get(iri) and taken[folded(titles[iri])] == 1 and name not in _KEPT
        else name
        for iri, name in short.items()
    }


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


def is_json_ld(path: Path) -> bool:
    return re.match(rb'[\s\[]*\{\s*"@(context|graph|id)"', text_head(path)) is not None
