"""A graph's schema as a notebook displays it."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from graphwright.graph_tools.graph.schema import Attribute, Schema

_ROWS = 20
_CHARACTERS = 200


def schema_html(schema: Schema) -> str:
    types = [(t.name, f"{t.count:,}", ", ".join(t.examples), _names(t.attributes)) for t in schema.types]
    relations = [
        (r.name, f"{r.count:,}", f"{r.source} → {r.target}", _names(r.attributes)) for r in schema.relations
    ]
    return (
        f"<p><b>Graph</b> with {schema.nodes:,} nodes and {schema.edges:,} edges</p>"
        + _table(("Type", "Nodes", "Such as", "Attributes"), types)
        + _table(("Relation", "Edges", "Between", "Attributes"), relations)
    )


def _names(attributes: Sequence[Attribute]) -> str:
    return ", ".join(attribute.name for attribute in attributes)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        texts = (escape(cell[:_CHARACTERS] + "…" * (len(cell) > _CHARACTERS)) for cell in cells)
        return "<tr>" + "".join(f'<{tag} style="text-align: left">{text}</{tag}>' for text in texts) + "</tr>"

    more = f"<p>and {len(rows) - _ROWS:,} more</p>" if len(rows) > _ROWS else ""
    return f"<table>{line('th', header)}{''.join(line('td', row) for row in rows[:_ROWS])}</table>{more}"
