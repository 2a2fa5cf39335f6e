"""Finding nodes by what people call them: ids, names, near spellings, and last of all meanings."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.embeddings import DIMENSIONS, embed
from graphwright.graph_tools.store import NO_INDICES, Graph, Indices

SEMANTIC_LIMIT = 3_000
"""In a larger graph only the names that share most letters with a text are embedded, or it would stall."""

_SHORTLIST = 100
_SAME_MEANING = 0.85
_NEAREST = 5
_CHUNK = 500_000


@dataclass(frozen=True)
class Match:
    """No nodes means not found, and several mean ambiguous."""

    nodes: Indices
    exact: bool = True


def normalise(texts: pa.Array | Sequence[str]) -> pa.Array:
    """Lower case, without accents, with one space wherever there was punctuation."""
    if not isinstance(texts, pa.Array):
        texts = pa.array([text.encode(errors="replace").decode() for text in texts], pa.large_string())
    plain = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKD"), r"\p{Mn}+", "")
    return pc.utf8_trim(pc.replace_substring_regex(pc.utf8_lower(plain), r"[^\pL\pN\pM]+", " "), " ")


class SortedKeys:
    """Texts in order, each with the row that it came from, for exact and prefix search."""

    def __init__(self, keys: pa.Array, rows: Indices | None = None) -> None:
        order = pc.sort_indices(keys)
        self._keys = keys.take(order)
        positions = order.to_numpy().astype(np.int32)
        self._rows = positions if rows is None else rows[positions]

    def rows(self, key: str) -> Indices:
        start = bisect_left(self._keys, key, key=_text)
        if start == len(self._keys) or _text(self._keys[start]) != key:
            return NO_INDICES
        return np.unique(self._rows[start : bisect_right(self._keys, key, start, key=_text)])

    def has_prefix(self, prefix: str) -> bool:
        start = bisect_left(self._keys, prefix, key=_text)
        return start < len(self._keys) and _text(self._keys[start]).startswith(prefix)


def _text(scalar: Any) -> str:
    return str(scalar.as_py())


class NameIndex:
    """Each part is built when it is first needed."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    @cached_property
    def plain_names(self) -> pa.Array:
        return normalise(self._graph.names)

    @cached_property
    def by_name(self) -> SortedKeys:
        return SortedKeys(self.plain_names)

    @cached_property
    def by_id(self) -> SortedKeys:
        return SortedKeys(self._graph.ids)

    @cached_property
    def by_code(self) -> SortedKeys:
        """Normalised ids and their tails: people quote `X12` for `Part::X12` or `http://site/part/X12`."""
        ids = self._graph.ids
        tails = pc.replace_substring_regex(ids, r"^.*[:/#]", "")
        return SortedKeys(normalise(pa.concat_arrays([ids, tails])), np.tile(np.arange(len(ids)), 2))

    def rows_of_ids(self, ids: Sequence[str]) -> Indices:
        """The row of each id, or -1."""
        if len(ids) * 2000 < self._graph.node_count:
            return np.array([next(iter(self.by_id.rows(node_id)), -1) for node_id in ids], dtype=np.int32)
        rows = pc.index_in(pa.array(ids, pa.large_string()), self._graph.ids)
        return np.asarray(rows.fill_null(-1).to_numpy())

    def find(self, text: str, node_type: str | None = None) -> Match:
        """The nodes that a text names, by the first kind of search that finds any."""
        text = text.encode(errors="replace").decode()
        if len(nodes := self._of_type(self.by_id.rows(text), node_type)):
            return Match(nodes)
        key = str(normalise([text])[0].as_py())
        if len(nodes := self._of_type(self.by_name.rows(key), node_type)):
            spelled = nodes[[name == text for name in self._graph.names_of(nodes)]]
            if len(spelled) or key:
                return Match(spelled if len(spelled) else nodes)
        if not key:
            return Match(NO_INDICES)
        if len(nodes := self._of_type(self.by_code.rows(key), node_type)):
            return Match(nodes)
        for search in (self.misspelled, self.containing, self.meaning):
            if len(nodes := self._of_type(search(key), node_type)):
                return Match(nodes, exact=False)
        return Match(NO_INDICES)

    def misspelled(self, key: str) -> Indices:
        """Nodes whose names are a slip of the finger away. Short words and numbers must be right."""
        from rapidfuzz.distance import OSA

        allowed = (len(key) >= 5) + (len(key) >= 12)
        if not allowed:
            return NO_INDICES
        near = np.flatnonzero(np.abs(self._lengths - len(key)) <= allowed)
        distances = self._compare(key, near, OSA.distance, score_cutoff=allowed)
        close = [
            (distance, node)
            for distance, node in zip(
                distances[distances <= allowed], near[distances <= allowed], strict=True
            )
            if _is_slip(key, _text(self.plain_names[node]))
        ]
        return np.array([node for distance, node in close if distance == min(close)[0]], dtype=np.int32)

    def containing(self, key: str) -> Indices:
        """Nodes whose names hold these whole words, as a full name holds a surname."""
        if len(key) < 3:
            return NO_INDICES
        # A plain search first: it is faster, and a long passage is too large for a regular expression.
        holds = pc.match_substring(self.plain_names, key)
        nodes: Indices = np.flatnonzero(holds.to_numpy(zero_copy_only=False))
        names = self.plain_names.take(nodes).to_pylist()
        return nodes.compress([f" {key} " in f" {name} " for name in names])

    def meaning(self, key: str) -> Indices:
        """Nodes whose names mean the same."""
        scores, nodes = self._by_meaning(key)
        if not len(nodes) or scores[0] < _SAME_MEANING:
            return NO_INDICES
        close = nodes[scores >= scores[0] - 0.02]
        names = self.plain_names.take(close).to_pylist()
        return np.asarray(close[[_marks(key) == _marks(name) for name in names]])

    def nearest(self, text: str, node_type: str | None = None) -> Indices:
        """Suggestions for a text that names no node: the closest spellings, then the closest meanings."""
        from rapidfuzz.fuzz import ratio

        key = str(normalise([text])[0].as_py())
        nodes = self._of_type(np.arange(self._graph.node_count), node_type)
        spelled = nodes[np.argsort(-self._compare(key, nodes, ratio), kind="stable")[:_NEAREST]]
        meant = self._of_type(self._by_meaning(key)[1], node_type)
        ordered = dict.fromkeys([*spelled[:3].tolist(), *meant[:2].tolist(), *spelled[3:].tolist()])
        return np.array(list(ordered)[:_NEAREST], dtype=np.int32)

    def _compare(self, key: str, nodes: Indices, scorer: Any, **options: Any) -> Any:
        from rapidfuzz.process import cdist

        parts = [
            cdist(
                [key], self.plain_names.take(nodes[at : at + _CHUNK]).to_pylist(), scorer=scorer, **options
            )[0]
            for at in range(0, len(nodes), _CHUNK)
        ]
        return np.concatenate([np.empty(0), *parts])

    def _by_meaning(self, key: str) -> tuple[Any, Indices]:
        if not self._graph.node_count:
            return np.empty(0), NO_INDICES
        if self._graph.node_count > SEMANTIC_LIMIT:
            from rapidfuzz.fuzz import token_sort_ratio

            alike = self._compare(key, np.arange(self._graph.node_count), token_sort_ratio)
            listed = np.argsort(-alike, kind="stable")[:_SHORTLIST]
            vectors = embed([key, *self.plain_names.take(listed).to_pylist()])
            cosines = vectors[1:] @ vectors[0]
            order = np.argsort(-cosines, kind="stable")
            return cosines[order], listed[order]
        scores, nodes = self._vectors.search(embed([key]), min(20, self._graph.node_count))
        return scores[0], nodes[0]

    @cached_property
    def _vectors(self) -> Any:
        import faiss

        index = faiss.IndexFlatIP(DIMENSIONS)
        index.add(embed(self.plain_names.to_pylist()))
        return index

    @cached_property
    def _lengths(self) -> Indices:
        return np.asarray(pc.utf8_length(self.plain_names).to_numpy())

    def _of_type(self, nodes: Indices, node_type: str | None) -> Indices:
        if node_type is None:
            return nodes
        return np.asarray(nodes[self._graph.node_types[nodes] == self._graph.type_names.index(node_type)])


def _marks(key: str) -> list[str]:
    """The parts that tell siblings apart, such as the last words of `type 2`, `plan b` and `henry iv`."""
    return re.findall(r"\w*\d\w*|\b[ivx]+\b|\b\w\b", key)


def _is_slip(key: str, name: str) -> bool:
    return key.replace(" ", "") == name.replace(" ", "") or _marks(key) == _marks(name)
