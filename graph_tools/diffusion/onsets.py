"""What the times of the first cases show about each node that could have been an origin."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.diffusion.clues import (
    UNREACHED,
    Clues,
    hops_between,
    partition,
    surroundings,
)
from graphwright.graph_tools.diffusion.engine import run_bits
from graphwright.graph_tools.diffusion.network import Network
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.stopping import check_stop

EARLIEST = 48
"""Later cases say next to nothing about the start."""

_CANDIDATES = 1_500
# In places in the order of the cases: how quickly a case's weight falls.
_SCALES = (1.0, 3.0, 8.0, 24.0)


@dataclass(frozen=True, eq=False)
class Onsets:
    """Cases in the order of their intervals."""

    nodes: Indices
    times: Indices

    @classmethod
    def of(cls, nodes: Indices, times: Indices) -> Onsets:
        order = np.argsort(times, kind="stable")
        return cls(nodes[order], times[order].astype(np.int64))


def clues_in_time(
    network: Network, cases: Onsets, count: int, *, hidden: bool, most: int = EARLIEST
) -> Clues:
    """If cases are `hidden`, nodes that are not in the record are candidates too."""
    most = max(most, count)
    first, times = cases.nodes[:most], cases.times[:most] - cases.times[0]
    nodes = surroundings(network, first, _CANDIDATES if hidden else 0)
    rows = network.matrix[nodes]
    local, strength = rows[:, nodes], np.asarray(rows.sum(axis=1))
    inward, landmarks = local.T.tocsr() if network.directed else local, np.arange(len(first))
    hops = hops_between(inward, np.ones(len(nodes), bool), landmarks)
    groups = partition(hops, landmarks, count)
    own = groups[:, None] == groups[landmarks]
    lengths = np.minimum(hops, hops[hops < UNREACHED].max() + 1).astype(float)
    # Each case's place among those of its own part. Cases in one interval share the mean of their places.
    peers = own[landmarks]
    before = (peers & (times < times[:, None])).sum(axis=1)
    places = before + ((peers & (times == times[:, None])).sum(axis=1) - 1) / 2
    unit = 1 if network.weights is None or not local.nnz else local.data.mean()
    degree, told = np.log1p(strength / unit), np.arange(len(nodes)) < len(first)
    leading, place = np.zeros(len(nodes)), np.zeros(len(nodes))
    leading[landmarks], place[landmarks] = before == 0, np.log1p(before)

    distances, near = [], []
    for scale in _SCALES:
        weights = np.exp(-places / scale)
        mean = (lengths * own) @ weights / (own @ weights)
        distances.append(np.array([mean[groups == group].min() for group in range(count)])[groups] - mean)
        met = local @ np.append(weights, np.zeros(len(nodes) - len(first))) / unit
        further = local @ (met / np.exp(degree)) / unit
        near += [np.log(met + 0.05), np.log(further + 0.02), np.log(met / np.exp(degree) + 0.01)]
    ordinary = np.log1p(times)
    spread = lengths - lengths.mean(axis=1, keepdims=True)
    agreement = spread @ (ordinary - ordinary.mean()) / (np.linalg.norm(spread, axis=1) * ordinary.std() + 1)
    # An origin's contacts had long to be infected, so those that were not count against it.
    spared = np.log1p(np.maximum(0, strength - local @ told.astype(float)) / unit)
    both = np.column_stack([*distances, *near, agreement, degree, spared, degree**2 / 4])
    values = np.column_stack(
        [distances[1], 3 * leading, distances[2], told, place, both, both * leading[:, None]]
    )
    gap = times[min(1, len(times) - 1)]
    shape = np.array([np.log1p(times[min(8, len(times) - 1)]), np.log1p(gap), np.log((before == 0).sum())])
    return Clues(nodes, groups, values, shape, local, hops < UNREACHED, own)


def in_order(network: Network, cases: Onsets, nodes: Indices) -> NDArray[np.bool_]:
    """For each node and each of the first cases, whether timed contacts give it a way there in time."""
    schedule, first, times = network.schedule, cases.nodes[:EARLIEST], cases.times[:EARLIEST]
    if schedule is None:
        return np.ones((len(nodes), 0), bool)
    reach, givers = np.zeros(network.size, np.uint64), network.sources
    for interval in range(int(times[-1]), min(-schedule.shift, int(times[0])) - 1, -1):
        check_stop()
        due = np.flatnonzero(times == interval)
        reach[first[due]] |= np.uint64(1) << due.astype(np.uint64)
        _pass_back(reach, givers, network, schedule.at(interval))
    return run_bits(reach[None, nodes])[: len(first)].T


def in_time(network: Network, infected: Indices, steps: int | None, nodes: Indices) -> NDArray[np.bool_]:
    """The same for a snapshot after `steps`. With no such limit, contacts that repeat come in every order."""
    schedule = network.schedule
    if schedule is None or (steps is None and schedule.after != "stop"):
        return np.ones((len(nodes), 0), bool)
    some = infected[:: -(-len(infected) // EARLIEST)]
    last = steps or schedule.slots - schedule.shift
    reach, givers = np.zeros(network.size, np.uint64), network.sources
    reach[some] = np.uint64(1) << np.arange(len(some), dtype=np.uint64)
    for interval in reversed(range(last)):
        check_stop()
        _pass_back(reach, givers, network, schedule.at(interval))
    return run_bits(reach[None, nodes])[: len(some)].T


def _pass_back(reach: NDArray[np.uint64], givers: Indices, network: Network, now: slice | None) -> None:
    """Each node gets the bits of those that it meets in one step."""
    pairs = slice(None) if now is None or network.schedule is None else network.schedule.pairs[now]
    np.bitwise_or.at(reach, givers[pairs], reach[network.targets[pairs]])
