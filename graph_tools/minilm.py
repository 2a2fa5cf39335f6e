"""The default embedder's forward pass in NumPy. A question's few words cost far less than importing torch."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy.special import erf
from tokenizers import Tokenizer

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


class MiniLM:
    """A BERT encoder with mean pooling. It gives the vectors that sentence-transformers gives."""

    def __init__(self, folder: Path) -> None:
        self._config = json.loads((folder / "config.json").read_bytes())
        self._weights = load_file(folder / "model.safetensors")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        longest = json.loads((folder / "sentence_bert_config.json").read_bytes())["max_seq_length"]
        self._tokenizer.enable_truncation(longest)

    def encode(self, texts: Sequence[str]) -> Floats:
        """All the tokens are rows of one matrix, so that none is padding and the weights are read once."""
        tokens = [self._tokenizer.encode(text.strip()).ids for text in texts]
        lengths = np.array(list(map(len, tokens)))
        starts = lengths.cumsum() - lengths
        # For each length, the rows of the texts that have it.
        groups = [starts[lengths == length, None] + np.arange(length) for length in np.unique(lengths)]
        states = self._states(
            np.concatenate(tokens), np.arange(lengths.sum()) - starts.repeat(lengths), groups
        )
        vectors: Floats = np.array([own.mean(axis=0) for own in np.split(states, starts[1:])])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def _states(self, tokens: Integers, at: Integers, groups: list[Integers]) -> Floats:
        words, places, kinds = (
            self._weights[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "position", "token_type")
        )
        states = self._normed(words[tokens] + places[at] + kinds[0], "embeddings")
        for layer in (f"encoder.layer.{n}" for n in range(self._config["num_hidden_layers"])):
            attended = self._dense(self._attended(states, groups, layer), f"{layer}.attention.output.dense")
            states = self._normed(states + attended, f"{layer}.attention.output")
            wide = self._dense(states, f"{layer}.intermediate.dense")
            wide *= 0.5 + 0.5 * erf(wide * 0.5**0.5)
            states = self._normed(states + self._dense(wide, f"{layer}.output.dense"), f"{layer}.output")
        return states

    def _attended(self, states: Floats, groups: list[Integers], layer: str) -> Floats:
        parts = [self._dense(states, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        mixed = np.empty_like(states)
        for rows in groups:
            shape = (*rows.shape, self._config["num_attention_heads"], -1)
            queries, keys, values = (part[rows].reshape(shape).swapaxes(1, 2) for part in parts)
            scores = queries @ keys.swapaxes(2, 3) / queries.shape[3] ** 0.5
            shares = np.exp(scores - scores.max(axis=3, keepdims=True))
            heard = shares / shares.sum(axis=3, keepdims=True) @ values
            mixed[rows] = heard.swapaxes(1, 2).reshape(*rows.shape, -1)
        return mixed

    def _dense(self, states: Floats, name: str) -> Floats:
        # For a few tokens, BLAS is a third faster with the weights on the left.
        product = (self._weights[f"{name}.weight"] @ states.T).T
        found: Floats = np.add(product, self._weights[f"{name}.bias"], order="C")
        return found

    def _normed(self, states: Floats, name: str) -> Floats:
        spread = np.sqrt(states.var(axis=1, keepdims=True) + self._config["layer_norm_eps"])
        plain = (states - states.mean(axis=1, keepdims=True)) / spread
        found: Floats = (
            plain * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]
        )
        return found
