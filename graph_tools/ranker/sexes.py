"""Where a graph records sex, so that "women" and "daughters" can mean it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.interpreter import Interpreter, program_for
from graphwright.graph_tools.query.program import Program, call
from graphwright.graph_tools.query.results import nodes_behind


@dataclass(frozen=True)
class Sex:
    key: str
    """The graph's spelling, normalised."""
    members: Indices
    keep: Callable[[Program], Program]


def sexes_in(graph: Graph, values: Mapping[str, Sequence[tuple[str, str]]]) -> dict[str, Sex]:
    """Both "female" and "male", or neither. They may be an attribute's values, or nodes."""
    found = {}
    for sex in ("female", "male"):
        for key, keep in _ways(graph, values, sex)[:1]:
            found[sex] = Sex(key, nodes_behind(Interpreter(graph).run(keep(call("nodes")))).members, keep)
    return found if len(found) == 2 else {}


def _ways(
    graph: Graph, values: Mapping[str, Sequence[tuple[str, str]]], sex: str
) -> list[tuple[str, Callable[[Program], Program]]]:
    ways: list[tuple[str, Callable[[Program], Program]]] = [
        (key, partial(call, "filter", attribute=attribute, value=value))
        for key in (sex, sex[0])
        for attribute, value in values.get(key, ())
        if attribute.casefold() in ("sex", "gender") or (key == sex and not attribute.startswith(EDGE_PREFIX))
    ]
    for node in graph.name_index.by_name.rows(sex)[:1]:
        for edge in graph.edges_at(node[None], "in")[:1]:
            relation = graph.relation_names[graph.relations[edge]]
            everyone = call("neighbors", program_for(graph, int(node)), relation, "in")
            ways.append((sex, partial(call, "intersect", second=everyone)))
    return ways
