"""The engine's inner loops. A plane has a word for each node, and each of its 64 bits belongs to one run."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.diffusion.compiled import STRIDE, kernel, scramble, uniform
from graphwright.graph_tools.diffusion.network import Floats

Words: TypeAlias = NDArray[np.uint64]
Rows: TypeAlias = NDArray[np.uint32]

_NONE, _ONE, _TOP = np.uint64(0), np.uint64(1), np.uint64(63)


@kernel
def _toss(bits: np.uint64, odds: np.uint64, key: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Keeps each set bit with the chance odds / 2**64, and returns the next key too.

    Every bit compares a random number of its own with the odds, one binary digit at a time. Each digit
    settles half of the open comparisons, so about eight random words serve all 64 runs.
    """
    kept = _NONE
    while bits:
        # Four digits between tests: a mispredicted branch costs more than a wasted word.
        for _ in range(4):
            key += STRIDE
            settled = bits & scramble(key)
            kept |= settled & (_NONE - (odds >> _TOP))
            bits ^= settled
            odds <<= _ONE
    return kept, key


@kernel
def thin(plane: Words, odds: np.uint64, key: np.uint64, kept: Words) -> None:
    for block in range(plane.shape[0]):
        for node in range(plane.shape[1]):
            kept[block, node], key = _toss(plane[block, node], odds, key)


@kernel
def transmit(
    nodes: Rows,
    offsets: Rows,
    targets: Rows,
    odds: Words,
    givers: Words,
    takers: Words,
    key: np.uint64,
    hit: Words,
    fired: Words,
) -> None:
    """Marks in `hit` the takers that a giver reaches, and the contacts in `fired` unless that is empty.

    The contacts of `nodes[n]` are `offsets[n]` to `offsets[n + 1]`.
    """
    weighted, recording = len(odds) > 1, fired.size > 0
    for block in range(givers.shape[0]):
        for row in range(len(nodes)):
            giving = givers[block, nodes[row]]
            if not giving:
                continue
            for edge in range(offsets[row], offsets[row + 1]):
                target = targets[edge]
                passed, key = _toss(giving & takers[block, target], odds[edge] if weighted else odds[0], key)
                hit[block, target] |= passed
                if recording:
                    fired[block, edge] = passed


@kernel
def persuade(
    offsets: Rows,
    targets: Rows,
    low: Floats,
    high: Floats,
    givers: Words,
    takers: Words,
    key: np.uint64,
    hit: Words,
    fired: Words,
) -> None:
    """`transmit` for linear threshold, in its equivalent form: each node heeds one contact, chosen by weight.

    The choice is a hash of the key, the node and the run, so it takes no memory.
    """
    size, recording = givers.shape[1], fired.size > 0
    for block in range(givers.shape[0]):
        for node in range(size):
            giving = givers[block, node]
            if not giving:
                continue
            for edge in range(offsets[node], offsets[node + 1]):
                target = targets[edge]
                bits, passed = giving & takers[block, target], _NONE
                own = scramble(key + np.uint64(block * size + target) * STRIDE)
                while bits:
                    bit = bits & (_NONE - bits)
                    bits ^= bit
                    if low[edge] <= uniform(own + scramble(bit)) < high[edge]:
                        passed |= bit
                hit[block, target] |= passed
                if recording:
                    fired[block, edge] = passed


@kernel
def count_runs(plane: Words, counts: NDArray[np.int64]) -> None:
    """Adds the number of nodes that are set in each run."""
    for block in range(plane.shape[0]):
        own = counts[64 * block : 64 * block + 64]
        for node in range(plane.shape[1]):
            word = plane[block, node]
            if word:
                for run in range(64):
                    own[run] += np.int64((word >> np.uint64(run)) & _ONE)
