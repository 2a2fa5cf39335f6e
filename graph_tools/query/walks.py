"""The usual questions about a network, each as the program that answers it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from graphwright.graph_tools.graph.arrays import Direction
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.query.program import Program, call

_MOST_REACH = (
    "SELECT source_name AS name, COUNT(*) AS reached FROM input1 GROUP BY 1 "
    "QUALIFY RANK() OVER (ORDER BY COUNT(*) DESC) <= {} ORDER BY 2 DESC"
)
_MOST_LINKS = (
    "SELECT name, value AS links FROM input1 QUALIFY RANK() OVER (ORDER BY value DESC) <= {} ORDER BY 2 DESC"
)


@dataclass(frozen=True)
class Walk:
    """`direction` leads away from the first of `named` or, without one, from each node of `among`."""

    find: str
    relation: str
    direction: Direction
    named: Sequence[Program]
    among: Program
    keep: Sequence[tuple[str, str]] = ()
    """The (attribute, value) pairs that a node of the answer must have."""
    number: int | None = None
    """The most steps, or how many to list."""
    weight: str | None = None
    counts: bool = False

    @property
    def program(self) -> Program:
        return FINDS[len(self.named)][self.find](self)

    def kept(self, nodes: Program) -> Program:
        for attribute, value in self.keep:
            nodes = call("filter", nodes, attribute, "=", value)
        return nodes

    def given(self, nodes: Program) -> Program:
        return call("count", self.kept(nodes)) if self.counts else self.kept(nodes)

    def near(self, which: int = 0) -> Program:
        return call("neighbors", self.named[which], self.relation, self.direction)

    def far(self, which: int = 0) -> Program:
        return call("reachable", self.named[which], self.relation, self.direction, None, self.number)

    def degrees(self) -> Program:
        return call("degree", self.kept(self.among), self.relation, self.direction)

    def path(self) -> Program:
        return call("shortest_path", *self.named, self.relation, self.direction)

    def lightest(self) -> Program:
        return call(
            "weighted_path", *self.named, f"{EDGE_PREFIX}{self.weight}", self.relation, self.direction
        )


def _most_reach(walk: Walk) -> Program:
    reached = call("distances", walk.kept(walk.among), walk.relation, walk.direction)
    return call("sql", _MOST_REACH.format(walk.number or 1), reached)


FINDS: Sequence[dict[str, Callable[[Walk], Program]]] = (
    {
        "most links": lambda w: call("sql", _MOST_LINKS.format(w.number or 1), w.degrees()),
        "most reach": _most_reach,
        "pieces": lambda w: call("count", call("components", w.among, w.relation)),
        "any loop": lambda w: call("exists", call("cycles", w.relation, 1)),
    },
    {"direct": lambda w: w.given(w.near()), "every level": lambda w: w.given(w.far())},
    {
        "path": Walk.path,
        "number of steps": lambda w: call("sql", "SELECT MAX(position) - 1 AS steps FROM input1", w.path()),
        "best path": Walk.lightest,
        "best total": lambda w: call("sql", "SELECT MAX(total) AS total FROM input1", w.lightest()),
        "is direct": lambda w: call("exists", call("intersect", w.near(), w.named[1])),
        "is reachable": lambda w: call("exists", call("intersect", w.far(), w.named[1])),
        "shared": lambda w: w.given(call("intersect", w.near(), w.near(1))),
        "shared at every level": lambda w: w.given(call("intersect", w.far(), w.far(1))),
    },
)
"""By the number of nodes that the question names."""
