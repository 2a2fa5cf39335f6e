"""Where a walk may go: along which edges, which way, and under what conditions."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import Direction, Indices
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import for_ordering, is_list, is_numbers, present
from graphwright.graph_tools.query.operations.base import Parameter, listed, need_nodes, quoted
from graphwright.graph_tools.query.operations.edges import links_from
from graphwright.graph_tools.query.results import Links, Nodes, Read, Result

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Figures = NDArray[np.float64]
Mask = NDArray[np.bool_]
REVERSE: dict[Direction, Direction] = {"out": "in", "in": "out", "both": "both"}

WHERE = Parameter("where", "text", "SQL that each edge must pass, such as amount > 100.", optional=True)
THROUGH = Parameter("through", "text", "SQL that each node between the ends must pass.", optional=True)
AVOID = Parameter("avoid", "result", "Nodes to stay out of.", optional=True)
IN_TIME = Parameter("in_time", "attribute", 'The edges must follow in time, by "edge.X".', optional=True)
EACH = Parameter("each", "choice", "With in_time.", True, "later", ("later", "not_earlier"))
CONDITIONS = (WHERE, THROUGH, AVOID, IN_TIME, EACH)
HOPS = Parameter("hops", "count", "The most edges to follow.", optional=True)
MIN_HOPS = Parameter("min_hops", "count", "The least number of edges.", optional=True)
COST = Parameter("cost", "attribute", 'The number to add up on the way, as "edge.X".', optional=True)
DETAIL = Parameter(
    "detail", "choice", "full gives a row for each node, with ids.", True, "short", ("short", "full")
)


@dataclass(frozen=True, eq=False)
class Way:
    graph: Graph
    relation: str | None
    direction: Direction
    open: Mask | None = None
    """For each edge, whether the conditions allow it."""
    passable: Mask | None = None
    """For each node, whether a walk that has come to it may go on."""
    costs: Figures | None = None
    times: Indices | None = None
    """Each edge's place in time, counted in the direction of the walk."""
    wait: int = 1
    """How many places later the next edge must be."""
    read: tuple[str, ...] = ()
    read_on_nodes: tuple[str, ...] = ()

    def links(self, nodes: Indices) -> Links:
        links = links_from(self.graph, Nodes(nodes), self.relation, self.direction, None)
        return links if self.open is None else links.rows(np.flatnonzero(self.open[links.edges]))

    def between(self, ends: Indices) -> Way:
        """For paths with these ends. A node that cannot be passed is then of no use at all."""
        if self.passable is None:
            return self
        usable = self.passable.copy()
        usable[ends] = True
        return replace(self, open=_both(self.open, _within(self.graph, usable)), passable=None)

    def proof(self, edges: Indices, origins: Indices, nodes: Indices) -> Nodes:
        """The nodes that these edges lead to, with the edges and what was read on the way."""
        reads = (Read(name, nodes) for name in self.read_on_nodes)
        return Nodes(np.unique(nodes), grounds=(Links(edges, origins, nodes, None, self.read), *reads))

    @cached_property
    def arcs(self) -> Links:
        """Every step that can be taken, in the order of the nodes that they start from."""
        links = self.links(np.arange(self.graph.node_count))
        is_sorted = (links.origins[1:] >= links.origins[:-1]).all()
        return links if is_sorted else links.rows(np.argsort(links.origins, kind="stable"))

    @cached_property
    def matrix(self) -> csr_array:
        """An entry for each of `arcs`. Parallel ones are not added up: a search takes the lightest."""
        from scipy.sparse import csr_array

        size, arcs = self.graph.node_count, self.arcs
        offsets = np.searchsorted(arcs.origins, np.arange(size + 1, dtype=np.int32)).astype(np.int32)
        weights = np.ones(len(arcs.edges)) if self.costs is None else self.costs[arcs.edges]
        return csr_array((weights, arcs.nodes, offsets), shape=(size, size))


def way_of(
    graph: Graph,
    relation: str | None,
    direction: Direction,
    cost: str | None = None,
    where: str | None = None,
    through: str | None = None,
    avoid: Result | None = None,
    in_time: str | None = None,
    each: str = "later",
) -> Way:
    """Edges that lack the cost or the time are left out."""
    if relation is not None and relation not in graph.relation_names:
        choices = listed(graph.relation_names, relation)
        raise ProgramError(f"There is no relation {quoted(relation)}. The relations are {choices}.")
    way = Way(graph, relation, direction, wait=int(each == "later"))
    if where is not None or through is not None:
        from graphwright.graph_tools.query.operations.conditions import condition_on

        if where is not None:
            test = condition_on(graph, "edge", where, relation)
            way = replace(way, open=test.passing(graph.edge_count), read=test.attributes)
        if through is not None:
            test = condition_on(graph, "node", through)
            way = replace(way, passable=test.passing(graph.node_count), read_on_nodes=test.attributes)
    if avoid is not None:
        allowed = np.ones(graph.node_count, bool)
        allowed[need_nodes(avoid).members] = False
        way = replace(way, open=_both(way.open, _within(graph, allowed)))
    if cost is not None:
        name, rows, values = _figures(way, cost, "number")
        costs = np.full(graph.edge_count, np.nan)
        costs[rows] = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        if (costs < 0).any():
            raise ProgramError(f"Edges cannot be weighed by {quoted(name)}: some of its values are negative.")
        way = replace(way, costs=costs, open=np.isfinite(costs), read=(*way.read, name))
    if in_time is not None:
        name, rows, values = _figures(way, in_time, "date", "number")
        coded = values.dictionary_encode()
        times = np.zeros(graph.edge_count, np.int64)
        times[rows] = pc.rank(coded.dictionary, tiebreaker="dense").to_numpy()[coded.indices.to_numpy()]
        # Time runs along the edges, so a walk against them goes back in it.
        is_back = direction == "in" and graph.directed is not False
        later = times.max(initial=0) + 1 - times if is_back else times
        way = replace(way, times=later, open=times > 0, read=(*way.read, name))
    return way


def _figures(way: Way, attribute: str, *kinds: str) -> tuple[str, Indices, pa.Array]:
    """The attribute's own name, the open edges that have it, and their values as numbers or moments."""
    graph = way.graph
    name = attribute if attribute in graph.edge_attributes else attribute.removeprefix(EDGE_PREFIX)
    if name in graph.edge_attributes and not is_list(cells := graph.edge_attributes[name]):
        chosen = way.open
        if way.relation is not None and graph.relation_names[1:]:
            chosen = _both(chosen, graph.relations == graph.relation_names.index(way.relation))
        rows = np.arange(graph.edge_count) if chosen is None else np.flatnonzero(chosen)
        places, values = present(cells if chosen is None else cells.take(rows))
        values = for_ordering(values)
        if is_numbers(values) or ("date" in kinds and pa.types.is_temporal(values.type)) or not len(values):
            kept = np.asarray(values.is_valid())
            return name, rows[places[kept]], values.drop_null()
    usable = {a.name for part in graph.schema.relations for a in part.attributes if a.kind in kinds}
    raise ProgramError(
        f"The edges have no {kinds[0]} {quoted(attribute)}. Their {kinds[0]}s are {listed(sorted(usable))}."
    )


def _within(graph: Graph, nodes: Mask) -> Mask:
    return nodes[graph.sources] & nodes[graph.targets]


def _both(first: Mask | None, second: Mask) -> Mask:
    return second if first is None else first & second
