"""The catalog of a graph made from related tables: SQL sees those tables, with their columns."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices
from graphwright.graph_tools.graph.schema import Relation
from graphwright.graph_tools.graph.source_tables import Reference, SourceTable, origin_of
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.sql.catalog import Catalog
from graphwright.graph_tools.query.sql.naming import column_name, snake, unused
from graphwright.graph_tools.query.sql.tables import Column, Exact, View, view_of

_EXACT_TYPES = r"(DECIMAL|ENUM)\(.*\)|U?HUGEINT|UBIGINT"


class OwnTables(Catalog):
    def __init__(self, graph: Graph) -> None:
        self._sources = {table["label"]: table for table in graph.tables}
        self._by_name = {table["table"]: table for table in graph.tables}
        self._edge_of_row = cache(self._find_edges)
        self._edges_of = cache(lambda label: np.concatenate([NO_INDICES, *self._edges(label, None)]))
        super().__init__(graph)
        self.own: dict[str, View] = {}
        """By the user's names for them."""
        for label, table in self._sources.items():
            view = self.of_type.get(label) or self._wholes.get(label) or self._add_empty(table)
            self._labelled[table["table"].lower()] = self.own[table["table"]] = view

    @cached_property
    def shown(self) -> list[View]:
        return [
            *self.of_type.values(),
            *(view for label, view in self._wholes.items() if label in self._sources),
        ]

    def has_names(self, kind: str) -> bool:
        return bool(self._sources[kind]["name"])

    def copy_of(self, table: str, column: str) -> Callable[[Indices], pa.Array] | None:
        """Reads a database's column that the graph does not hold exactly."""
        data, own = self.graph.source_data.get(table), self._by_name[table]
        if data is None or column not in data.schema.names:
            return None
        cells, rows_of = data.column(column), self._edges_of if own["is_relation"] else self.members
        return lambda rows: cells.take(np.searchsorted(rows_of(own["label"]), rows) if len(rows) else rows)

    def _exact(self, table: str, own: str, column: Column) -> Column:
        """With what a query that was written for the attribute's type cannot mind: digits, order and case."""
        if (data := self.graph.source_data.get(table)) is None:
            return column
        origin, copy = origin_of(data), self.copy_of(table, own)
        stated = origin["columns"][own]
        if origin["engine"] != "sqlite" and re.fullmatch(_EXACT_TYPES, stated["type"] or "", re.S):
            return replace(column, exact=Exact(copy or column.read, stated["type"]))
        if copy and column.attribute is None and data.column(own).type == column.type:
            column = replace(column, read=copy)
        if pa.types.is_large_string(column.type) and "collation" in stated:
            return replace(column, exact=Exact(column.read, collation=stated["collation"]))
        return column

    def _table_name(self, label: str) -> str:
        name = self._sources[label]["table"] if label in self._sources else label
        return name.lower() if name.isascii() and name.isidentifier() and name[0] != "_" else snake(name)

    def _add_empty(self, table: SourceTable) -> View:
        name, taken = unused(self._taken, self._table_name(table["label"])), set[str]()
        cells = {unused(taken, column_name(column, name)): pa.nulls(0) for column in table["columns"]}
        self.tables[name] = view_of(name, pa.table(cells))
        return self.tables[name]

    def _key(self, kind: str) -> Column:
        columns, key = self.of_type[kind].columns.values(), self._key_column(self._sources[kind])
        return next(
            c for c in columns if (c.label == key if key else c.extra and c.read == self.graph.ids.take)
        )

    def _key_column(self, table: SourceTable) -> str | None:
        return table["key"][0] if len(table["key"]) == 1 else None

    def _type_columns(self, kind: str) -> list[Column]:
        taken = set[str]()
        columns = self._own_columns(self._sources[kind], taken)
        for name, cells in (("id", self.graph.ids), ("name", self.graph.names)):
            columns.append(Column(unused(taken, name, f"node_{name}"), cells.take, shown=False, extra=True))
        return columns

    def _relation_columns(self, table: str, parts: Sequence[Relation]) -> list[Column]:
        if self.tables[table].mirrored:
            return super()._relation_columns(table, parts)
        if parts[0].name not in self._sources:
            return self._ids_of_ends()
        taken = set[str]()
        columns = self._own_columns(self._sources[parts[0].name], taken)
        ends = [end for end in self._ids_of_ends() if end.name not in taken]
        return [*columns, *(replace(end, shown=False, extra=True) for end in ends)]

    def _own_columns(self, table: SourceTable, taken: set[str]) -> list[Column]:
        name, columns = self._table_name(table["label"]), []
        for own, attribute in table["columns"].items():
            reference = next((each for each in table["references"] if own in each["columns"]), None)
            if attribute is None:
                read = self._through(table, reference) if reference else self.graph.names.take
                first, rest = Column(unused(taken, column_name(own, name)), read), []
            else:
                first, *rest = self._stored(
                    attribute, own, table["label"], name, taken, of_edges=table["is_relation"]
                )
            first = self._exact(table["table"], own, first)
            columns += [replace(self._referring(first, table, reference), label=own), *rest]
        return columns

    def _referring(self, column: Column, table: SourceTable, reference: Reference | None) -> Column:
        other = reference and self._by_name[reference["table"]]
        if not reference or not other or other["label"] not in self.of_type:
            return column
        if reference["to"] == [self._key_column(other)]:
            column = replace(column, refers=(self.of_type[other["label"]].name,))
        if table["is_relation"] or reference["relation"] not in self._wholes:
            return column
        edges = partial(self._edges_from, table["label"], reference["relation"])
        return replace(column, relation=reference["relation"], edges=edges)

    def _through(self, table: SourceTable, reference: Reference) -> Callable[[Indices], pa.Array]:
        """Reads a foreign key's cells from the rows that its edges lead to."""
        attribute = self._by_name[reference["table"]]["columns"][reference["to"][0]]
        keys = self.graph.names if attribute is None else self.graph.node_attributes[attribute]
        if table["is_relation"]:
            return self._at_end(reference == table["references"][1], keys.take)

        def read(nodes: Indices) -> pa.Array:
            if reference["relation"] not in self._wholes:
                return pa.nulls(len(nodes), keys.type)
            edges = self._edges_from(table["label"], reference["relation"], nodes)
            return pc.if_else(edges >= 0, keys.take(self.graph.targets[np.maximum(edges, 0)]), None)

        return read

    def _edges_from(self, kind: str, relation: str, nodes: Indices) -> Indices:
        if not len(nodes):
            return NO_INDICES
        return self._edge_of_row(kind, relation)[np.searchsorted(self.members(kind), nodes)]

    def _find_edges(self, kind: str, relation: str) -> Indices:
        """For each node of a type, its one edge of the relation, or -1."""
        edges, members = np.concatenate([NO_INDICES, *self._edges(relation, None)]), self.members(kind)
        edges = edges[self.graph.node_types[self.graph.sources[edges]] == self.graph.type_names.index(kind)]
        found = np.full(len(members), -1)
        found[np.searchsorted(members, self.graph.sources[edges])] = edges
        return found
