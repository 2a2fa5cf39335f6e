"""Keeps the attention keys and values of recent prompts, so that a shared beginning is read only once."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

import torch
from transformers import DynamicCache


@dataclass(frozen=True)
class _Entry:
    tokens: list[int]
    layers: list[tuple[torch.Tensor, torch.Tensor]]

    @property
    def size(self) -> int:
        return sum(keys.nbytes + values.nbytes for keys, values in self.layers)


class PrefixCache:
    """One entry for each owner, so that a role that is called often does not push out the others."""

    def __init__(self, max_entries: int = 8, max_bytes: int = 2 * 2**30) -> None:
        self._entries: dict[Hashable, _Entry] = {}
        self._max_entries = max_entries
        self._max_bytes = max_bytes

    @property
    def size(self) -> int:
        return sum(entry.size for entry in self._entries.values())

    def longest(self, tokens: list[int]) -> DynamicCache | None:
        """A private copy of the longest known beginning. The last token is left, as its logits are needed."""
        matches = [(_shared_length(entry.tokens, tokens[:-1]), entry) for entry in self._entries.values()]
        length, entry = max(matches, key=lambda match: match[0], default=(0, None))
        if entry is None or not length:
            return None
        return DynamicCache([(k[..., :length, :], v[..., :length, :]) for k, v in entry.layers])

    def keep(self, owner: Hashable, tokens: list[int], cache: DynamicCache) -> None:
        """Remember the part of the cache that holds these tokens, or as much of it as fits."""
        layers = [(keys, values) for keys, values, *_ in cache]
        length = min(len(tokens), self._max_bytes * cache.get_seq_length() // _Entry(tokens, layers).size)
        # Cloned, because a slice would keep the whole tensor alive.
        layers = [(k[..., :length, :].clone(), v[..., :length, :].clone()) for k, v in layers]
        self._entries.pop(owner, None)
        self._entries[owner] = _Entry(tokens[:length], layers)
        while len(self._entries) > self._max_entries or self.size > self._max_bytes:
            del self._entries[next(iter(self._entries))]


def _shared_length(first: list[int], second: list[int]) -> int:
    differences = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
