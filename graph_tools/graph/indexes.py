"""Indexes over texts. Each is a few flat arrays, so that a store can map it instead of building it."""

from __future__ import annotations

import string
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices

_CHUNK = 100_000
_DIGIT_BITS = np.uint64(2**10 - 1)


def position(keys: pa.Array, key: str) -> int:
    """Where a key is, or would be, among sorted ones."""
    return bisect_left(keys, key, key=_text)


def _text(scalar: Any) -> str:
    return str(scalar.as_py())


@dataclass(frozen=True, eq=False)
class SortedKeys:
    """Texts in order, each with the row that it came from, for exact and prefix search."""

    keys: pa.Array
    origins: Indices

    @classmethod
    def of(cls, keys: pa.Array, rows: Indices | None = None) -> SortedKeys:
        order = pc.sort_indices(keys)
        positions = order.to_numpy().astype(np.int32)
        return cls(keys.take(order), positions if rows is None else rows[positions])

    def rows(self, key: str) -> Indices:
        start = position(self.keys, key)
        if start == len(self.keys) or _text(self.keys[start]) != key:
            return NO_INDICES
        return np.unique(self.origins[start : bisect_right(self.keys, key, start, key=_text)])

    def has_prefix(self, prefix: str) -> bool:
        start = position(self.keys, prefix)
        return start < len(self.keys) and _text(self.keys[start]).startswith(prefix)

    def around(self, key: str, reach: int) -> Indices:
        start = position(self.keys, key)
        return self.origins[max(0, start - reach) : start + reach]


@dataclass(frozen=True, eq=False)
class Spellings:
    """Texts by length, each with 64 bits that say which characters it has an odd number of.

    An edit flips two bits at most, so counting bits rules out nearly every text and never a true match.
    """

    lengths: Indices
    letters: NDArray[np.uint64]
    origins: Indices

    @classmethod
    def of(cls, texts: pa.Array) -> Spellings:
        lengths = pc.utf8_length(texts).to_numpy().astype(np.int32)
        order = np.argsort(lengths, kind="stable").astype(np.int32)
        parts = [_letters(texts[at : at + _CHUNK]) for at in range(0, len(texts), _CHUNK)]
        return cls(lengths[order], np.concatenate([np.empty(0, np.uint64), *parts])[order], order)

    def within(self, key: str, edits: int) -> Indices:
        """In order, a superset of the rows that are so few edits away and have the same digits."""
        flipped, origins = self._flipped(key, edits)
        close = np.flatnonzero(np.bitwise_count(flipped) <= 2 * edits)
        return np.sort(origins[close[flipped[close] & _DIGIT_BITS == 0]])

    def closest(self, key: str, edits: int, count: int) -> Indices:
        """Rows of about this length whose characters differ least."""
        flipped, origins = self._flipped(key, edits)
        if len(origins) <= count:
            return origins
        return origins[np.argsort(np.bitwise_count(flipped), kind="stable")[:count]]

    def _flipped(self, key: str, edits: int) -> tuple[NDArray[np.uint64], Indices]:
        bounds = np.array([len(key) - edits, len(key) + edits + 1], self.lengths.dtype)
        band = slice(*np.searchsorted(self.lengths, bounds))
        return self.letters[band] ^ _letters(pa.array([key], pa.large_string())), self.origins[band]


def _bit_of_each_byte() -> NDArray[np.uint64]:
    places = 10 + np.arange(256) % 54
    known = (string.digits + string.ascii_lowercase + " ").encode()
    places[list(known)] = range(len(known))
    return np.left_shift(np.uint64(1), places.astype(np.uint64))


_BITS = _bit_of_each_byte()


def _letters(texts: pa.Array) -> NDArray[np.uint64]:
    _, offsets, text = texts.buffers()
    ends = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
    data = np.frombuffer(text or b"", np.uint8)[ends[0] : ends[-1]]
    bits = np.zeros(len(data) + 1, np.uint64)
    bits[1:] = _BITS[data]
    # A character of several bytes counts once, by its last.
    bits[:-1][data & 0xC0 == 0x80] = 0
    running = np.bitwise_xor.accumulate(bits)[ends - ends[0]]
    return np.asarray(running[1:] ^ running[:-1])


@dataclass(frozen=True, eq=False)
class Words:
    """The sorted distinct words of some texts. Word `n` is in rows `origins[offsets[n]:offsets[n + 1]]`."""

    words: pa.Array
    offsets: Indices
    origins: Indices

    @classmethod
    def of(cls, texts: pa.Array) -> Words:
        split = pc.split_pattern(texts, " ")
        coded = split.flatten().dictionary_encode()
        order = pc.sort_indices(coded.dictionary)
        pairs = np.argsort(order.to_numpy())[coded.indices.to_numpy()] << 32
        pairs |= pc.list_parent_indices(split).to_numpy()
        pairs.sort()
        pairs = pairs[np.diff(pairs, prepend=-1) != 0]
        offsets = np.searchsorted(pairs, np.arange(len(order) + 1) << 32)
        return cls(coded.dictionary.take(order), offsets, pairs.astype(np.int32))

    def rows_at(self, at: int) -> Indices:
        return self.origins[self.offsets[at] : self.offsets[at + 1]]

    def rows(self, word: str) -> Indices:
        at = position(self.words, word)
        return self.rows_at(at) if at < len(self.words) and _text(self.words[at]) == word else NO_INDICES

    def rows_with_all(self, words: list[str]) -> Indices:
        found, *others = sorted(map(self.rows, set(words)), key=len)
        for rows in others:
            found = found[rows[np.searchsorted(rows, found).clip(max=len(rows) - 1)] == found]
        return found
