"""Folds a relation in which each node has at most one edge into a column of the node's table."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices
from graphwright.graph_tools.graph.schema import Relation
from graphwright.graph_tools.graph.texts import matches_all
from graphwright.graph_tools.query.sql.naming import column_name, snake, unused, words_of
from graphwright.graph_tools.query.sql.rows import end_of
from graphwright.graph_tools.query.sql.tables import Column

if TYPE_CHECKING:
    from graphwright.graph_tools.query.sql.catalog import Catalog

LIKE_AN_ID = re.compile(r"(id|key|code|no|num|number)$")

_MOST_FOLDED = 30
"""A type with more relations than this would become a wide table of empty cells."""


@dataclass(frozen=True, eq=False)
class Fold:
    """A relation in which each node of `owner` has at most one edge."""

    relation: Relation
    forward: bool
    edges: Indices
    """For each node of `owner`, in order, its edge or -1."""

    @property
    def owner(self) -> str:
        return self.relation.source if self.forward else self.relation.target

    @property
    def other(self) -> str:
        return self.relation.target if self.forward else self.relation.source


class Folds:
    def __init__(self, catalog: Catalog, relations: Sequence[Relation]) -> None:
        self._catalog, self._graph, self.find = catalog, catalog.graph, cache(self._find)
        self._touching: dict[str, list[Relation]] = defaultdict(list)
        for relation in relations:
            for end in dict.fromkeys((relation.source, relation.target)):
                self._touching[end].append(relation)

    def of(self, kind: str) -> list[Fold]:
        """A type has those of the type that contains it."""
        kind = self._catalog.families[kind].head
        few = self._touching[kind] if len(self._touching[kind]) <= _MOST_FOLDED else []
        return [fold for fold in map(self.find, few) if fold is not None and fold.owner == kind]

    def added_to(self, kind: str, columns: Sequence[Column]) -> list[Column]:
        """A type's columns, and one for each of its folds."""
        catalog, found = self._catalog, list(columns)
        taken = {column.name.lower() for column in columns}
        for fold in self.of(kind):
            typed = len(catalog.of_type) > 1
            column = self.column(
                fold, catalog.key(fold.other) if typed else Column("name", self._graph.names.take)
            )
            twin = next(
                (c for c in columns if c.attribute and c.name.lower() == column.name.lower() and c in found),
                None,
            )
            if twin and twin.type == column.type and _are_disjoint(twin, column, catalog.members(kind)):
                # Exports keep a reference that leads nowhere as an attribute.
                merged = replace(column, read=partial(_either, column, twin), attribute=twin.attribute)
                found[found.index(twin)] = merged
                continue
            other = f"{snake(fold.relation.name)}_{snake(fold.other)}"
            found.append(replace(column, name=unused(taken, column.name, other)))
        return found

    def column(self, fold: Fold, key: Column) -> Column:
        catalog, graph = self._catalog, self._graph

        def edges(nodes: Indices) -> Indices:
            return fold.edges[np.searchsorted(catalog.members(fold.owner), nodes)]

        def read(nodes: Indices) -> pa.Array:
            found = edges(nodes)
            cells = key.read(end_of(graph, fold.forward, np.maximum(found, 0)))
            return pc.if_else(found >= 0, cells, None) if (found < 0).any() else cells

        verb, plain = snake(fold.relation.name), catalog.reference(fold.other, key)
        if len(catalog.of_type) == 1:
            values = _as_numbers(read, graph.names.take(graph.targets[fold.edges[fold.edges >= 0]]))
            return Column(column_name(verb, "node"), values, relation=fold.relation.name, edges=edges)
        pairs = Counter(frozenset((r.source, r.target)) for r in self._touching[fold.owner])
        alone = fold.other != fold.owner and pairs[frozenset((fold.owner, fold.other))] == 1
        if key.name.lower() in (verb, f"{verb}id", f"{verb}_id") and key.name != "name":
            name = key.name
        elif fold.forward and key.name != "name":
            name = verb if LIKE_AN_ID.search(words_of(verb)[-1]) else f"{verb}_id"
        else:
            name = plain if alone else verb if fold.forward else f"{verb}_{plain}"
        return Column(
            name, read, (catalog.of_type[fold.other].name,), relation=fold.relation.name, edges=edges
        )

    def _find(self, relation: Relation) -> Fold | None:
        catalog, graph = self._catalog, self._graph
        if relation.attributes or graph.directed is False or catalog.stays_whole(relation.name):
            return None
        if not all(catalog.families[end].is_nested for end in (relation.source, relation.target)):
            return None
        for forward, owner in ((True, relation.source), (False, relation.target)):
            if relation.count > catalog.of_type[owner].size or len(self._touching[owner]) > _MOST_FOLDED:
                continue
            if not forward and relation.source == relation.target:
                continue
            edges = np.concatenate([NO_INDICES, *catalog.rows([relation])])
            table = np.full(catalog.of_type[owner].size, -1)
            table[np.searchsorted(catalog.members(owner), end_of(graph, not forward, edges))] = edges
            if (table >= 0).sum() == len(edges) and (len(catalog.of_type) > 1 or self._are_values(edges)):
                return Fold(relation, forward, table)
        return None

    def _are_values(self, edges: Indices) -> bool:
        """Triples keep an attribute as edges to nodes of which nothing more is said."""
        graph = self._graph
        return len(graph.relation_names) > 1 and not np.isin(graph.sources, graph.targets[edges]).any()


def _as_numbers(read: Callable[[Indices], pa.Array], values: pa.Array) -> Callable[[Indices], pa.Array]:
    for kind, pattern in (
        (pa.int64(), r"^-?(0|[1-9]\d{0,14})$"),
        (pa.float64(), r"^-?(0|[1-9]\d{0,14})(\.\d+)?$"),
    ):
        if matches_all(values, pattern):
            return partial(_cast, read, kind)
    return read


def _cast(read: Callable[[Indices], pa.Array], kind: pa.DataType, rows: Indices) -> pa.Array:
    return read(rows).cast(kind)


def _are_disjoint(first: Column, second: Column, rows: Indices) -> bool:
    return not pc.any(pc.and_(first.read(rows).is_valid(), second.read(rows).is_valid())).as_py()


def _either(first: Column, second: Column, rows: Indices) -> pa.Array:
    return pc.coalesce(first.read(rows), second.read(rows))
