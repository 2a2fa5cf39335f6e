"""Who reaches whom on a small network, in NumPy alone: compiling a search would take longer."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.diffusion.models import EXPOSED, INFECTED, Dynamics
from graphwright.graph_tools.diffusion.network import Floats, Network
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.stopping import check_stop

_CELLS, _MOST_SAMPLES = 500_000, 4_000
_ROOTS = 32


def sets_in_samples(
    network: Network, dynamics: Dynamics, steps: int | None, random: np.random.Generator
) -> Iterator[tuple[NDArray[np.uint32], NDArray[np.int64]]]:
    """Endless chunks of sets, as members and sizes. A sample fixes every delay, and serves several roots."""
    size, givers, takers = network.size, network.sources, network.targets
    count, turn = min(size, _ROOTS), 0
    samples, turns = min(_MOST_SAMPLES, _CELLS // (len(takers) + size)), random.permutation(size)
    while True:
        roots = turns[(turn + np.arange(samples * count)) % size].reshape(samples, count)
        turn += samples * count
        delays, latency = _delays(network, dynamics, samples, random)
        sample, edge = np.nonzero(np.isfinite(delays))
        tails, heads = sample * size + givers[edge], sample * size + takers[edge]
        # A bit for each root says that the node reaches it.
        own = np.zeros(samples * size, np.uint32)
        own[np.arange(samples)[:, None] * size + roots] = 1 << np.arange(count, dtype=np.uint32)
        if steps is None:
            reach = _closure(own, tails, heads)
        else:
            reach = _within(steps, own, tails, heads, delays[sample, edge], latency.ravel()[heads])
        member = (reach.reshape(samples, 1, size) >> np.arange(count, dtype=np.uint32)[:, None] & 1) > 0
        yield (np.flatnonzero(member) % size).astype(np.uint32), member.sum(axis=2).ravel()


def reached_in_samples(
    network: Network,
    dynamics: Dynamics,
    seeds: Indices,
    steps: int | None,
    runs: int,
    random: np.random.Generator,
) -> NDArray[np.int64]:
    """For each run, how many nodes the seeds reach. It counts first infections, along fixed contacts."""
    size, batch, reached = network.size, _CELLS // (len(network.targets) + network.size), []
    for first in range(0, runs, batch):
        delays, latency = _delays(network, dynamics, min(batch, runs - first), random)
        latency[:, seeds] = 0
        sample, edge = np.nonzero(np.isfinite(delays))
        tails, heads = sample * size + network.sources[edge], sample * size + network.targets[edge]
        caught, delays = np.full(latency.shape, np.inf), delays[sample, edge] + latency.ravel()[tails]
        caught[:, seeds] = 0
        times = caught.ravel()
        while (sooner := (arrivals := times[tails] + delays) < times[heads]).any():
            check_stop()
            np.minimum.at(times, heads[sooner], arrivals[sooner])
        reached.append((caught <= (steps or np.finfo(float).max)).sum(axis=1))
    return np.concatenate(reached)


def _delays(
    network: Network, dynamics: Dynamics, samples: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Steps from a giver's being infectious to each contact's transmitting; and each node's latent period."""

    def waits(chance: Floats | float, count: int) -> Floats:
        with np.errstate(divide="ignore"):
            hazard = np.abs(np.log1p(-np.asarray(chance, np.float64)))
            return np.asarray(np.floor(random.standard_exponential((samples, count)) / hazard) + 1)

    beta, rules, latency = dynamics.rates["beta"], dynamics.rules, np.zeros((samples, network.size))
    if rules.spread == "threshold":
        (low, high), heeds = network.shares(beta), random.random(latency.shape)[:, network.targets]
        return np.where((low <= heeds) & (heeds < high), 1, np.inf), latency
    delays = waits(network.chances(beta), len(network.targets))
    lasts = waits(1.0 if rules.spread == "cascade" else min(1, dynamics.leaving(INFECTED)), network.size)
    delays[delays > lasts[:, network.sources]] = np.inf
    if rules.caught == EXPOSED:
        latency = waits(dynamics.leaving(EXPOSED), network.size)
    return delays, latency


def _closure(own: NDArray[np.uint32], tails: NDArray[np.intp], heads: NDArray[np.intp]) -> NDArray[np.uint32]:
    reach, starts = own.copy(), np.flatnonzero(np.diff(tails, prepend=-1))
    while len(starts):
        check_stop()
        found = np.bitwise_or.reduceat(reach[heads], starts) & ~reach[tails[starts]]
        if not found.any():
            break
        reach[tails[starts]] |= found
    return reach


def _within(
    steps: int,
    own: NDArray[np.uint32],
    tails: NDArray[np.intp],
    heads: NDArray[np.intp],
    delays: Floats,
    latency: Floats,
) -> NDArray[np.uint32]:
    """A root counts once it is caught, but passes the infection on only after its latent period."""
    order = np.argsort(heads, kind="stable")
    tails, heads, delays, onward = tails[order], heads[order], delays[order], (delays + latency)[order]
    starts, reach = np.searchsorted(heads, np.arange(len(own) + 1)), own.copy()
    first = (own[heads] > 0) & (delays <= steps)
    times, nodes, bits = delays[first], tails[first], own[heads[first]]
    while len(times):
        check_stop()
        time, fresh = times.min(), np.zeros_like(own)
        np.bitwise_or.at(fresh, nodes[due := times == time], bits[due])
        fresh &= ~reach
        reach |= fresh
        sizes = np.diff(starts)[changed := np.flatnonzero(fresh)]
        edges = np.arange(sizes.sum()) + np.repeat(starts[changed] - np.cumsum(sizes) + sizes, sizes)
        times = np.append(times, time + onward[edges])
        nodes, bits = np.append(nodes, tails[edges]), np.append(bits, fresh[heads[edges]])
        waiting = (times <= steps) & (bits & ~reach[nodes] > 0)
        times, nodes, bits = times[waiting], nodes[waiting], bits[waiting]
    return reach
