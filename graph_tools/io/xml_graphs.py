"""GraphML and GEXF. Entities are refused, and nothing that a file refers to is fetched."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.contents import RELATION, Contents, find_name
from graphwright.graph_tools.io.elements import Elements
from graphwright.graph_tools.io.files import open_bytes
from graphwright.graph_tools.io.limits import MAX_DEPTH, check_field, too_deep
from graphwright.graph_tools.io.options import ReadOptions

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_SERIAL = re.compile(r"(?i)(e|edge|r)?[-_:]*\d+|[0-9a-f-]{16,}")
_WAYS = {"directed": True, "undirected": False, "mutual": False, **_BOOLEANS}

Declared = dict[str | None, tuple[str, str]]
"""The name and type of each attribute, by its id."""


def read_graphml(path: Path, options: ReadOptions) -> Contents:
    found, directed = Elements(path), None
    keys: Declared = {}
    edge_keys: list[str | None] = []
    defaults: dict[str, dict[str, Any]] = {"node": {}, "edge": {}}
    for element, parent in _elements(path, "graphml"):
        tag, get = element.tag, element.get
        if tag == "key":
            name = "" if get("yfiles.type") else get("attr.name") or get("id") or ""
            keys[get("id")] = name, get("attr.type", "string")
            for scope, values in defaults.items():
                if name and get("for", "all") in (scope, "all") and (text := element.findtext("default")):
                    values[name] = _value(text, *keys[get("id")], path)
        elif tag == "hyperedge":
            raise InputError(f"{path}: it has hyperedges. Make each a node that is linked to its members.")
        elif tag == "graph" and parent.tag == "graphml":
            directed = _WAYS.get(get("edgedefault", ""))
        elif tag in defaults and parent.tag == "graph":
            row = dict(defaults[tag])
            for data in element.iterfind("data"):
                name, kind = keys.get(data.get("key"), (data.get("key", ""), "string"))
                # yEd keeps what a node or an edge says inside its drawing.
                if drawn := (data.findtext(f".//{tag.title()}Label") or "").strip():
                    row.setdefault("name" if tag == "node" else "label", drawn)
                elif name and not len(data):
                    row[name] = _value(data.text or "", name, kind, path)
            if tag == "node":
                # Neo4j writes ":Person:Actor".
                found.node(get("id"), row, get("labels", "").strip(":").partition(":")[0] or None)
            else:
                way = _WAYS.get(get("directed") or parent.get("edgedefault", ""))
                # APOC writes the relation here, and again among the data.
                if relation := get("label"):
                    row.pop("label", None)
                found.edge(get("source"), get("target"), row, relation, way)
                edge_keys.append(get("id"))
            element.clear()
    return _keyed(found, edge_keys).contents(options, directed)


def _keyed(found: Elements, keys: list[str | None]) -> Elements:
    """NetworkX saves a multigraph's keys with its edges. Words mean something; numbers do not."""
    words = [key if key and not _SERIAL.fullmatch(key) else None for key in keys]
    given = {name for edge in found.edges for name in edge[2]}
    several = len(set(words)) < len(words) or not any(
        c.isdigit() for word in filter(None, words) for c in word
    )
    if any(words) and several and not find_name(given, RELATION):
        found.edges = [(*e[:3], e[3] or word, e[4]) for e, word in zip(found.edges, words, strict=True)]
    return found


def read_gexf(path: Path, options: ReadOptions) -> Contents:
    found, directed = Elements(path), False
    edge_keys: list[str | None] = []
    keys: dict[str, Declared] = {"node": {}, "edge": {}}
    defaults: dict[str, dict[str, Any]] = {"node": {}, "edge": {}}
    for element, parent in _elements(path, "gexf"):
        tag, get = element.tag, element.get
        if tag == "attribute" and (scope := parent.get("class", "node")) in keys:
            name, kind = keys[scope][get("id")] = get("title") or get("id") or "", get("type", "string")
            if text := element.findtext("default"):
                defaults[scope][name] = _value(text, name, kind, path)
        elif tag == "graph":
            directed = _WAYS.get(get("defaultedgetype", ""), False)
        elif tag in keys:
            given: dict[str, list[Any]] = {}
            for cell in element.iterfind("attvalues/attvalue"):
                key = cell.get("for", cell.get("id", ""))
                name, kind = keys[tag].get(key, (key, "string"))
                given.setdefault(name, []).append(_value(cell.get("value", ""), name, kind, path))
            # A value that changes over time is the list of its values.
            row = defaults[tag] | {name: cells if cells[1:] else cells[0] for name, cells in given.items()}
            edge_keys += [str(row.pop("networkx_key", ""))] * (tag == "edge")
            for name in ("label", "kind", "weight", "start", "end", "pid"):
                if (text := get(name)) and not (name == "label" and text == get("id")):
                    row.setdefault(name, _value(text, name, "double" if name == "weight" else "", path))
            if tag == "node":
                found.node(get("id"), row)
            else:
                found.edge(get("source"), get("target"), row, directed=_WAYS.get(get("type", "")))
            element.clear()
    return _keyed(found, edge_keys).contents(options, directed)


def _elements(path: Path, root: str) -> Iterator[tuple[Element, Element]]:
    """Each element as it closes, without its namespace, and its parent."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import iterparse

    above: list[Element] = []
    graphs = 0
    try:
        with open_bytes(path) as stream:
            for event, element in iterparse(stream, ("start", "end")):
                if event == "end":
                    above.pop()
                    check_field(max(map(len, (element.text or "", *element.attrib.values()))), path)
                    if above:
                        yield element, above[-1]
                    continue
                element.tag = element.tag.rpartition("}")[2]
                if not above and element.tag != root:
                    raise InputError(f"{path}: it starts with <{element.tag[:40]}>, and not with <{root}>.")
                graphs += len(above) == 1 and element.tag == "graph"
                if graphs > 1:
                    raise InputError(f"{path}: it holds several graphs. Save each in a file of its own.")
                above.append(element)
                if len(above) > MAX_DEPTH:
                    raise too_deep(path)
    except DefusedXmlException:
        raise InputError(f"{path}: it declares XML entities, which are not expanded. Remove them.") from None
    except InputError:
        raise
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path}: this is not well-formed XML ({error}).") from None


def _value(text: str, name: str, kind: str, path: Path) -> Any:
    text, kind = text.strip(), kind.lower()
    if not text:
        return None
    if kind.startswith("list"):
        items = text[1:-1].split(",") if text[0] + text[-1] == "[]" else text.split("|")
        return [_value(item.strip(" \"'"), name, kind[4:], path) for item in items if item.strip()]
    try:
        if kind in ("int", "integer", "long", "short", "byte", "biginteger"):
            return int(text)
        if kind in ("float", "double", "bigdecimal"):
            return float(text)
        return _BOOLEANS[text.lower()] if kind == "boolean" else text
    except (ValueError, KeyError):
        raise InputError(f"{path}: {name!r} is declared as {kind}, but one value is {text[:40]!r}.") from None
