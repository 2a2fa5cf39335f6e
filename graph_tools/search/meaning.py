"""A vector for each piece of text: from the graph's own column, or embedded, in the background if need be."""

from __future__ import annotations

import atexit
import hashlib
import re
import threading
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.embedders import embed_texts, identity, unembedded
from graphwright.graph_tools.embeddings import Vectors
from graphwright.graph_tools.errors import GraphwrightError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.progress import log, progress
from graphwright.graph_tools.search.files import read_part, write_part
from graphwright.graph_tools.search.pieces import Pieces
from graphwright.graph_tools.stopping import STOP, Stopped, check_stop

_WAITED_FOR = {None: 3_000_000, False: 30_000, True: float("inf")}
"""The letters still to embed for which a search waits, by its `wait`: about 5,000 passages, 50, or all."""
_BATCH = 128
_NAMED_AS_VECTORS = re.compile(r"(?i)emb|vec")
_LEAST_DIMENSIONS = 16


@dataclass(frozen=True, eq=False)
class Meaning:
    vectors: Vectors
    """Of unit length, or zeros for none."""
    column: str | None = None
    """Set if they are the graph's own. There is then one for each node, and not for each piece."""


def own_vectors(graph: Graph) -> Meaning | None:
    """From a column of equally long lists of fractions. One that is named as vectors comes first."""
    for name in sorted(graph.node_attributes, key=lambda name: not _NAMED_AS_VECTORS.search(name)):
        cells = graph.node_attributes[name]
        if not pa.types.is_nested(cells.type):
            continue
        kind, named = cells.type.value_type, bool(_NAMED_AS_VECTORS.search(name))
        lengths = np.asarray(pc.list_value_length(cells).fill_null(0))
        sizes = np.unique(lengths[lengths > 0])
        numbers = pa.types.is_floating(kind) or (named and pa.types.is_integer(kind))
        if numbers and len(sizes) == 1 and sizes[0] >= (2 if named else _LEAST_DIMENSIONS):
            vectors = np.zeros((len(cells), sizes[0]), np.float32)
            for at in range(0, len(cells), 8192):
                flat = cells[at : at + 8192].flatten().to_numpy(zero_copy_only=False)
                vectors[at + np.flatnonzero(lengths[at : at + 8192])] = unit(flat.reshape(-1, sizes[0]))
            return Meaning(vectors, name)
    return None


def unit(vectors: Vectors) -> Vectors:
    vectors = np.nan_to_num(vectors, posinf=0, neginf=0)
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / lengths.clip(min=1e-30), np.float32)


def is_made_by(embedder: str, own: Meaning, pieces: Pieces) -> bool:
    """Another model's vectors may be as long as this one's, so a few texts are embedded and compared."""
    rows = np.flatnonzero((pieces.edges < 0) & np.asarray(own.vectors.any(axis=1))[pieces.ends[0]])
    if not len(rows := rows[:: len(rows) // 8 + 1]):
        return False
    made, given = embed_texts(embedder, pieces.texts(rows)), own.vectors[pieces.ends[0, rows]]
    return made.shape == given.shape and float((made * given).sum(axis=1).mean()) > 0.4


class Embedding:
    """The work of embedding a graph's pieces with one model. The embeddings' cache lets it resume."""

    def __init__(self, pieces: Pieces, digest: str, embedder: str) -> None:
        self._pieces, self._embedder = pieces, embedder
        self._starting, self._working = threading.Lock(), threading.Lock()
        self._name = f"{digest}-{hashlib.sha256(ascii(identity(embedder)).encode()).hexdigest()[:16]}"
        self._thread: threading.Thread | None = None
        self._meaning: Meaning | None = None
        self._left: int | None = None
        self._failure: str | None = None
        self._done = 0
        if batch := read_part(self._name):
            self._meaning = Meaning(np.asarray(batch["vector"].values).reshape(len(pieces), -1))

    def meaning(self, wait: bool | None, *, background: bool) -> Meaning | None:
        """None while the embedding is not done."""
        with self._starting:
            if self._meaning is None and self._left is None:
                texts = map(self._pieces.texts, self._pieces.batches())
                self._left = sum(len(text) for batch in texts for text in unembedded(self._embedder, batch))
            if self._meaning is None and (self._left or 0) > _WAITED_FOR[wait]:
                if background and self._thread is None:
                    self._start()
                return None
        return self._meaning or self._in_turn()

    def _in_turn(self) -> Meaning:
        while not self._working.acquire(timeout=0.1):
            check_stop()
        try:
            return self._meaning or self._embed()
        finally:
            self._working.release()

    @property
    def status(self) -> str:
        if self._failure:
            return f"Ranked by words alone, since the embedding failed. {self._failure}"
        if self._thread is None:
            return "Ranked by words alone, since the text is not embedded yet. Add --wait to embed it, once."
        return f"Ranked by words alone until the embedding is done: {self._done / len(self._pieces):.0%} is."

    def _start(self) -> None:
        stop = threading.Event()

        def work() -> None:
            STOP.set(stop)
            try:
                self._in_turn()
            except Stopped:
                pass
            except (GraphwrightError, MemoryError) as error:
                log.warning("The text could not be embedded. %s", error)
                self._failure = "The log has the cause."
            finally:
                atexit.unregister(finish)

        def finish() -> None:
            """Python would otherwise end the thread inside the model, which aborts the process."""
            stop.set()
            thread.join()

        self._thread = thread = threading.Thread(target=work, name="graphwright-embedding", daemon=True)
        atexit.register(finish)
        thread.start()

    def _embed(self) -> Meaning:
        pieces, vectors = self._pieces, None
        order = np.argsort(-np.asarray(pc.binary_length(pieces.bodies)), kind="stable")
        for at in progress(range(0, len(pieces), _BATCH), "Embedding the text"):
            check_stop()
            made = embed_texts(self._embedder, pieces.texts(rows := order[at : at + _BATCH]))
            if vectors is None:
                vectors = np.empty((len(pieces), made.shape[1]), np.float32)
            vectors[rows], self._done = made, at + len(rows)
        assert vectors is not None
        column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        write_part(self._name, pa.record_batch({"vector": column}))
        self._meaning = Meaning(vectors)
        return self._meaning
