import zlib

import numpy as np
import pytest

from graphwright.graph_tools import embeddings


@pytest.fixture
def embedded(monkeypatch, tmp_path_factory):
    """Seeded random vectors in place of the model's, in a home of their own. Lists the texts encoded."""
    asked = []

    def encode(texts):
        asked.extend(texts)
        seeds = [zlib.crc32(f"{embeddings.EMBEDDER} {text}".encode()) for text in texts]
        rows = np.array([np.random.default_rng(seed).normal(size=embeddings.DIMENSIONS) for seed in seeds])
        return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype("<f2")

    monkeypatch.setenv("GRAPHWRIGHT_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setattr(embeddings, "_encode", encode)
    return asked
