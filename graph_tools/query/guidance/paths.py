"""How the tables join."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from graphwright.graph_tools.query.sql.catalog import Catalog
from graphwright.graph_tools.query.sql.tables import Column, View


@dataclass(frozen=True)
class Hop:
    """`near` of the table `start` equals `far` of the table `end`."""

    start: str
    near: str
    end: str
    far: str

    def __str__(self) -> str:
        return f"{self.start}.{self.near} = {self.end}.{self.far}"


class JoinPaths:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        keys = [(catalog.key_of(view.name).name.lower(), view.name) for view in catalog.of_type.values()]
        self._keyed: dict[str, list[str]] = defaultdict(list)
        for key, table in keys:
            if key not in ("id", "name", "code"):
                self._keyed[key].append(table)
        self._hops: dict[str, list[Hop]] = defaultdict(list)
        for view in catalog.shown:
            for hop in self._references(view):
                self._hops[hop.start].append(hop)
                self._hops[hop.end].append(Hop(hop.end, hop.far, hop.start, hop.near))

    def domain(self, view: View, column: Column) -> set[str]:
        """The tables whose keys a column holds. Two columns can be joined if they share one."""
        tables = set(self._referred(view, column))
        if view.label in self._catalog.of_type and column is self._catalog.key_of(view.name):
            tables.add(view.name)
        return tables | {other for table in tables for other in self._catalog.key_of(table).refers}

    def hops(self, table: str) -> list[Hop]:
        return self._hops.get(table) or list(self._references(self._catalog.tables[table]))

    def outwards(self, starts: Collection[str]) -> Iterator[list[Hop]]:
        """A shortest path to each other table that can be reached, nearest first."""
        seen, entered = set(starts), set[tuple[str, str]]()
        queue: deque[tuple[str, list[Hop]]] = deque((start, []) for start in starts)
        while queue:
            table, path = queue.popleft()
            for hop in self.hops(table):
                if path and hop.near == path[-1].far and self.is_mixed(table, hop.near):
                    continue
                way_in = (hop.end, hop.far if self.is_mixed(hop.end, hop.far) else "")
                if hop.end not in starts and way_in not in entered:
                    entered.add(way_in)
                    queue.append((hop.end, [*path, hop]))
                if hop.end not in seen:
                    seen.add(hop.end)
                    yield [*path, hop]

    def is_mixed(self, table: str, column: str) -> bool:
        """It refers to several types. Each cell is of one of them, so it never joins one to another."""
        return len(self._catalog.tables[table].columns[column.lower()].refers) > 1

    def path(self, starts: Collection[str], end: str) -> list[Hop] | None:
        return next((path for path in self.outwards(starts) if path[-1].end == end), None)

    def _references(self, view: View) -> Iterator[Hop]:
        for column in view.shown:
            for table in self._referred(view, column):
                yield Hop(view.name, column.name, table, self._catalog.key_of(table).name)

    def _referred(self, view: View, column: Column) -> tuple[str, ...]:
        """An attribute that is named after another type's key refers to it, even with no edge."""
        others = self._keyed.get(column.name.lower(), []) if column.attribute else []
        return column.refers or (() if view.name in others else tuple(others))
