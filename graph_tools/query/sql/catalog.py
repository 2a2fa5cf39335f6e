"""The tables that SQL sees: `nodes`, `edges`, and one for each type and relation. See docs/queries.md.

They are laid out as a database designer would, since that is what models have learned to query: a type's
key is its own id column or its name, and a relation with at most one edge a node is also a column.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from string import digits

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.amounts import usable_amounts
from graphwright.graph_tools.graph.arrays import Indices, distinct
from graphwright.graph_tools.graph.families import families_of, head_codes, relations_between
from graphwright.graph_tools.graph.schema import NodeType, Relation
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import kind_of
from graphwright.graph_tools.query.sql.folds import LIKE_AN_ID, Folds
from graphwright.graph_tools.query.sql.naming import column_name, snake, unused
from graphwright.graph_tools.query.sql.rows import edge_rows, end_of, take_unsigned
from graphwright.graph_tools.query.sql.tables import Column, View, counting

EITHER_WAY = "_either_way"
"""Ends the name of a table that lists each edge from both ends, where edges have no stated direction."""

_FEW_RELATIONS = 3


class Catalog:
    """Tables are named at once. Their columns are worked out when a query first needs them."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.members, self.key = cache(self._members), cache(self._key)
        self._is_named = cache(self._goes_by_name)
        self._attributes = {kind.name: kind.attributes for kind in graph.schema.types}
        owners: list[NodeType | Relation] = [*graph.schema.types, *graph.schema.relations]
        self._numeric = {
            (isinstance(owner, Relation), owner.name, attribute.name)
            for owner in owners
            for attribute in owner.attributes
            if attribute.kind == "number"
        }
        self.families = families_of(graph)
        self._heads, self._relations = (
            head_codes(graph, self.families),
            relations_between(graph, self.families),
        )
        self._folds = Folds(self, self._relations)
        self.tables = {view.name: view for view in self._standard()}
        self._taken = {*self.tables, "input1", "input2", "input3"}
        self.of_type = {kind.name: self._add_type(kind.name, kind.count) for kind in graph.schema.types}
        self._parts: dict[str, list[Relation]] = defaultdict(list)
        self._wholes: dict[str, View] = {}
        self._of_relation = self._add_relations()
        self._labelled = {view.label.lower(): view for view in reversed(self.tables.values())}

    def find(self, name: str) -> View | None:
        """By the table's name, or by the graph's own name for what it holds."""
        return self.tables.get(name.lower()) or self._labelled.get(name.lower())

    @cached_property
    def shown(self) -> list[View]:
        """The tables that say everything once: no relation that is also a column."""
        unfolded = (
            self._wholes[relation.name] if self.stays_whole(relation.name) else view
            for relation, view in self._of_relation.items()
            if self._folds.find(relation) is None
        )
        return [*self.of_type.values(), *dict.fromkeys(unfolded)]

    def key_of(self, table: str) -> Column:
        view = self.tables[table]
        return view.columns[self.key(view.label).name.lower()]

    def _standard(self) -> list[View]:
        graph = self.graph.as_written
        nodes = [Column("id", graph.ids.take), Column("name", graph.names.take)]
        nodes.append(Column("type", _coded(graph.node_types, graph.type_names)))
        several = bool(len(graph.other_types))
        nodes.append(Column("types", graph.type_lists, shown=several, extra=not several))
        source, target = self._ids_of_ends()
        edges = [source, Column("relation", _coded(graph.relations, graph.relation_names)), target]
        return [
            View(
                "nodes",
                "nodes",
                "nodes",
                graph.node_count,
                partial(counting, graph.node_count),
                lambda: nodes,
            ),
            View(
                "edges",
                "edges",
                "edges",
                graph.edge_count,
                partial(counting, graph.edge_count),
                lambda: edges,
            ),
        ]

    def _table_name(self, label: str) -> str:
        return snake(label)

    def _add_type(self, kind: str, size: int) -> View:
        def chunks() -> Iterator[Indices]:
            return (self.members(kind)[rows] for rows in counting(size))

        wish = self._table_name(kind)
        name = unused(self._taken, wish, f"{wish}s", f"{wish}_nodes")
        self.tables[name] = View(name, kind, "nodes", size, chunks, partial(self._type_columns, kind))
        return self.tables[name]

    def _add_relations(self) -> dict[Relation, View]:
        for relation in self._relations:
            self._parts[relation.name].append(relation)
        found = {}
        for label, parts in self._parts.items():
            pair = f"{self._title(parts[0].source)}_{self._title(parts[0].target)}"
            name = unused(
                self._taken, self._table_name(label), pair if len(parts) == 1 else f"{snake(label)}_edges"
            )
            whole = self._wholes[label] = self._add_edges(name, parts)
            for part in parts:
                wish = f"{self._title(part.source)}_{snake(label)}_{self._title(part.target)}"
                found[part] = whole if len(parts) == 1 else self._add_edges(unused(self._taken, wish), [part])
        return found

    def _title(self, kind: str) -> str:
        return snake(self.families[kind].title)

    def _may_be_mutual(self, parts: Sequence[Relation]) -> bool:
        within_a_type = not parts[1:] and parts[0].source == parts[0].target
        if self.graph.directed is False:
            return within_a_type or len(parts) > 1
        # Untyped triples would have such a table for every relation.
        few = len(self.of_type) > 1 or len({name.rstrip(digits) for name in self._parts}) <= _FEW_RELATIONS
        return within_a_type and few and self.graph.directed is None and len(self._parts[parts[0].name]) == 1

    def _add_edges(self, name: str, parts: Sequence[Relation], *, mirrored: bool = False) -> View:
        """The table has each edge once, so that sums are right. Its twin has each from both ends."""
        size = sum(part.count for part in parts) * (1 + mirrored)
        rows, columns = (
            partial(self.rows, parts, mirrored=mirrored),
            partial(self._relation_columns, name, parts),
        )
        self.tables[name] = View(name, parts[0].name, "edges", size, rows, columns, mirrored)
        if not mirrored and self._may_be_mutual(parts) and name + EITHER_WAY not in self._taken:
            self._add_edges(unused(self._taken, name + EITHER_WAY), parts, mirrored=True)
        return self.tables[name]

    def rows(self, parts: Sequence[Relation], *, mirrored: bool = False) -> Iterator[Indices]:
        return edge_rows(self.graph, self._heads, parts, mirrored=mirrored)

    def _edges(self, label: str, between: Relation | None) -> Iterator[Indices]:
        return self.rows([between] if between else self._parts[label])

    def _members(self, kind: str) -> Indices:
        return self.graph.nodes_of_type(kind)

    def _at_end(self, target: bool, read: Callable[[Indices], pa.Array]) -> Callable[[Indices], pa.Array]:
        return lambda rows: read(end_of(self.graph, target, rows))

    def _ids_of_ends(self) -> list[Column]:
        return [
            Column(end, self._at_end(end == "target", self.graph.ids.take)) for end in ("source", "target")
        ]

    def stays_whole(self, label: str) -> bool:
        """One verb that joins several pairs of named types reads best as one table of names."""
        kinds = {end for part in self._parts[label] for end in (part.source, part.target)}
        return len(self._parts[label]) > 1 and all(self._is_named(kind) for kind in kinds)

    def _goes_by_name(self, kind: str) -> bool:
        family = self.families[kind]
        names = self.graph.names.take(distinct(np.concatenate([self.members(k) for k in family.covering])))
        return not (family.is_nested and self._own_key(kind)) and self.has_names(kind) and _is_unique(names)

    def _attribute_columns(self, kind: str) -> list[Column]:
        taken = {"id", "name"}
        return [
            c for a in self._attributes[kind] for c in self._stored(a.name, a.name, kind, snake(kind), taken)
        ]

    def _stored(
        self, attribute: str, wish: str, label: str, table: str, taken: set[str], *, of_edges: bool = False
    ) -> list[Column]:
        """An attribute's column. Amounts such as `$980` are numbers, with their text beside them."""
        graph, name = self.graph, column_name(wish, table)
        cells = (graph.edge_attributes if of_edges else graph.node_attributes)[attribute]
        column = Column(
            unused(taken, name, f"{table}_{name}"), partial(take_unsigned, cells), attribute=attribute
        )
        if (of_edges, label, attribute) not in self._numeric or kind_of(cells) != "text":
            return [column]
        everyone = np.arange(len(cells))
        own = (
            graph.relations == graph.relation_names.index(label)
            if of_edges
            else graph.has_type(everyone, label)
        )
        numbers = usable_amounts(pc.if_else(own, cells, None))
        if numbers is None:
            return [column]
        text = replace(column, name=unused(taken, f"{column.name}_text"), shown=False, extra=True)
        return [replace(column, read=partial(take_unsigned, numbers)), text]

    def _own_key(self, kind: str) -> Column | None:
        """An attribute that is called like an id, and that tells the nodes apart."""
        initial, stem = snake(kind)[0], snake(kind).removesuffix("s")[:5]
        columns = [c for c in self._attribute_columns(kind) if LIKE_AN_ID.search(c.name.lower())]
        columns.sort(key=lambda c: (stem not in snake(c.name), not snake(c.name).endswith("id")))
        likely = [
            c
            for c in columns
            if snake(c.name)[0] == initial
            or stem in snake(c.name)
            or c.name.lower().endswith("id")
            or c.name.lower() == "code"
        ]
        return next((c for c in likely if _is_unique(c.read(self.members(kind)))), None)

    def _key(self, kind: str) -> Column:
        """The types of a family have one key, so that their tables join."""
        family = self.families[kind]
        if family.is_nested and (own := self._own_key(family.head)):
            return next(c for c in self._attribute_columns(kind) if c.attribute == own.attribute)
        if self._is_named(family.head):
            return Column("name", self.graph.names.take)
        if family.types == (kind,) and not self.has_names(kind):
            # A kind of something else, as a manager is an employee, goes by that one's id.
            for fold in self._folds.of(kind):
                if fold.forward and fold.other != kind and (theirs := self._own_key(fold.other)):
                    column = self._folds.column(fold, theirs)
                    if snake(kind).startswith(snake(fold.relation.name)) and _is_unique(
                        column.read(self.members(kind))
                    ):
                        return column
            for column in self._attribute_columns(kind)[:1]:
                if _is_unique(column.read(self.members(kind))):
                    return column
        return Column("id", self.graph.ids.take)

    def has_names(self, kind: str) -> bool:
        """Not if they only repeat the type with a number or a code, as exports of nameless rows do."""
        names = self.graph.names_of(self.members(kind)[:200])
        return (
            not all(re.fullmatch(rf"{re.escape(kind)}[ :]\S+", name) for name in names)
            or not (self._attributes[kind])
        )

    def _type_columns(self, kind: str) -> list[Column]:
        key, attributes = self.key(kind), self._attribute_columns(kind)
        columns = [
            Column("id", self.graph.ids.take, shown=key.name == "id"),
            Column("name", self.graph.names.take, shown=self.has_names(kind)),
            *attributes,
        ]
        if wider := tuple(self.of_type[k].name for k in self.families[kind].covering if k != kind):
            columns = [replace(c, refers=wider) if c.name == key.name else c for c in columns]
        return self._folds.added_to(kind, columns)

    def reference(self, kind: str, key: Column) -> str:
        return (
            f"{self._title(kind)}_{key.name}"
            if key.name.lower() in ("id", "name", "code", "no", "number")
            else key.name
        )

    def _relation_columns(self, table: str, parts: Sequence[Relation]) -> list[Column]:
        columns, taken = [], {"source", "target"}
        ends = {"source": parts[0].source, "target": parts[0].target}
        for end, kind in ends.items():
            if len(parts) > 1:
                key, name = Column("name", self.graph.names.take), f"{end}_name"
            else:
                key = self.key(kind)
                name = self.reference(kind, key)
                if len({self.reference(k, self.key(k)).lower() for k in ends.values()}) == 1:
                    name = f"{end}_name" if key.name == "name" else f"{end}_id"
            kinds = dict.fromkeys(k for part in parts for k in self.families[getattr(part, end)].covering)
            refers = tuple(self.of_type[k].name for k in kinds if self.key(k).name == key.name)
            columns.append(Column(unused(taken, name), self._at_end(end == "target", key.read), refers))
        for attribute in parts[0].attributes:
            columns += self._stored(
                attribute.name, attribute.name, parts[0].name, table, taken, of_edges=True
            )
        return [*columns, *(replace(column, shown=False) for column in self._ids_of_ends())]


def _coded(codes: Indices, names: Sequence[str]) -> Callable[[Indices], pa.Array]:
    labels = pa.array(names, pa.string())
    return lambda rows: pa.DictionaryArray.from_arrays(codes[rows].astype(np.int32), labels, safe=False)


def _is_unique(cells: pa.Array) -> bool:
    usable = pa.types.is_integer(cells.type) or pa.types.is_large_string(cells.type)
    return bool(usable and not cells.null_count and pc.count_distinct(cells).as_py() == len(cells))
