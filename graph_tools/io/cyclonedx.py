"""A CycloneDX bill of materials in JSON, as its dependency graph."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.contents import Contents
from graphwright.graph_tools.io.elements import Elements
from graphwright.graph_tools.io.options import ReadOptions

_KINDS = {"components": "component", "services": "service", "vulnerabilities": "vulnerability"}
_LINKS = {"dependsOn": "depends_on", "provides": "provides"}
_UNREAD = ("compositions", "annotations", "formulation", "declarations", "definitions")


def read_cyclonedx(bom: dict[str, Any], path: Path, options: ReadOptions) -> Contents:
    found = Elements(path)
    try:
        if subject := (bom.get("metadata") or {}).get("component"):
            refs = {item.get("bom-ref") for item in bom.get("components") or []} - {None}
            _add(found, {"components": [subject] * (subject.get("bom-ref") not in refs)}, None)
        _add(found, bom, None)
        # The format makes each list of dependencies a set.
        for source, relation, target in dict.fromkeys(
            (entry["ref"], relation, target)
            for entry in bom.get("dependencies") or []
            for key, relation in _LINKS.items()
            for target in entry.get(key) or []
        ):
            found.edge(source, target, {}, relation)
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f"{path}: this does not follow the CycloneDX schema ({error}).") from None
    if unread := [key for key in _UNREAD if bom.get(key)]:
        found.notes.append(f"Not read from the bill of materials: {', '.join(unread)}.")
    return found.contents(options, True)


def _add(found: Elements, holder: dict[str, Any], parent: str | None) -> None:
    for key, kind in _KINDS.items():
        for item in holder.get(key) or []:
            ref = item.get("bom-ref") or f"{kind} {len(found.nodes) + 1}"
            row = {"name": item.get("id")}
            values: dict[str, list[Any]] = {}
            for name, value in _fields(item):
                values.setdefault(name, []).append(value)
            row |= {name: cells if cells[1:] else cells[0] for name, cells in values.items()}
            found.node(ref, row, [item.get("type"), kind])
            if parent:
                found.edge(parent, ref, {}, "contains")
            for affected in item.get("affects") or []:
                found.edge(ref, affected["ref"], {"versions": affected.get("versions")}, "affects")
            _add(found, item, ref)


def _fields(item: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """An item's attributes, with the format's lists of small objects made plain."""
    for key, value in item.items():
        if key in ("bom-ref", "id", "type", "affects", *_KINDS) or not (value or value == 0):
            continue
        if key == "licenses":
            named = [entry.get("license", entry) for entry in value]
            yield key, [one.get("id") or one.get("name") or one.get("expression") for one in named]
        elif key == "properties":
            yield from ((entry["name"], entry.get("value")) for entry in value)
        elif key == "hashes":
            yield from ((entry["alg"], entry["content"]) for entry in value)
        elif key == "externalReferences":
            yield from ((f"{entry['type']}_url".replace("-", "_"), entry["url"]) for entry in value)
        elif key == "ratings":
            yield from (pair for entry in value for pair in entry.items() if pair[0] != "source")
        elif isinstance(value, dict):
            yield from ((key if name == "name" else f"{key}_{name}", cell) for name, cell in value.items())
        else:
            yield key, value
