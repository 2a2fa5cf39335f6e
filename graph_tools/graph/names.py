"""Finding nodes by what people call them: ids, names, near spellings, and last of all meanings."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphwright.graph_tools.embeddings import Vectors, common_words, embed
from graphwright.graph_tools.graph.arrays import NO_INDICES, GraphArrays, Indices
from graphwright.graph_tools.graph.indexes import SortedKeys, Spellings, Words, position
from graphwright.graph_tools.graph.texts import PART_OF, PASSAGE
from graphwright.graph_tools.vectors import build_vector_index, read_vector_index, similar_rows

SEMANTIC_LIMIT = 3_000
"""In a larger graph only the names that share most letters with a text are embedded, or it would stall."""

SCAN_LIMIT = 100_000
"""Among more nodes than this, suggestions and partial names come from an index of words, not a scan."""

_PARTS: dict[str, Any] = {
    "by_name": SortedKeys,
    "by_id": SortedKeys,
    "by_code": SortedKeys,
    "spellings": Spellings,
    "words": Words,
    "word_spellings": Spellings,
}
_NOT_PLAIN = re.compile("[^a-z0-9]+")
_CANDIDATES = 5_000
_MOST_WORDS = 12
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
        if all(text.isascii() for text in texts):
            # Arrow compiles its Unicode classes at every call, which costs far more than a lookup.
            return pa.array([_NOT_PLAIN.sub(" ", text.lower()).strip() for text in texts], pa.large_string())
        texts = pa.array([text.encode(errors="replace").decode() for text in texts], pa.large_string())
    plain = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKD"), r"\p{Mn}+", "")
    return pc.utf8_trim(pc.replace_substring_regex(pc.utf8_lower(plain), r"[^\pL\pN\pM]+", " "), " ")


def _text(scalar: Any) -> str:
    return str(scalar.as_py())


class NameIndex:
    """Each part is built when it is first needed."""

    def __init__(self, graph: GraphArrays) -> None:
        self._graph = graph
        self.vector_index: NDArray[np.uint8] | None = None

    @classmethod
    def restored(cls, graph: GraphArrays, arrays: Mapping[str, Any]) -> NameIndex:
        """The index that gave these `arrays`."""
        index = cls(graph)
        index.plain_names, index.vector_index = arrays["plain_names"], arrays.get("vector_index")
        for part, kind in _PARTS.items():
            keys = [f"{part}.{field.name}" for field in fields(kind)]
            if keys[0] in arrays:
                setattr(index, part, kind(*(arrays[key] for key in keys)))
        return index

    def for_graph(self, graph: GraphArrays) -> NameIndex:
        """What has been built so far, for another graph with the same nodes."""
        index = NameIndex(graph)
        vars(index).update(vars(self), _graph=graph)
        return index

    def arrays(self) -> dict[str, Any]:
        """Builds every part that a graph of this size uses, for a store to keep."""
        found = {"plain_names": self.plain_names}
        for part, kind in _PARTS.items():
            if self._graph.node_count > SCAN_LIMIT or not part.startswith("word"):
                found |= {f"{part}.{f.name}": getattr(getattr(self, part), f.name) for f in fields(kind)}
        return found if self.vector_index is None else found | {"vector_index": self.vector_index}

    @property
    def lacks_vectors(self) -> bool:
        return self.vector_index is None and self._graph.node_count > SEMANTIC_LIMIT

    def embed_names(self) -> None:
        """Lets search by meaning reach every name of a large graph, as it does in a small one."""
        self.vector_index = build_vector_index(self.plain_names)

    @cached_property
    def plain_names(self) -> pa.Array:
        return normalise(self._graph.names)

    @cached_property
    def by_name(self) -> SortedKeys:
        return SortedKeys.of(self.plain_names)

    @cached_property
    def by_id(self) -> SortedKeys:
        return SortedKeys.of(self._graph.ids)

    @cached_property
    def by_code(self) -> SortedKeys:
        """Normalised ids and their tails: people quote `X12` for `Part::X12` or `http://site/part/X12`."""
        ids = self._graph.ids
        rows = np.arange(len(ids), dtype=np.int32)
        tailed = rows[pc.match_substring_regex(ids, "[:/#]").to_numpy(zero_copy_only=False)]
        tails = pc.replace_substring_regex(ids.take(tailed), r"^.*[:/#]", "")
        return SortedKeys.of(normalise(pa.concat_arrays([ids, tails])), np.concatenate([rows, tailed]))

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings.of(self.plain_names)

    @cached_property
    def words(self) -> Words:
        return Words.of(self.plain_names)

    @cached_property
    def word_spellings(self) -> Spellings:
        return Spellings.of(self.words.words)

    def rows_of_ids(self, ids: Sequence[str]) -> Indices:
        """The row of each id, however its accents are encoded, or -1."""
        rows = np.array(self._rows_as_written(ids))
        for form in ("NFC", "NFD"):
            if len(lost := np.flatnonzero(rows < 0)):
                rows[lost] = self._rows_as_written(
                    [unicodedata.normalize(form, ids[at]) for at in lost.tolist()]
                )
        return rows

    def _rows_as_written(self, ids: Sequence[str]) -> Indices:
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
            names = self._graph.names_of(nodes)
            spelled = nodes[[name == text for name in names]]
            spelled = spelled if len(spelled) else nodes[[name.lower() == text.lower() for name in names]]
            if len(spelled) or key:
                return Match(self.without_parts(spelled if len(spelled) else nodes))
        if not key:
            return Match(NO_INDICES)
        if len(nodes := self._of_type(self.by_code.rows(key), node_type)):
            return Match(nodes)
        for search in (self.misspelled, self.containing, self.meaning):
            if len(nodes := self._of_type(search(key), node_type)):
                return Match(nodes, exact=False)
        return Match(NO_INDICES)

    def without_parts(self, nodes: Indices) -> Indices:
        """A passage carries its document's title, so the two are no namesakes: the title is the document."""
        graph = self._graph
        if len(nodes) < 2 or PASSAGE not in graph.type_names or PART_OF not in graph.relation_names:
            return nodes
        edges = graph.edges_at(nodes[graph.has_type(nodes, PASSAGE)], "out")
        edges = edges[graph.relations[edges] == graph.relation_names.index(PART_OF)]
        return nodes[~np.isin(nodes, graph.sources[edges[np.isin(graph.targets[edges], nodes)]])]

    def misspelled(self, key: str) -> Indices:
        """Nodes whose names are a typo away. Short words and numbers must be right."""
        from rapidfuzz.distance import OSA

        allowed = (len(key) >= 5) + (len(key) >= 12)
        if not allowed:
            return NO_INDICES
        near = self.spellings.within(key, allowed)
        distances = self._compare(key, near, OSA.distance, score_cutoff=allowed)
        close = [
            (distance, node)
            for distance, node in zip(
                distances[distances <= allowed], near[distances <= allowed], strict=True
            )
            if _is_typo(key, _text(self.plain_names[node]))
        ]
        return np.array([node for distance, node in close if distance == min(close)[0]], dtype=np.int32)

    def containing(self, key: str) -> Indices:
        """Nodes whose names hold these whole words, as a full name holds a surname."""
        if len(key) < 3:
            return NO_INDICES
        if self._graph.node_count > SCAN_LIMIT:
            nodes = self.words.rows_with_all(key.split(" "))
            if " " not in key:
                return nodes
        else:
            nodes = np.flatnonzero(pc.match_substring(self.plain_names, key).to_numpy(zero_copy_only=False))
        # No regular expression: a long passage is too large for one.
        names = self.plain_names.take(nodes).to_pylist()
        return nodes.compress([f" {key} " in f" {name} " for name in names])

    def meaning(self, key: str) -> Indices:
        """Nodes whose names mean the same."""
        scores, nodes = self._by_meaning(key)
        if not len(nodes) or scores[0] < _SAME_MEANING:
            return NO_INDICES
        close = nodes[scores >= scores[0] - 0.02]
        names = self.plain_names.take(close).to_pylist()
        return np.asarray(close[[_is_synonym(key, name) for name in names]])

    def nearest(self, text: str, node_type: str | None = None) -> Indices:
        """Suggestions for a text that names no node: the closest spellings, then the closest meanings."""
        from rapidfuzz.fuzz import ratio

        key = str(normalise([text])[0].as_py())
        nodes = self._candidates(key, node_type)
        spelled = nodes[np.argsort(-self._compare(key, nodes, ratio), kind="stable")[:_NEAREST]]
        meant = self._of_type(self._by_meaning(key)[1], node_type)
        ordered = dict.fromkeys([*spelled[:3].tolist(), *meant[:2].tolist(), *spelled[3:].tolist()])
        return np.array(list(ordered)[:_NEAREST], dtype=np.int32)

    def _candidates(self, key: str, node_type: str | None) -> Indices:
        """The nodes worth comparing with a text: all of a few, or else those that share the most with it."""
        nodes = self._of_type(np.arange(self._graph.node_count), node_type)
        if len(nodes) <= SCAN_LIMIT:
            return nodes
        shared = np.zeros(self._graph.node_count, np.float32)
        for word in list(dict.fromkeys(key.split()))[:_MOST_WORDS]:
            for at, likeness in self._words_like(word).items():
                rows = self.words.rows_at(at)
                shared[rows] += likeness * np.log1p(len(shared) / len(rows))
        sharing = self._of_type(np.flatnonzero(shared), node_type)
        if len(sharing) > _CANDIDATES:
            sharing = sharing[np.argpartition(-shared[sharing], _CANDIDATES)[:_CANDIDATES]]
        alike = (self.by_name.around(key, _SHORTLIST), self.spellings.closest(key, 2, _CANDIDATES))
        found = [sharing, self._of_type(np.concatenate(alike), node_type), nodes[:_NEAREST]]
        return np.unique(np.concatenate(found))

    def _words_like(self, word: str) -> dict[int, float]:
        """The few words of the names that are most like this one, with their likeness up to 1."""
        from rapidfuzz.distance import OSA
        from rapidfuzz.process import extract

        words = self.words.words
        start = position(words, word)
        near = [*range(start, min(start + _NEAREST, len(words)))]
        near += self.word_spellings.within(word, 1)[:SCAN_LIMIT].tolist()
        spelled = dict(zip(near, words.take(np.array(near, np.int32)).to_pylist(), strict=True))
        best = extract(word, spelled, scorer=OSA.normalized_similarity, limit=_NEAREST, score_cutoff=0.6)
        return {at: likeness**2 for _, likeness, at in best}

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
            listed = self._shortlist(key)
            vectors = embed([key, *self.plain_names.take(listed).to_pylist()])
            cosines = vectors[1:] @ vectors[0]
            order = np.argsort(-cosines, kind="stable")
            return cosines[order], listed[order]
        # Row by row, so that equal names tie wherever they lie.
        cosines = (self._vectors * embed([key])).sum(axis=1)
        nodes = np.sort(np.argsort(-cosines, kind="stable")[:20])[::-1]
        nodes = nodes[np.argsort(-cosines[nodes], kind="stable")]
        return cosines[nodes], nodes

    def _shortlist(self, key: str) -> Indices:
        from rapidfuzz.fuzz import token_sort_ratio

        if self.vector_index is not None:
            return similar_rows(self._approximate, embed([key]), _SHORTLIST)
        nodes = self._candidates(key, None)
        return nodes[np.argsort(-self._compare(key, nodes, token_sort_ratio), kind="stable")[:_SHORTLIST]]

    @cached_property
    def _approximate(self) -> Any:
        assert self.vector_index is not None
        return read_vector_index(self.vector_index)

    @cached_property
    def _vectors(self) -> Vectors:
        return embed(self.plain_names.to_pylist())

    def _of_type(self, nodes: Indices, node_type: str | None) -> Indices:
        if node_type is None:
            return nodes
        return np.asarray(nodes[self._graph.has_type(nodes, node_type)])


def _marks(key: str) -> list[str]:
    """The parts that tell siblings apart, such as the last words of `type 2`, `plan b` and `henry iv`."""
    return re.findall(r"\w*\d\w*|\b[ivx]+\b|\b\w\b", key)


def _is_typo(key: str, name: str) -> bool:
    """A word that exists, such as Europe, is no typo for another. Nor are two changes in one word."""
    from rapidfuzz.distance import OSA

    typed, meant = key.split(), name.split()
    if "".join(typed) == "".join(meant):
        return True
    if _marks(key) != _marks(name):
        return False
    changed = (
        [(a, b) for a, b in zip(typed, meant, strict=True) if a != b] if len(typed) == len(meant) else []
    )
    # Where the other words agree, a letter more or less is a spelling, as harbor is of harbour.
    return all(
        OSA.distance(a, b) == 1
        and (
            a.rstrip("s") == b.rstrip("s")
            or a not in common_words()
            or (len(changed) < len(typed) and len(b) != len(a) > 4)
        )
        for a, b in changed
    )


def _is_synonym(key: str, name: str) -> bool:
    """The embedder also finds names alike that only look alike, or that share a surname."""
    from rapidfuzz.fuzz import ratio

    own, other = ([word.rstrip("s") for word in text.split()] for text in (key, name))
    if _marks(key) != _marks(name):
        return False
    if set(own) <= set(other) or set(other) <= set(own):
        return True
    return set(own).isdisjoint(other) and ratio(key, name) < 70
