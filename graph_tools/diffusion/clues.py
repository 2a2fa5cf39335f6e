"""What a snapshot shows about each node that could have been an origin."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.diffusion.engine import unsigned
from graphwright.graph_tools.diffusion.network import Floats, Network
from graphwright.graph_tools.graph.arrays import Indices

# Distances are measured to this many of the infected, at most.
_LANDMARKS = 256
_SMOOTHING = (1, 2, 4, 8, 16)
UNREACHED = np.iinfo(np.int16).max

NEARNESS, IS_INFECTED, DEPTH = 0, 1, 2
"""Columns of `Clues.values` that mean something before anything has been learned."""


@dataclass(frozen=True, eq=False)
class Clues:
    candidates: Indices
    groups: Indices
    """Which origin's part of the snapshot each candidate lies in."""
    values: Floats
    """(candidates, clues)."""
    shape: Floats
    """How broken up and how dense the snapshot is, which decides how far each clue can be trusted."""
    links: Any
    """The contacts among the candidates, as a SciPy array."""
    reach: NDArray[np.bool_]
    """(candidates, some of the cases): whether the one has a way to the other in time."""
    own: NDArray[np.bool_]
    """Of the same shape: whether they are in the same part."""

    def expected_hops(self, chances: Floats) -> Floats:
        """Each candidate's mean distance, either way along contacts, from a node drawn by these chances."""
        likeliest = np.argsort(-chances, kind="stable")[:_LANDMARKS]
        hops = hops_between((self.links + self.links.T).tocsr(), np.ones(len(chances), bool), likeliest)
        hops = np.minimum(hops, hops[hops < UNREACHED].max() + 1)
        return np.asarray(np.einsum("ij,j->i", hops, chances[likeliest] / chances[likeliest].sum()))


def clues_of(
    network: Network,
    infected: Indices,
    count: int,
    random: np.random.Generator,
    *,
    recovers: bool,
    steps: int | None = None,
) -> Clues:
    """Where nodes recover, an origin may lie outside the snapshot, so nearby nodes are candidates too."""
    from scipy.sparse.csgraph import connected_components

    nodes = surroundings(network, infected, max(1_500, 6 * len(infected)) if recovers else 0)
    rows = network.matrix[nodes]
    local, strength = rows[:, nodes], np.asarray(rows.sum(axis=1))
    inward = local.T.tocsr() if network.directed else local
    sick = np.arange(len(nodes)) < len(infected)
    landmarks = random.permutation(len(infected))[: max(_LANDMARKS, count)]
    direct = hops_between(inward, np.ones(len(nodes), bool), landmarks)
    inside = hops_between(inward, sick, landmarks) if recovers else direct
    groups = partition(direct, landmarks, count)
    own = groups[:, None] == groups[landmarks]

    nearness, *more = _distance_clues(direct, own, groups)
    more += _distance_clues(inside, own, groups)
    # The chance that a random walk from the node is among the infected after some steps.
    walk, smooth, scale = sick.astype(float), [], 1 / np.maximum(strength, 1e-300)
    for step in range(1, _SMOOTHING[-1] + 1):
        walk = np.minimum(1, scale * (local @ walk))
        if step in _SMOOTHING:
            smooth += [np.log(walk + 0.02), -np.log(1.02 - walk)]
    unit = 1 if network.weights is None or not local.nnz else local.data.mean()
    caught = (local @ sick.astype(float)) / unit
    spared = np.maximum(0, strength / unit - caught)
    contacts = [np.log1p(spared), np.sqrt(spared), spared < 1e-9, caught == 0, np.log1p(caught)]
    contacts += [
        np.log1p(caught + spared),
        sick * np.log1p(spared),
        (inward @ sick.astype(float) == 0) & sick,
    ]
    values = np.column_stack([nearness, sick, smooth.pop(3), *more, *smooth, *contacts])

    pieces = connected_components(local[: len(infected), : len(infected)], directed=False)[0]
    density = caught[sick].sum() / max((caught + spared)[sick].sum(), 1e-300)
    shape = np.array([np.log(max(1, pieces / count)), density])
    return Clues(nodes, groups, values, shape, local, direct <= (steps or UNREACHED - 1), own)


def surroundings(network: Network, infected: Indices, most: int) -> Indices:
    """The infected, then rings of the nodes that could have infected them, best linked first."""
    rings, room = [infected], most - len(infected)
    if room > 0:
        taken = np.zeros(network.size, bool)
        taken[infected] = True
    while room > 0 and len(rings[-1]):
        # SciPy's row indexing would cost more than all the rest of a small ring.
        starts = network.reverse.offsets[rings[-1]]
        sizes = network.reverse.offsets[rings[-1] + 1] - starts
        edges = np.arange(sizes.sum()) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes)
        givers = network.reverse.targets[edges]
        ring, links = np.unique(givers[~taken[givers]], return_counts=True)
        rings.append(ring[np.argsort(-links, kind="stable")[:room]])
        taken[ring] = True
        room -= len(ring)
    return np.concatenate(rings)


def hops_between(inward: Any, passable: NDArray[np.bool_], landmarks: Indices) -> NDArray[np.int16]:
    from graphwright.graph_tools.diffusion.searches import hops_to

    offsets, givers, blocks = unsigned(inward.indptr), unsigned(inward.indices), []
    for first in range(0, len(landmarks), 64):
        ends, hops = (
            unsigned(landmarks[first : first + 64]),
            np.full((len(passable), 64), UNREACHED, np.int16),
        )
        scratch = np.zeros((3, len(passable)), np.uint64), np.empty((2, len(passable)), np.uint32)
        hops_to(offsets, givers, passable, ends, hops, *scratch)
        blocks.append(hops[:, : len(ends)])
    return np.hstack(blocks)


def partition(hops: NDArray[np.int16], landmarks: Indices, count: int) -> Indices:
    """Splits the nodes among `count` centres, by k-medoids on the landmarks."""
    if count == 1:
        return np.zeros(len(hops), np.int64)
    between = hops[landmarks].astype(float) ** 2
    centres: list[int] = []
    # Each centre is placed where it helps the others most, and then placed again twice.
    for turn in range(3 * count):
        others = centres if turn < count else centres[1:]
        nearest = between[others].min(axis=0, initial=np.inf)
        costs = np.minimum(between, nearest).sum(axis=1)
        costs[others] = np.inf
        centres = [*others, int(costs.argmin())]
    parts = between[centres].argmin(axis=0)
    near = np.minimum(hops, hops[hops < UNREACHED].max() + 1)
    groups = np.column_stack([near[:, parts == part].mean(axis=1) for part in range(count)]).argmin(axis=1)
    groups[landmarks] = parts
    return np.asarray(groups)


def _distance_clues(hops: NDArray[np.int16], own: NDArray[np.bool_], groups: Indices) -> list[Floats]:
    """How near each node is to the infected of its own part, measured against the best node there."""
    reached = own & (hops < UNREACHED)
    known = hops * reached
    lengths, total, found = known.astype(np.float32), own.sum(axis=1), reached.sum(axis=1)
    farthest, missed = known.max(axis=1), total - found
    penalty = float(farthest.max()) + 1
    mean = (lengths.sum(axis=1) + missed * penalty) / total
    square = (np.einsum("ij,ij->i", lengths, lengths) + missed * penalty**2) / total

    def excess(values: Floats) -> Floats:
        least = np.full(groups.max() + 1, np.inf)
        np.minimum.at(least, groups, values)
        return np.asarray(values - least[groups])

    eccentricity = excess(farthest.astype(float))
    return [
        -np.log1p(excess(mean)),
        np.log1p(excess(np.sqrt(square))),
        np.log1p(np.sqrt(np.maximum(0, square - mean**2))),
        np.log1p(eccentricity),
        np.minimum(eccentricity, 1),
        np.log1p(excess(missed.astype(float))),
    ]
