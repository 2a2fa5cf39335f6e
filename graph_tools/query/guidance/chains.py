"""The relations whose edges join end to end, and so can be followed to any depth."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.build import DEFAULT_RELATION
from graphwright.graph_tools.graph.families import families_of
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import is_numbers
from graphwright.graph_tools.query.sql.naming import snake, words_of

_SAMPLE = 200_000
_MOST_RELATIONS = 300
_TELLING = 20


@dataclass(frozen=True)
class Chain:
    relation: str
    share: float
    """Of all the graph's edges."""
    node_type: str | None
    """The type that it stays within, if the graph has others."""
    weights: tuple[str, ...]
    returned: float
    """The share of its edges whose reverse is listed too. Above 0, an edge does not imply its reverse."""
    is_hierarchy: bool
    """Whether nearly every source has just one target, as a part has one whole."""
    is_unordered: bool
    """Whether links of no stated direction have their ends sorted by name or, if unnamed, as if by chance."""


def verb_of(relation: str) -> str:
    return " ".join(words_of(snake(relation))).rstrip("0123456789 ") or "links to"


def chains_of(graph: Graph) -> list[Chain]:
    """The largest first. Of a large graph, evenly spread runs of edges are looked at."""
    starts = np.linspace(0, max(0, graph.edge_count - _SAMPLE // 10), 10, dtype=np.int64)
    edges = np.unique(np.add.outer(starts, np.arange(min(graph.edge_count, _SAMPLE // 10))))
    codes = graph.relations[edges]
    largest = np.argsort(-np.bincount(codes), kind="stable")[:_MOST_RELATIONS]
    found = (_chain(graph, graph.relation_names[code], edges[codes == code]) for code in largest)
    return [chain for chain in found if chain]


def _chain(graph: Graph, relation: str, edges: Indices) -> Chain | None:
    parts = [part for part in graph.schema.relations if part.name == relation]
    sources, targets = (ends[edges].astype(np.int64) for ends in (graph.sources, graph.targets))
    sources, targets = sources[sources != targets], targets[sources != targets]
    if graph.directed is False and any(part.source == part.target for part in parts):
        sources, targets = np.append(sources, targets), np.append(targets, sources)
    if np.isin(targets, sources).sum() <= 0.02 * len(sources):
        return None
    returns = np.isin(targets * graph.node_count + sources, sources * graph.node_count + targets)
    is_unstated = graph.directed is None and not returns.any() and len(sources) >= _TELLING
    families = families_of(graph)
    types = {kind for part in parts for end in (part.source, part.target) for kind in families[end].covering}
    numbers = (a.name for part in parts for a in part.attributes if is_numbers(graph.edge_attributes[a.name]))
    return Chain(
        relation,
        sum(part.count for part in parts) / graph.edge_count,
        min(types) if len(types) == 1 < len(graph.type_names) else None,
        tuple(name for name in dict.fromkeys(numbers) if not name.lower().endswith("id")),
        float(returns.mean()),
        len(np.unique(sources)) >= 0.8 * len(sources),
        is_unstated and _is_unordered(graph, sources, targets, is_named=relation != DEFAULT_RELATION),
    )


def _is_unordered(graph: Graph, sources: Indices, targets: Indices, *, is_named: bool) -> bool:
    """One-way links with many loops, and not one pair that goes both ways, are rare, wins aside."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    names = graph.names.take(sources), graph.names.take(targets)
    if pc.all(pc.less(*names)).as_py() and not pc.any(pc.match_substring_regex(names[0], r"\d$")).as_py():
        return True
    if is_named:
        return False
    nodes, ends = np.unique([sources, targets], return_inverse=True)
    links = coo_array((np.ones(len(sources)), tuple(ends.reshape(2, -1))), shape=(len(nodes),) * 2)
    return bool(np.bincount(connected_components(links, connection="strong")[1]).max() >= 0.3 * len(nodes))
