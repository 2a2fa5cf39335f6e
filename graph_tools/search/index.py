"""The search index of each graph, made when it is first needed."""

from __future__ import annotations

import hashlib
import threading
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow.compute as pc

from graphwright.graph_tools.embedders import embedder_named
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.search.meaning import Embedding, Meaning, is_made_by, own_vectors
from graphwright.graph_tools.search.pieces import Pieces, pieces_of
from graphwright.graph_tools.search.words import Words
from graphwright.graph_tools.text import in_quotes

EMBEDDERS: WeakKeyDictionary[Graph, str] = WeakKeyDictionary()
"""The embedder of a graph's searches that name none, such as those in programs."""

_indexes: WeakKeyDictionary[Graph, Index] = WeakKeyDictionary()
_BUILDING = threading.Lock()


class Index:
    def __init__(self, graph: Graph) -> None:
        self.pieces = pieces_of(graph)
        self._digest = _digest(self.pieces)
        self.words, self.own = Words(self.pieces, self._digest), own_vectors(graph)
        self._embeddings: dict[str, Embedding] = {}
        self._made_own: dict[str, bool] = {}

    def meaning(
        self, embedder: str | None, wait: bool | None, *, background: bool = True
    ) -> tuple[Meaning | None, str | None]:
        """Vectors that can be compared with the embedder's, if they are ready, and what to tell the user."""
        name, notes = embedder_named(embedder), []
        if not len(self.pieces):
            return None, "The graph has no text to search."
        if self.own:
            if name not in self._made_own:
                self._made_own[name] = is_made_by(name, self.own, self.pieces)
            if self._made_own[name]:
                return self.own, None
            notes.append(
                f"The vectors in {in_quotes(self.own.column)} are not used, since this embedder did not "
                "make them. Name the one that did with --embedder."
            )
        if name not in self._embeddings:
            self._embeddings.setdefault(name, Embedding(self.pieces, self._digest, name))
        found = self._embeddings[name].meaning(wait, background=background)
        return found, " ".join(notes if found else [self._embeddings[name].status, *notes]) or None


def search_with(graph: Graph, embedder: str | None) -> None:
    if embedder:
        EMBEDDERS[graph.unified] = embedder


def index_of(graph: Graph) -> Index:
    if (graph := graph.unified) not in _indexes:
        with _BUILDING:
            if graph not in _indexes:
                _indexes[graph] = Index(graph)
    return _indexes[graph]


def _digest(pieces: Pieces) -> str:
    digest = hashlib.sha256()
    for texts in (pieces.heads, pieces.bodies):
        lengths = np.asarray(pc.binary_length(texts)).astype("<i8")
        digest.update(lengths.data)
        digest.update(texts.buffers()[2][: int(lengths.sum())] if lengths.any() else b"")
    return digest.hexdigest()[:32]
