"""A small neural network with several yes-or-no outputs, some of which may be unknown in a training row.

scikit-learn's estimators cannot skip unknown outputs, and its boosted trees would need a model for each.
PyTorch takes three times as long to train a network this small, and over a second more to import.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from graphwright.graph_tools.stopping import check_stop

Floats = NDArray[np.float32]

UNKNOWN = -1

_WIDTH, _BATCH, _RATE, _DECAY = 48, 512, 0.012, 0.02
_MAX_EPOCHS, _MIN_UPDATES = 12, 150
_CHUNK = 1 << 15


@dataclass(frozen=True, eq=False)
class Perceptron:
    # Features are held to the range that training saw, since a network extrapolates without bound.
    least: Floats
    most: Floats
    centre: Floats
    scale: Floats
    # Weights and biases in turn.
    layers: tuple[Floats, ...]

    def __call__(self, features: Floats) -> Floats:
        """A probability for each row and output."""
        result = np.empty((len(features), len(self.layers[-1])), dtype=np.float32)
        for start in range(0, len(features), _CHUNK):
            rows = slice(start, start + _CHUNK)
            scaled = (np.clip(features[rows], self.least, self.most) - self.centre) / self.scale
            result[rows] = _sigmoid(_activations(self.layers, scaled)[-1])
        return result


def train(features: Floats, labels: NDArray[np.int8], updates: int, rng: np.random.Generator) -> Perceptron:
    """Minimises log loss with Adam. Labels are 0, 1 or UNKNOWN."""
    least, most = features.min(axis=0), features.max(axis=0)
    centre, scale = features.mean(axis=0), np.maximum(features.std(axis=0), 1e-3)
    features = (features - centre) / scale
    sizes = (features.shape[1], _WIDTH, _WIDTH, labels.shape[1])
    shapes = [shape for before, after in pairwise(sizes) for shape in ((before, after), (after,))]
    flat = np.zeros(sum(map(math.prod, shapes)), dtype=np.float32)
    ends = np.cumsum([math.prod(shape) for shape in shapes])[:-1]
    layers = tuple(part.reshape(shape) for part, shape in zip(np.split(flat, ends), shapes, strict=True))
    for weights in layers[:-2:2]:
        weights[:] = rng.normal(0, math.sqrt(1 / len(weights)), weights.shape)
    layers[-1][:] = logit(((labels == 1).sum(axis=0) + 0.5) / ((labels != UNKNOWN).sum(axis=0) + 1))

    updates = min(updates, max(_MIN_UPDATES, _MAX_EPOCHS * len(features) // _BATCH))
    mean, square = np.zeros_like(flat), np.zeros_like(flat)
    for step in range(1, updates + 1):
        check_stop()
        batch = rng.integers(len(features), size=_BATCH)
        gradient = _gradient(layers, features[batch], labels[batch])
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient * gradient - square)
        # The rate ends at zero, or the last batches would shift every node's probability the same way.
        rate = _RATE * min(step / 20, 1) * (1 - step / updates)
        flat -= rate * (mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-7) + _DECAY * flat)
    return Perceptron(least, most, centre, scale, layers)


def _sigmoid(odds: Floats) -> Floats:
    # NumPy vectorises tanh, which makes this several times faster than SciPy's expit.
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * odds))


def _activations(layers: tuple[Floats, ...], features: Floats) -> list[Floats]:
    values = [features]
    for index in range(0, len(layers), 2):
        value = values[-1] @ layers[index]
        value += layers[index + 1]
        values.append(value if index == len(layers) - 2 else np.maximum(value, 0, out=value))
    return values


def _gradient(layers: tuple[Floats, ...], features: Floats, labels: NDArray[np.int8]) -> Floats:
    *inputs, output = _activations(layers, features)
    error = (_sigmoid(output) - labels) * (labels != UNKNOWN) / len(features)
    parts = []
    for depth in reversed(range(len(inputs))):
        parts += [error.sum(axis=0), (inputs[depth].T @ error).ravel()]
        if depth:
            error = (error @ layers[2 * depth].T) * (inputs[depth] > 0)
    return np.concatenate(parts[::-1], dtype=np.float32)
