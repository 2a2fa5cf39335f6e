"""Ranks the nodes that a node should be linked to, by typed paths and by text.

The weights are fitted for each relation, to find links of the graph's own that were hidden for the purpose.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow.compute as pc
from scipy import optimize, sparse

from graphwright.graph_tools.graph.arrays import NO_INDICES, Direction, Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.texts import is_text
from graphwright.graph_tools.stopping import check_stop

Way = tuple[int, Direction]
"""A relation's code, and the direction in which it is followed."""
Path = tuple[Way, ...]

_RELATIONS, _PATHS = 16, 40
_FOLDS, _HIDDEN, _FEWEST_HIDDEN = 10, 1500, 60
_WORK = 500_000_000
"""The links that are hidden, times the size of the graph."""
_CELLS = 200_000
"""The pairs of nodes that are measured at once."""
_HARD, _EASY = 150, 50
"""The rivals of a hidden link in the fit: the likeliest, and a sample of the rest."""
_ALIKE, _FAR, _OF_TEXT = 20, 6, 20
_PRIOR, _PULL = 0.1, 4.0
"""With few links to learn from, each measure counts a little in favour."""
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
        self._weights = self._fitted()

    def predict(self, node: int, count: int, among: Indices | None = None) -> list[Prediction]:
        [measures], [is_open] = self._measured(self._steps, np.array([node]))
        parts = measures * self._weights
        scores = np.where(is_open, parts.sum(1, dtype=float), -np.inf)
        if not is_open.any():
            return []
        chances = np.exp(scores - scores.max())
        wanted = np.flatnonzero(is_open if among is None else is_open & np.isin(self._candidates, among))
        found, paths = [], len(self._paths)
        for at in wanted[np.argsort(-scores[wanted], kind="stable")[:count]]:
            target, held = int(self._candidates[at]), np.flatnonzero(measures[at, :paths])
            ways = (self._example(node, target, self._paths[n]) for n in held[np.argsort(-parts[at, held])])
            edges = next((edges for edges in ways if len(edges)), NO_INDICES)
            words = self._shared(node, target) if parts[at, -_OF_TEXT:].sum() > 0 else []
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
        if self._texts:
            vectors = self._texts[0]
            own, linked = vectors[nodes], either[nodes] @ vectors
            if steps.lengths is None:
                parts = (slice(at, at + 5000) for at in range(0, vectors.shape[0], 5000))
                squares = [((vectors[part] + either[part] @ vectors) ** 2).sum(1) for part in parts]
                steps.lengths = np.concatenate(squares).clip(1e-9) ** 0.5
            likenesses = [vectors @ texts.toarray().T for texts in (own, linked)]
            both = sum(likenesses) / steps.lengths[nodes]
            # The two texts, each with its neighbours' added.
            found = [(both + either @ both) / steps.lengths[:, None]]
            for alike in likenesses:
                alike[nodes, np.arange(len(nodes))] = 0
                least = np.sort(alike, axis=0)[-min(_ALIKE, len(alike))]
                # Its own text, that of its links, and its links with the few nodes that are most alike.
                found += [alike, back @ alike, back @ (alike - least).clip(0)]
            measures += [each[candidates].T ** power for each in found for power in (1, 0.5)]
            measures += [each[candidates].T * setting for each in found[:2] for setting in settings]
        is_open = (links[nodes][:, candidates].toarray() == 0) & (candidates != nodes[:, None])
        return np.stack(np.broadcast_arrays(is_open, *measures)[1:], axis=-1, dtype=np.float32), is_open

    def _trials(self) -> Iterator[tuple[Any, Any]]:
        """For each hidden link, its measures before its rivals', and how many candidates each stands for."""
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
            left, batch = left - len(tried), max(1, _CELLS // size)
            for start in range(0, len(tried), batch):
                rows = tried[start : start + batch]
                places = np.searchsorted(self._candidates, self._far[rows])
                for at, measures, is_open in zip(
                    places, *self._measured(steps, self._near[rows]), strict=True
                ):
                    is_open[at] = False
                    rivals = np.flatnonzero(is_open)
                    rivals = rivals[np.argsort(-(measures @ (1 / (measures.max(0) + 1e-9)))[rivals])]
                    easy = self._random.permutation(rivals[_HARD:])[:_EASY]
                    chosen = np.concatenate([[at], rivals[:_HARD], easy])
                    stands_for = np.ones(len(chosen))
                    stands_for[_HARD + 1 :] = len(rivals[_HARD:]) / max(1, len(easy))
                    yield measures[chosen], stands_for

    def _fitted(self) -> Any:
        """The weights under which a softmax over the candidates gives the hidden links most chance."""
        groups, counts = zip(*self._trials(), strict=True)
        rows, offsets = np.concatenate(groups, dtype=float), np.log(np.concatenate(counts))
        scale = np.sqrt((rows**2).mean(0)) + 1e-9
        scale[~rows.any(0)] = 1
        rows /= scale
        sizes = np.array([len(group) for group in groups])
        starts = sizes.cumsum() - sizes

        def loss(weights: Any) -> tuple[float, Any]:
            scores, off = rows @ weights + offsets, weights - _PRIOR
            scores -= np.maximum.reduceat(scores, starts).repeat(sizes)
            totals = np.add.reduceat(chances := np.exp(scores), starts)
            slope = (chances / totals.repeat(sizes)) @ rows - rows[starts].sum(0)
            return np.log(totals).sum() - scores[starts].sum() + _PULL * off @ off / 2, slope + _PULL * off

        return optimize.minimize(loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B", tol=1e-5).x / scale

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
