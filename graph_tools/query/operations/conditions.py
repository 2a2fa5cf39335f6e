"""Which edges or nodes pass a condition. It is SQL, and runs where any query does."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sqlglot import exp

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.amounts import usable_amounts
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.texts import is_text
from graphwright.graph_tools.query.sql.catalogs import catalog_of
from graphwright.graph_tools.query.sql.checking import checked, parse_query, written
from graphwright.graph_tools.query.sql.engine import execute
from graphwright.graph_tools.query.sql.meanings import by_meaning
from graphwright.graph_tools.query.sql.naming import column_name, snake, unused
from graphwright.graph_tools.query.sql.rows import take_unsigned
from graphwright.graph_tools.query.sql.tables import Column, View, counting

Holder = Literal["edge", "node"]


@dataclass(frozen=True)
class Condition:
    query: exp.Query
    views: Mapping[str, View]
    own: View
    """The edges, or the nodes, that it is asked of."""

    @property
    def columns(self) -> list[Column]:
        named = {column.name.lower() for column in self.query.find_all(exp.Column)}
        return [column for name, column in self.own.columns.items() if name in named]

    @property
    def attributes(self) -> tuple[str, ...]:
        return tuple(column.attribute for column in self.columns if column.attribute)

    def passing(self, size: int) -> NDArray[np.bool_]:
        """As in SQL, a missing value passes nothing."""
        numbers = {self.own.name: Column("_row", lambda rows: pa.array(rows.astype(np.int32)))}
        data, _ = execute(by_meaning(self.query.copy(), self.views), self.views, numbers)
        found = np.zeros(size, bool)
        found[pc.list_flatten(data.column(0)).to_numpy()] = True
        return found


def condition_on(graph: Graph, holder: Holder, text: str, relation: str | None = None) -> Condition:
    query = parse_query(f"SELECT list({holder}._row) FROM each_{holder} AS {holder} WHERE {text}")
    if not isinstance(query, exp.Select) or sum(map(bool, query.args.values())) != 3:
        raise ProgramError(f"A condition is one expression about the {holder}, such as amount > 100.")
    written(query)
    own = _edges(graph, relation) if holder == "edge" else _nodes(graph)
    return Condition(query, checked(query, catalog_of(graph), {own.name: own}), own)


def _edges(graph: Graph, relation: str | None) -> View:
    def chunks() -> Iterator[Indices]:
        for rows in counting(graph.edge_count):
            yield rows if relation is None else rows[graph.relations[rows] == code]

    def at(ends: Indices, cells: pa.Array) -> Callable[[Indices], pa.Array]:
        return lambda rows: cells.take(ends[rows])

    code = graph.relation_names.index(relation) if relation else None
    columns = [Column("relation", at(graph.relations, pa.array(graph.relation_names, pa.large_string())))]
    for name, ends in (("source", graph.sources), ("target", graph.targets)):
        columns += [Column(name, at(ends, graph.ids)), Column(f"{name}_name", at(ends, graph.names))]
    parts = [part for part in graph.schema.relations if relation in (None, part.name)]
    numeric = {a.name for part in parts for a in part.attributes if a.kind == "number"}
    columns += _stored(graph.edge_attributes, numeric, snake(relation or "edge"), columns)
    return View("each_edge", "edges", "edges", sum(part.count for part in parts), chunks, lambda: columns)


def _nodes(graph: Graph) -> View:
    kinds = pa.array(graph.type_names, pa.large_string())
    columns = [Column("id", graph.ids.take), Column("name", graph.names.take)]
    columns += [Column("type", lambda rows: kinds.take(graph.node_types[rows]))]
    columns += [Column("types", graph.type_lists)]
    numeric = {a.name for kind in graph.schema.types for a in kind.attributes if a.kind == "number"}
    columns += _stored(graph.node_attributes, numeric, "node", columns)
    size = graph.node_count
    return View("each_node", "nodes", "nodes", size, partial(counting, size), lambda: columns)


def _stored(
    cells: Mapping[str, pa.Array], numeric: set[str], table: str, given: list[Column]
) -> list[Column]:
    """Amounts such as `$980` are numbers, as they are in the graph's own tables."""

    @cache
    def whole(name: str) -> pa.Array:
        amounts = usable_amounts(cells[name]) if name in numeric and is_text(cells[name].type) else None
        return cells[name] if amounts is None else amounts

    def read(name: str, rows: Indices) -> pa.Array:
        return take_unsigned(whole(name), rows)

    taken = {column.name for column in given}
    wishes = {name: column_name(name, table) for name in cells}
    return [
        Column(unused(taken, wish, f"{table}_{wish}"), partial(read, name), attribute=name)
        for name, wish in wishes.items()
    ]
