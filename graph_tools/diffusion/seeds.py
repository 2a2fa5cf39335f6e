"""Chooses the nodes that start the widest spread, by greedy cover of reverse-reachable sets."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.diffusion.engine import MAX_STEPS, check_count, start_from, totals, unsigned
from graphwright.graph_tools.diffusion.models import EXPOSED, INFECTED, Dynamics
from graphwright.graph_tools.diffusion.network import Floats, Network
from graphwright.graph_tools.diffusion.samples import reached_in_samples, sets_in_samples
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.stopping import check_stop

DEFAULT_STEPS = 20
# Sampling stops once the seeds cover this many sets each, which leaves a few percent of noise in a seed's
# gain and much less in the choice; or at the limit on members, which bounds memory and time.
_SETS_PER_SEED, _LEAST_SETS = 500, 8_000
_MAX_MEMBERS, _MAX_SETS = 12_000_000, 200_000_000
_CHUNK = 2**18
_POOL = 64
_FEW_NODES, _FEW_CONTACTS = 256, 4_000

_Rows: TypeAlias = NDArray[np.uint32]
_Sampler: TypeAlias = Callable[[_Rows, np.uint64, _Rows, _Rows], int]


@dataclass(frozen=True, eq=False)
class Seeding:
    nodes: Indices
    """In the order chosen, so that the first j are the choice for j."""
    gains: Floats
    """What each adds to those before it, estimated from the sets that chose it."""
    spread: float
    """The mean number of nodes ever reached, seeds included, in fresh runs of the simulator."""
    error: float
    steps: int | None


def choose(
    network: Network, dynamics: Dynamics, k: int, *, steps: int | None = None, runs: int = 512, seed: int = 0
) -> Seeding:
    """With no `steps`, the spread runs to its end, or for `DEFAULT_STEPS` in a model that has none.

    Where nodes can be infected again, the choice counts only what each passes on in its first infection.
    """
    check_count("The number of seeds", k, 1, network.size)
    check_count("The number of runs", runs, 2, 10_000_000)
    check_count("The seed", seed, 0)
    if steps is not None:
        check_count("The number of steps", steps, 1, MAX_STEPS)
    elif not dynamics.ends:
        steps = DEFAULT_STEPS
    if network.schedule is None:
        nodes, gains = _select(network, dynamics, k, steps, np.random.default_rng([seed, 1]))
    else:
        nodes, gains = _select_in_time(network, dynamics, k, steps, seed)
    if _is_small(network) and not (network.schedule or dynamics.outside or dynamics.rules.reinfects):
        reached = reached_in_samples(network, dynamics, nodes, steps, runs, np.random.default_rng(seed))
    else:
        start = start_from(network.size, nodes)
        reached = totals(network, dynamics, start, steps or MAX_STEPS, runs=runs, seed=seed).reached
    return Seeding(nodes, gains, float(reached.mean()), float(reached.std(ddof=1) / math.sqrt(runs)), steps)


def _select(
    network: Network, dynamics: Dynamics, k: int, steps: int | None, random: np.random.Generator
) -> tuple[Indices, Floats]:
    from scipy.sparse import csr_array

    # Most sets hold only their root, and a count of those is enough.
    alone = np.zeros(network.size)
    members: list[_Rows] = []
    lengths = [np.zeros(1, np.int64)]
    wanted, drawn, stored, next_look = max(_LEAST_SETS, _SETS_PER_SEED * k), 0, 0, 0.0
    chunks = reachable_sets(network, dynamics, steps, random)
    while True:
        check_stop()
        found, sizes = next(chunks)
        shared = np.repeat(sizes > 1, sizes)
        alone += np.bincount(found[~shared], minlength=network.size)
        members.append(found[shared])
        lengths.append(sizes[sizes > 1])
        drawn, stored = drawn + len(sizes), stored + len(members[-1])
        full = stored >= _MAX_MEMBERS or drawn >= _MAX_SETS
        if drawn < next_look and not full:
            continue
        ends = np.cumsum(np.concatenate(lengths), dtype=np.int32)
        cells = (np.ones(stored, np.int8), np.concatenate(members).view(np.int32), ends)
        nodes, covered = _cover(csr_array(cells, shape=(len(ends) - 1, network.size)), alone, network, k)
        if full or covered.sum() >= wanted:
            return nodes, covered * network.size / drawn
        next_look = drawn * min(8.0, 1.1 * wanted / covered.sum())


def _select_in_time(
    network: Network, dynamics: Dynamics, k: int, steps: int | None, seed: int
) -> tuple[Indices, Floats]:
    """Reverse sets know nothing of order, so they only propose nodes, and simulations choose among them."""
    proposed = _select(network, dynamics, k, steps, np.random.default_rng([seed, 1]))[0]
    busiest = np.argsort(-network.matrix.sum(axis=1), kind="stable")[: max(_POOL, 2 * k)]
    runs = 512 if network.size <= 10_000 else 64
    chosen, gains = list[int](), list[float]()
    # A gain can only shrink, so one that is stale and not the largest need not be measured again.
    queue = [(-math.inf, int(node), -1) for node in np.union1d(proposed, busiest)]
    while len(chosen) < k:
        loss, node, measured = heapq.heappop(queue)
        if measured == len(chosen):
            chosen.append(node)
            gains.append(-loss)
            continue
        start = start_from(network.size, np.array([*chosen, node]))
        reached = totals(network, dynamics, start, steps or MAX_STEPS, runs=runs, seed=seed + 1).reached
        heapq.heappush(queue, (sum(gains) - float(reached.mean()), node, len(chosen)))
    return np.array(chosen, np.int32), np.maximum(gains, 0)


def _cover(sets: Any, alone: Floats, network: Network, k: int) -> tuple[Indices, Floats]:
    by_node, degrees = sets.tocsc(), np.diff(network.offsets)
    # The fraction breaks ties in favour of more contacts.
    gains = alone + np.diff(by_node.indptr) + degrees / (2 * degrees.max() + 1)
    still_open = np.ones(sets.shape[0], bool)
    nodes, covered = np.empty(k, np.int32), np.empty(k)
    for place in range(k):
        check_stop()
        best = nodes[place] = gains.argmax()
        own = by_node.indices[by_node.indptr[best] : by_node.indptr[best + 1]]
        own = own[still_open[own]]
        covered[place], still_open[own] = alone[best] + len(own), False
        np.subtract.at(gains, sets[own].indices, 1.0)
        gains[best] = -np.inf
    return nodes, covered


def reachable_sets(
    network: Network, dynamics: Dynamics, steps: int | None, random: np.random.Generator
) -> Iterator[tuple[_Rows, NDArray[np.int64]]]:
    """Endless chunks of sets, as members and sizes. Seeds reach a set's root if one of them is in the set.

    The nodes take turns as the root, which is less noisy than drawing it.
    """
    if _is_small(network):
        yield from sets_in_samples(network, dynamics, steps, random)
    sample = _sampler(network.reverse, dynamics, math.inf if steps is None else float(steps))
    turns = np.tile(unsigned(random.permutation(network.size)), 2 + _CHUNK // network.size)
    members, ends = np.empty(4 * _CHUNK + network.size, np.uint32), np.empty(_CHUNK, np.uint32)
    turn = 0
    while True:
        done = sample(turns[turn : turn + _CHUNK], random.integers(2**64, dtype=np.uint64), members, ends)
        turn = (turn + done) % network.size
        yield members[: ends[done - 1]].copy(), np.asarray(np.diff(ends[:done], prepend=0), np.int64)


def _is_small(network: Network) -> bool:
    return network.size <= _FEW_NODES and len(network.targets) <= _FEW_CONTACTS


def _sampler(inward: Network, dynamics: Dynamics, horizon: float) -> _Sampler:
    from graphwright.graph_tools.diffusion import searches

    offsets, givers, beta = unsigned(inward.offsets), unsigned(inward.targets), dynamics.rates["beta"]
    weights = np.ones(len(givers)) if inward.weights is None else inward.weights
    flags = np.zeros(inward.size, bool)
    if dynamics.rules.spread == "threshold":
        takers = inward.sources
        running = np.append(0.0, np.cumsum(weights / np.bincount(takers, weights)[takers]))
        return lambda roots, key, members, ends: searches.threshold_sets(
            offsets, givers, running, beta, horizon, roots, key, members, ends, flags
        )

    leaving = 1.0 if dynamics.rules.spread == "cascade" else dynamics.leaving(INFECTED)
    hazards = _hazard(beta) * (np.ones(1) if inward.weights is None else weights)
    ceilings, linked = np.zeros(inward.size), np.diff(inward.offsets) > 0
    if beta > 0 and linked.any():
        strongest = _hazard(beta) * np.maximum.reduceat(weights, inward.offsets[:-1][linked])
        ceilings[linked] = -np.expm1(-strongest * (1 if leaving >= 1 else horizon))
    # Skipping costs a logarithm, which pays only when it skips several contacts.
    ceilings[ceilings > 0.5] = 1
    incubation = _hazard(dynamics.leaving(EXPOSED)) if dynamics.rules.caught == EXPOSED else -1.0
    fixed = (offsets, givers, hazards, ceilings, _hazard(leaving), incubation, horizon)
    scratch = (np.full(inward.size, -1.0), np.empty(inward.size, np.uint32), flags)
    return lambda roots, key, members, ends: searches.contact_sets(
        *fixed, roots, key, members, ends, *scratch
    )


def _hazard(rate: float) -> float:
    return math.inf if rate >= 1 else -math.log1p(-rate)
