"""Text vectors from the default embedder, or from any other sentence-transformers model."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools import embeddings
from graphwright.graph_tools.embeddings import EMBEDDER, Vectors
from graphwright.graph_tools.errors import ModelError
from graphwright.graph_tools.hub import fetch_model, is_downloaded, quiet_libraries

_ENCODING = threading.Lock()


def embedder_named(name: str | os.PathLike[str] | None) -> str:
    """A folder's whole path, or a hub name. A bare name is the library's own, as in sentence-transformers."""
    name = os.fspath(name or EMBEDDER)
    if (folder := Path(name).expanduser()).is_dir():
        return os.fspath(folder.resolve())
    return name if "/" in name or is_downloaded(name) else f"sentence-transformers/{name}"


def embed_texts(embedder: str, texts: Sequence[str]) -> Vectors:
    """A unit vector for each of one or more texts. They are cached, apart for each model."""
    if embedder == EMBEDDER:
        return embeddings.embed(texts)
    return embeddings.embed_with(identity(embedder), partial(_encode, embedder), texts)


def unembedded(embedder: str, texts: Sequence[str]) -> list[str]:
    """Those that `embed_texts` would not find in the cache."""
    return embeddings.uncached(identity(embedder), texts)


def identity(embedder: str) -> str:
    """A model in a folder may be trained again under the same name."""
    files = sorted(Path(embedder).rglob("*.safetensors")) if Path(embedder).is_absolute() else []
    return " ".join([embedder, *(f"{file.stat().st_size}:{file.stat().st_mtime_ns}" for file in files)])


def _encode(embedder: str, texts: list[str]) -> NDArray[np.float16]:
    clean = [text.encode(errors="replace").decode() for text in texts]
    with _ENCODING:
        model = _model(embedder, identity(embedder))
        vectors = model.encode(clean, batch_size=32, normalize_embeddings=True, show_progress_bar=False)
    return np.asarray(vectors, dtype="<f2")


@lru_cache(1)
def _model(embedder: str, version: str) -> Any:
    folder = fetch_model(embedder)
    if not any(folder.rglob("*.safetensors")) or any(folder.glob("*/pytorch_model.bin")):
        raise ModelError(f"The embedder {embedder} needs safetensors weights. Other formats are not loaded.")
    quiet_libraries()
    from sentence_transformers import SentenceTransformer

    try:
        return SentenceTransformer(
            os.fspath(folder), local_files_only=True, model_kwargs={"use_safetensors": True}
        )
    except Exception as error:  # The library raises many kinds for a folder that is not one of its models.
        cause = str(error).strip().partition("\n")[0][:300]
        raise ModelError(f"{embedder} cannot be loaded as a sentence-transformers model: {cause}") from None
