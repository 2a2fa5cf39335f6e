"""GraphML and GEXF. Entities are refused, and nothing that a file refers to is fetched."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.contents import RELATION, Contents, find_name
from graphwright.graph_tools.io.elements import Elements
from graphwright.graph_tools.io.files import open_bytes
from graphwright.graph_tools.io.labels import labels_in
from graphwright.graph_tools.io.limits import MAX_DEPTH, check_field, too_deep
from graphwright.graph_tools.io.options import ReadOptions

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_SERIAL = re.compile(r"(?i)(e|edge|r)?[-_:]*\d+|[0-9a-f-]{16,}")
_TIMES = ("start", "end", "timestamp")
_WAYS = {"directed": True, "undirected": False, "mutual": False, **_BOOLEANS}

Declared = dict[str | None, tuple[str, str]]
"""The name and type of each attribute, by its id."""


def read_graphml(path: Path, options: ReadOptions) -> Contents:
    found, directed = Elements(path), None
    keys: Declared = {}
    edge_keys: list[str | None] = []
    defaults: dict[str, dict[str, Any]] = {"node": {}, "edge": {}}
    for element, above in _elements(path, "graphml"):
        tag, get, parent = element.tag, element.get, above[-1]
        if tag == "key":
            name = "" if get("yfiles.type") else get("attr.name") or get("id") or ""
            kind = f"list{get('attr.list')}" if get("attr.list") else get("attr.type", "string")
            keys[get("id")] = name, kind
            for scope, values in defaults.items():
                if name and get("for", "all") in (scope, "all") and (text := element.findtext("default")):
                    values[name] = _value(text, *keys[get("id")], path)
        elif tag == "hyperedge":
            raise InputError(f"{path}: it has hyperedges. Make each a node that is linked to its members.")
        elif tag == "graph" and parent.tag == "graphml":
            directed = _WAYS.get(get("edgedefault", ""))
        elif tag in defaults and parent.tag == "graph":
            row = defaults[tag] | _data(element, keys, path)
            if tag == "node":
                if len(above) > 2 and above[-2].tag == "node":
                    row.setdefault("parent", above[-2].get("id"))
                # Neo4j writes ":Person:Actor" here, and again among the data.
                labels = labels_in(get("labels"))
                if labels and labels_in(row.get("labels")) == labels:
                    row["labels"] = labels
                found.node(get("id"), row, labels)
            else:
                way = _WAYS.get(get("directed") or parent.get("edgedefault", ""))
                # APOC writes the relation here, and again among the data.
                if (relation := get("label")) and row.get("label") == relation:
                    del row["label"]
                found.edge(get("source"), get("target"), row, relation, way)
                edge_keys.append(get("id"))
            element.clear()
    return _keyed(found, edge_keys).contents(options, directed)


def _data(element: Element, keys: Declared, path: Path) -> dict[str, Any]:
    row: dict[str, Any] = {}
    drawn: list[str] = []
    for data in element.iterfind("data"):
        name, kind = keys.get(data.get("key"), (data.get("key", ""), "string"))
        if name and not len(data):
            row[name] = _value(data.text or "", name, kind, path)
        # yEd keeps what a node or an edge says inside its drawing, often after a label that is empty.
        for part in data.iter():
            if part.tag in ("NodeLabel", "EdgeLabel", "Label", "Label.Text"):
                drawn += filter(None, [(part.get("Text") or part.text or "").strip()])
    if drawn:
        role = "name" if element.tag == "node" and not row.get("name") else "label"
        if not row.get(role):
            row[role] = drawn[0]
        if others := [text for text in dict.fromkeys(drawn) if text != row[role]]:
            row["other_labels"] = others
    if text := element.findtext("desc"):
        row.setdefault("description", text)
    return row


def _keyed(found: Elements, keys: list[str | None]) -> Elements:
    """NetworkX saves a multigraph's keys with its edges. Words mean something; numbers do not."""
    words = [
        None if not key or _SERIAL.fullmatch(key) or _joins(key, *edge[:2]) else key
        for key, edge in zip(keys, found.edges, strict=True)
    ]
    if not any(words):
        return found
    given = list(filter(None, words))
    are_kinds = len(set(given)) < len(given) or not any(c.isdigit() for word in given for c in word)
    pairs = zip(found.edges, words, strict=True)
    if are_kinds and not find_name({name for edge in found.edges for name in edge[2]}, RELATION):
        found.edges = [(*e[:3], e[3] or word, e[4]) for e, word in pairs]
    else:
        found.edges = [(e[0], e[1], {"key": word, **e[2]}, e[3], e[4]) for e, word in pairs]
    return found


def _joins(key: str, source: str, target: str) -> bool:
    """Whether an edge's id only repeats its ends, as `a->b` does."""
    between = key[len(source) : len(key) - len(target)]
    return key == source + between + target and not between.replace("to", "").strip(" -_>:,|")


def read_gexf(path: Path, options: ReadOptions) -> Contents:
    found, directed, drawn = Elements(path), False, True
    edge_keys: list[str | None] = []
    keys: dict[str, Declared] = {"node": {}, "edge": {}}
    defaults: dict[str, dict[str, Any]] = {"node": {}, "edge": {}}
    for element, above in _elements(path, "gexf"):
        tag, get, parent = element.tag, element.get, above[-1]
        if tag == "attribute" and (scope := parent.get("class", "node")) in keys:
            name, kind = keys[scope][get("id")] = get("title") or get("id") or "", get("type", "string")
            if text := element.findtext("default"):
                defaults[scope][name] = _value(text, name, kind, path)
        elif tag == "creator":
            # NetworkX may put a node's class where the format has its name.
            drawn = "networkx" not in (element.text or "").lower()
        elif tag == "graph":
            directed = _WAYS.get(get("defaultedgetype", ""), False)
        elif tag in keys:
            given: dict[str, list[Any]] = {}
            for cell in element.iterfind("attvalues/attvalue"):
                key = cell.get("for", cell.get("id", ""))
                name, kind = keys[tag].get(key, (key, "string"))
                given.setdefault(name, []).append(_value(cell.get("value", ""), name, kind, path))
                for time in filter(cell.get, _TIMES):
                    given.setdefault(f"{name}_{time}", []).append(_time(cell.attrib[time]))
            for spell in (element, *element.iterfind("spells/spell")):
                for time in filter(spell.get, _TIMES):
                    given.setdefault(time, []).append(_time(spell.attrib[time]))
            holders = [holder.get("for") for holder in element.iterfind("parents/parent")]
            if holders := holders or [holder.get("id") for holder in above[-2:-1] if holder.tag == "node"]:
                given["pid"] = holders
            # A value that changes over time is the list of its values.
            row = defaults[tag] | {name: cells if cells[1:] else cells[0] for name, cells in given.items()}
            edge_keys += [str(row.pop("networkx_key", get("id", "")))] * (tag == "edge")
            # NetworkX writes an edge's own `type` in the place of its direction.
            for name in ("label", "kind", "weight", "pid", *["type"] * (get("type") not in _WAYS)):
                if (text := get(name)) and not (name == "label" and text == get("id")):
                    row.setdefault(name, _value(text, name, "double" if name == "weight" else "", path))
            if tag == "node":
                found.node(get("id"), row)
            else:
                found.edge(get("source"), get("target"), row, directed=_WAYS.get(get("type", "")))
            element.clear()
    found.fill_weights(1.0)
    options = found.named_by_label(options) if drawn else options
    return _keyed(found, edge_keys).contents(options, directed)


def _time(text: str) -> Any:
    """GEXF's times are numbers or dates."""
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return text


def _elements(path: Path, root: str) -> Iterator[tuple[Element, list[Element]]]:
    """Each element as it closes, without its namespace, and the elements that it lies in."""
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
                        yield element, above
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
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(text), list) and all(isinstance(item, str) for item in parsed):
                items = parsed
        return [_value(item.strip(" \"'"), name, kind[4:], path) for item in items if item.strip()]
    try:
        if kind in ("int", "integer", "long", "short", "byte", "biginteger"):
            return int(text)
        if kind in ("float", "double", "bigdecimal"):
            return Decimal(text) if kind == "bigdecimal" else float(text)
        return _BOOLEANS[text.lower()] if kind == "boolean" else text
    except (ValueError, KeyError, ArithmeticError):
        raise InputError(f"{path}: {name!r} is declared as {kind}, but one value is {text[:40]!r}.") from None
