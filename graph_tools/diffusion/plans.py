"""What can be done about a spread: protecting nodes, and closing groups or kinds of contact."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphwright.graph_tools.diffusion.network import Network, network_of
from graphwright.graph_tools.diffusion.timing import Timing
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import is_numbers, spell

_LISTED = 20


@dataclass(frozen=True, eq=False)
class Plan:
    network: Network
    """The contacts that are left after closures."""
    protected: Indices = field(default_factory=NO_INDICES.copy)
    """They neither catch the infection nor pass it on. One that has it already still counts as a case."""
    closes: bool = False

    def protecting(self, nodes: Indices) -> Plan:
        return Plan(self.network, np.union1d(self.protected, nodes), self.closes)


@dataclass(frozen=True, eq=False)
class Contacts:
    """A graph as a spread sees it. Unlike its network, it knows the attributes by which to close things."""

    graph: Graph
    weight: str | None = None
    timing: Timing | None = None

    @cached_property
    def network(self) -> Network:
        return network_of(self.graph, self.weight, self.timing)

    def plan(self, protected: Indices, closures: Sequence[str]) -> Plan:
        whole = Plan(self.network, protected)
        if not closures:
            return whole
        kept = ~closed_by(self.graph, closures)[1]
        return Plan(network_of(self.graph, self.weight, self.timing, kept), protected, True)


def closures_in(close: object) -> list[str]:
    """As `ATTRIBUTE=VALUE`, from one such text, a list of them, or a dictionary."""
    if isinstance(close, Mapping):
        several = (
            (name, value if isinstance(value, list | tuple) else [value]) for name, value in close.items()
        )
        return [f"{name}={spell(value)}" for name, values in several for value in values]
    given = [close] if isinstance(close, str) or not isinstance(close, Iterable) else list(close)
    for each in given:
        if not isinstance(each, str) or not all(part.strip() for part in each.partition("=")):
            raise InputError(
                f"Say what to close as ATTRIBUTE=VALUE, such as ward=B, not {str(each)[:100]!r}."
            )
    return list(map(str, given))


def closed_by(graph: Graph, closures: Iterable[str]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The nodes that lose all their contacts, and all the edges that go."""
    nodes, edges = np.zeros(graph.node_count, bool), np.zeros(graph.edge_count, bool)
    for closure in closures:
        name, _, value = (part.strip() for part in closure.partition("="))
        kind, column = _column(graph, name, value)
        (nodes if kind == "node" else edges)[_matching(column, name, value)] = True
    return nodes, edges | nodes[graph.sources] | nodes[graph.targets]


def _column(graph: Graph, name: str, value: str) -> tuple[str, pa.Array]:
    columns: dict[tuple[str, str], Any] = {
        ("node", own): cells for own, cells in graph.node_attributes.items()
    }
    columns |= {("edge", own): cells for own, cells in graph.edge_attributes.items()}
    columns.setdefault(("node", "type"), graph.type_lists(np.arange(graph.node_count)))
    columns.setdefault(
        ("edge", "relation"), pa.array(graph.relation_names, pa.string()).take(graph.relations)
    )
    for fold in (str, str.casefold):
        found = [(kind, own) for kind, own in columns if fold(name) in (fold(own), fold(f"{kind}.{own}"))]
        if len(found) > 1:
            choices = " or ".join(f"{kind}.{own}" for kind, own in found)
            raise InputError(f"{name!r} could be more than one attribute to close by. Write {choices}.")
        if found:
            return found[0][0], columns[found[0]]
    # A column such as "kind" has been read as the relation or the type, and has lost its own name.
    for key, labels in ((("edge", "relation"), graph.relation_names), (("node", "type"), graph.type_names)):
        if len(labels) > 1 and value.casefold() in map(str.casefold, labels):
            return key[0], columns[key]
    have = {side: _some([own for kind, own in columns if kind == side]) for side in ("node", "edge")}
    raise InputError(
        f"There is no attribute {name[:100]!r} to close by. The nodes have {have['node']}, "
        f"and the edges have {have['edge']}."
    )


def _matching(column: pa.Array, name: str, value: str) -> Indices:
    """Letter case counts only where it tells two values apart."""
    owners = np.arange(len(column))
    if pa.types.is_nested(column.type):
        owners, column = pc.list_parent_indices(column).to_numpy(), column.flatten()
    distinct = pc.unique(column.drop_null())
    texts = [spell(each) for each in distinct.to_pylist()]
    for fold in (str, _number if is_numbers(column) else str.casefold):
        if any(chosen := [fold(text) == fold(value) for text in texts]):
            matches = pc.is_in(column, distinct.filter(pa.array(chosen)))
            return np.asarray(owners[matches.to_numpy(zero_copy_only=False)])
    raise InputError(f"Nothing has the {name} {value[:100]!r}. The values are {_some(sorted(texts))}.")


def _number(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return (", ".join(repr(name[:60]) for name in names[:_LISTED]) or "none") + more
