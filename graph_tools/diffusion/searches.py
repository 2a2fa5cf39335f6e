"""Compiled searches against the direction of a spread. Each takes a network's in-edges."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.diffusion.compiled import STRIDE, kernel, scramble, uniform
from graphwright.graph_tools.diffusion.kernels import Rows, Words
from graphwright.graph_tools.diffusion.network import Floats

_NONE, _ONE = np.uint64(0), np.uint64(1)


@kernel
def _wait(chance: float, hazard: float) -> float:
    """The geometric number of steps at this quantile, where `hazard` is -log(1 - rate)."""
    return max(1.0, float(np.ceil(-math.log1p(-chance) / hazard)))


@kernel
def contact_sets(
    offsets: Rows,
    givers: Rows,
    hazards: Floats,
    ceilings: Floats,
    leaving: float,
    incubation: float,
    horizon: float,
    roots: Rows,
    key: np.uint64,
    members: Rows,
    ends: Rows,
    lead: Floats,
    queue: Rows,
    queued: NDArray[np.bool_],
) -> int:
    """For each root, the nodes that would reach it in time in one random sample. Returns how many fitted.

    `ceilings[n]` bounds the chance that a contact of `n` ever transmits, so most contacts are skipped unseen.
    `lead[n]` is the least time from n's being infectious to the root's being caught, or -1. A node's draws
    are a hash of the sample and the node, so it can be visited again when a quicker way turns up.
    """
    size, used = len(lead), 0
    for number in range(len(roots)):
        if used + size > len(members):
            return number
        root, first = roots[number], used
        sample = scramble(key + np.uint64(number) * STRIDE)
        members[used], queue[0], lead[root] = root, root, 0.0
        used, head, waiting = used + 1, 0, 1
        while waiting:
            node = queue[head]
            head, waiting, queued[node] = (head + 1) % size, waiting - 1, False
            draw = scramble(sample + np.uint64(node) * STRIDE)
            time, ceiling = lead[node], ceilings[node]
            if incubation >= 0 and node != root:
                time += _wait(uniform(draw), incubation) if incubation > 0 else math.inf
            if ceiling <= 0 or time >= horizon:
                continue
            place, end, log_miss = float(offsets[node]) - 1, offsets[node + 1], math.log1p(-ceiling)
            while True:
                draw += STRIDE + STRIDE
                place += _wait(uniform(draw - STRIDE), -log_miss) if ceiling < 1 else 1.0
                if place >= end:
                    break
                giver = givers[int(place)]
                if lead[giver] == 0:
                    continue
                delay = _wait(uniform(draw) * ceiling, hazards[int(place) if len(hazards) > 1 else 0])
                if time + delay > horizon:
                    continue
                if delay > 1 and leaving > 0:
                    own = scramble(sample + np.uint64(giver) * STRIDE) - STRIDE
                    if delay > _wait(uniform(own), leaving):
                        continue
                # With no horizon, any way is as good as the quickest.
                total = time + delay if horizon < math.inf else 0.0
                if lead[giver] < 0:
                    members[used] = giver
                    used += 1
                elif lead[giver] <= total:
                    continue
                lead[giver] = total
                if not queued[giver]:
                    queue[(head + waiting) % size], queued[giver] = giver, True
                    waiting += 1
        for member in range(first, used):
            lead[members[member]] = -1.0
        ends[number] = used
    return len(roots)


@kernel
def threshold_sets(
    offsets: Rows,
    givers: Rows,
    running: Floats,
    beta: float,
    horizon: float,
    roots: Rows,
    key: np.uint64,
    members: Rows,
    ends: Rows,
    seen: NDArray[np.bool_],
) -> int:
    """`contact_sets` for linear threshold: a walk along the one contact that each node heeds.

    `running[e]` is the sum of the shares of the contacts before `e`.
    """
    used = 0
    for number in range(len(roots)):
        if used + len(seen) > len(members):
            return number
        node, first = roots[number], used
        while not seen[node]:
            members[used], seen[node] = node, True
            used += 1
            key += STRIDE
            low, high, chance = np.int64(offsets[node]), np.int64(offsets[node + 1]), uniform(key)
            if low == high or chance >= beta or used - first > horizon:
                break
            wanted = running[low] + chance / beta
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if running[middle] <= wanted else (low, middle)
            node = givers[low]
        for member in range(first, used):
            seen[members[member]] = False
        ends[number] = used
    return len(roots)


@kernel
def hops_to(
    offsets: Rows,
    givers: Rows,
    passable: NDArray[np.bool_],
    ends: Rows,
    hops: NDArray[np.int16],
    work: Words,
    lists: Rows,
) -> None:
    """Writes `hops[node, i]`, the length of the shortest way to `ends[i]`, for 64 ends at once.

    A way may start anywhere, but goes on only through passable nodes. `work` is three rows of zeros,
    and `lists` two rows of room.
    """
    seen, fresh, coming, frontier, following = work[0], work[1], work[2], lists[0], lists[1]
    count, level = len(ends), 0
    for bit in range(count):
        frontier[bit] = ends[bit]
        seen[ends[bit]] = fresh[ends[bit]] = _ONE << np.uint64(bit)
    while count:
        found = 0
        for place in range(count):
            node = frontier[place]
            bits, row = fresh[node], hops[node]
            for bit in range(64):
                row[bit] = np.int16(level) if (bits >> np.uint64(bit)) & _ONE else row[bit]
            if passable[node]:
                for edge in range(offsets[node], offsets[node + 1]):
                    giver = givers[edge]
                    new = bits & ~seen[giver]
                    if new:
                        if not coming[giver]:
                            following[found] = giver
                            found += 1
                        coming[giver] |= new
                        seen[giver] |= new
        for place in range(found):
            node = frontier[place] = following[place]
            fresh[node], coming[node] = coming[node], _NONE
        count, level = found, min(level + 1, 32_000)
