"""The graph as one query's database sees it: functions from a row to its values, and tables of edges."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.amounts import usable_amounts
from graphwright.graph_tools.graph.build import INTERNAL_IDS, UNNAMED
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import is_list, kind_of
from graphwright.graph_tools.query.cypher import values as v
from graphwright.graph_tools.query.cypher.values import Kind, Value
from graphwright.graph_tools.query.operations.base import listed, quoted
from graphwright.graph_tools.query.sql.tables import Stream, view_of

SPAN = 1 << 32
"""In the evidence, a match is its row in the store plus this times the number of its use."""


@dataclass
class Use:
    """A place in a pattern, with the attributes that are read on what it matches."""

    kind: Kind
    read: set[str] = field(default_factory=set)
    is_walk: bool = False


@dataclass
class Store:
    graph: Graph
    database: Any
    interrupted: threading.Event
    mentions: Counter[str]
    """How often the query names each variable, and `*`."""
    tracing: bool
    uses: list[Use] = field(default_factory=list)
    _numbers: count[int] = field(default_factory=count)
    _made: dict[Hashable, Any] = field(default_factory=dict)

    def name(self, stem: str = "c") -> str:
        return f"{stem}_{next(self._numbers)}"

    def run(self, sql: str) -> Any:
        """The first value that a statement gives, which for an INSERT is the number of rows."""
        if self.interrupted.is_set():
            raise duckdb.InterruptException
        return self.database.execute(sql).fetchall()[0][0]

    def table(self, select: str) -> str:
        self.run(f"CREATE TEMP TABLE {(name := self.name('t'))} AS {select}")
        return name

    def use(self, kind: Kind, *, is_walk: bool = False) -> int:
        self.uses.append(Use(kind, is_walk=is_walk))
        return len(self.uses) - 1

    def look_up(self, key: Hashable, cells: Callable[[], Any], row: str) -> Value:
        """A function, unlike a join, also works on the items of a list. It reads the store in place."""
        if key not in self._made:
            column = cells()
            column = column if isinstance(column, pa.Array) else pa.array(column)
            kind, name = _kind(column.type), self.name("f")
            self.database.create_function(
                name,
                lambda rows: column.take(rows),
                [self.database.sqltype("INTEGER")],
                self.database.sqltype(kind.sql),
                type="arrow",
                null_handling="special",
            )
            self._made[key] = name, kind
        name, kind = self._made[key]
        return Value(f"{name}({row})", kind)

    def known(self, name: str, kind: Kind) -> str:
        what, names = "label", self.graph.type_names
        if kind == v.EDGE:
            what, names = "relationship type", self.graph.relation_names
        if name not in names:
            raise ProgramError(f"There is no {what} {quoted(name[:100])}. There are {listed(names, name)}.")
        return name

    def has_label(self, of: Value, label: str) -> str:
        graph, _ = self.graph, self.known(label, of.kind)
        if of.kind == v.EDGE:
            return f"({self.type_of(of.sql)} = {v.string(label).sql})"
        return self.look_up(("label", label), lambda: graph.has_type(self._nodes(), label), of.sql).sql

    def labels_of(self, node: str) -> str:
        return self.look_up("labels", lambda: self.graph.type_lists(self._nodes()), node).sql

    def type_of(self, edge: str) -> str:
        code = self.look_up("relations", lambda: self.graph.relations, edge).sql
        return self.look_up(
            "types", lambda: pa.array(self.graph.relation_names, pa.string()), f"{code}::INT"
        ).sql

    def end_of(self, edge: str, end: str) -> str:
        return f"{self.look_up(end, lambda: getattr(self.graph, end), edge).sql}::INTEGER"

    def name_of(self, node: str, column: str = "names") -> str:
        return self.look_up(column, lambda: getattr(self.graph, column), node).sql

    def keys_of(self, of: Value) -> list[str]:
        """The properties that it can have."""
        schema = self.graph.schema
        if of.kind == v.EDGE:
            owners = [r.attributes for r in schema.relations if not of.labels or r.name in of.labels]
            return list(dict.fromkeys(a.name for attributes in owners for a in attributes))
        own = [a.name for a in schema.attributes_of(of.labels or self.graph.type_names)]
        given = ["id"] * (INTERNAL_IDS not in self.graph.notes) + ["name"] * self._has_names
        return list(dict.fromkeys([*given, *own]))

    @cached_property
    def _names(self) -> pa.Array:
        """Null where a database's own id stands in."""
        names, ids = self.graph.names, self.graph.ids
        return pc.if_else(pc.equal(names, ids), None, names) if UNNAMED in self.graph.notes else names

    @property
    def _has_names(self) -> bool:
        return UNNAMED not in self.graph.notes or self._names.null_count < len(self._names)

    def property(self, of: Value, key: str) -> Value:
        graph = self.graph
        if key not in (keys := self.keys_of(of)):
            owner = f"{' or '.join(map(quoted, sorted(of.labels)))} {of.kind.name}".strip()
            hint = f" {INTERNAL_IDS}" * (key == "id" and of.kind == v.NODE)
            raise ProgramError(
                f"No {owner} has the property {quoted(key[:100])}. There are {listed(keys, key)}.{hint}"
            )
        columns = graph.edge_attributes if of.kind == v.EDGE else graph.node_attributes
        if key not in columns:
            own = self.look_up(("own", key), lambda: graph.ids if key == "id" else self._names, of.sql)
            return Value(own.sql, v.STRING, stored=quoted(key))
        for number, use in enumerate(self.uses):
            if use.kind == of.kind and (number == of.use or (of.use is None and use.is_walk)):
                use.read.add(key)
        found = self.look_up((of.kind, key), lambda: self._cells(of.kind, key, columns[key]), of.sql)
        return Value(found.sql, found.kind, stored=quoted(key))

    def _cells(self, kind: Kind, key: str, cells: pa.Array) -> pa.Array:
        """As in SQL, amounts such as `$980` are numbers, and times with a zone are in UTC."""
        owners = self.graph.schema.relations if kind == v.EDGE else self.graph.schema.types
        kinds = {a.kind for owner in owners for a in owner.attributes if a.name == key}
        if kinds == {"number"} and kind_of(cells) == "text" and not is_list(cells):
            return usable_amounts(cells) or cells
        return cells.cast(pa.timestamp(cells.type.unit)) if pa.types.is_timestamp(cells.type) else cells

    def steps(self, relations: frozenset[str], direction: str) -> str:
        """A table (edge, near, far) of the ways to follow these relations. A loop is in it once."""
        if (key := ("steps", relations, direction)) not in self._made:
            graph = self.graph
            chosen = np.array([name in relations for name in graph.relation_names], bool)
            edges = np.flatnonzero(chosen[graph.relations]).astype(np.int32)
            ends = [graph.sources, graph.targets][:: -1 if direction == "in" else 1]
            back = edges if direction == "both" else graph.two_way[chosen[graph.relations[graph.two_way]]]
            back = back[graph.sources[back] != graph.targets[back]]
            columns = [(edges, back), (ends[0][edges], ends[1][back]), (ends[1][edges], ends[0][back])]
            data = pa.table([np.concatenate(c, dtype=np.int32) for c in columns], ["edge", "near", "far"])
            view = view_of("steps", data)
            self.database.register("steps", Stream(view, list(view.columns.values())))
            self._made[key] = self.table("FROM steps")
            self.database.unregister("steps")
        return str(self._made[key])

    def _nodes(self) -> Any:
        return np.arange(self.graph.node_count)


def _kind(kind: pa.DataType) -> Kind:
    if pa.types.is_nested(kind):
        return v.list_of(_kind(kind.value_type))
    tests = {
        v.BOOLEAN: pa.types.is_boolean,
        v.INTEGER: pa.types.is_integer,
        v.FLOAT: pa.types.is_floating,
        v.NUMBER: pa.types.is_decimal,
        v.DATE: pa.types.is_date,
        v.DATETIME: pa.types.is_timestamp,
    }
    return next((found for found, test in tests.items() if test(kind)), v.STRING)
