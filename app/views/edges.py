"""A node's edges by relation and direction, a page at a time."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Literal

import numpy as np
from typing_extensions import TypedDict

from graphwright.graph_tools.graph.arrays import UNDIRECTED, Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import present, spell
from graphwright.graph_tools.query.previews import clip
from graphwright.views.scenes import Node, nodes_at

PAGE = 25

_ATTRIBUTES = 6

Direction = Literal["out", "in", "both"]


class Group(TypedDict):
    relation: str
    direction: Direction
    total: int


class Neighbour(Node):
    text: str
    """The attributes of the edge that leads to it."""


def groups_at(graph: Graph, row: int) -> list[Group]:
    """Every edge of the node is in one group."""
    return [
        Group(relation=graph.relation_names[code], direction=direction, total=int(total))
        for direction, edges in _by_direction(graph, row).items()
        for code, total in zip(*np.unique(graph.relations[edges], return_counts=True), strict=True)
    ]


def neighbours_at(graph: Graph, row: int, relation: str, direction: Direction, skip: int) -> list[Neighbour]:
    """The far end of each edge on one page of a group."""
    edges = _by_direction(graph, row)[direction]
    code = graph.relation_names.index(relation) if relation in graph.relation_names else -1
    edges = edges[graph.relations[edges] == code][skip : skip + PAGE]
    ends = np.where(graph.sources[edges] == row, graph.targets[edges], graph.sources[edges])
    return [
        Neighbour(**node, text=", ".join(islice(_attributes(graph, edge), _ATTRIBUTES)))
        for node, edge in zip(nodes_at(graph, ends), edges.tolist(), strict=True)
    ]


def _by_direction(graph: Graph, row: int) -> dict[Direction, Indices]:
    leaving, reaching = graph.edges_at(np.array([row]), "out"), graph.edges_at(np.array([row]), "in")
    every = np.union1d(leaving, reaching)
    both = every if graph.directed is False else np.intersect1d(every, graph.two_way)
    return {
        "out": np.setdiff1d(leaving, both),
        "in": np.setdiff1d(reaching, np.union1d(both, leaving)),
        "both": both,
    }


def _attributes(graph: Graph, edge: int) -> Iterator[str]:
    for name, column in graph.edge_attributes.items():
        if name != UNDIRECTED and len(values := present(column.slice(edge, 1))[1]):
            yield f"{name}: {clip(', '.join(map(spell, values[:_ATTRIBUTES].to_pylist())), 60)}"
