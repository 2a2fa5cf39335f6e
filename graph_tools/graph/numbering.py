"""Looks up tens of millions of texts among millions.

Arrow's hash table waits for memory several times per text once it outgrows the processor's cache. Working on
a block of texts at a time lets those waits overlap.
"""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.progress import progress

FEW_TEXTS = 1_000_000
_BLOCK = 100_000
_HASHED_BYTES = 32
_MASKS = np.array([2 ** (8 * size) - 1 for size in range(9)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15)


def rows_in(texts: pa.Array | pa.ChunkedArray, known: pa.Array) -> Indices:
    """Each text's row among the distinct `known` ones, or -1. Neither has nulls."""
    known = known.cast(texts.type)
    if len(texts) <= FEW_TEXTS or not len(known) or texts.type not in (pa.string(), pa.large_string()):
        return _looked_up(texts, known)
    # A slot only suggests a row, which is then compared, so a collision costs time and never a wrong row.
    bits = (4 * len(known)).bit_length()
    slots, everyone = _slots(known, bits), np.arange(len(known), dtype=np.int32)
    table = np.zeros(1 << bits, np.int32)
    table[slots] = everyone
    chunks = texts.chunks if isinstance(texts, pa.ChunkedArray) else [texts]
    blocks = [chunk[at : at + _BLOCK] for chunk in chunks for at in range(0, len(chunk), _BLOCK)]
    rows, missed, done = np.empty(len(texts), np.int32), [], 0
    for block in progress(blocks, "Matching edges to nodes"):
        suggested = table.take(_slots(block, bits))
        wrong = pc.not_equal(known.take(suggested), block)
        suggested[wrong.to_numpy(zero_copy_only=False)] = -1
        rows[done : done + len(block)] = suggested
        missed.append(block.filter(wrong))
        done += len(block)
    crowded_out = everyone[table[slots] != everyone]
    found = _looked_up(pa.chunked_array(missed), known.take(crowded_out))
    rows[rows < 0] = np.append(crowded_out, np.int32(-1))[found]
    return rows


def _looked_up(texts: pa.Array | pa.ChunkedArray, known: pa.Array) -> Indices:
    return np.array(pc.index_in(texts, known).fill_null(-1).to_numpy(), np.int32)


def _slots(texts: pa.Array, bits: int) -> NDArray[np.int64]:
    """A hash of each text's length and its end, which is where long ids such as URLs differ."""
    _, offsets, text = texts.buffers()
    width = np.dtype(np.int64 if texts.type == pa.large_string() else np.int32)
    ends = np.frombuffer(offsets, width, len(texts) + 1, width.itemsize * texts.offset)
    data = np.zeros(int(ends[-1] - ends[0]) + _HASHED_BYTES + 8, np.uint8)
    data[: ends[-1] - ends[0]] = np.frombuffer(text or b"", np.uint8)[ends[0] : ends[-1]]
    eights = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    lengths = np.diff(ends)
    hashed = np.minimum(lengths, _HASHED_BYTES)
    starts = (ends[1:] - ends[0] - hashed).astype(np.intp)
    mixed = np.zeros(len(texts), np.uint64)
    for at in range(0, int(hashed.max()), 8):
        # A sum, so that the rounds which only a longer neighbour needs add nothing.
        word = (eights[starts + at] & _MASKS.take((hashed - at).clip(0, 8))) * (_ODD + np.uint64(2 * at))
        mixed += (word ^ word >> np.uint64(32)) * _ODD
    mixed += lengths.astype(np.uint64) * _ODD
    return (mixed >> np.uint64(64 - bits)).view(np.int64)
