"""The tables that SQL sees: `nodes`, `edges`, and one for each type and relation. See docs/queries.md.

They are laid out as a database designer would, since that is what models have learned to query: a type's
key is its own id column or its name, and a relation with at most one edge a node is also a column.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.amounts import usable_amounts
from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices
from graphwright.graph_tools.graph.schema import NodeType, Relation
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import kind_of
from graphwright.graph_tools.query.sql.naming import column_name, snake, unused, words_of
from graphwright.graph_tools.query.sql.tables import CHUNK, Column, View, counting

EITHER_WAY = "_either_way"
"""Ends the name of a table that lists each edge from both ends, where the graph states no direction."""

_FEW_RELATIONS = 3
_MOST_FOLDED = 30
"""A type with more relations than this would become a wide table of empty cells."""
_ID = re.compile(r"(id|key|code|no|num|number)$")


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


class Catalog:
    """Tables are named at once. Their columns are worked out when a query first needs them."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.members, self.key, self._fold = cache(self._members), cache(self._key), cache(self._find_fold)
        self._is_named = cache(self._goes_by_name)
        self._attributes = {kind.name: kind.attributes for kind in graph.schema.types}
        owners: list[NodeType | Relation] = [*graph.schema.types, *graph.schema.relations]
        self._numeric = {
            (isinstance(owner, Relation), owner.name, attribute.name)
            for owner in owners
            for attribute in owner.attributes
            if attribute.kind == "number"
        }
        self._relations = _merged(graph.schema.relations, graph.directed is False)
        self._touching: dict[str, list[Relation]] = defaultdict(list)
        for relation in self._relations:
            for end in dict.fromkeys((relation.source, relation.target)):
                self._touching[end].append(relation)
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
            self._wholes[relation.name] if self._stays_whole(relation.name) else view
            for relation, view in self._of_relation.items()
            if self._fold(relation) is None
        )
        return [*self.of_type.values(), *dict.fromkeys(unfolded)]

    def key_of(self, table: str) -> Column:
        view = self.tables[table]
        return view.columns[self.key(view.label).name.lower()]

    def _standard(self) -> list[View]:
        graph = self.graph.as_written
        nodes = [Column("id", graph.ids.take), Column("name", graph.names.take)]
        nodes.append(Column("type", _coded(graph.node_types, graph.type_names)))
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
            pair = f"{snake(parts[0].source)}_{snake(parts[0].target)}"
            name = unused(
                self._taken, self._table_name(label), pair if len(parts) == 1 else f"{snake(label)}_edges"
            )
            whole = self._wholes[label] = self._add_edges(name, label, parts)
            if self._may_be_mutual(parts) and name + EITHER_WAY not in self._taken:
                self._add_edges(unused(self._taken, name + EITHER_WAY), label, parts, mirrored=True)
            for part in parts:
                wish = f"{snake(part.source)}_{snake(label)}_{snake(part.target)}"
                found[part] = (
                    whole if len(parts) == 1 else self._add_edges(unused(self._taken, wish), label, [part])
                )
        return found

    def _may_be_mutual(self, parts: Sequence[Relation]) -> bool:
        """Untyped triples would have such a table for every relation."""
        few = len(self.of_type) > 1 or len(self._parts) <= _FEW_RELATIONS
        return few and self.graph.directed is None and not parts[1:] and parts[0].source == parts[0].target

    def _add_edges(self, name: str, label: str, parts: Sequence[Relation], *, mirrored: bool = False) -> View:
        part = parts[0] if len(parts) == 1 else None
        mirrored |= self.graph.directed is False and (part is None or part.source == part.target)
        size = sum(each.count for each in parts) * (1 + mirrored)
        rows = partial(self._edges, label, part, mirrored=mirrored)
        columns = partial(self._relation_columns, name, parts)
        self.tables[name] = View(name, label, "edges", size, rows, columns, mirrored)
        return self.tables[name]

    def _members(self, kind: str) -> Indices:
        return np.flatnonzero(self.graph.node_types == self.graph.type_names.index(kind))

    def _edges(self, label: str, between: Relation | None, *, mirrored: bool = False) -> Iterator[Indices]:
        graph, code = self.graph, self.graph.relation_names.index(label)
        mixed = between is not None and len(graph.type_names) > 1
        for start in range(0, graph.edge_count, CHUNK):
            rows: Indices = start + np.flatnonzero(graph.relations[start : start + CHUNK] == code)
            if mirrored or graph.directed is False:
                rows = np.concatenate([rows, ~rows[graph.sources[rows] != graph.targets[rows]]])
            if between is not None and mixed:
                for forward, kind in ((False, between.source), (True, between.target)):
                    rows = rows[graph.node_types[self._end(forward, rows)] == graph.type_names.index(kind)]
            yield rows

    def _end(self, target: bool, rows: Indices) -> Indices:
        near, far = self.graph.sources, self.graph.targets
        if target:
            near, far = far, near
        if rows.min(initial=0) >= 0:
            return near[rows]
        return np.where(rows >= 0, near[unsigned(rows)], far[unsigned(rows)])

    def _at_end(self, target: bool, read: Callable[[Indices], pa.Array]) -> Callable[[Indices], pa.Array]:
        return lambda rows: read(self._end(target, rows))

    def _ids_of_ends(self) -> list[Column]:
        return [
            Column(end, self._at_end(end == "target", self.graph.ids.take)) for end in ("source", "target")
        ]

    def _stays_whole(self, label: str) -> bool:
        """One verb that joins several pairs of named types reads best as one table of names."""
        kinds = {end for part in self._parts[label] for end in (part.source, part.target)}
        return len(self._parts[label]) > 1 and all(self._is_named(kind) for kind in kinds)

    def _goes_by_name(self, kind: str) -> bool:
        names = self.graph.names.take(self.members(kind))
        return self._own_key(kind) is None and self.has_names(kind) and _is_unique(names)

    def _find_fold(self, relation: Relation) -> Fold | None:
        if self._stays_whole(relation.name):
            return None
        if relation.attributes or self.graph.directed is False:
            return None
        for forward, owner in ((True, relation.source), (False, relation.target)):
            if relation.count > self.of_type[owner].size or len(self._touching[owner]) > _MOST_FOLDED:
                continue
            if not forward and relation.source == relation.target:
                continue
            edges = np.concatenate([NO_INDICES, *self._edges(relation.name, relation)])
            places = np.searchsorted(self.members(owner), self._end(not forward, edges))
            table = np.full(self.of_type[owner].size, -1)
            table[places] = edges
            if (table >= 0).sum() == len(edges) and (len(self.of_type) > 1 or self._are_values(edges)):
                return Fold(relation, forward, table)
        return None

    def _are_values(self, edges: Indices) -> bool:
        """Triples keep an attribute as edges to nodes of which nothing more is said."""
        return len(self._parts) > 1 and not np.isin(self.graph.sources, self.graph.targets[edges]).any()

    def _folds(self, kind: str) -> list[Fold]:
        few = self._touching[kind] if len(self._touching[kind]) <= _MOST_FOLDED else []
        return [fold for fold in map(self._fold, few) if fold is not None and fold.owner == kind]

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
        codes, names = (
            (graph.relations, graph.relation_names) if of_edges else (graph.node_types, graph.type_names)
        )
        numbers = usable_amounts(pc.if_else(codes == names.index(label), cells, None))
        if numbers is None:
            return [column]
        text = replace(column, name=unused(taken, f"{column.name}_text"), shown=False, extra=True)
        return [replace(column, read=partial(take_unsigned, numbers)), text]

    def _own_key(self, kind: str) -> Column | None:
        """An attribute that is called like an id, and that tells the nodes apart."""
        initial, stem = snake(kind)[0], snake(kind).removesuffix("s")[:5]
        columns = [c for c in self._attribute_columns(kind) if _ID.search(c.name.lower())]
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
        if own := self._own_key(kind):
            return own
        if self._is_named(kind):
            return Column("name", self.graph.names.take)
        if not self.has_names(kind):
            # A kind of something else, as a manager is an employee, goes by that one's id.
            for fold in self._folds(kind):
                if fold.forward and fold.other != kind and (theirs := self._own_key(fold.other)):
                    column = self._fold_column(fold, theirs)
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
        taken = {column.name.lower() for column in columns}
        for fold in self._folds(kind):
            theirs = self.key(fold.other) if len(self.of_type) > 1 else Column("name", self.graph.names.take)
            column = self._fold_column(fold, theirs)
            twin = next(
                (c for c in attributes if c.name.lower() == column.name.lower() and c in columns), None
            )
            if (
                twin is not None
                and twin.type == column.type
                and _are_disjoint(twin, column, self.members(kind))
            ):
                # Exports keep a reference that leads nowhere as an attribute.
                merged = replace(column, read=partial(_either, column, twin), attribute=twin.attribute)
                columns[columns.index(twin)] = merged
                continue
            other = f"{snake(fold.relation.name)}_{snake(fold.other)}"
            columns.append(replace(column, name=unused(taken, column.name, other)))
        return columns

    def _fold_column(self, fold: Fold, key: Column) -> Column:
        def edges(nodes: Indices) -> Indices:
            return fold.edges[np.searchsorted(self.members(fold.owner), nodes)]

        def read(nodes: Indices) -> pa.Array:
            found = edges(nodes)
            cells = key.read(self._end(fold.forward, np.maximum(found, 0)))
            return pc.if_else(found >= 0, cells, None) if (found < 0).any() else cells

        verb, plain = snake(fold.relation.name), self._reference(fold.other, key)
        if len(self.of_type) == 1:
            values = _as_numbers(read, self.graph.names.take(self.graph.targets[fold.edges[fold.edges >= 0]]))
            return Column(column_name(verb, "node"), values, relation=fold.relation.name, edges=edges)
        pairs = Counter(frozenset((r.source, r.target)) for r in self._touching[fold.owner])
        alone = fold.other != fold.owner and pairs[frozenset((fold.owner, fold.other))] == 1
        if key.name.lower() in (verb, f"{verb}id", f"{verb}_id") and key.name != "name":
            name = key.name
        elif fold.forward and key.name != "name":
            name = verb if _ID.search(words_of(verb)[-1]) else f"{verb}_id"
        else:
            name = plain if alone else verb if fold.forward else f"{verb}_{plain}"
        return Column(name, read, (self.of_type[fold.other].name,), relation=fold.relation.name, edges=edges)

    def _reference(self, kind: str, key: Column) -> str:
        return (
            f"{snake(kind)}_{key.name}"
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
                name = self._reference(kind, key)
                if len({self._reference(k, self.key(k)).lower() for k in ends.values()}) == 1:
                    name = f"{end}_name" if key.name == "name" else f"{end}_id"
            kinds = dict.fromkeys(getattr(part, end) for part in parts)
            refers = tuple(self.of_type[k].name for k in kinds if self.key(k).name == key.name)
            columns.append(Column(unused(taken, name), self._at_end(end == "target", key.read), refers))
        for attribute in parts[0].attributes:
            columns += self._stored(
                attribute.name, attribute.name, parts[0].name, table, taken, of_edges=True
            )
        return [*columns, *(replace(column, shown=False) for column in self._ids_of_ends())]


def unsigned(rows: Indices) -> Indices:
    """The edges behind the rows of a relation's table."""
    return np.maximum(rows, ~rows)


def take_unsigned(cells: pa.Array, rows: Indices) -> pa.Array:
    return cells.take(unsigned(rows))


def _as_numbers(read: Callable[[Indices], pa.Array], values: pa.Array) -> Callable[[Indices], pa.Array]:
    for kind, pattern in (
        (pa.int64(), r"^-?(0|[1-9]\d{0,14})$"),
        (pa.float64(), r"^-?(0|[1-9]\d{0,14})(\.\d+)?$"),
    ):
        if pc.all(pc.match_substring_regex(values, pattern)).as_py():
            return partial(_cast, read, kind)
    return read


def _cast(read: Callable[[Indices], pa.Array], kind: pa.DataType, rows: Indices) -> pa.Array:
    return read(rows).cast(kind)


def _are_disjoint(first: Column, second: Column, rows: Indices) -> bool:
    return not pc.any(pc.and_(first.read(rows).is_valid(), second.read(rows).is_valid())).as_py()


def _either(first: Column, second: Column, rows: Indices) -> pa.Array:
    return pc.coalesce(first.read(rows), second.read(rows))


def _coded(codes: Indices, names: Sequence[str]) -> Callable[[Indices], pa.Array]:
    labels = pa.array(names, pa.string())
    return lambda rows: pa.DictionaryArray.from_arrays(codes[rows].astype(np.int32), labels, safe=False)


def _is_unique(cells: pa.Array) -> bool:
    usable = pa.types.is_integer(cells.type) or pa.types.is_large_string(cells.type)
    return bool(usable and not cells.null_count and pc.count_distinct(cells).as_py() == len(cells))


def _merged(relations: Sequence[Relation], undirected: bool) -> list[Relation]:
    """Without a direction, edges from A to B and from B to A are one table."""
    found: dict[tuple[str, ...], Relation] = {}
    for relation in relations:
        ends = [relation.source, relation.target]
        first = found.setdefault(key := (relation.name, *(sorted(ends) if undirected else ends)), relation)
        if first is not relation:
            found[key] = replace(first, count=first.count + relation.count)
    return list(found.values())
