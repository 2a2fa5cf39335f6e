"""Graphs in JSON: node-link documents, Neo4j's APOC exports, and rows that are edges."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.contents import (
    ENDS,
    ID,
    NAME,
    RELATION,
    Contents,
    chosen_name,
    find_name,
)
from graphwright.graph_tools.io.cyclonedx import read_cyclonedx
from graphwright.graph_tools.io.elements import Elements, of_database
from graphwright.graph_tools.io.graph_tables import contents_of_tables, edge_names
from graphwright.graph_tools.io.json_text import as_rows, read_json
from graphwright.graph_tools.io.objects import id_text
from graphwright.graph_tools.io.options import ReadOptions
from graphwright.graph_tools.io.typed_tables import columns_of_rows, table_of_rows

_NODES = ("nodes", "vertices")
_EDGES = ("links", "edges", "relationships", "rels")
_NESTED = ("data", "attributes", "properties", "metadata")


def read_json_graph(path: Path, options: ReadOptions) -> Contents:
    found = read_json(path)
    document = found.rows[0]
    if len(found.rows) == 1 and isinstance(document, dict):
        if document.get("bomFormat") == "CycloneDX":
            return read_cyclonedx(document, path, options)
        if "graph_dict" in document or document.keys() >= {"nodes", "relations", "triplets"}:
            return _llama_index(document, path, options)
        # Cytoscape and the JSON Graph Format keep the lists one level down.
        inner = (
            v for k, v in document.items() if isinstance(v, dict) and find_name([k], ("elements", "graph"))
        )
        for part in (document, *inner):
            if find_name(part, _NODES) or (
                find_name(part, _EDGES) and not find_name(part, edge_names(options)[0])
            ):
                return _node_link(part, path, options, document)
    found = as_rows(found, edge_names(options))
    if found.rows and all(isinstance(row, dict) and isinstance(row.get("data"), dict) for row in found.rows):
        # Cytoscape's nodes and edges may share one list.
        edges = [row for row in found.rows if row["data"].keys() >= {"source", "target"}]
        nodes = [row for row in found.rows if not row["data"].keys() >= {"source", "target"}]
        if edges:
            return _node_link({"nodes": nodes, "edges": edges}, path, options, {})
    if found.rows and _is_apoc(found.rows[0]):
        return _apoc(found.rows, path, options)
    return contents_of_tables(None, table_of_rows(path, found), options)


def _node_link(part: dict[str, Any], path: Path, options: ReadOptions, document: dict[str, Any]) -> Contents:
    lists = [key for key in part if find_name([key], _EDGES)]
    if len(lists) != 1:
        raise InputError(
            f'{path}: beside "nodes" there must be one list named "links" or "edges". '
            f"The keys are: {', '.join(key[:40] for key in list(part)[:10])}."
        )
    nodes, edges = _items(part, find_name(part, _NODES), path), _items(part, lists[0], path)
    if nodes and _is_apoc(nodes[0]) and all(map(_is_apoc, edges)) and (edges or "labels" in nodes[0]):
        return _apoc([*nodes, *edges], path, options)
    node_columns = columns_of_rows([_flat(n) if isinstance(n, dict) else {"id": n} for n in nodes])
    if not all(isinstance(edge, dict) or (isinstance(edge, list) and len(edge) == 2) for edge in edges):
        raise InputError(f"{path}: each edge must be an object with a source and a target, or a pair of ids.")
    columns = columns_of_rows(
        [_flat(e) if isinstance(e, dict) else {"source": e[0], "target": e[1]} for e in edges]
    )
    key = chosen_name(node_columns, options.id, ID, "node's id")
    is_vis = columns.keys() >= {"from", "to"} and bool(node_columns.keys() & {"title", "shape", "color"})
    sources, targets = _ends(columns, path, options) if edges else ([], [])
    named = find_name(node_columns, [*filter(None, [options.name]), *NAME, "label"])
    ids = node_columns.pop(key) if key else node_columns[named] if named else list(range(len(nodes)))
    for text in {str(node) for node in ids if type(node) is int} & {n for n in ids if isinstance(n, str)}:
        raise InputError(f'{path}: one node has the id {text} and another "{text}". Give each its own.')
    # D3 replaces the ends with the nodes themselves.
    sources, targets = (
        [end.get(key or named) if isinstance(end, dict) else end for end in ends]
        for ends in (sources, targets)
    )
    found = Elements(path, loose=True)
    if _are_positions([*sources, *targets], ids, path):
        found.notes.append("The edges refer to nodes by their position in the list.")
        ids = ids if key or len(set(map(id_text, ids))) == len(ids) else list(range(len(ids)))
        sources, targets = ([ids[end] for end in ends] for ends in (sources, targets))
    if part.get("multigraph") and "key" in columns:
        # As in NetworkX: a numbered key means nothing, and one that is text is the relation.
        keys = [key if isinstance(key, str) else None for key in columns.pop("key")]
        if any(keys):
            columns["key" if find_name(columns, RELATION) else "relation"] = keys
    ways: list[bool | None] = [None] * len(edges)
    for name in ("undirected", "directed"):
        if name in columns and all(isinstance(cell, bool | None) for cell in columns[name]):
            ways = [None if cell is None else cell == (name == "directed") for cell in columns.pop(name)]
    for at, node in enumerate(ids):
        found.node(node, {name: cells[at] for name, cells in node_columns.items()})
    for at, (source, target) in enumerate(zip(sources, targets, strict=True)):
        row = {name: cells[at] for name, cells in columns.items()}
        found.edge(source, target, row, directed=ways[at])
    return found.contents(
        found.named_by_label(options) if is_vis else options, _direction(document | part, path)
    )


def _items(part: dict[str, Any], key: str | None, path: Path) -> list[Any]:
    items = part[key] if key else []
    if isinstance(items, dict) and all(isinstance(item, dict) for item in items.values()):
        return [{"id": name} | item for name, item in items.items()]
    if not isinstance(items, list):
        raise InputError(f"{path}: {key!r} must be a list.")
    return items


def _flat(item: dict[str, Any]) -> dict[str, Any]:
    """What an item keeps in `data` or the like, brought up beside its own fields."""
    flat = {key: value for key, value in item.items() if not (key in _NESTED and isinstance(value, dict))}
    for nest in (key for key in item if key not in flat):
        flat |= {f"{nest}.{key}" if key in flat else key: value for key, value in item[nest].items()}
    return flat


def _ends(columns: dict[str, list[Any]], path: Path, options: ReadOptions) -> tuple[list[Any], list[Any]]:
    pairs = [edge_names(options)] if options.source or options.target else [((a,), (b,)) for a, b in ENDS]
    for usual in pairs:
        source, target = (find_name(columns, names) for names in usual)
        if source and target and source != target:
            return columns.pop(source), columns.pop(target)
    raise InputError(
        f"{path}: the edges have no {options.source or 'source'} and {options.target or 'target'}. Their "
        f"fields are: {', '.join(list(columns)[:20])}. Name two with --source-column and --target-column."
    )


def _are_positions(ends: list[Any], ids: list[Any], path: Path) -> bool:
    if not ends or not all(type(end) is int and 0 <= end < len(ids) for end in ends):
        return False
    used, known = set(map(str, ends)), set(map(id_text, ids))
    if used & known and "0" in used - known:
        raise InputError(
            f"{path}: no node has the id 0, so the edges' ends could be ids or positions in the list. "
            "Put the nodes' ids in the edges."
        )
    return not used & known


def _direction(document: dict[str, Any], path: Path) -> bool | None:
    stated = document.get(find_name(document, ["directed"]) or "directed")
    if stated is None and isinstance(settings := document.get("options"), dict):
        return {"directed": True, "undirected": False}.get(str(settings.get("type")))
    ways = {"none": None, "true": True, "1": True, "false": False, "0": False}
    if (word := str(stated).strip().lower()) not in ways:
        raise InputError(f'{path}: "directed" must be true or false, not {word[:40]!r}.')
    return ways[word]


def _llama_index(store: dict[str, Any], path: Path, options: ReadOptions) -> Contents:
    """Its property graph store, or its older store of triples."""
    found = Elements(path)
    for key, node in _keyed(store.get("nodes", {}), path):
        own = {name: node[name] for name in ("name", "text") if node.get(name)}
        plain = {
            name: value for name, value in _properties(node, path).items() if not name.startswith("_node_")
        }
        found.node(key, plain | own, node.get("label"))
    for _, edge in _keyed(store.get("relations", {}), path):
        found.edge(edge.get("source_id"), edge.get("target_id"), _properties(edge, path), edge.get("label"))
    try:
        for source, pairs in store.get("graph_dict", {}).items():
            for relation, target in pairs:
                found.edge(source, target, {}, relation)
    except (AttributeError, TypeError, ValueError):
        raise InputError(
            f'{path}: "graph_dict" must map each node to pairs of a relation and a target.'
        ) from None
    return found.contents(options, True)


def _keyed(items: Any, path: Path) -> list[tuple[str, dict[str, Any]]]:
    if not isinstance(items, dict) or not all(isinstance(item, dict) for item in items.values()):
        raise InputError(f'{path}: in a LlamaIndex store, "nodes" and "relations" map ids to objects.')
    return list(items.items())


def _is_apoc(row: Any) -> bool:
    if not isinstance(row, dict):
        return False
    if row.get("type") == "relationship":
        return isinstance(row.get("start"), dict) or row.keys() >= {"start", "end", "label", "properties"}
    return row.get("type") == "node" and "id" in row and set(row) <= {"type", "id", "labels", "properties"}


def _apoc(rows: Iterable[Any], path: Path, options: ReadOptions) -> Contents:
    found = Elements(path)
    # An export of relationships alone describes its nodes at their ends.
    ends: dict[str | None, dict[str, Any]] = {}

    seen: set[str] = set()

    def add_node(row: dict[str, Any]) -> None:
        found.node(row.get("id"), _properties(row, path), row.get("labels"))

    for number, row in enumerate(rows, 1):
        kind = row.get("type") if isinstance(row, dict) else None
        if kind == "node":
            add_node(row)
        elif kind == "relationship" and "start" in row and "end" in row:
            # Memgraph gives the ends as bare ids.
            start, end = (
                row[at] if isinstance(row[at], dict) else {"id": row[at]} for at in ("start", "end")
            )
            edge = start.get("id"), end.get("id"), _properties(row, path), row.get("label")
            # An export of paths has a relationship, with its id, once for each path that it lies on.
            if row.get("id") is None or repr((row["id"], edge)) not in seen:
                seen.add(repr((row.get("id"), edge)))
                found.edge(*edge)
            for node in (start, end):
                ends[id_text(node.get("id"))] = ends.get(id_text(node.get("id")), {}) | node
        else:
            raise InputError(f"{path}: record {number} is neither a node nor a relationship with two ends.")
    listed = {node[0] for node in found.nodes}
    for key, row in ends.items():
        if key not in listed and (row.get("labels") or row.get("properties")):
            add_node(row)
    return of_database(found.contents(options, True))


def _properties(row: dict[str, Any], path: Path) -> dict[str, Any]:
    properties = row.get("properties") or {}
    if not isinstance(properties, dict):
        raise InputError(f"{path}: the properties of {id_text(row.get('id'))} must be an object.")
    return properties
