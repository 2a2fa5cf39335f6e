"""One seeded engine for every model. It advances 64 runs with each machine word."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.diffusion.models import EXPOSED, INFECTED, RECOVERED, SUSCEPTIBLE, Dynamics
from graphwright.graph_tools.diffusion.network import Network, chances_of
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices
from graphwright.graph_tools.stopping import check_stop

States: TypeAlias = NDArray[np.int8]
_Words: TypeAlias = NDArray[np.uint64]
_Planes: TypeAlias = dict[int, _Words]
_Spread: TypeAlias = Callable[[int, _Words, _Words, np.uint64, _Words], None]
_Fired: TypeAlias = list[tuple[_Words, Indices]]

MAX_STEPS = 10_000
MAX_BYTES = 2**31
# Runs are batched until a plane has this many words: enough to hide Python, and few enough for the cache.
_PLANE_WORDS = 16_384
# Up to this many, NumPy counts their bits soon enough, and a kernel need not be compiled.
_FEW_WORDS = 2_048


@dataclass(frozen=True, eq=False)
class Outcome:
    """What the runs came to. Step 0 is the start; `at` lists the steps that `counts` and `history` hold."""

    at: tuple[int, ...]
    counts: NDArray[np.int32]
    """(len(at), nodes): in how many runs the node is infected."""
    sizes: NDArray[np.int32]
    """(runs, steps + 1): how many nodes are infected."""
    reached: NDArray[np.int32]
    """(runs,): how many nodes were ever exposed or infected, those at the start included."""
    history: States | None
    """(runs, len(at), nodes): the states."""
    infections: NDArray[np.int32] | None
    """Rows of (run, step, source, target), by run, step and target. The target has changed at `step`."""

    @property
    def probabilities(self) -> NDArray[np.float64]:
        return self.counts / len(self.sizes)


@dataclass(frozen=True, eq=False)
class Totals:
    """What runs came to, in memory that does not grow with runs times steps."""

    reached: NDArray[np.int64]
    """(runs,): how many nodes were ever exposed or infected, those at the start included."""
    ever: NDArray[np.float64]
    """(nodes,): in how many runs the node was."""
    infected: NDArray[np.float64]
    """The number infected at each step until all runs were over, summed over the runs."""

    def __add__(self, other: Totals) -> Totals:
        short, long = sorted((self.infected, other.infected), key=len)
        infected = long + np.pad(short, (0, len(long) - len(short)), "edge")
        return Totals(np.append(self.reached, other.reached), self.ever + other.ever, infected)


def start_from(size: int, infected: Indices) -> States:
    start = np.zeros(size, np.int8)
    start[infected] = INFECTED
    return start


def check_count(name: str, value: object, least: int, most: int | None = None) -> None:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not (whole and least <= int(str(value)) and (most is None or int(str(value)) <= most)):
        allowed = f"of {least:,} or more" if most is None else f"from {least:,} to {most:,}"
        raise InputError(f"{name} must be a whole number {allowed}, not {value!r}.")


def simulate(
    network: Network,
    dynamics: Dynamics,
    start: States,
    steps: int,
    *,
    runs: int = 1,
    seed: int = 0,
    at: Sequence[int] | None = None,
    history: bool = False,
    infections: bool = False,
    since: int = 0,
    protected: Indices = NO_INDICES,
    until_over: bool = False,
) -> Outcome:
    """Runs the model from `start`, which has the shape (nodes,) or, with a row for each run, (runs, nodes).

    Steps are synchronous: a node still transmits in the step in which it recovers, and a newly infected one
    waits a step. `at` chooses the steps to keep for each node (default: all). What is kept never changes
    the runs. Without `history` and `infections`, memory does not grow with runs times nodes.

    `since` is the interval of the start, for contacts that have times. `protected` nodes catch nothing.
    `until_over` is for `reached` and `infections`: it counts no sizes, and ends when nothing can spread.
    """
    start = np.asarray(start)
    runs = len(start) if start.ndim == 2 and runs == 1 else runs
    check_count("The number of steps", steps, 0, MAX_STEPS)
    check_count("The number of runs", runs, 1)
    check_count("The seed", seed, 0)
    kept = tuple(range(steps + 1)) if at is None else tuple(map(int, at))
    _check(network, dynamics, start, steps, runs, kept, history)

    slots = {step: slot for slot, step in enumerate(kept)}
    counts = np.zeros((len(kept), network.size), np.int32)
    sizes, reached = np.zeros((runs, steps + 1), np.int32), np.zeros(runs, np.int32)
    states = np.zeros((runs, len(kept), network.size), np.int8) if history else None
    events = [np.empty((0, 4), np.int32)]
    random, ties = np.random.default_rng(seed).spawn(2)
    fired: _Fired = []
    spread = _spreader(network, dynamics, since, fired if infections else None)
    batch = _batch(network)
    for first in range(0, runs, batch):
        these = slice(first, min(first + batch, runs))
        width = these.stop - first
        planes = _pack(start[these] if start.ndim == 2 else start, width, dynamics)
        planes[SUSCEPTIBLE][:, protected] = 0
        ever = _shown(planes, dynamics)[INFECTED] | planes.get(EXPOSED, np.uint64(0))
        for step in _advance(planes, ever, dynamics, spread, steps, random):
            shown = _shown(planes, dynamics)
            if not until_over:
                sizes[these, step] = _run_sizes(shown[INFECTED])[:width]
            if step in slots:
                counts[slots[step]] += np.bitwise_count(shown[INFECTED]).sum(axis=0, dtype=np.int32)
                if states is not None:
                    for state in shown.keys() - {SUSCEPTIBLE}:
                        states[these, slots[step]] |= run_bits(shown[state])[:width] * np.int8(state)
            if fired:
                events.append(_infections(network, *fired.pop(), first, step, ties))
            if until_over and _is_over(planes, dynamics):
                break
        reached[these] = _run_sizes(ever)[:width]
    rows = np.concatenate(events)
    rows = rows[np.lexsort((rows[:, 3], rows[:, 1], rows[:, 0]))]
    return Outcome(kept, counts, sizes, reached, states, rows if infections else None)


def follow(
    network: Network,
    dynamics: Dynamics,
    origins: Indices,
    steps: int,
    random: np.random.Generator,
    *,
    abandon_above: int,
    since: int = 0,
) -> Iterator[tuple[int, NDArray[np.int64], _Words]]:
    """Runs from each row of origins. Yields the step, each run's size and the plane of the infected.

    A run is emptied once it has more infected nodes than `abandon_above`. It all ends when none can spread.
    """
    runs = np.arange(len(origins))
    planes = _pack(np.zeros(network.size, np.int8), len(runs), dynamics)
    bits = np.uint64(1) << (runs % 64).astype(np.uint64)
    np.bitwise_or.at(planes[INFECTED], (runs[:, None] // 64, origins), bits[:, None])
    planes[SUSCEPTIBLE] ^= planes[INFECTED]
    ever = planes[INFECTED].copy()
    spread = _spreader(network, dynamics, since)
    for step in _advance(planes, ever, dynamics, spread, steps, random):
        infected = _shown(planes, dynamics)[INFECTED]
        sizes = _run_sizes(infected)
        yield step, sizes[: len(runs)], infected
        if sizes.max() > abandon_above:
            for plane in planes.values():
                plane &= run_mask(sizes <= abandon_above)
        if _is_over(planes, dynamics):
            return


def totals(
    network: Network,
    dynamics: Dynamics,
    start: States,
    steps: int,
    *,
    runs: int,
    seed: int,
    since: int = 0,
    protected: Indices = NO_INDICES,
) -> Totals:
    """Like `simulate`, but it need not wait for the last step once the spread is over."""
    random, spread, parts = np.random.default_rng(seed), _spreader(network, dynamics, since), []
    for first in range(0, runs, _batch(network)):
        width = min(_batch(network), runs - first)
        planes = _pack(start[first : first + width] if start.ndim == 2 else start, width, dynamics)
        planes[SUSCEPTIBLE][:, protected] = 0
        ever = _shown(planes, dynamics)[INFECTED] | planes.get(EXPOSED, np.uint64(0))
        infected = []
        for _ in _advance(planes, ever, dynamics, spread, steps, random):
            infected.append(float(np.bitwise_count(_shown(planes, dynamics)[INFECTED]).sum()))
            if _is_over(planes, dynamics):
                break
        nodes = np.bitwise_count(ever).sum(axis=0, dtype=np.float64)
        parts.append(Totals(_run_sizes(ever)[:width], nodes, np.array(infected)))
    return sum(parts[1:], parts[0])


def run_mask(chosen: NDArray[np.bool_]) -> _Words:
    """A column of words that selects the chosen runs in a plane."""
    padded = np.zeros(-(-len(chosen) // 64) * 64, bool)
    padded[: len(chosen)] = chosen
    return np.packbits(padded, bitorder="little").view(np.uint64)[:, None]


def run_bits(plane: _Words) -> NDArray[np.bool_]:
    """A plane as a row for each run."""
    blocks, nodes = plane.shape
    octets = plane[:, :, None].view(np.uint8).transpose(0, 2, 1).reshape(8 * blocks, 1, nodes)
    masks = (1 << np.arange(8, dtype=np.uint8))[:, None]
    return np.asarray((np.ascontiguousarray(octets) & masks) != 0).reshape(64 * blocks, nodes)


def _batch(network: Network) -> int:
    return 64 * max(1, _PLANE_WORDS // max(1, network.size))


def _is_over(planes: _Planes, dynamics: Dynamics) -> bool:
    return not (
        dynamics.outside or any(planes[state].any() for state in (INFECTED, EXPOSED) if state in planes)
    )


def _check(
    network: Network,
    dynamics: Dynamics,
    start: States,
    steps: int,
    runs: int,
    at: Sequence[int],
    history: bool,
) -> None:
    if start.shape not in ((network.size,), (runs, network.size)):
        raise InputError(f"The start has the shape {start.shape}, for {runs} runs on {network.size} nodes.")
    if sum(np.count_nonzero(start == state) for state in dynamics.rules.states) != start.size:
        raise InputError(f"The start holds a state that the {dynamics.model} model does not have.")
    if len(set(at)) < len(at) or not all(0 <= step <= steps for step in at):
        raise InputError(f"The steps to keep must be distinct, and from 0 to {steps}.")
    needed = len(at) * network.size * (4 + runs * history) + 4 * runs * (steps + 2)
    if needed > MAX_BYTES:
        raise InputError(
            f"The results would take {needed / 2**30:,.1f} GB, and the limit is {MAX_BYTES >> 30}. "
            "Ask for fewer runs or steps."
        )


def _advance(
    planes: _Planes,
    ever: _Words,
    dynamics: Dynamics,
    spread: _Spread,
    steps: int,
    random: np.random.Generator,
) -> Iterator[int]:
    """Changes the planes in place, and yields the number of each step once they show it."""
    from graphwright.graph_tools.diffusion import kernels

    rules = dynamics.rules
    keys = random.integers(2**64, size=(steps + 1, 1 + len(rules.moves)), dtype=np.uint64)
    # A later move out of a state is tried only on the nodes that the earlier ones left.
    left, odds = dict.fromkeys(planes, 1.0), []
    for move in rules.moves:
        rate = dynamics.rates[move.rate]
        odds.append(_odds(np.array([rate / max(left[move.before], rate, 1e-300)]))[0])
        left[move.before] -= rate
    yield 0
    for step in range(1, steps + 1):
        check_stop()
        hit = np.zeros_like(ever)
        # A node's threshold lasts for the whole run.
        key = keys[0 if rules.spread == "threshold" else step, 0]
        if dynamics.outside:
            chance, luck = _odds(np.array([dynamics.outside]))[0], random.integers(2**64, dtype=np.uint64)
            kernels.thin(planes[SUSCEPTIBLE], chance, luck, hit)
        spread(step - 1, planes[INFECTED], planes[SUSCEPTIBLE], key, hit)
        arrivals = [(rules.caught, hit)]
        for move, chance, key in zip(rules.moves, odds, keys[step, 1:], strict=True):
            moved = np.empty_like(ever)
            kernels.thin(planes[move.before], chance, key, moved)
            planes[move.before] ^= moved
            arrivals.append((move.after, moved))
        if rules.spread != "contact":
            planes[RECOVERED] |= planes[INFECTED]
            planes[INFECTED].fill(0)
        planes[SUSCEPTIBLE] ^= hit
        ever |= hit
        for state, moved in arrivals:
            planes[state] |= moved
        yield step


def _shown(planes: _Planes, dynamics: Dynamics) -> _Planes:
    if dynamics.rules.spread == "contact":
        return planes
    return {INFECTED: planes[INFECTED] | planes[RECOVERED]}


def _spreader(network: Network, dynamics: Dynamics, since: int, log: _Fired | None = None) -> _Spread:
    """Transmits in the step from an interval, counted from `since`. `log` gets the contacts that fired."""
    from graphwright.graph_tools.diffusion import kernels

    offsets, targets, beta = unsigned(network.offsets), unsigned(network.targets), dynamics.rates["beta"]
    schedule, kernel = network.schedule, cast(Callable[..., None], kernels.transmit)
    if dynamics.rules.spread != "threshold":
        usual = np.arange(network.size, dtype=np.uint32), offsets, targets, _odds(network.chances(beta))
    elif schedule is None:
        kernel, usual = kernels.persuade, (offsets, targets, *network.shares(beta))  # type: ignore[assignment]
    else:
        raise InputError("The lt model weighs all of a node's contacts at once, so it cannot follow times.")
    every: Indices = np.arange(0 if log is None else len(targets))
    timed: dict[int, Any] = {}

    def spread(step: int, givers: _Words, takers: _Words, key: np.uint64, hit: _Words) -> None:
        contacts, places = usual, every
        if schedule is not None and (now := schedule.at(since + step)) is not None:
            if not len(places := schedule.pairs[now]):
                return
            if now.start not in timed:
                sources = np.searchsorted(network.offsets, places, side="right") - 1
                starts = np.flatnonzero(np.diff(sources, prepend=-1, append=-1))
                rows = unsigned(sources[starts[:-1]]), unsigned(starts), targets[places]
                timed[now.start] = (*rows, _odds(chances_of(schedule.weights[now], beta)))
            contacts = timed[now.start]
        fired = np.zeros((len(hit), 0 if log is None else len(places)), np.uint64)
        kernel(*contacts, givers, takers, key, hit, fired)
        if log is not None:
            log.append((fired, places))

    return spread


def unsigned(rows: Indices) -> NDArray[np.uint32]:
    """One type, so that a kernel is compiled once; unsigned, so that no index is tested for sign."""
    return np.require(rows, np.int32, ["C", "W"]).view(np.uint32)


def _odds(chances: NDArray[np.float64]) -> _Words:
    """Chances as fractions of 2**64. Certainty falls short by one part in 2**53."""
    return (np.minimum(chances, 1 - 2.0**-53) * 2.0**64).astype(np.uint64)


def _pack(start: States, runs: int, dynamics: Dynamics) -> _Planes:
    """A plane for each state. The spare bits of the last word are in none of them."""
    blocks, planes = -(-runs // 64), {}
    for state in dynamics.rules.states:
        if start.ndim == 1:
            planes[state] = run_mask(np.ones(runs, bool)) * (start == state)
        else:
            octets = np.zeros((8 * blocks, start.shape[1]), np.uint8)
            for bit in range(8):
                rows = (start[bit::8] == state).view(np.uint8)
                octets[: len(rows)] |= rows * np.uint8(1 << bit)
            by_node = octets.reshape(blocks, 8, start.shape[1]).transpose(0, 2, 1).copy()
            planes[state] = by_node.view(np.uint64).reshape(blocks, start.shape[1])
    return planes


def _run_sizes(plane: _Words) -> NDArray[np.int64]:
    from graphwright.graph_tools.diffusion import kernels

    if plane.size <= _FEW_WORDS:
        bits = np.unpackbits(plane[:, :, None].view(np.uint8), 2, bitorder="little")
        return np.asarray(bits.sum(axis=1, dtype=np.uint16).ravel(), np.int64)
    sizes = np.zeros(64 * len(plane), np.int64)
    kernels.count_runs(plane, sizes)
    return sizes


def _infections(
    network: Network, fired: _Words, places: Indices, first_run: int, step: int, ties: np.random.Generator
) -> NDArray[Any]:
    """One row for each node that was hit. Of several contacts that transmitted, a random one is credited."""
    blocks, edges = np.nonzero(fired)
    which, bits = np.nonzero(np.unpackbits(fired[blocks, edges, None].view(np.uint8), 1, bitorder="little"))
    order = ties.permutation(len(which))
    runs = (first_run + 64 * blocks[which] + bits)[order]
    edges = places[edges[which][order]].astype(np.intp)
    _, chosen = np.unique(runs * network.size + network.targets[edges], return_index=True)
    runs, edges = runs[chosen], edges[chosen]
    sources = np.searchsorted(network.offsets, edges, side="right") - 1
    return np.column_stack([runs, np.full(len(runs), step), sources, network.targets[edges]]).astype(np.int32)
