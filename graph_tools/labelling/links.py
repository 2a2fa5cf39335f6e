"""A task's edges as sparse matrices, and smoothing over them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.labelling.task import HIDDEN, Task
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.stopping import check_stop

Matrix: TypeAlias = NDArray[np.float32]
Mask: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = Any

RESTART = 0.15

_RELATIONS = 8
_FEWEST = 5
"""A relation with fewer edges is not told apart."""
_PAIRS = 20
"""A group's agreement counts for half when it has this many edges between labelled nodes."""
_WEAKEST = 0.03


@dataclass(frozen=True, eq=False)
class Edges:
    """From some nodes, known by their place in a batch, to nodes of the graph."""

    sources: Indices
    targets: Indices
    outgoing: Mask
    relations: Indices
    weights: NDArray[np.float64]


@dataclass(frozen=True)
class Group:
    """The edges of one relation, or of one band of weights, or else all of them."""

    name: str = ""
    relation: int | None = None
    band: tuple[float, float] | None = None

    def has(self, edges: Edges) -> Mask:
        if self.band:
            return (edges.weights > self.band[0]) & (edges.weights <= self.band[1])
        return (
            np.ones(len(edges.sources), bool) if self.relation is None else edges.relations == self.relation
        )


@dataclass(frozen=True, eq=False)
class Rows:
    """Some nodes' links to the nodes of the graph. Repeated pairs count once."""

    either: Sparse
    groups: tuple[Sparse, ...]
    """`either` for each group of edges."""
    ways: tuple[Sparse, ...]
    """Each group's outgoing and incoming links in a directed graph, and otherwise `groups`."""
    spread: Sparse
    """Each link's strength, divided by the root of both ends' degrees so that hubs do not dominate."""

    @property
    def degrees(self) -> Indices:
        return np.asarray(np.diff(self.either.indptr))

    def around(self, node: int) -> Indices:
        return row_of(self.either, node)

    def take(self, rows: Indices) -> Rows:
        taken = {id(matrix): matrix for matrix in (self.either, *self.groups, *self.ways)}
        taken = {key: matrix[rows] for key, matrix in taken.items()}
        groups, ways = (tuple(taken[id(matrix)] for matrix in part) for part in (self.groups, self.ways))
        return Rows(taken[id(self.either)], groups, ways, self.spread[rows])


class Adjacency:
    """Without self-loops, which would show a node its own label.

    A `plain` one ignores the edges' relations and weights.
    """

    def __init__(self, task: Task, *, plain: bool = False) -> None:
        self._size, self._directed = task.graph.node_count, task.directed
        edges = _edges_of(task)
        self.groups = [Group(), *(() if plain else _groups_of(task, edges))]
        self._strengths = _strengths(self.groups[1:], edges, task.labels)
        self._totals = np.asarray(self._strong(edges, self._size).sum(axis=1))
        self.rows = self.rows_of(edges, self._size, new=False)

    @property
    def degrees(self) -> Indices:
        return self.rows.degrees

    def around(self, node: int) -> Indices:
        return self.rows.around(node)

    def rows_of(self, edges: Edges, count: int, *, new: bool = True) -> Rows:
        def matrix(kept: Mask) -> Sparse:
            ends = (edges.sources[kept], edges.targets[kept])
            marks = sparse.csr_array((np.ones(len(ends[0]), bool), ends), shape=(count, self._size))
            return marks.astype(np.float32)

        members = [group.has(edges) for group in self.groups]
        ways = groups = tuple(map(matrix, members))
        if self._directed:
            ways = tuple(matrix(kept & (edges.outgoing == out)) for kept in members for out in (True, False))
        spread = self._strong(edges, count) if len(groups) > 1 else groups[0].copy()
        own = np.repeat(spread.sum(axis=1), np.diff(spread.indptr))
        spread.data /= np.sqrt(own * (self._totals[spread.indices] + new * spread.data))
        return Rows(groups[0], groups, ways, spread)

    def smooth(self, values: Matrix, restart: float = RESTART, rounds: int = 10) -> Matrix:
        """Personalised PageRank of each column."""
        kept, step, smoothed = restart * values, self.rows.spread * np.float32(1 - restart), values
        for _ in range(rounds):
            check_stop()
            smoothed = step @ smoothed
            smoothed += kept
        return smoothed

    @cached_property
    def way_names(self) -> list[str]:
        """Such as `outgoing "cites" links`."""
        sides = ("outgoing ", "incoming ") if self._directed else ("",)
        return [side + (group.name or "links") for group in self.groups for side in sides]

    def _strong(self, edges: Edges, count: int) -> Sparse:
        """A pair with several edges has their mean strength."""
        strength = np.ones(len(edges.sources), np.float32)
        for group, factor in zip(self.groups[1:], self._strengths, strict=True):
            strength[group.has(edges)] *= factor
        ends, shape = (edges.sources, edges.targets), (count, self._size)
        total = sparse.csr_array((strength, ends), shape=shape)
        total.data /= sparse.csr_array((np.ones_like(strength), ends), shape=shape).data
        return total


def _edges_of(task: Task) -> Edges:
    """Every edge, as seen from each of its ends."""
    graph = task.graph
    apart = np.flatnonzero(graph.sources != graph.targets)
    sources, targets = graph.sources[apart], graph.targets[apart]
    weights = (
        np.broadcast_to(np.nan, 2 * len(apart)) if task.weights is None else np.tile(task.weights[apart], 2)
    )
    return Edges(
        np.concatenate([sources, targets]),
        np.concatenate([targets, sources]),
        np.repeat([True, False], len(apart)),
        np.tile(graph.relations[apart], 2),
        weights,
    )


def _groups_of(task: Task, edges: Edges) -> list[Group]:
    """The commonest relations among the nodes to label, and up to three bands of weight."""
    names, groups = task.graph.relation_names, []
    counts = np.bincount(edges.relations[task.wanted[edges.sources]], minlength=len(names))
    if len(names) > 1:
        commonest = np.argsort(-counts, kind="stable")[:_RELATIONS].tolist()
        groups = [Group(f"{quoted(names[at])} links", at) for at in commonest if counts[at] >= 2 * _FEWEST]
    weights = edges.weights[np.isfinite(edges.weights)]
    if len(weights) and weights.min() < weights.max():
        cuts = set(np.quantile(weights, [1 / 3, 2 / 3], method="lower").tolist()) - {weights.max()}
        cuts = cuts or {weights[weights < weights.max()].max()}
        if weights.min() < 0 < weights.max():
            cuts = {0.0, max(0.0, *cuts)}
        bounds = [-np.inf, *sorted(cuts), np.inf]
        for low, high in pairwise(bounds):
            words = [f"over {low:.4g}"] * bool(low > -np.inf) + [f"up to {high:.4g}"] * bool(high < np.inf)
            groups.append(Group(f"links of weight {' and '.join(words)}", band=(low, high)))
    return groups


def _strengths(groups: list[Group], edges: Edges, labels: Indices) -> list[float]:
    """How much smoothing follows each group: less, the less often it joins like labels beyond chance."""
    if not groups:
        return []
    first, second = labels[edges.sources], labels[edges.targets]
    both, found = (first != HIDDEN) & (second != HIDDEN), []
    for group in groups:
        kept = both & group.has(edges)
        count = max(int(kept.sum()), 1)
        chance = ((np.bincount(first[kept]) / count) ** 2).sum()
        excess = ((first[kept] == second[kept]).sum() / count - chance) / max(1 - chance, 1e-9)
        found.append((max(excess, 0.0), kept.sum() / (kept.sum() + 2 * _PAIRS)))
    best = max(0.1, *(excess * support for excess, support in found))
    return [max(_WEAKEST, support * min(excess / best, 1) + 1 - support) for excess, support in found]


def row_of(matrix: Sparse, node: int) -> Indices:
    return np.asarray(matrix.indices[matrix.indptr[node] : matrix.indptr[node + 1]])


def gathered(links: Sparse, values: NDArray[Any]) -> Matrix:
    """`links @ values`. For a few rows, only the values that they touch are converted to single precision."""
    if values.dtype == np.float32:
        return np.asarray(links @ values)
    used, places = np.unique(links.indices, return_inverse=True)
    narrow = sparse.csr_array((links.data, places, links.indptr), shape=(links.shape[0], len(used)))
    return np.asarray(narrow @ values[used].astype(np.float32))


def unit(rows: Matrix) -> Matrix:
    """Rows of length one. A row of zeros, or of rounding errors, comes out as zeros."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(np.divide(rows, lengths, out=np.zeros_like(rows), where=lengths > 1e-6))


def one_hot(labels: Indices, classes: int) -> Matrix:
    """A row of zeros for a hidden label."""
    return np.asarray(labels[:, None] == np.arange(classes), dtype=np.float32)
