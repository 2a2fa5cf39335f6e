"""The edges and attribute values that prove a result, traced back from the nodes that it kept."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices, distinct
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import present, spell
from graphwright.graph_tools.query.results import Links, Nodes, Read, Result, Trails, nodes_behind

EVIDENCE_LIMIT = 500


@dataclass(frozen=True)
class Evidence:
    edges: list[list[str]]
    """`[source id, relation, target id]`, from the start of the program to its end."""
    total: int
    """The number of edges before the limit was applied."""
    values: list[dict[str, str | list[str]]]
    """`{"node": id}` or `{"edge": triple}`, with the `attribute` and the `value` that was read."""
    names: dict[str, str]
    """The name of each id above."""
    notes: list[str]


@dataclass
class _Trace:
    links: list[Links] = field(default_factory=list)
    reads: list[Read] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def follow(self, nodes: Nodes, kept: Indices, width: int | None = None) -> _Trace:
        """With a width, each kept node gets that many edges, and each earlier node one."""
        narrower = width and 1
        self.notes += [nodes.note] if nodes.note else []
        for whole in map(nodes_behind, nodes.context):
            self.follow(whole, whole.members, narrower)
        for ground in (*nodes.links, *nodes.grounds):
            if isinstance(ground, Read):
                self.reads.append(ground.only(kept))
                continue
            if isinstance(ground, Trails):
                ground = ground.only(kept).walked()
                starts = np.setdiff1d(ground.origins, ground.nodes)
            else:
                ground = _narrowed(ground, kept, width)
                starts = distinct(ground.origins) if ground.parent is not None else NO_INDICES
            if ground.parent is not None:
                self.follow(ground.parent, starts, narrower)
            self.links.append(ground)
        return self

    def _walked(self) -> Indices:
        return np.concatenate([NO_INDICES, *(link.edges for link in self.links)])

    def count(self) -> int:
        return len(distinct(self._walked()))

    def edges(self) -> Indices:
        edges = self._walked()
        return edges[np.sort(np.unique(edges, return_index=True)[1])]


def evidence_of(graph: Graph, result: Result, limit: int = EVIDENCE_LIMIT) -> Evidence:
    """Past the limit, the evidence is whole chains for the first answers, not scraps for all of them."""
    nodes = nodes_behind(result)
    trace = _Trace().follow(nodes, nodes.members)
    total = count = trace.count()
    answers = max(1, min(len(nodes), limit))
    width = limit // answers
    if count > limit:
        nodes = _shortened(nodes, nodes.members[:answers])
    while count > limit and answers:
        trace = _Trace().follow(nodes, nodes.members[:answers], width)
        count = trace.count()
        width, answers = (width // 2, answers) if width > 1 else (1, answers // 2)
    edges = trace.edges()[:limit]
    ends = [graph.sources[edges], graph.targets[edges], *(read.nodes[:limit] for read in trace.reads)]
    named = np.unique(np.concatenate(ends))
    names = dict(zip(graph.ids_of(named), graph.names_of(named), strict=True))
    notes = list(dict.fromkeys(trace.notes))
    return Evidence(graph.triples(edges), total, _values(graph, trace, limit), names, notes)


def _narrowed(links: Links, kept: Indices, width: int | None) -> Links:
    # Behind a hub there are millions of links, and usually all of them stay.
    if not (stays := _among(links.nodes, kept)).all():
        links = links.rows(np.flatnonzero(stays))
    return links.rows(_first_few(links.nodes, width)) if width else links


def _shortened(nodes: Nodes, kept: Indices) -> Nodes:
    """Without the last hop's links to other members, so that each narrowing need not pass over them."""
    links = tuple(link.rows(np.flatnonzero(_among(link.nodes, kept))) for link in nodes.links)
    return replace(nodes, members=kept, links=links)


def _among(nodes: Indices, kept: Indices) -> NDArray[np.bool_]:
    marked = np.zeros(int(kept.max(initial=0)) + 2, bool)
    marked[kept] = True
    return marked.take(nodes, mode="clip")


def _first_few(nodes: Indices, width: int) -> Indices:
    order = np.argsort(nodes, kind="stable")
    ranks = np.arange(len(nodes)) - np.searchsorted(nodes[order], nodes[order])
    return np.sort(order[ranks < width])


def _values(graph: Graph, trace: _Trace, limit: int) -> list[dict[str, str | list[str]]]:
    found: dict[tuple[object, ...], dict[str, str | list[str]]] = {}
    sources = [("node", read.attribute, read.nodes) for read in trace.reads]
    sources += [("edge", name, link.edges) for link in trace.links for name in link.read]
    for holder, name, rows in sources:
        column = (graph.node_attributes if holder == "node" else graph.edge_attributes)[name]
        positions, values = present(column.take(rows[:limit]))
        rows = rows[positions]
        owners: list[str] | list[list[str]] = graph.ids_of(rows) if holder == "node" else graph.triples(rows)
        for at, value in enumerate(map(spell, values.to_pylist())):
            found[holder, rows[at], name, value] = {holder: owners[at], "attribute": name, "value": value}
    return list(islice(found.values(), limit))
