"""Groups the types that share nodes, as Person, Actor and Director do."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.labels import is_marker
from graphwright.graph_tools.graph.schema import Relation
from graphwright.graph_tools.graph.store import Graph


@dataclass(frozen=True)
class Family:
    """Most types are a family of one. A marker label joins none, or there would be just one family."""

    types: tuple[str, ...]
    """The largest first."""
    is_nested: bool
    """Whether the nodes of the first type are just those whose main type is in the family."""

    @property
    def head(self) -> str:
        return self.types[0]

    @property
    def title(self) -> str:
        return self.head if self.is_nested else " or ".join(self.types[:3])

    @property
    def covering(self) -> tuple[str, ...]:
        """The fewest types that have all its nodes between them."""
        return self.types[:1] if self.is_nested else self.types


def families_of(graph: Graph) -> dict[str, Family]:
    """Each type's family."""
    kinds, found = {kind.name: kind for kind in graph.schema.types}, dict[str, Family]()
    for name, kind in kinds.items():
        if not kind.overlaps or is_marker(name):
            found[name] = Family((name,), not kind.overlaps)
        elif name not in found:
            group = [name]
            for member in group:
                group += [
                    other for other in kinds[member].overlaps if other not in group and not is_marker(other)
                ]
            group.sort(key=lambda member: -kinds[member].count)
            size = np.isin(graph.node_types, [graph.type_names.index(member) for member in group]).sum()
            found |= dict.fromkeys(group, Family(tuple(group), bool(size == kinds[group[0]].count)))
    return found


def head_codes(graph: Graph, families: dict[str, Family]) -> Indices:
    """For each type's code, that of its family's head."""
    codes = {name: code for code, name in enumerate(graph.type_names)}
    return np.array([codes[families[name].head if name in families else name] for name in codes], np.int64)


def kinds_of(graph: Graph) -> Indices:
    """For each node, a code that it shares with the others of its family."""
    if not len(graph.other_types):
        return graph.node_types
    return head_codes(graph, families_of(graph))[graph.node_types]


def relations_between(graph: Graph, families: dict[str, Family]) -> list[Relation]:
    """One for each name and pair of families. Without a direction, A to B and B to A are one pair."""
    found: dict[tuple[str, ...], Relation] = {}
    for given in graph.schema.relations:
        relation = replace(given, source=families[given.source].head, target=families[given.target].head)
        ends = [relation.source, relation.target]
        key = (relation.name, *(sorted(ends) if graph.directed is False else ends))
        if (first := found.setdefault(key, relation)) is not relation:
            found[key] = replace(first, count=first.count + relation.count)
    return list(found.values())
