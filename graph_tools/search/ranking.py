"""Ranks nodes for a text, or by their likeness to other nodes. See docs/methods/text.md."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.embedders import embed_texts, embedder_named
from graphwright.graph_tools.embeddings import Vectors
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.search.index import EMBEDDERS, Index, index_of
from graphwright.graph_tools.search.links import ties_of
from graphwright.graph_tools.search.meaning import Meaning, unit
from graphwright.graph_tools.search.pieces import LETTERS, node_texts, passages_of
from graphwright.graph_tools.search.words import Floats, terms_in
from graphwright.graph_tools.vectors import nearest_rows

# In units of the best node's score by words.
NAMED = 0.8
TIED = 1.5
REST = 0.5
TIED_REST = 4.0

SEEDS = 5
SHARPNESS = 4.0
ROUNDS = 2

WHOLE = 4 * LETTERS
"""A hit's text is all of the node's up to this length, and otherwise the piece that fits best."""
_SHORTLIST = 100
_UNRELATED = 0.2
_QUALIFIER = re.compile(r"\s*\([^()]*\)$")


@dataclass(frozen=True)
class Hit:
    node: int
    score: float
    text: str
    """The node's own text, which may be empty."""
    edge: int | None = None
    """An edge at the node whose description fits better than that."""
    edge_text: str = ""

    @property
    def whole(self) -> str:
        return f"{self.edge_text}\n{self.text}".strip()


@dataclass(frozen=True)
class Hits:
    hits: list[Hit]
    """The best first."""
    by_meaning: bool
    note: str | None


@dataclass(frozen=True, eq=False)
class _Query:
    index: Index
    terms: list[str]
    meaning: Meaning | None
    vector: Vectors | None

    def shortlist(self, count: int, allowed: NDArray[np.bool_] | None) -> Indices:
        """The best nodes by words, and the best by meaning."""
        pieces, scores = self.index.pieces, self.index.words.scores(self.terms)
        best, rows = np.zeros(pieces.node_count, np.float32), np.flatnonzero(scores)
        for end in pieces.ends:
            np.maximum.at(best, end[rows], scores[rows])
        nodes = np.flatnonzero(best if allowed is None else best * allowed)
        found: list[Indices] = [
            nodes[np.argpartition(-best[nodes], count)[:count]] if len(nodes) > count else nodes
        ]
        if self.meaning and self.vector is not None:
            own = self.meaning.column is not None
            among = allowed if own or allowed is None else allowed[pieces.ends[0]] | allowed[pieces.ends[1]]
            near = nearest_rows(self.meaning.vectors, self.vector, 3 * count, among)
            found.append(near if own else pieces.ends[:, near].ravel())
        return np.unique(np.concatenate(found))

    def fit(self, nodes: Indices) -> tuple[Floats, Floats, Indices]:
        """For each node's best piece: each term's weight in it, its cosine, and its row, or else -1."""
        places, rows = self.index.pieces.of(nodes)
        weights = np.zeros((len(nodes), len(self.terms)), np.float32)
        cosines, best = np.zeros(len(nodes), np.float32), np.full(len(nodes), -1)
        found, near = self.index.words.weights(self.terms, rows), np.zeros(len(rows), np.float32)
        if self.meaning and self.vector is not None:
            if self.meaning.column is None:
                near = self.meaning.vectors[rows] @ self.vector
            else:
                cosines = self.meaning.vectors[nodes] @ self.vector
                near = cosines[places]
        order = np.lexsort((-_scaled(found.sum(axis=1)) - near, places))
        held, first = np.unique(places[order], return_index=True)
        weights[held], cosines[held], best[held] = (each[order[first]] for each in (found, near, rows))
        return weights, cosines, best


def search(
    graph: Graph,
    text: str,
    k: int = 10,
    among: Indices | None = None,
    *,
    embedder: str | None = None,
    vector: Sequence[float] | None = None,
    wait: bool | None = None,
    background: bool = True,
) -> Hits:
    """The best k nodes. Those outside `among` are not returned, but still pass relevance on.

    `vector` is the text's, made as the graph's own vectors were. `wait` says whether to wait for the
    embedding; left out, a search waits unless that would take minutes.
    """
    graph, index = graph.unified, index_of(graph)
    if vector is None:
        embedder = embedder or EMBEDDERS.get(graph)
        meaning, note = index.meaning(embedder, wait, background=background)
        point = embed_texts(embedder_named(embedder), [text])[0] if meaning else None
    else:
        meaning, note, point = index.own, None, unit(np.array(vector, np.float32))
        if meaning is None or point.shape != meaning.vectors.shape[1:]:
            raise InputError(
                f"The graph has no column of vectors with {point.size} numbers, as this one has."
            )
    query = _Query(index, index.words.sought(text), meaning, point)
    nodes, allowed = query.shortlist(max(k, _SHORTLIST), None), _marked(graph, among)
    if allowed is not None:
        nodes = np.union1d(nodes, query.shortlist(max(k, _SHORTLIST), allowed))
    nodes, scores, rows = _scored(graph, query, text, nodes)
    scores *= rows >= 0 if allowed is None else allowed[nodes]
    return Hits(_hits(graph, index, nodes, scores, rows, k), meaning is not None, note)


def similar(graph: Graph, given: Indices, k: int = 10, among: Indices | None = None) -> Hits:
    """The k other nodes most like the given ones: by the graph's own vectors, or else by their text."""
    graph, index = graph.unified, index_of(graph)
    given = np.union1d(given, passages_of(graph, given)[0])
    if index.own and index.own.vectors[given].any():
        query, note = _Query(index, [], index.own, unit(index.own.vectors[given].mean(axis=0))), None
    else:
        meaning, note = index.meaning(EMBEDDERS.get(graph), None)
        rows = index.pieces.of(given)[1]
        rows = own if len(own := rows[index.pieces.edges[rows] < 0]) else rows
        rows = rows[:: len(rows) // 1000 + 1]
        query = _Query(index, index.words.sought("\n".join(index.pieces.texts(rows))), None, None)
        if meaning and meaning.column is None and len(rows):
            query = replace(query, meaning=meaning, vector=unit(meaning.vectors[rows].mean(axis=0)))
    # A document is as alike as its best passage.
    among = np.arange(graph.node_count) if among is None else among
    stands_for, (passages, documents) = np.full(graph.node_count, -1), passages_of(graph, among)
    stands_for[passages] = documents
    stands_for[among], stands_for[given] = among, -1
    allowed = (stands_for >= 0) & ~np.isin(stands_for, given)
    nodes = query.shortlist(max(k, _SHORTLIST), allowed)
    weights, cosines, rows = query.fit(nodes := nodes[allowed[nodes]])
    scores = _own_scores(weights, cosines) if query.terms else cosines
    order = np.argsort(-scores, kind="stable")
    best = np.sort(order[np.unique(stands_for[nodes[order]], return_index=True)[1]])
    hits = _hits(graph, index, stands_for[nodes[best]], scores[best], rows[best], k)
    return Hits(hits, query.meaning is not None, note)


def _scored(graph: Graph, query: _Query, text: str, nodes: Indices) -> tuple[Indices, Floats, Indices]:
    """These nodes and those tied to the best of them, with their scores and their best pieces.

    A question may need several nodes. So each seed passes relevance to the nodes that it is tied to, and
    most to those that have the rest of the question's words.
    """
    weights, cosines, rows = query.fit(nodes)
    named = _named(graph, nodes, weights, query, text)
    scores = _own_scores(weights, cosines) + NAMED * named
    top = weights.sum(axis=1).max(initial=1e-9)
    ties: dict[int, tuple[Indices, Floats]] = {}
    for _ in range(ROUNDS):
        seeds = np.union1d(_best(scores * (rows >= 0), SEEDS), _best(named, SEEDS))
        shares = np.exp(SHARPNESS * (scores[seeds] - scores[seeds].max(initial=0)))
        # Each thing that the question names is followed up, however far the best hit leads it.
        shares = np.maximum(shares / shares.sum(), NAMED * (2 * named[seeds]).clip(max=1) ** 2)
        ties |= {node: ties_of(graph, node) for node in nodes[seeds].tolist() if node not in ties}
        new = np.setdiff1d(np.concatenate([NO_INDICES, *(near for near, _ in ties.values())]), nodes)
        more = query.fit(new)
        weights, cosines, rows = (
            np.vstack([weights, more[0]]),
            np.append(cosines, more[1]),
            np.append(rows, more[2]),
        )
        nodes, named = np.append(nodes, new), np.pad(named, (0, len(new)))
        scores, order = _own_scores(weights, cosines) + NAMED * named, np.argsort(nodes)
        for seed, share in zip(seeds, shares, strict=True):
            (near, strengths), tied = ties[nodes[seed]], np.zeros(len(nodes))
            tied[order[np.searchsorted(nodes, near, sorter=order)]] = strengths
            rest = (weights - weights[seed]).clip(min=0).sum(axis=1) / top
            passed = TIED * tied + REST * rest + TIED_REST * tied * rest
            passed[seed] = passed.max()  # So that it stays ahead of what it leads to.
            scores = scores + share * passed
    return nodes, scores, rows


def _marked(graph: Graph, nodes: Indices | None) -> NDArray[np.bool_] | None:
    return None if nodes is None else np.bincount(nodes, minlength=graph.node_count) > 0


def _scaled(scores: Floats) -> Floats:
    return np.asarray(scores / scores.max(initial=1e-9))


def _own_scores(weights: Floats, cosines: Floats) -> Floats:
    by_meaning: Floats = (cosines - _UNRELATED).clip(min=0) / (1 - _UNRELATED)
    return np.asarray(_scaled(weights.sum(axis=1)) + by_meaning)


def _named(graph: Graph, nodes: Indices, weights: Floats, query: _Query, text: str) -> Floats:
    """For a node whose name stands in the text, how rare its words are: 0.5 for one unique word, up to 1."""
    found, said = np.zeros(len(nodes)), f" {' '.join(terms_in(text))} "
    places = _best(weights.sum(axis=1), _SHORTLIST)
    rarity = {term: query.index.words.rarity(term) for term in query.terms}
    names = [
        f" {' '.join(terms_in(_QUALIFIER.sub('', name[:300])))} " for name in graph.names_of(nodes[places])
    ]
    named = {name for name in names if name in said}
    for place, name in zip(places, names, strict=True):
        if name in named and not any(name in longer for longer in named - {name}):
            found[place] = sum(rarity.get(term, 0) for term in name.split())
    return np.asarray(found / (2 * np.log(2 + len(query.index.pieces)))).clip(max=1)


def _best(scores: Floats, count: int) -> Indices:
    order = np.argsort(-scores, kind="stable")[:count]
    return order[scores[order] > 0]


def _hits(graph: Graph, index: Index, nodes: Indices, scores: Floats, rows: Indices, k: int) -> list[Hit]:
    best, found = _best(scores, k), []
    for at, whole in zip(best, node_texts(graph, nodes[best]).to_pylist(), strict=True):
        row = rows[at]
        piece, edge = (index.pieces.bodies[row].as_py(), index.pieces.edges[row]) if row >= 0 else ("", -1)
        text = whole if len(whole) <= WHOLE else piece if edge < 0 and piece else whole[:LETTERS]
        hit = Hit(int(nodes[at]), round(float(scores[at]), 4), text)
        found.append(hit if edge < 0 else replace(hit, edge=int(edge), edge_text=piece))
    return found
