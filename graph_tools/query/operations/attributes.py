"""Operations that read attributes, and choose nodes by them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.readings import ID_NAME
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import COMPARISONS, among, compare, for_ordering, kind_of, present
from graphwright.graph_tools.query.operations.base import OF, Operation, Parameter, listed, need_nodes, quoted
from graphwright.graph_tools.query.results import Nodes, Read, Result, Values

BUILT_IN = ("name", "id", "type")
EDGE_RELATION = EDGE_PREFIX + "relation"


def attribute_names(graph: Graph) -> list[str]:
    on_edges = [EDGE_PREFIX + name for name in graph.edge_attributes]
    return list(dict.fromkeys([*BUILT_IN, *graph.node_attributes, *on_edges]))


def feature(graph: Graph, of: Result, attribute: str) -> Values:
    nodes = need_nodes(of)
    owners, edges = nodes.members, None
    if _on_edges(graph, attribute):
        if not nodes.links:
            raise ProgramError(f"{quoted(attribute)} is on edges: read it from a result of neighbors.")
        name = attribute.removeprefix(EDGE_PREFIX)
        edges = np.concatenate([link.edges for link in nodes.links])
        owners = np.concatenate([link.nodes for link in nodes.links])
        if name in graph.edge_attributes:
            column = graph.edge_attributes[name].take(edges)
            nodes = replace(nodes, links=tuple(replace(x, read=(*x.read, name)) for x in nodes.links))
        else:
            column = pa.array(graph.relation_names).take(graph.relations[edges])
    elif attribute in graph.node_attributes and _fits(graph, nodes, attribute):
        column = graph.node_attributes[attribute].take(owners)
        nodes = replace(nodes, grounds=(*nodes.grounds, Read(attribute, owners)))
    elif attribute == "type":
        column = graph.type_lists(owners)
    elif attribute in BUILT_IN:
        column = (graph.names if attribute == "name" else graph.ids).take(owners)
    else:
        types = graph.types_of(owners) or list(graph.type_names)
        own = [a.name for a in graph.schema.attributes_of(types)]
        choices = [
            name for name in attribute_names(graph) if name in own or name not in graph.node_attributes
        ]
        raise ProgramError(
            f"Nodes of type {listed(types)} have no attribute {quoted(attribute)}. "
            f"The choices are {listed(choices, attribute)}."
        )
    positions, values = present(column)
    return Values(values, nodes, owners[positions], None if edges is None else edges[positions], attribute)


def filter_nodes(
    graph: Graph,
    of: Nodes | Values,
    attribute: str | None,
    comparison: str,
    value: Any,
    value_of: Nodes | Values | None,
) -> Nodes:
    if (value is None) == (value_of is None):
        raise ProgramError("Give exactly one of value and value_of.")
    keys, owners = _keys(graph, of, attribute)
    if (
        comparison in ("=", "!=")
        and type(value) is int
        and kind_of(keys.values) == "text"
        and ID_NAME.search(keys.name)
    ):
        value = str(value)  # The id 007 is not 7.
    passing = _passing(graph, keys.values, "=" if comparison == "!=" else comparison, value, value_of)
    nodes = keys.of
    if keys.edges is not None:
        # The test is on each edge, so edges that fail it are no longer evidence and no longer counted.
        passing = ~passing if comparison == "!=" else passing
        nodes = _only_edges(nodes, keys.edges[passing])
    elif comparison == "!=":
        passing = ~np.isin(owners, owners[passing])
    kept = nodes.only(nodes.members[np.isin(nodes.members, owners[passing])])
    return kept if value_of is None else replace(kept, context=(*kept.context, value_of))


def _passing(
    graph: Graph, values: pa.Array, comparison: str, value: Any, value_of: Nodes | Values | None
) -> NDArray[np.bool_]:
    if value_of is None:
        return compare(values, comparison, value)
    wanted = graph.names.take(value_of.members) if isinstance(value_of, Nodes) else value_of.values
    wanted = pc.unique(wanted)
    if comparison == "=" or not len(wanted):
        return among(values, wanted)
    if len(wanted) > 1:
        raise ProgramError(f"{quoted(comparison)} needs one value, but value_of holds {len(wanted):,}.")
    return compare(values, comparison, wanted[0].as_py())


def sort(graph: Graph, of: Nodes | Values, attribute: str | None, order: str, limit: int | None) -> Nodes:
    keys, owners = _keys(graph, of, attribute)
    values = for_ordering(keys.values)
    ranked = owners[pc.array_sort_indices(values, order=order).to_numpy()[: len(values) - values.null_count]]
    return keys.of.only(_distinct(ranked)[:limit])


def top(graph: Graph, of: Nodes | Values, attribute: str | None, order: str) -> Nodes:
    keys, owners = _keys(graph, of, attribute)
    values = for_ordering(keys.values)
    best = extreme(values, order == "descending")
    return keys.of.only(
        _distinct(owners[pc.equal(values, best).fill_null(False).to_numpy(zero_copy_only=False).astype(bool)])
    )


def extreme(values: pa.Array, largest: bool) -> pa.Scalar:
    ranked = values.cast(pa.int64()) if pa.types.is_duration(values.type) else values
    return (pc.max(ranked) if largest else pc.min(ranked)).cast(values.type)


def _keys(graph: Graph, of: Nodes | Values, attribute: str | None) -> tuple[Values, Indices]:
    """What to compare nodes by: an attribute, or else the values that the result already carries."""
    if isinstance(of, Values) and of.owners is None:
        raise ProgramError("This needs nodes, or values that belong to nodes, but got a summary.")
    if isinstance(of, Nodes) or attribute is not None:
        of = feature(graph, of if isinstance(of, Nodes) else of.of, attribute or "name")
    assert of.owners is not None
    return of, of.owners


def _distinct(nodes: Indices) -> Indices:
    return nodes[np.sort(np.unique(nodes, return_index=True)[1])]


def _on_edges(graph: Graph, attribute: str) -> bool:
    return attribute in (EDGE_RELATION, *(EDGE_PREFIX + name for name in graph.edge_attributes))


def _fits(graph: Graph, nodes: Nodes, attribute: str) -> bool:
    types = graph.types_of(nodes.members)
    return not types or any(a.name == attribute for a in graph.schema.attributes_of(types))


def _only_edges(nodes: Nodes, good: Indices) -> Nodes:
    return replace(
        nodes, links=tuple(link.rows(np.flatnonzero(np.isin(link.edges, good))) for link in nodes.links)
    )


_BY = Parameter(
    "attribute",
    "attribute",
    "Omit it to use the values of a result of feature, degree, tally or count_paths.",
    optional=True,
)
_ORDER = Parameter(
    "order",
    "choice",
    "descending puts the largest or latest first.",
    optional=True,
    default="descending",
    choices=("descending", "ascending"),
)

OPERATIONS = (
    Operation(
        "feature",
        "The values of an attribute for each node of a set. "
        '"edge.X" reads X on the edges that led to the set.',
        (OF, Parameter("attribute", "attribute", "The attribute to read.")),
        feature,
    ),
    Operation(
        "filter",
        "The nodes whose value passes a comparison. "
        "Text ignores case; a date compares with YYYY-MM-DD or a year.",
        (
            OF,
            _BY,
            Parameter(
                "comparison", "choice", "How to compare.", optional=True, default="=", choices=COMPARISONS
            ),
            Parameter("value", "value", "The value to compare with.", optional=True),
            Parameter("value_of", "result", "A result to compare with, in place of value.", optional=True),
        ),
        filter_nodes,
    ),
    Operation(
        "sort",
        "The nodes in order of a value, optionally only the first few. Nodes without the value are dropped.",
        (OF, _BY, _ORDER, Parameter("limit", "count", "How many to keep.", optional=True)),
        sort,
    ),
    Operation(
        "top",
        "The nodes with the largest (descending) or smallest (ascending) value, ties included.",
        (OF, _BY, _ORDER),
        top,
    ),
)
