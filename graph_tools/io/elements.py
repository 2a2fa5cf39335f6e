"""Gathers nodes and edges one at a time, for the formats that are not tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import (
    INTERNAL_IDS,
    UNNAMED,
    Column,
    EdgeColumns,
    NodeColumns,
    with_undirected,
)
from graphwright.graph_tools.graph.texts import matches_all
from graphwright.graph_tools.io.contents import (
    NAME,
    RELATION,
    SPLIT,
    TYPE,
    Contents,
    chosen_name,
    describe_nodes,
    find_name,
    personal_name,
)
from graphwright.graph_tools.io.labels import captioned, labelled, with_labels
from graphwright.graph_tools.io.objects import id_text
from graphwright.graph_tools.io.options import ReadOptions
from graphwright.graph_tools.io.typed_tables import as_text, as_typed, columns_of_rows

Row = Mapping[Any, Any]


@dataclass
class Elements:
    origin: Path | str
    loose: bool = False
    """Whether numbers may have been written as text."""
    listed_as: str = "labels"
    """The attribute that lists a node's labels, if it has several."""
    notes: list[str] = field(default_factory=list)
    nodes: list[tuple[str, Row, Any]] = field(default_factory=list)
    edges: list[tuple[str, str, Row, Any, bool | None]] = field(default_factory=list)

    def node(self, node: Any, attributes: Row, kind: Any = None) -> None:
        """`kind` is the label or labels, where the format has a place for them apart from the attributes."""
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

    def fill_weights(self, default: Any) -> None:
        """For formats whose writers leave out a weight of 1."""
        if any("weight" in edge[2] for edge in self.edges):
            self.edges = [(a, b, {"weight": default, **row}, *rest) for a, b, row, *rest in self.edges]  # type: ignore[misc]

    def named_by_label(self, options: ReadOptions) -> ReadOptions:
        """For a drawing tool's file, where a label is what the node is called even if others share it."""
        keys = {str(key) for node in self.nodes for key, cell in node[1].items() if cell not in (None, "")}
        shown = any(id_text(row.get("label")) not in (None, key) for key, row, _ in self.nodes)
        if options.name or not shown or find_name(keys, (*NAME, *SPLIT)) or personal_name(keys):
            return options
        return replace(options, name="label")

    def contents(self, options: ReadOptions, directed: bool | None) -> Contents:
        """`directed` holds for each edge that does not say otherwise."""
        if not self.nodes and not self.edges:
            raise InputError(f"{self.origin}: there are no nodes and no edges in it.")
        edges, notes = _edges(self.edges, options, self.loose), self.notes
        each = [directed if edge[4] is None else edge[4] for edge in self.edges]
        if len(ways := set(each) or {directed}) > 1:
            edges, said = with_undirected(edges, np.array([way is False for way in each]))
            notes = [*notes, said]
        nodes = None
        if self.nodes:
            ids, rows, kinds = map(list, zip(*self.nodes, strict=True))
            nodes = nodes_of(as_text(ids), columns_of_rows(rows), kinds, options, self.loose, self.listed_as)
        way = True if len(ways) > 1 else ways.pop()
        return Contents(nodes, edges, way, notes=tuple(notes))


def of_database(contents: Contents) -> Contents:
    """Notes that the ids are no property, so that Cypher does not read them as `n.id` or `n.name`."""
    nodes = contents.nodes
    is_unnamed = nodes is None or nodes.names is None or nodes.names.null_count > 0
    return replace(contents, notes=(*contents.notes, INTERNAL_IDS, *[UNNAMED] * is_unnamed))


def nodes_of(
    ids: Column,
    columns: Mapping[str, Any],
    kinds: Sequence[Any],
    options: ReadOptions,
    loose: bool = False,
    listed_as: str = "labels",
) -> NodeColumns:
    """Where `kinds` has the labels, a column named `type` is an attribute like any other."""
    nodes = describe_nodes(
        ids,
        columns,
        lambda name: as_text(columns[name]),
        lambda name: as_typed(name, columns[name], loose),
        options,
    )
    nodes = captioned(nodes, columns, options)
    if all(kind in (None, "", []) for kind in kinds):
        return labelled(nodes, columns, options)
    if options.type:
        kept = {listed_as: as_typed(listed_as, list(kinds))}
        return labelled(replace(nodes, attributes={**kept, **nodes.attributes}), columns, options)
    if own := chosen_name(columns, None, TYPE, "node's type"):
        nodes = replace(nodes, attributes={**nodes.attributes, own: as_typed(own, columns[own], loose)})
    return with_labels(nodes, kinds, listed_as)


def _edges(
    edges: Sequence[tuple[str, str, Row, Any, bool | None]], options: ReadOptions, loose: bool
) -> EdgeColumns:
    sources, targets, relations = (as_text([edge[at] for edge in edges]) for at in (0, 1, 3))
    columns = columns_of_rows([edge[2] for edge in edges])
    stated = relations.null_count < len(relations)
    if (options.relation or not stated) and (name := relation_name(columns, options)):
        kept = {"stated_relation": relations} if stated else {}
        relations = as_text(columns.pop(name))
        columns = kept | columns
    return EdgeColumns(
        sources, targets, relations, {name: as_typed(name, c, loose) for name, c in columns.items()}
    )


def relation_name(columns: Mapping[str, Any], options: ReadOptions) -> str | None:
    """The attribute that holds the relations. A label of numbers is a class, or a score to predict."""
    name = chosen_name(columns, options.relation, RELATION, "edge's relation")
    if name and not options.relation and find_name([name], ["label"]):
        return None if matches_all(as_text(columns[name]), r"^[-\d.,]+$") else name
    return name
