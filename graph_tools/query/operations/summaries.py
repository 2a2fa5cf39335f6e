"""Operations that count and summarise."""

from __future__ import annotations

import datetime as dt
import math
from decimal import Decimal, localcontext

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.amounts import usable_amounts
from graphwright.graph_tools.graph.arrays import Indices, distinct
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import for_ordering, kind_of, spell
from graphwright.graph_tools.query.operations.attributes import extreme, feature, sort, top
from graphwright.graph_tools.query.operations.base import OF, Operation, Parameter, need_nodes
from graphwright.graph_tools.query.operations.edges import distinct_origins
from graphwright.graph_tools.query.results import Nodes, Result, Values, nodes_behind


def count(graph: Graph, of: Result) -> Values:
    size = len(pc.unique(of.values)) if isinstance(of, Values) else len(of)
    return Values(pa.array([size]), nodes_behind(of))


def exists(graph: Graph, of: Result) -> Values:
    return Values(pa.array([len(of) > 0]), nodes_behind(of))


def tally(graph: Graph, of: Result) -> Values:
    nodes = need_nodes(of)
    if not nodes.links:
        raise ProgramError("There are no links to count here. Use this on a result of neighbors.")
    return Values(
        pa.array(distinct_origins(graph, nodes.members, nodes.links)), nodes, nodes.members, name="count"
    )


def count_paths(graph: Graph, of: Result) -> Values:
    nodes = need_nodes(of)
    if not nodes.links:
        raise ProgramError("There are no paths to count here. Use this on a result of neighbors.")
    counts = _paths_to(graph, nodes, nodes.members)
    if not np.isfinite(counts).all():
        raise ProgramError("There are too many paths to count. Use fewer hops.")
    exact = counts.max(initial=0) < 2**53
    return Values(pa.array(counts.astype(np.int64) if exact else counts), nodes, nodes.members, name="paths")


def _paths_to(graph: Graph, nodes: Nodes | None, wanted: Indices) -> NDArray[np.float64]:
    """Parallel edges are one step, as in `tally`. A node that no hop led to starts one path."""
    ends = distinct(wanted)
    counts = np.zeros(len(ends))
    for link in nodes.links if nodes is not None else ():
        link = link.only(ends)
        pairs = distinct(link.nodes.astype(np.int64) * graph.node_count + link.origins)
        reached, origins = np.divmod(pairs, max(1, graph.node_count))
        before = _paths_to(graph, link.parent, origins)
        counts += np.bincount(np.searchsorted(ends, reached), before, len(ends))
    return np.maximum(counts, 1)[np.searchsorted(ends, wanted)]


def most_common(graph: Graph, of: Nodes | Values, limit: int | None) -> Result:
    if isinstance(of, Nodes):
        counts = tally(graph, of)
        if limit is None:
            return top(graph, counts, None, "descending")
        return sort(graph, counts, None, "descending", limit)
    groups = pc.value_counts(of.values)
    sizes = groups.field("counts").to_numpy()
    keep = limit or int((sizes == sizes.max(initial=0)).sum())
    return _summary(of, groups.field("values").take(np.argsort(-sizes, kind="stable")[:keep]), of.values)


def aggregate(graph: Graph, of: Nodes | Values, function: str) -> Values:
    source = feature(graph, of, "name") if isinstance(of, Nodes) else of
    values = for_ordering(source.values)
    if not len(values):
        return Values(values, source.of)
    if function in ("min", "max"):
        best = extreme(values, function == "max")
        holds = pc.equal(values, best).fill_null(False)
        # Text is given as it was written, as SQL gives it, but an amount such as $980 as its number.
        written = source.values.filter(holds)[:1]
        if (
            kind_of(written) != "text"
            or kind_of(values) == "date"
            or (spell(written[0].as_py()) != spell(best.as_py()) and usable_amounts(source.values) is None)
        ):
            return _summary(source, written, source.values)
        return _summary(source, values.filter(holds)[:1], values)
    if source.edges is not None and source.owners is not None:
        # An edge that was met from both its ends counts once.
        _, first, edges = np.unique(source.edges, return_index=True, return_inverse=True)
        values = values.filter(source.owners == source.owners[first][edges])
    numbers = values.drop_null().to_pylist()
    if pa.types.is_duration(source.values.type):
        span = sum(numbers, dt.timedelta())
        return Values(pa.array([span / len(numbers) if function == "mean" else span]), source.of)
    if kind_of(values) != "number":
        raise ProgramError(
            f"{function} needs numbers, but got {kind_of(values)}. Read a number with feature first."
        )
    with localcontext(prec=76):
        total = math.fsum(numbers) if pa.types.is_floating(values.type) else sum(numbers)
    if function == "mean":
        total = float(total / len(numbers))
    wide = isinstance(total, int) and abs(total) >= 2**63
    return Values(pa.array([Decimal(total) if wide else total]), source.of)


def _summary(source: Values, chosen: pa.Array, values: pa.Array) -> Values:
    """Chosen values, with only the nodes that hold them as evidence."""
    if source.owners is None:
        return Values(chosen, source.of)
    holds = pc.is_in(values, value_set=chosen).to_numpy(zero_copy_only=False)
    return Values(chosen, source.of.only(np.unique(source.owners[holds])))


OPERATIONS = (
    Operation(
        "count", "The number of nodes, rows or different values in a result.", (OF,), count, takes_tables=True
    ),
    Operation("exists", "True if a result holds anything, else False.", (OF,), exists, takes_tables=True),
    Operation(
        "tally",
        "For each node of a result of neighbors, how many nodes of the previous set lead to it.",
        (OF,),
        tally,
    ),
    Operation(
        "count_paths",
        "For each node at the end of several neighbors steps, how many paths through all of them lead to it.",
        (OF,),
        count_paths,
    ),
    Operation(
        "most_common",
        "The most frequent values, or the nodes with the highest tally. "
        "Without a limit, all that tie for first.",
        (OF, Parameter("limit", "count", "How many to keep.", optional=True)),
        most_common,
    ),
    Operation(
        "aggregate",
        "The sum, mean, min or max of the values in a result of feature, degree or tally.",
        (OF, Parameter("function", "choice", "What to compute.", choices=("sum", "mean", "min", "max"))),
        aggregate,
    ),
)
