"""A walk as a few separate choices, and the program that they make."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from graphwright.graph_tools.graph.arrays import Direction
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.program import Program, call

DEPTHS = ("direct", "two steps", "every level")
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

_RANKED = (
    "SELECT name, value AS {0} FROM input1 QUALIFY RANK() OVER (ORDER BY value {1}) <= {2} ORDER BY 2 {1}"
)
_REACHED = "SELECT source AS id, source_name AS name, COUNT(*) AS value FROM input1 GROUP BY 1, 2"
_ON_A_RING = "SELECT id FROM input1 QUALIFY COUNT(*) OVER (PARTITION BY value) > 1"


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
    keep: Sequence[tuple[str, str, str]] = ()
    """The (attribute, comparison, value) tests that a node of the answer must pass."""
    form: Literal["list", "count", "exists"] = "list"
    negated: bool = False
    """The nodes that the walk from the last of `named` does not come to are wanted."""
    top: int | None = None
    rising: bool = True
    tests: Sequence[tuple[str, Any]] = ()
    """The (comparison, value) tests that a node's figure must pass."""

    @property
    def program(self) -> Program:
        if self.find == "route":
            return self._route()
        if self.find in FIGURES:
            return self._figure()
        if self.find == "loop" and self.form != "list":
            return call(self.form, self._rings(limit=1 if self.form == "exists" else None))
        return self.nodes if self.form == "list" else call(self.form, self.nodes)

    @property
    def nodes(self) -> Program:
        """The nodes that it comes to or, for one of FIGURES, each node's figure."""
        if self.find in FIGURES:
            figures = self._apply(FIGURES[self.find], of=self._kept(self._whose()), detail="full")
            return call("sql", _REACHED, figures) if self.find == "reach" else figures
        return self._kept(self._found())

    def _whose(self) -> Program:
        return self.named[0] if self.named and self.find not in GROUPINGS else self.among

    def _apply(self, name: str, **given: Any) -> Program:
        offered = {"relation": self.relation, "direction": self.direction, **self.conditions, **given}
        return call(name, **{p.name: offered.get(p.name) for p in OPERATIONS[name].parameters})

    def _kept(self, nodes: Program) -> Program:
        for test in self.keep:
            nodes = call("filter", nodes, *test)
        return nodes

    def _from(self, start: Program, find: str) -> Program:
        if find == "direct" and not any(map(self.conditions.get, ("where", "avoid"))):
            return self._apply("neighbors", of=start)
        bounds = {"direct": {"hops": 1}, "two steps": {"hops": 2, "min_hops": 2}}.get(find, {})
        return self._apply("reachable", of=start, **bounds)

    def _rings(self, **given: Any) -> Program:
        return self._apply("cycles", of=self.named[0] if self.named else None, **given)

    def _found(self) -> Program:
        first, second = (*self.named, None, None)[:2]
        if self.find == "weak":
            return self._apply("weak_points")
        if self.find == "cut off":
            return self._apply("cut_off", of=first)
        is_bounded = any(map(self.conditions.get, ("hops", "through", "in_time")))
        if first is None and not is_bounded and self.direction != "both":
            return call("nodes_in", call("sql", _ON_A_RING, self._apply("components", of=self.among)))
        if self.find == "loop" or first is None:
            ring = call("nodes_in", self._rings(detail="full"), "id")
            return call("difference", ring, first) if first else ring
        if self.find == "meeting" and second:
            ours, theirs = (call("union", end, self._from(end, "every level")) for end in (first, second))
            nearest = call("sql", "SELECT id FROM input1 WHERE position = 1", call("intersect", ours, theirs))
            return call("nodes_in", nearest)
        found = self._from(first, self.find)
        if second and self.form == "exists":
            return call("intersect", found, second)
        if second:
            return call("difference" if self.negated else "intersect", found, self._from(second, self.find))
        if self.negated and self.find == "two steps":
            return call("difference", found, self._from(first, "direct"))
        return call("difference", call("difference", self.among, found), first) if self.negated else found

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

    def _figure(self) -> Program:
        if self.find in GROUPINGS:
            sizes = "SELECT COUNT(*) AS size FROM input1 WHERE value = 1"
            if self.form == "count":
                return call("sql", sizes, self.nodes) if self.top else call("count", self.nodes)
            if self.top:
                return call(
                    "sql", f"SELECT name FROM input1 WHERE value {'>' if self.negated else '='} 1", self.nodes
                )
            return self.nodes
        if self.tests:
            first, *others = (call("filter", self.nodes, None, *test) for test in self.tests)
            passing = call("intersect", first, *others) if others else first
            return passing if self.form == "list" else call(self.form, passing)
        if self.top is None:
            return self.nodes
        heading = {"links": "links", "reach": "reached"}.get(self.find, FIGURES[self.find])
        return call("sql", _RANKED.format(heading, "DESC" if self.rising else "ASC", self.top), self.nodes)
