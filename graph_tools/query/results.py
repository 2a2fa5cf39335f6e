"""What operations return. A result remembers the edges and the attribute values that produced it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import spell

ANSWER_LIMIT = 100_000


@dataclass(frozen=True, eq=False)
class Links:
    """Edges that were followed: `edges[i]` led from `origins[i]`, a member of `parent`, to `nodes[i]`."""

    edges: Indices
    origins: Indices
    nodes: Indices
    parent: Nodes | None
    read: tuple[str, ...] = ()
    """The edge attributes that were read."""

    def rows(self, chosen: Indices) -> Links:
        return replace(self, edges=self.edges[chosen], origins=self.origins[chosen], nodes=self.nodes[chosen])

    def only(self, members: Indices) -> Links:
        return self.rows(np.flatnonzero(np.isin(self.nodes, members)))


@dataclass(frozen=True, eq=False)
class Read:
    """An attribute that was read on some nodes."""

    attribute: str
    nodes: Indices

    def only(self, members: Indices) -> Read:
        return Read(self.attribute, self.nodes[np.isin(self.nodes, members)])


@dataclass(frozen=True, eq=False)
class Trails:
    """One shortest way to each of `ends`. They share a table, since a way may be thousands of edges long."""

    tree: Links
    before: Indices
    """For each row of `tree`, the row that led to its origin, or -1 where that is a start."""
    ends: Indices

    def only(self, members: Indices) -> Trails:
        return replace(self, ends=self.ends[np.isin(self.ends, members)])

    def walked(self) -> Links:
        needed = np.zeros(len(self.before), dtype=bool)
        rows: Indices = np.flatnonzero(np.isin(self.tree.nodes, self.ends))
        while len(rows):
            needed[rows] = True
            rows = self.before[rows]
            rows = rows[(rows >= 0) & ~needed[rows]]
        return self.tree.rows(np.flatnonzero(needed))


@dataclass(frozen=True, eq=False)
class Nodes:
    """An ordered set of nodes."""

    members: Indices
    links: tuple[Links, ...] = ()
    """The last hop, which `tally` counts and edge attributes are read from."""
    grounds: tuple[Links | Read | Trails, ...] = ()
    """Whatever else justifies single members."""
    context: tuple[Result, ...] = ()
    """Results that justify the set as a whole."""

    def __len__(self) -> int:
        return len(self.members)

    def only(self, members: Indices) -> Nodes:
        """These members, in this order, with their own evidence alone."""
        links = tuple(link.only(members) for link in self.links)
        return Nodes(members, links, tuple(ground.only(members) for ground in self.grounds), self.context)


@dataclass(frozen=True, eq=False)
class Values:
    """Values that come from a set of nodes: `values[i]` belongs to `owners[i]`. A summary has no owners."""

    values: pa.Array
    of: Nodes
    owners: Indices | None = None
    edges: Indices | None = None
    """For an edge attribute, the edge that each value was read on."""

    def __len__(self) -> int:
        return len(self.values)


Result = Nodes | Values


def nodes_behind(result: Result) -> Nodes:
    return result if isinstance(result, Nodes) else result.of


def answer_of(graph: Graph, result: Result) -> list[str]:
    """A result as strings: node names, or distinct values."""
    if isinstance(result, Nodes):
        return graph.names_of(result.members[:ANSWER_LIMIT])
    return [spell(value) for value in pc.unique(result.values)[:ANSWER_LIMIT].to_pylist()]
