"""Who can infect whom: a graph's edges as contacts."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.diffusion.timing import Schedule, Timing, slots_of, warn_of_unused_times
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.edge_rows import is_listed_both_ways
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import is_numbers

Floats: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Network:
    """Node `n` can infect `targets[offsets[n]:offsets[n + 1]]`. An undirected contact is listed both ways."""

    size: int
    offsets: Indices
    targets: Indices
    weights: Floats | None
    directed: bool
    schedule: Schedule | None = None
    """When each pair meets, if contacts have times. `weights` are then the mean for an interval."""

    @cached_property
    def reverse(self) -> Network:
        """The same contacts, listed at the node that they can infect."""
        if not self.directed:
            return self
        flipped = self.matrix.T.tocsr()
        weights = None if self.weights is None else flipped.data
        return Network(self.size, flipped.indptr, flipped.indices, weights, True)

    @cached_property
    def matrix(self) -> Any:
        """A SciPy CSR array of the weights, in which a row infects a column."""
        from scipy.sparse import csr_array

        weights = np.ones(len(self.targets)) if self.weights is None else self.weights
        return csr_array((weights, self.targets, self.offsets), shape=(self.size, self.size))

    @property
    def sources(self) -> Indices:
        """The infecting end of each contact."""
        return np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.offsets))

    def chances(self, beta: float) -> Floats:
        """Each contact's chance to transmit in one step; one number for all when there are no weights."""
        return chances_of(self.weights, beta)

    def exposure(self, interval: int) -> Any:
        """The weights in the step from this interval, as a SciPy array in which a column infects a row."""
        from scipy.sparse import csr_array

        if self.schedule is None or (now := self.schedule.at(interval)) is None:
            return self.reverse.matrix
        if (now.start, now.stop) not in self._exposures:
            pairs = self.schedule.pairs[now]
            ends = self.targets[pairs], np.searchsorted(self.offsets, pairs, side="right") - 1
            made = csr_array((self.schedule.weights[now], ends), shape=(self.size, self.size))
            # Each has an offset for every node, so a large network's are not kept.
            if self.size * len(self._exposures) > 20_000_000:
                return made
            self._exposures[now.start, now.stop] = made
        return self._exposures[now.start, now.stop]

    @cached_property
    def _exposures(self) -> dict[tuple[int, int], Any]:
        return {}

    def without(self, nodes: Indices) -> Network:
        """With no contact to or from these nodes."""
        gone = np.zeros(self.size, bool)
        gone[nodes] = True
        kept = ~(gone[self.sources] | gone[self.targets])
        offsets = np.append(0, np.cumsum(kept))[self.offsets].astype(np.int32)
        weights = None if self.weights is None else self.weights[kept]
        schedule = self.schedule and self.schedule.only(kept)
        return Network(self.size, offsets, self.targets[kept], weights, self.directed, schedule)

    def flattened(self, power: float) -> Network:
        """With each interval's weights raised to a power below 1, so that a long contact counts for less."""
        if self.weights is None or power == 1:
            return self
        if self.schedule is None:
            return replace(self, weights=self.weights**power)
        schedule = replace(self.schedule, weights=self.schedule.weights**power)
        return replace(self, weights=_mean_weights(schedule, len(self.targets)), schedule=schedule)

    def shares(self, beta: float) -> tuple[Floats, Floats]:
        """Each contact's slice of [0, beta), which a target's contacts divide in proportion to weight."""
        weights = np.ones(len(self.targets)) if self.weights is None else self.weights
        widths = weights / np.bincount(self.targets, weights, self.size)[self.targets]
        order = np.argsort(self.targets, kind="stable")
        starts = np.cumsum(widths[order]) - widths[order]
        low = np.empty(len(order))
        low[order] = starts - starts[np.searchsorted(self.targets[order], self.targets[order])]
        return beta * low, beta * (low + widths)


def chances_of(weights: Floats | None, beta: float) -> Floats:
    if weights is None or beta == 1:
        return np.array([beta], np.float64)
    return np.asarray(-np.expm1(weights * np.log1p(-beta)))


def network_of(
    graph: Graph,
    weight: str | None = None,
    timing: Timing | None = None,
    kept: NDArray[np.bool_] | None = None,
) -> Network:
    """The graph's contacts, weighted by the named edge attribute, or by "weight" if there is one.

    Self-loops and edges of weight 0 do nothing. A pair's meetings add up to one contact, or with `timing`
    to one for each interval. `kept` marks the edges to use, in making a variant of a network that has been
    made before.
    """
    weights = _weights(graph, weight)
    if timing is None and kept is None:
        warn_of_unused_times(graph, weight)
    useful = graph.sources != graph.targets
    edges = graph.sources, graph.relations, graph.targets, graph.edge_attributes
    if graph.directed is None and is_listed_both_ways(*edges):
        useful = graph.sources < graph.targets
    if kept is not None:
        useful &= kept
    if timing is not None:
        slots, shift = slots_of(graph, timing, quiet=kept is not None or timing.until is not None)
        known = slots <= (slots.max() if timing.until is None else timing.until + shift)
        count, useful = int(slots[known].max(initial=0)) + 1, useful & known
    if weights is not None:
        useful &= weights > 0
        weights = weights[useful]
    sources, targets = graph.sources[useful], graph.targets[useful]
    two_way = np.isin(np.flatnonzero(useful), graph.two_way) if len(graph.two_way) else slice(0)
    both = two_way if graph.directed else slice(None)
    sources, targets = np.append(sources, targets[both]), np.append(targets, sources[both])
    weights = None if weights is None else np.append(weights, weights[both])

    pairs = sources.astype(np.int64)
    pairs <<= 32
    pairs |= targets
    del sources, targets
    if timing is not None:
        slots = np.append(slots[useful], slots[useful][both])
        pairs, places = np.unique(pairs, return_inverse=True)
        width = max(1, len(pairs))
        meetings, which = np.unique(slots * width + places, return_inverse=True)
        starts = np.searchsorted(meetings, np.arange(count + 1) * width)
        sums = np.bincount(which, weights).astype(np.float64)
        schedule = Schedule(starts, meetings % width, sums, shift, timing.after)
        return _network(graph, pairs, _mean_weights(schedule, len(pairs)), schedule)
    if weights is None:
        pairs.sort()
    else:
        order = np.argsort(pairs)
        pairs, weights = pairs[order], weights[order]
    first = np.ones(len(pairs), bool)
    first[1:] = pairs[1:] != pairs[:-1]
    if not first.all():
        weights = np.add.reduceat(np.ones(len(pairs)) if weights is None else weights, np.flatnonzero(first))
    return _network(graph, pairs[first], weights, None)


def _network(graph: Graph, pairs: Indices, weights: Floats | None, schedule: Schedule | None) -> Network:
    offsets = np.searchsorted(pairs, np.arange(graph.node_count + 1, dtype=np.int64) << 32).astype(np.int32)
    return Network(graph.node_count, offsets, pairs.astype(np.int32), weights, bool(graph.directed), schedule)


def _mean_weights(schedule: Schedule, pairs: int) -> Floats:
    return np.asarray(np.bincount(schedule.pairs, schedule.weights, pairs) / schedule.slots)


def _weights(graph: Graph, name: str | None) -> Floats | None:
    usual = sorted((key for key in graph.edge_attributes if key.lower() == "weight"), reverse=True)
    if name is None and not usual:
        return None
    name = usual[0] if name is None else name
    if name not in graph.edge_attributes:
        known = ", ".join(map(repr, graph.edge_attributes)) or "none"
        raise InputError(f"The edges have no attribute {name!r} to use as a weight. They have: {known}.")
    column = graph.edge_attributes[name]
    if not is_numbers(column):
        raise InputError(f"The edge attribute {name!r} is the weight, so it must hold only numbers.")
    weights = np.asarray(column.to_numpy(zero_copy_only=False), np.float64)
    wrong = np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))
    if len(wrong):
        source, _, target = graph.triples(wrong[:1])[0]
        value = column[int(wrong[0])].as_py()
        shown = "missing" if value is None else value
        raise InputError(
            f"The edge from {source!r} to {target!r}: its {name!r} is {shown}. "
            "A weight must be a finite number of 0 or more."
        )
    return weights
