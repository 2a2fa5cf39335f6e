"""The catalog of a graph whose types are only kinds of one thing, as the steps of a pipeline are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.labels import is_marker
from graphwright.graph_tools.graph.schema import Relation
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.sql.catalog import Catalog
from graphwright.graph_tools.query.sql.naming import unused
from graphwright.graph_tools.query.sql.tables import Column, View, counting

_ALL = ""
_MOST_ATTRIBUTES, _MOST_NODES = 15, 1_000_000


def is_of_one_kind(graph: Graph) -> bool:
    """Whether one relation joins all the types, with several at each end, and names tell all nodes apart."""
    ends: dict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
    for relation in graph.schema.relations:
        ends[relation.name][0].add(relation.source)
        ends[relation.name][1].add(relation.target)
    # One `type` column cannot show a node that has several.
    kinds = [kind for kind in graph.schema.types if not (kind.overlaps and is_marker(kind.name))]
    if any(not is_marker(other) for kind in kinds for other in kind.overlaps):
        return False
    mixed = any(min(len(a), len(b)) > 1 and len(a | b) >= len(kinds) for a, b in ends.values())
    small = len(graph.node_attributes) <= _MOST_ATTRIBUTES and graph.node_count <= _MOST_NODES
    return mixed and small and pc.count_distinct(graph.names).as_py() == graph.node_count


class OneTable(Catalog):
    """Models are shown one table with a `type` column. Each type still has its own."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        name, size = unused(self._taken, "node", "all_nodes"), graph.node_count
        self._all = View(name, _ALL, "nodes", size, partial(counting, size), self._all_columns)
        self.tables[name] = self.of_type[_ALL] = self._all

    @cached_property
    def shown(self) -> list[View]:
        return [self._all, *self._wholes.values()]

    def has_names(self, kind: str) -> bool:
        return True

    def _key(self, kind: str) -> Column:
        return Column("name", self.graph.names.take)

    def stays_whole(self, label: str) -> bool:
        return True

    def _all_columns(self) -> list[Column]:
        alike: dict[tuple[str | None, bool], list[Column]] = defaultdict(list)
        for kind in self.graph.type_names:
            for column in self._attribute_columns(kind):
                alike[column.attribute, column.extra].append(column)
        taken = {"id", "name", "type"}
        id_column, *columns = (self.tables["nodes"].columns[name] for name in ("id", "name", "type"))
        for same in alike.values():
            read = partial(_first_filled, [column for column in same if column.type == same[0].type])
            columns.append(replace(same[0], name=unused(taken, same[0].name), read=read))
        return [replace(id_column, shown=False), *columns]

    def _type_columns(self, kind: str) -> list[Column]:
        columns = super()._type_columns(kind)
        return [replace(c, refers=(self._all.name,)) if c.name == "name" else c for c in columns]

    def _relation_columns(self, table: str, parts: Sequence[Relation]) -> list[Column]:
        source, target, *rest = super()._relation_columns(table, parts)
        return [*(replace(end, refers=(self._all.name,)) for end in (source, target)), *rest]


def _first_filled(columns: Sequence[Column], rows: Indices) -> pa.Array:
    """Amounts are read as numbers a type at a time."""
    return pc.coalesce(*(column.read(rows) for column in columns))
