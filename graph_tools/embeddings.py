"""Sentence embeddings, computed only when needed and cached by content."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.home import home_folder, home_path, optional_cache
from graphwright.graph_tools.progress import log, progress
from graphwright.graph_tools.stopping import check_stop

Vectors = NDArray[np.float32]
Encoder = Callable[[list[str]], NDArray[np.float16]]

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
DIMENSIONS = 384
CACHE_FILE = "embeddings-v1.sqlite"
"""The format's version is in the name, so that releases with different formats can share a home."""

_BATCH = 512
_FEW_LETTERS = 30_000
"""Up to this, NumPy has embedded a batch before sentence-transformers would have been imported."""
_RECENT = 10_000
_ENCODING = threading.Lock()


def embed(texts: Sequence[str]) -> Vectors:
    """A unit vector for each text. Each batch is stored as it is made, so an interrupted job resumes."""
    keys, recent = {text: _key(text) for text in texts}, _recent(home_path())
    known = {key: row for key in keys.values() if (row := recent.get(key))}
    if len(known) < len(keys):
        known |= _fetched({text: key for text, key in keys.items() if key not in known}, _encode)
        if len(keys) <= _BATCH:
            if len(recent) > _RECENT:
                recent.clear()
            recent.update(known)
    joined = b"".join(known[keys[text]] for text in texts)
    return np.frombuffer(joined, dtype="<f2").reshape(len(texts), DIMENSIONS).astype(np.float32)


def embed_with(model: str, encode: Encoder, texts: Sequence[str]) -> Vectors:
    """As `embed`, for one or more texts and another model, which `model` tells apart in the cache."""
    keys = {text: _key(text, model) for text in texts}
    known = _fetched(keys, encode)
    joined = b"".join(known[keys[text]] for text in texts)
    return np.frombuffer(joined, dtype="<f2").reshape(len(texts), -1).astype(np.float32)


def uncached(model: str, texts: Sequence[str]) -> list[str]:
    keys, known = [_key(text, model) for text in texts], {}
    with optional_cache(CACHE_FILE), _database() as db:
        known = _stored(db, keys)
    return [text for text, key in zip(texts, keys, strict=True) if key not in known]


@lru_cache(1)
def _recent(home: Path) -> dict[bytes, bytes]:
    """The words of questions recur, and opening the database for them would take a tenth of the time."""
    return {}


def _fetched(keys: dict[str, bytes], encode: Encoder) -> dict[bytes, bytes]:
    known: dict[bytes, bytes] = {}
    with optional_cache(CACHE_FILE), _database() as db:
        known = _stored(db, list(keys.values()))
    missing = sorted((text for text, key in keys.items() if key not in known), key=len)
    if len(missing) > 4 * _BATCH:
        log.info(f"Embedding {len(missing):,} texts. They are cached, so this happens once.")
    for start in progress(range(0, len(missing), _BATCH), "Embedding"):
        check_stop()
        batch = missing[start : start + _BATCH]
        made = {keys[text]: row.tobytes() for text, row in zip(batch, encode(batch), strict=True)}
        with optional_cache(CACHE_FILE), _database() as db, db:
            db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", made.items())
        known |= made
    return known


def _key(text: str, model: str = EMBEDDER) -> bytes:
    return hashlib.blake2b(f"{model}\0{text}".encode(errors="replace"), digest_size=16).digest()


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(home_folder() / CACHE_FILE, timeout=60)) as db:
        db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
        yield db


def _stored(db: sqlite3.Connection, keys: list[bytes]) -> dict[bytes, bytes]:
    found: dict[bytes, bytes] = {}
    for start in range(0, len(keys), _BATCH):
        batch = keys[start : start + _BATCH]
        marks = ",".join("?" * len(batch))
        found.update(db.execute(f"SELECT key, vector FROM vectors WHERE key IN ({marks})", batch))
    return found


def _encode(texts: list[str]) -> NDArray[np.float16]:
    clean = [text.encode(errors="replace").decode() for text in texts]
    with _ENCODING:
        if sum(map(len, clean)) <= _FEW_LETTERS:
            vectors = _small_encoder().encode(clean)
        else:
            vectors = _encoder().encode(
                clean, batch_size=64, normalize_embeddings=True, show_progress_bar=False
            )
    return np.asarray(vectors, dtype="<f2")


@cache
def _small_encoder() -> Any:
    from graphwright.graph_tools.hub import fetch_model
    from graphwright.graph_tools.minilm import MiniLM

    return MiniLM(fetch_model(EMBEDDER))


@cache
def _encoder() -> Any:
    from graphwright.graph_tools.hub import fetch_model, quiet_libraries

    folder = fetch_model(EMBEDDER)
    quiet_libraries()
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(os.fspath(folder), local_files_only=True)


@cache
def common_words() -> frozenset[str]:
    """The words that the embedder knows whole, which serve as a list of ordinary English."""
    from graphwright.graph_tools.hub import fetch_model

    tokenizer = json.loads((fetch_model(EMBEDDER) / "tokenizer.json").read_text(encoding="utf-8"))
    return frozenset(tokenizer["model"]["vocab"])
