"""The part of a graph that is drawn beside a result, and what a click on one of its nodes shows."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
from typing_extensions import TypedDict

from graphwright.agents.labeller.context import LabellerContext
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.drawing import nearest_nodes
from graphwright.graph_tools.graph.names import normalise
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import present, spell
from graphwright.graph_tools.labelling.task import HIDDEN
from graphwright.graph_tools.text import in_quotes

SPREAD_NODES = 400

_SPREAD_EDGES = 3000
_NEIGHBOURS = 16
_ATTRIBUTES = 100
_ITEMS = 50
_CHARACTERS = 2000


class Node(TypedDict):
    id: str
    name: str
    type: str


class Details(Node):
    degree: int
    attributes: list[tuple[str, str]]


class Scene(TypedDict):
    nodes: list[Node]
    edges: list[list[str]]
    """`[source id, relation, target id]`."""
    node_total: int
    edge_total: int
    """Among `nodes`, before the limit."""


class Grounds(TypedDict):
    scene: Scene
    """The node comes first, then its neighbours."""
    labels: dict[str, str]
    """The visible labels in the scene."""
    similar: list[dict[str, Any]]
    counts: list[dict[str, Any]]
    classes: list[str]
    """All of them, so that each has one colour wherever it is drawn."""
    multi_label: bool


def title_of(graph: Graph) -> str:
    """A graph's name may be its whole path, which is not for others to see."""
    return PurePath(graph.name or "").name or "Graph"


def known_rows(graph: Graph, ids: Sequence[str]) -> Indices:
    rows = graph.name_index.rows_of_ids(list(dict.fromkeys(ids)))
    return np.asarray(rows[rows >= 0])


def ids_meant(graph: Graph, texts: Sequence[str]) -> list[str]:
    """Each text, but the id in place of a name that is nobody's id. Nothing is guessed from a near miss."""
    index, ids = graph.name_index, list(texts)
    for at in np.flatnonzero(index.rows_of_ids(texts) < 0).tolist():
        key = normalise([texts[at]])[0].as_py()
        rows = index.by_name.rows(key)
        named = dict(zip(graph.ids_of(rows), graph.names_of(rows), strict=True))
        found = [node for node, name in named.items() if _folded(name) == _folded(texts[at])]
        if len(found) > 1:
            some = ", ".join(in_quotes(node[:100]) for node in found[:5])
            raise InputError(
                f"{len(found):,} nodes are called {in_quotes(texts[at][:100])}. Give an id, such as {some}."
            )
        ids[at] = found[0] if found else texts[at]
    return ids


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def nodes_at(graph: Graph, rows: Indices) -> list[Node]:
    columns = zip(graph.ids_of(rows), graph.names_of(rows), graph.node_types[rows], strict=True)
    return [Node(id=node, name=_cut(name), type=graph.type_names[code]) for node, name, code in columns]


def details_of(graph: Graph, row: int, only: Collection[str] | None = None) -> Details:
    kinds = graph.types_at(row)
    attributes = [("types", _cut(", ".join(kinds)))] if len(kinds) > 1 else []
    for name in graph.node_attributes if only is None else only:
        values = present(graph.node_attributes[name].slice(row, 1))[1]
        more = f" and {len(values) - _ITEMS:,} more" if len(values) > _ITEMS else ""
        if len(values):
            attributes.append((name, _cut(", ".join(map(spell, values[:_ITEMS].to_pylist()))) + more))
        if len(attributes) == _ATTRIBUTES:
            break
    [node] = nodes_at(graph, np.array([row]))
    return Details(**node, degree=int(graph.degrees[row]), attributes=attributes)


def grounds_of(graph: Graph, context: LabellerContext, node_id: str) -> Grounds:
    task, node = context.task, np.array([context.task.node(node_id)])
    edges = np.concatenate([graph.edges_at(node, "out"), graph.edges_at(node, "in")])
    around = np.setdiff1d(np.concatenate([graph.sources[edges], graph.targets[edges]]), node)
    labelled_first = around[np.argsort(task.labels[around] == HIDDEN, kind="stable")]
    rows = np.concatenate([node, labelled_first[:_NEIGHBOURS]])
    edges = np.unique(edges[np.isin(graph.sources[edges], rows) & np.isin(graph.targets[edges], rows)])
    nodes = nodes_at(graph, rows)
    for shown, title in zip(nodes, task.graph.names_of(rows), strict=True):
        shown["name"] = title or shown["name"]
    placed = zip(nodes, rows.tolist(), strict=True)
    found = {} if context.paper else context.prior.grounds(int(node[0]))
    return Grounds(
        scene=_scene(graph, nodes, edges, len(around) + 1),
        labels={shown["id"]: task.label_of(row) for shown, row in placed if task.labels[row] != HIDDEN},
        similar=found.get("similar", []),
        counts=found.get("counts", []),
        classes=list(task.classes),
        multi_label=task.sets is not None,
    )


def spread_scene(graph: Graph, known: Sequence[str], likely: Sequence[str]) -> Scene:
    """`likely` is best first. Unknown ids are left out."""
    rows = nearest_nodes(graph, known_rows(graph, [*known[: SPREAD_NODES // 2], *likely]), SPREAD_NODES)
    return scene_among(graph, rows)


def scene_among(graph: Graph, rows: Indices) -> Scene:
    """The nodes, and the edges that join them."""
    rows = rows.astype(np.int64)
    edges = graph.edges_at(rows, "out")
    return _scene(graph, nodes_at(graph, rows), edges[np.isin(graph.targets[edges], rows)], graph.node_count)


def shares_of(forecast: Mapping[str, Any]) -> dict[str, float]:
    """Paper mode gives a set, without probabilities."""
    return dict(forecast["probabilities"] or dict.fromkeys(forecast["nodes"], 1.0))


def _scene(graph: Graph, nodes: list[Node], edges: Indices, node_total: int) -> Scene:
    # Edges are sorted by source, so taking the first ones would leave the later nodes bare.
    kept = edges[np.linspace(0, len(edges) - 1, min(len(edges), _SPREAD_EDGES)).astype(int)]
    return Scene(nodes=nodes, edges=graph.triples(kept), node_total=node_total, edge_total=len(edges))


def _cut(text: str) -> str:
    return text if len(text) <= _CHARACTERS else text[: _CHARACTERS - 1] + "…"
