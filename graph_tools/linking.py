"""Ranks the nodes that a node should be linked to, by typed paths and by text.

The score is fitted for each relation, to find links of the graph's own that were hidden for the purpose.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow.compute as pc
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphwright.graph_tools.graph.arrays import NO_INDICES, Direction, Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.texts import is_text
from graphwright.graph_tools.link_scores import Scorer, fitted
from graphwright.graph_tools.stopping import check_stop

Way = tuple[int, Direction]
"""A relation's code, and the direction in which it is followed."""
Path = tuple[Way, ...]

_RELATIONS, _PATHS = 16, 40
_FOLDS, _HIDDEN, _FEWEST_HIDDEN = 10, 3000, 60
_WORK = 500_000_000
"""The links that are hidden, times the size of the graph."""
_CELLS = 200_000
"""The pairs of nodes that are measured at once."""
_PAIRS = 10_000_000
"""The pairs of texts that are compared, to see how near each is to others."""
_HARD, _EASY = 60, 20
"""The rivals of a hidden link in the fit: the likeliest, and a sample of the rest."""
_FIRST = 200
"""The hidden links of a first fit, which then picks the rivals of the others."""
_ALIKE, _FAR, _OF_TEXT, _TOPICS = 20, 6, 29, 96
_BACK: dict[Direction, Direction] = {"out": "in", "in": "out", "both": "both"}


@dataclass(frozen=True)
class Prediction:
    node: int
    score: float
    """The chance that it is this one, if one link of the node is missing."""
    edges: Indices
    """The path that counts most for it, if there is any."""
    words: list[str]
    """The telling words that both nodes have, if their text counts for it."""
    links: int
    """How many such links it has."""


class _Steps(dict[Way, Any]):
    """The edges that are shown, as a matrix for each way. A step through a hub counts for less."""

    def __init__(self, graph: Graph, hidden: Indices = NO_INDICES) -> None:
        self.graph, self.hidden = graph, hidden
        self.lengths: Any = None
        """Of each node's text with its neighbours'."""
        self.topics: list[Any] = []
        """Each node's, mixed with those of its neighbours once and twice."""
        self.components: Any = None

    def __missing__(self, way: Way) -> Any:
        _, near, far = edges_along(self.graph, way, self.hidden)
        links = sparse.csr_array((np.ones(len(near), bool), (near, far)), (self.graph.node_count,) * 2)
        links = links.astype(np.float32)
        left, right = (sparse.diags_array(links.sum(axis).clip(1) ** -0.5) for axis in (1, 0))
        self[way] = (left @ links @ right).tocsr()
        return self[way]


def edges_along(graph: Graph, way: Way, hidden: Indices = NO_INDICES) -> tuple[Indices, Indices, Indices]:
    """Each edge, with the end that it is followed from and the end that it leads to."""
    edges = np.flatnonzero((graph.relations == way[0]) & (graph.sources != graph.targets))
    edges = edges[~np.isin(edges, hidden)]
    near, far = (graph.targets, graph.sources) if way[1] == "in" else (graph.sources, graph.targets)
    back = edges if way[1] == "both" else np.intersect1d(edges, graph.two_way)
    return np.append(edges, back), np.append(near[edges], far[back]), np.append(far[edges], near[back])


def _highest(links: Any, values: Any) -> Any:
    """Like `links @ values`, with the largest in place of the sum."""
    found, rows = (
        np.zeros((links.shape[0], values.shape[1]), np.float32),
        np.flatnonzero(np.diff(links.indptr)),
    )
    if len(rows):
        found[rows] = np.maximum.reduceat(values[links.indices], links.indptr[rows])
    return found


class LinkModel:
    def __init__(self, graph: Graph, way: Way) -> None:
        self._graph, self._way, self._steps = graph, way, _Steps(graph)
        self._edges, self._near, self._far = edges_along(graph, way)
        fitting = np.isin(graph.node_types, graph.node_types[self._far])
        # Where all nodes are of one type, only the edges tell a viewer from a film.
        if len(graph.type_names) == 1 and not np.isin(self._near, self._far).any():
            others = graph.relations != way[0]
            fitting[self._near] = False
            for ends in (graph.sources, graph.targets):
                roles = others & ~np.isin(graph.relations, graph.relations[np.isin(ends, self._far)])
                fitting[ends[roles]] = False
        self._candidates = np.flatnonzero(fitting)
        self._random = np.random.default_rng(0)
        self._paths = self._telling_paths()
        self._scorer = self._fitted()

    def predict(self, node: int, count: int, among: Indices | None = None) -> list[Prediction]:
        [measures], [is_open] = self._measured(self._steps, np.array([node]))
        scores = np.where(is_open, self._scorer(measures).astype(float), -np.inf)
        if not is_open.any():
            return []
        chances = np.exp(scores - scores.max())
        wanted = np.flatnonzero(is_open if among is None else is_open & np.isin(self._candidates, among))
        found, paths = [], len(self._paths)
        for at in wanted[np.argsort(-scores[wanted], kind="stable")[:count]]:
            target, held = int(self._candidates[at]), np.flatnonzero(measures[at, :paths])
            parts = measures[at] * self._scorer.weights
            ways = (self._example(node, target, self._paths[n]) for n in held[np.argsort(-parts[held])])
            edges = next((edges for edges in ways if len(edges)), NO_INDICES)
            words = self._shared(node, target) if parts[-_OF_TEXT:].sum() > 0 else []
            links = len(np.unique(self._near[self._far == target]))
            found.append(Prediction(target, float(chances[at] / chances.sum()), edges, words, links))
        return found

    def _telling_paths(self) -> list[Path]:
        """The kinds of path, of up to three steps, that most often join two nodes that are linked."""
        graph, steps = self._graph, self._steps
        sample = self._random.permutation(len(self._near))[:100]
        near, far = self._near[sample], self._far[sample]
        ends = np.append(near, far)
        touching = graph.relations[np.append(graph.edges_at(ends, "out"), graph.edges_at(ends, "in"))]
        counts = np.bincount(touching, minlength=len(graph.relation_names))
        codes = dict.fromkeys([self._way[0], *np.argsort(-counts, kind="stable")[:_RELATIONS].tolist()])
        directions: tuple[Direction, ...] = ("both",) if graph.directed is False else ("out", "in")
        ways = [(code, direction) for code in codes for direction in directions]
        lasts = {way: rows for way in ways if (rows := steps[way[0], _BACK[way[1]]][far]).nnz}
        reached = {(way,): rows for way in ways if (rows := steps[way][near]).nnz}
        joined: dict[Path, int] = {
            path: int((rows[np.arange(len(far)), far] > 0).sum()) for path, rows in reached.items()
        }
        for first, rows in reached.items():
            check_stop()
            onward = [(first, rows), *(((*first, way), rows @ steps[way]) for way in ways)]
            for path, middle in (pair for pair in onward if pair[1].nnz):
                joined |= {(*path, way): int(((middle * b).sum(1) > 0).sum()) for way, b in lasts.items()}
        kept = [path for path in joined if joined[path] and path != (self._way,)]
        return sorted(kept, key=lambda path: -joined[path] / len(path) ** 2)[:_PATHS]

    @cached_property
    def _texts(self) -> tuple[Any, Any] | None:
        """A TF-IDF vector for each node that has text, and the words. Names alone say too little."""
        graph = self._graph
        columns = [column for column in graph.node_attributes.values() if is_text(column.type)]
        if not columns:
            return None
        from sklearn.feature_extraction.text import TfidfVectorizer

        cells = [
            pc.utf8_slice_codeunits(c, 0, 3000).fill_null("").to_pylist() for c in (graph.names, *columns)
        ]
        words = TfidfVectorizer(stop_words="english", sublinear_tf=True, min_df=2, dtype=np.float32)
        try:
            vectors = words.fit_transform(map(" ".join, zip(*cells, strict=True)))
        except ValueError:  # No word is in two nodes.
            return None
        return sparse.csr_array(vectors), words.get_feature_names_out()

    @cached_property
    def _topics(self) -> Any:
        """The texts' main components, in which two texts can be alike with no word in common."""
        from sklearn.preprocessing import normalize
        from sklearn.utils.extmath import randomized_svd

        assert self._texts
        sample = (vectors := self._texts[0])[:: vectors.shape[0] // 5000 + 1]
        return normalize(vectors @ randomized_svd(sample, _TOPICS, n_iter=2, random_state=0)[2].T)

    @cached_property
    def _wordiness(self) -> list[Any]:
        """How long each text is, and how like its nearest: a text that is near to many says little of any."""
        assert self._texts
        size = (vectors := self._texts[0]).shape[0]
        sample = vectors[:: size * size // _PAIRS + 1].T
        parts = (np.sort((vectors[at : at + 500] @ sample).toarray()) for at in range(0, size, 500))
        # The very nearest may be the text itself.
        nearest = [part[:, -_ALIKE // 2 : -1].sum(1) / _ALIKE for part in parts]
        return [np.log1p(np.diff(vectors.indptr)), np.concatenate(nearest) + 0.01]

    def _measured(self, steps: _Steps, nodes: Indices) -> tuple[Any, Any]:
        """The measures of each candidate for each node, and whether they are not linked yet."""
        check_stop()
        candidates, links = self._candidates, steps[self._way]
        walked: dict[Path, Any] = {}
        for path in sorted({each[:n] for each in self._paths for n in range(1, len(each) + 1)}):
            walked[path] = walked[path[:-1]] @ steps[path[-1]] if path[1:] else steps[path[0]][nodes]
        measures = [np.sqrt(walked[path][:, candidates].toarray()) for path in self._paths]
        back = steps[self._way[0], _BACK[self._way[1]]]
        either = links if self._way[1] == "both" else links + back
        reached = [either[nodes].toarray()]
        for _ in range(_FAR - 1):
            reached.append(reached[-1] @ either)
        nearness, is_close = np.sum(reached, axis=0)[:, candidates], reached[1][:, candidates] > 0
        linked_to = np.diff(either.indptr)
        popularity = np.log1p(linked_to[candidates])
        # A sign counts differently beside a shared neighbour, for a node with few links, and towards a hub.
        settings = is_close, 1 / (1 + linked_to[nodes, None]), popularity
        measures += [nearness**0.5, nearness**0.25, is_close, *(popularity * each for each in settings)]
        degrees = [np.diff(steps[self._way[0], side].indptr) for side in ("out", "in")]
        for degree in (each[candidates] for each in degrees):
            measures += [degree > 0, *(np.log1p(degree) * (own[nodes, None] > 0) for own in degrees)]
            measures.append(np.log1p(degree))
        if steps.components is None:
            steps.components = connected_components(either)[1]
        component = steps.components[candidates]
        measures += [np.log1p(1e4 * nearness), np.log1p(linked_to[nodes, None]), linked_to[candidates] == 0]
        measures += [component == steps.components[nodes, None], 1 / np.bincount(steps.components)[component]]
        if self._texts:
            measures += [each[candidates] for each in self._wordiness]
            measures += [each[nodes, None] for each in self._wordiness]
            measures += self._likenesses(steps, nodes, either, settings)
        is_open = (links[nodes][:, candidates].toarray() == 0) & (candidates != nodes[:, None])
        stacked = np.stack(np.broadcast_arrays(is_open, *measures)[1:], axis=1, dtype=np.float32)
        return stacked.transpose(0, 2, 1), is_open

    def _likenesses(self, steps: _Steps, nodes: Indices, either: Any, settings: tuple[Any, ...]) -> list[Any]:
        """The measures of shared words and topics."""
        from sklearn.preprocessing import normalize

        assert self._texts
        vectors, back = self._texts[0], steps[self._way[0], _BACK[self._way[1]]]
        if steps.lengths is None:
            parts = (slice(at, at + 5000) for at in range(0, vectors.shape[0], 5000))
            squares = [((vectors[part] + either[part] @ vectors) ** 2).sum(1) for part in parts]
            steps.lengths = np.concatenate(squares).clip(1e-9) ** 0.5
            once = normalize(self._topics + either @ self._topics)
            steps.topics = [self._topics, once, normalize(once + either @ once)]
        likenesses = [vectors @ texts.toarray().T for texts in (vectors[nodes], either[nodes] @ vectors)]
        both = sum(likenesses) / steps.lengths[nodes]
        # The two texts, each with its neighbours' added.
        found, others = [(both + either @ both) / steps.lengths[:, None]], []
        for alike in likenesses:
            alike[nodes, np.arange(len(nodes))] = 0
            least = np.sort(alike, axis=0)[-min(_ALIKE, len(alike))]
            # Its own text, that of its links, and its links with the few nodes that are most alike.
            found += [alike, back @ alike, back @ (alike - least).clip(0)]
            others.append(np.log1p(alike / (least + 0.01)))
        others += [topics @ topics[nodes].T for topics in steps.topics]
        others += [found[1] * self._wordiness[0][:, None], found[1] / self._wordiness[1][:, None]]
        # One link that is much alike says more than the mean of them all.
        others.append(_highest(either, found[1]))
        own = sparse.csr_array(either[nodes] * (np.diff(either.indptr)[nodes, None] <= _ALIKE))
        own.eliminate_zeros()
        near, columns = np.unique(own.indices, return_inverse=True)
        alike = (vectors @ vectors[near].toarray().T).T
        others.append(
            _highest(sparse.csr_array((own.data, columns, own.indptr), (len(nodes), len(near))), alike).T
        )
        found, others = ([each[self._candidates].T for each in group] for group in (found, others))
        settled = [each * setting for each in found[:2] for setting in settings]
        return [*found, *map(np.sqrt, found), *settled, *others]

    def _trials(self) -> Iterator[tuple[int, Any, Any]]:
        """For each hidden link, its place among the candidates, their measures, and which are its rivals."""
        graph, size = self._graph, self._graph.node_count
        ends = np.sort([self._near, self._far], axis=0).astype(np.int64)
        # Parallel and returned edges are hidden together, or one would give the other away.
        pairs = np.unique(ends[0] * size + ends[1], return_inverse=True)[1]
        folds = self._random.permutation(pairs.max() + 1)[pairs] % _FOLDS
        left = int(np.clip(_WORK // (size + graph.edge_count), _FEWEST_HIDDEN, _HIDDEN))
        for fold in range(_FOLDS):
            hidden = np.flatnonzero(folds == fold)
            steps, tried = _Steps(graph, self._edges[hidden]), self._random.permutation(hidden)[:left]
            steps.update({way: step for way, step in self._steps.items() if way[0] != self._way[0]})
            left, batch = left - len(tried), max(1, _CELLS // (size + len(self._near) // 20))
            near, places = self._near[tried], np.searchsorted(self._candidates, self._far[tried])
            nodes = self._random.permutation(np.unique(near))
            for some in (nodes[start : start + batch] for start in range(0, len(nodes), batch)):
                for node, measures, is_open in zip(some, *self._measured(steps, some), strict=True):
                    is_open[own := places[near == node]] = False
                    yield from ((at, measures, np.flatnonzero(is_open)) for at in own)

    def _fitted(self) -> Scorer:
        examples, offsets, first = [], [], None
        for at, measures, others in self._trials():
            scores = first(measures) if first else measures @ (1 / (np.abs(measures).max(0) + 1e-9))
            rivals = others[np.argsort(-scores[others])]
            easy = self._random.permutation(rivals[_HARD:])[:_EASY]
            chosen = np.concatenate([[at], rivals[:_HARD], easy])
            examples.append(np.zeros((1 + _HARD + _EASY, measures.shape[1]), np.float32))
            offsets.append(np.full(1 + _HARD + _EASY, -np.inf, np.float32))
            examples[-1][: len(chosen)], offsets[-1][: len(chosen)] = measures[chosen], 0
            if len(easy):
                offsets[-1][1 + _HARD : len(chosen)] = np.log(len(rivals[_HARD:]) / len(easy))
            if len(examples) == _FIRST:
                first = fitted(np.array(examples), np.array(offsets))
        return fitted(np.array(examples), np.array(offsets))

    def _example(self, node: int, target: int, path: Path) -> Indices:
        """The edges of the weightiest path of this kind that meets no node twice, if there is one."""
        layers = [self._steps[path[0]][[node]].toarray()[0]]
        for way in path[1:-1]:
            layers[-1][[node, target]] = 0
            layers.append(layers[-1] @ self._steps[way])
        stops = [target]
        for layer, (code, direction) in zip(layers[::-1], path[:0:-1], strict=False):
            weights = layer * self._steps[code, _BACK[direction]][stops[-1:]].toarray()[0]
            weights[[node, *stops]] = 0
            if not weights.any():
                return NO_INDICES
            stops.append(int(weights.argmax()))
        stops = [node, *stops[::-1]]
        return np.array([self._edge(way, *stops[n : n + 2]) for n, way in enumerate(path)])

    def _edge(self, way: Way, near: int, far: int) -> int:
        graph, ends = self._graph, [(near, far), (far, near)][:: -1 if way[1] == "in" else 1]
        return next(
            int(edge)
            for source, target in ends
            for edges in [graph.edges_at(np.array([source]), "out")]
            for edge in edges[(graph.targets[edges] == target) & (graph.relations[edges] == way[0])]
        )

    def _shared(self, node: int, target: int) -> list[str]:
        if not self._texts:
            return []
        both = self._texts[0][[node]] * self._texts[0][[target]]
        return list(self._texts[1][both.indices[np.argsort(-both.data, kind="stable")[:4]]])
