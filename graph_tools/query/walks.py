"""A walk as a few separate choices, and the program that they make."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any, Literal

from sqlglot import exp

from graphwright.graph_tools.graph.arrays import Direction
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.operations.ways import REVERSE
from graphwright.graph_tools.query.program import Program, call
from graphwright.graph_tools.query.sql.naming import column_name

FIGURES = {
    "links": "degree",
    "reach": "distances",
    "central": "pagerank",
    "broker": "betweenness",
    "triangles": "triangles",
    "pieces": "components",
    "groups": "communities",
}
"""The walks that give each node a figure, and the operation behind each."""
GROUPINGS = ("pieces", "groups")
HEADED = ("direct", "two steps", "every level", "beyond", "peers", "returned", "meeting", "links", "reach")
"""The walks whose direction is to be chosen."""

_RANKED = (
    "SELECT name, value AS {0} FROM input1 QUALIFY RANK() OVER (ORDER BY value {1}) <= {2} ORDER BY 2 {1}"
)
_REACHED = "SELECT source AS id, source_name AS name, COUNT(*) AS value FROM input1 GROUP BY 1, 2"
_ON_A_RING = "SELECT id FROM input1 QUALIFY COUNT(*) OVER (PARTITION BY value) > 1"


@dataclass(frozen=True)
class Test:
    """A condition on one attribute. With several values, "=" asks for any and "!=" for none."""

    attribute: str
    comparison: str
    values: tuple[Any, ...]
    is_date: bool = False

    @property
    def is_on_edges(self) -> bool:
        return self.attribute.startswith(EDGE_PREFIX)

    @property
    def sql(self) -> str:
        column = column_name(self.attribute.removeprefix(EDGE_PREFIX), "edge" if self.is_on_edges else "node")
        column = f"year({column})" if self.is_date and isinstance(self.values[0], int) else column
        listed = ", ".join(exp.convert(value).sql("duckdb") for value in self.values)
        if self.comparison == "contains":
            return f"contains(lower({column}), lower({listed}))"
        if self.comparison == "!=":
            return f"NOT coalesce({column} IN ({listed}), false)"
        return f"{column} IN ({listed})" if self.values[1:] else f"{column} {self.comparison} {listed}"

    def applied(self, nodes: Program) -> Program:
        if self.comparison == "!=":
            return reduce(
                lambda of, value: call("filter", of, self.attribute, "!=", value), self.values, nodes
            )
        each = (call("filter", nodes, self.attribute, self.comparison, value) for value in self.values)
        return reduce(partial(call, "union"), each)


def _passing(nodes: Program, tests: Sequence[Test]) -> Program:
    return reduce(lambda of, test: test.applied(of), tests, nodes)


@dataclass(frozen=True)
class Walk:
    """`direction` leads away from the first of `named` or, without one, from each node of `among`."""

    find: str
    relation: str | None
    direction: Direction
    named: Sequence[Program]
    among: Program
    conditions: Mapping[str, Any] = field(default_factory=dict)
    """Arguments by their names. Each operation gets those that it takes."""
    on_edges: Sequence[Test] = ()
    keep: Sequence[Test] = ()
    """What a node of the answer must pass."""
    form: Literal["list", "count", "exists"] = "list"
    negated: bool = False
    """What is wanted is what the walk from the last of `named`, or else `other`, does not come to."""
    top: int | None = None
    rising: bool = True
    tests: Sequence[tuple[str, Any]] = ()
    """The (comparison, value) tests that a node's figure must pass."""
    other: Walk | None = None
    """A second walk, with conditions of its own, that must come to the same nodes."""

    @property
    def program(self) -> Program:
        if self.find == "route":
            return self._route()
        if self.find in GROUPINGS:
            return self._groups()
        if self._is_figure:
            heading = {"links": "links", "reach": "reached"}.get(self.find, FIGURES[self.find])
            ranked = _RANKED.format(heading, "DESC" if self.rising else "ASC", self.top)
            return self.nodes if self.top is None else call("sql", ranked, self.nodes)
        if self.find == "loop" and self.form != "list":
            return call(self.form, self._rings(limit=1 if self.form == "exists" else None))
        return self.nodes if self.form == "list" else call(self.form, self.nodes)

    @property
    def _is_figure(self) -> bool:
        return self.find in FIGURES and not self.tests

    @property
    def nodes(self) -> Program:
        """The nodes that it comes to or, for one of FIGURES with no tests, each node's figure."""
        if self._is_figure:
            return self._figures()
        found = self._tested() if self.find in FIGURES else _passing(self._found(), self.keep)
        if self.other:
            return call("difference" if self.negated else "intersect", found, self.other.nodes)
        if self.top is None or self.find not in ("peers", "two steps"):
            return found
        return call("most_common", found, self.top if self.top > 1 else None)

    def _apply(self, name: str, **given: Any) -> Program:
        where = " AND ".join(test.sql for test in self.on_edges) or None
        offered = {"relation": self.relation, "direction": self.direction, "where": where}
        offered |= {**self.conditions, **given}
        return call(name, **{p.name: offered.get(p.name) for p in OPERATIONS[name].parameters})

    def _step(self, start: Program, *, back: bool = False) -> Program:
        direction = REVERSE[self.direction] if back else self.direction
        found = _passing(call("neighbors", start, self.relation, direction), self.on_edges)
        return call("difference", found, avoid) if (avoid := self.conditions.get("avoid")) else found

    def _reach(self, start: Program, **given: Any) -> Program:
        return self._apply("reachable", of=start, **given)

    def _rings(self, **given: Any) -> Program:
        return self._apply("cycles", of=self.named[0] if self.named else None, **given)

    def _figures(self) -> Program:
        whose = _passing(
            self.named[0] if self.named and self.find not in GROUPINGS else self.among, self.keep
        )
        if self.find == "links" and self.on_edges:
            return call("tally", self._linked(whose))
        figures = self._apply(FIGURES[self.find], of=whose, detail="full")
        return call("sql", _REACHED, figures) if self.find == "reach" else figures

    def _linked(self, whose: Program) -> Program:
        """Those of the nodes that have an edge that passes."""
        found = self._step(call("nodes"), back=True)
        return found if whose == call("nodes") else call("intersect", found, whose)

    def _tested(self) -> Program:
        whose = _passing(self.among, self.keep)
        if self.find == "triangles" and self.named:
            near = self._step(self.named[0])
            return _passing(call("intersect", near, self._step(near)), self.keep)
        if self.find == "links" and self.on_edges and self.tests[0][1] == 0:
            linked = self._linked(whose)
            return linked if self.tests[0][0] == ">" else call("difference", whose, linked)
        each = (call("filter", self._figures(), None, *test) for test in self.tests)
        return reduce(partial(call, "intersect"), each)

    def _found(self) -> Program:
        if self.find == "weak":
            return self._apply("weak_points")
        if self.find == "cut off":
            return self._apply("cut_off", of=next(iter(self.named), None))
        if self.find == "loop" or not self.named:
            return self._on_rings()
        first, found = self.named[0], self._from(self.named[0])
        if self.named[1:]:
            return self._with_second(found, self.named[1])
        if self.find == "returned":
            return call("difference" if self.negated else "intersect", found, self._step(first, back=True))
        if not self.negated or self.other or self.find == "beyond":
            return found
        if self.find in ("two steps", "peers"):
            return call("difference", found, self._step(first))
        return call("difference", call("difference", self.among, found), first)

    def _from(self, start: Program) -> Program:
        if self.find in ("direct", "returned"):
            return self._step(start)
        if self.find in ("two steps", "peers"):
            return call("difference", self._step(self._step(start), back=self.find == "peers"), start)
        return self._reach(start, **{"min_hops": 2} if self.find == "beyond" else {})

    def _with_second(self, found: Program, second: Program) -> Program:
        if self.find == "meeting":
            ours, theirs = (call("union", end, self._reach(end)) for end in self.named)
            nearest = call("sql", "SELECT id FROM input1 WHERE position = 1", call("intersect", ours, theirs))
            return call("nodes_in", nearest)
        if self.form == "exists":
            return call("intersect", found, second)
        return call("difference" if self.negated else "intersect", found, self._from(second))

    def _on_rings(self) -> Program:
        first = next(iter(self.named), None)
        if self.find == "pairs":
            return call("nodes_in", self._rings(detail="full", hops=2, min_hops=2), "id")
        if self.direction == "both" or any(map(self.conditions.get, ("hops", "through", "in_time"))):
            ring = call("nodes_in", self._rings(detail="full"), "id")
            return call("difference", ring, first) if first else ring
        if first:
            return call(
                "intersect", self._reach(first), self._reach(first, direction=REVERSE[self.direction])
            )
        return call("nodes_in", call("sql", _ON_A_RING, self._apply("components", of=self.among)))

    def _route(self) -> Program:
        ends, cost = {"start": self.named[0], "end": self.named[1]}, self.conditions.get("cost")
        if self.top is not None:
            several = self._apply("paths", **ends, k=self.top or None)
            return several if self.form == "list" else call(self.form, several)
        path = (
            self._apply("weighted_path", **ends, weight=cost)
            if cost
            else self._apply("shortest_path", **ends)
        )
        if self.form == "count":
            return call(
                "sql",
                f"SELECT {'MAX(total) AS total' if cost else 'MAX(position) - 1 AS steps'} FROM input1",
                path,
            )
        return path if self.form == "list" else call("exists", path)

    def _groups(self) -> Program:
        """The largest has the number 1."""
        if self.form == "count":
            sizes = "SELECT COUNT(*) AS size FROM input1 WHERE value = 1"
            return call("sql", sizes, self.nodes) if self.top else call("count", self.nodes)
        members = f"SELECT name FROM input1 WHERE value {'>' if self.negated else '='} 1"
        return call("sql", members, self.nodes) if self.top else self.nodes
