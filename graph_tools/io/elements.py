"""Gathers nodes and edges one at a time, for the formats that are not tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import Column, EdgeColumns, NodeColumns, counted
from graphwright.graph_tools.io.contents import (
    RELATION,
    TYPE,
    Contents,
    chosen_name,
    describe_nodes,
    find_name,
)
from graphwright.graph_tools.io.objects import id_text
from graphwright.graph_tools.io.options import ReadOptions
from graphwright.graph_tools.io.typed_tables import as_text, as_typed, columns_of_rows
from graphwright.graph_tools.progress import log

Row = Mapping[Any, Any]


@dataclass
class Elements:
    origin: Path | str
    loose: bool = False
    """Whether numbers may have been written as text."""
    nodes: list[tuple[str, Row, Any]] = field(default_factory=list)
    edges: list[tuple[str, str, Row, Any, bool | None]] = field(default_factory=list)

    def node(self, node: Any, attributes: Row, kind: Any = None) -> None:
        """`kind` is the type, where the format has a place for it apart from the attributes."""
        if (text := id_text(node)) is None:
            raise InputError(f"{self.origin}: node number {len(self.nodes) + 1} has no id.")
        self.nodes.append((text, attributes, kind))

    def edge(
        self, source: Any, target: Any, attributes: Row, relation: Any = None, directed: bool | None = None
    ) -> None:
        first, second = id_text(source), id_text(target)
        if first is None or second is None:
            end = "source" if first is None else "target"
            raise InputError(f"{self.origin}: edge number {len(self.edges) + 1} has no {end}.")
        self.edges.append((first, second, attributes, relation, directed))

    def contents(self, options: ReadOptions, directed: bool | None) -> Contents:
        """`directed` holds for each edge that does not say otherwise."""
        if not self.nodes and not self.edges:
            raise InputError(f"{self.origin}: there are no nodes and no edges in it.")
        edges = self.edges
        ways = {directed if edge[4] is None else edge[4] for edge in edges} or {directed}
        if len(ways) > 1:
            both = [e for e in edges if (directed if e[4] is None else e[4]) is False and e[0] != e[1]]
            log.warning("%s: among directed edges, %s go both ways.", self.origin, counted(len(both), "edge"))
            edges = edges + [(target, source, *rest) for source, target, *rest in both]  # type: ignore[misc]
        nodes = None
        if self.nodes:
            ids, rows, kinds = map(list, zip(*self.nodes, strict=True))
            nodes = nodes_of(as_text(ids), columns_of_rows(rows), as_text(kinds), options, self.loose)
        return Contents(nodes, _edges(edges, options, self.loose), True if len(ways) > 1 else ways.pop())


def nodes_of(
    ids: Column, columns: Mapping[str, Any], kinds: Column, options: ReadOptions, loose: bool = False
) -> NodeColumns:
    """Where `kinds` has the types, a column named `type` is an attribute like any other."""
    stated = options.type is None and kinds.null_count < len(kinds)
    nodes = describe_nodes(
        ids,
        columns,
        lambda name: as_text(columns[name]),
        lambda name: as_typed(name, columns[name], loose),
        options,
    )
    if not stated:
        return nodes
    own = chosen_name(columns, None, TYPE, "node's type")
    kept = {own: as_typed(own, columns[own])} if own else {}
    return replace(nodes, types=kinds, attributes={**nodes.attributes, **kept})


def _edges(
    edges: Sequence[tuple[str, str, Row, Any, bool | None]], options: ReadOptions, loose: bool
) -> EdgeColumns:
    sources, targets, relations = (as_text([edge[at] for edge in edges]) for at in (0, 1, 3))
    columns = columns_of_rows([edge[2] for edge in edges])
    if options.relation or relations.null_count == len(relations):
        name = chosen_name(columns, options.relation, RELATION, "edge's relation")
        # A label of numbers is a class or a score to predict.
        if name and (options.relation or not find_name([name], ["label"]) or _has_words(columns[name])):
            # As `labelV` among nodes.
            relations = as_text(columns[name] if name == "labelE" else columns.pop(name))
    return EdgeColumns(
        sources, targets, relations, {name: as_typed(name, c, loose) for name, c in columns.items()}
    )


def _has_words(cells: list[Any]) -> bool:
    return not pc.all(pc.match_substring_regex(as_text(cells), r"^[-\d.,]+$")).as_py()


def with_labels(attributes: Row, labels: Sequence[Any]) -> tuple[Row, Any]:
    """A node has one type: the first of its labels. If it has several, all are kept as `labels`."""
    return ({"labels": list(labels), **attributes} if len(labels) > 1 else attributes), next(
        iter(labels), None
    )
