"""Set algebra on nodes."""

from __future__ import annotations

import numpy as np

from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.operations.base import Operation, Parameter, need_nodes
from graphwright.graph_tools.query.results import Nodes, Result


def intersect(graph: Graph, first: Result, second: Result) -> Nodes:
    a, b = need_nodes(first), need_nodes(second)
    members = a.members[np.isin(a.members, b.members)]
    a, b = a.only(members), b.only(members)
    # Only one side's last hop is kept for counting, or a restriction would add to every tally.
    links, spare = (a.links, b.links) if a.links else (b.links, ())
    return Nodes(members, links, (*a.grounds, *spare, *b.grounds), a.context + b.context)


def union(graph: Graph, first: Result, second: Result) -> Nodes:
    a, b = need_nodes(first), need_nodes(second)
    members = np.concatenate([a.members, b.members[~np.isin(b.members, a.members)]])
    return Nodes(members, a.links + b.links, a.grounds + b.grounds, a.context + b.context)


def difference(graph: Graph, first: Result, second: Result) -> Nodes:
    a, b = need_nodes(first), need_nodes(second)
    return a.only(a.members[~np.isin(a.members, b.members)])


_TWO_SETS = (
    Parameter("first", "result", "A set of nodes."),
    Parameter("second", "result", "A set of nodes."),
)

OPERATIONS = (
    Operation("intersect", "The nodes that are in both sets.", _TWO_SETS, intersect),
    Operation("union", "The nodes that are in either set.", _TWO_SETS, union),
    Operation("difference", "The nodes of the first set that are not in the second.", _TWO_SETS, difference),
)
