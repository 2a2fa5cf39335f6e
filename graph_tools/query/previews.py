"""Short texts that stand for results and schemas in prompts. Their length does not grow with the graph."""

from __future__ import annotations

from collections.abc import Sequence

from graphwright.graph_tools.graph.schema import EDGE_PREFIX, Attribute, NodeType, Relation, Schema
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import kind_of, spell
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.operations.texts import Found
from graphwright.graph_tools.query.results import Nodes, Result, Table, cell_text, rows_of
from graphwright.graph_tools.text import bare

PREVIEW_ITEMS = 8
PREVIEW_CHARACTERS = 1200


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def preview(
    graph: Graph, result: Result, items: int = PREVIEW_ITEMS, characters: int = PREVIEW_CHARACTERS
) -> str:
    """A result's kind, size and first items. Graph text is quoted, so it cannot pass for part of a prompt."""
    size = len(result)
    if isinstance(result, Table):
        head = (
            f"{size:,} row{'s' * (size != 1)} of "
            f"({', '.join(quoted(clip(c, 60)) for c in result.data.column_names)})"
        )
        room = max(40, characters // max(1, min(size, items) * result.data.num_columns))
        rows = ([_shown(cell, room) for cell in row] for row in rows_of(result.data.slice(0, items)))
        shown = [
            clip(f"({', '.join(row)})", max(600, characters // max(1, min(size, items)) + 100))
            for row in rows
        ]
    elif isinstance(result, Nodes):
        types = graph.types_of(result.members)
        of_type = f" of type {'/'.join(map(bare, types[:4]))}" if types and len(graph.type_names) > 1 else ""
        head = f"{size:,} node{'s' * (size != 1)}{of_type}"
        shown = [quoted(clip(name, 100)) for name in graph.names_of(result.members[:items])]
        if isinstance(result, Found):
            head += f" ({result.found.note})" if result.found.note else ""
            room, ids = characters // max(1, min(size, items)), graph.ids_of(result.members[:items])
            shown = [
                f"{name} (id {quoted(clip(node_id, 200))}, text {quoted(clip(hit.whole, room))})"
                for name, node_id, hit in zip(shown, ids, result.found.hits, strict=False)
            ]
    else:
        head = f"{size:,} value{'s' * (size != 1)}"
        room = max(100, characters // max(1, min(size, items)))
        shown = [clip(spell(value), room) for value in result.values[:items].to_pylist()]
        if kind_of(result.values) == "text":
            shown = [quoted(value) for value in shown]
        if result.owners is not None and len(result.of) > 1:
            owners = graph.names_of(result.owners[:items])
            shown = [
                f"{value} for {quoted(clip(name, 60))}" for value, name in zip(shown, owners, strict=True)
            ]
    if not shown:
        return head
    return f"{head}: {', '.join(shown)}{f' and {size - items:,} more' if size > items else ''}"


def _shown(cell: object, room: int) -> str:
    text = clip(cell_text(cell), room)
    return "null" if cell is None else quoted(text) if isinstance(cell, str | list) else text


def describe_schema(schema: Schema, most: int = 100) -> str:
    types, relations = (
        map(describe_type, schema.types[:most]),
        map(describe_relation, schema.relations[: 3 * most]),
    )
    return "\n".join(["Types:", *types, "Relations:", *relations])


def describe_type(node_type: NodeType) -> str:
    examples = ", ".join(quoted(clip(name, 50)) for name in node_type.examples[:2])
    size = f"{node_type.count:,} node{'s' * (node_type.count != 1)}"
    head = f"{quoted(node_type.name)}: {size}, such as {examples}"
    if node_type.overlaps:
        head += f", some also of type {', '.join(quoted(clip(name, 50)) for name in node_type.overlaps[:5])}"
    return head + _attributes(node_type.attributes, "")


def describe_relation(relation: Relation) -> str:
    head, tail = (quoted(clip(name, 50)) for name in relation.example)
    return (
        f"{quoted(relation.name)}: {bare(clip(relation.source, 60))} -> {bare(clip(relation.target, 60))}, "
        f"{relation.count:,} edge{'s' * (relation.count != 1)}, such as {head} -> {tail}"
    ) + _attributes(relation.attributes, EDGE_PREFIX)


def _attributes(attributes: Sequence[Attribute], prefix: str) -> str:
    described = [
        f"{quoted(prefix + a.name)} ({a.kind}, such as "
        + (", ".join(quoted(clip(e, 30)) for e in a.examples[:2]) if a.kind == "text" else a.examples[0])
        + ")"
        for a in attributes[:40]
    ]
    more = f" and {len(attributes) - 40} more" if len(attributes) > 40 else ""
    return f"; attributes {', '.join(described)}{more}" if described else ""
