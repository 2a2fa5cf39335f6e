"""A network that reads one snapshot and says, for each node, what it was, is and will be."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from graphwright.graph_tools.forecasting.examples import Transition
from graphwright.graph_tools.forecasting.features import Describer
from graphwright.graph_tools.forecasting.perceptron import UNKNOWN, Floats, Perceptron, train
from graphwright.graph_tools.graph.arrays import Indices

# The last two outputs, after one for each offset.
REMOVED, INCUBATING = -2, -1

_ROWS, _UPDATES = 300_000, 3_000


@dataclass(frozen=True, eq=False)
class Learner:
    describe: Describer
    perceptron: Perceptron

    def __call__(self, nodes: Indices, interval: int) -> Floats:
        """A row for each node: the chance of being infected at each offset, then REMOVED and INCUBATING."""
        return self.perceptron(self.describe(nodes, interval))


def learn(
    describe: Describer,
    examples: Iterable[Transition],
    count: int,
    offsets: tuple[int, ...],
    rng: np.random.Generator,
) -> Learner:
    """Trains on a sample of the nodes of each of about `count` examples."""
    features, labels = [], []
    for example in examples:
        described = describe(example.nodes, example.interval)
        rows = _sample(described, _ROWS // count, rng)
        answers = [*map(example.others.get, offsets), *(example.hidden or (None, None))]
        known = np.zeros((len(answers), describe.size), dtype=np.int8)
        for row, nodes in zip(known, answers, strict=True):
            if nodes is None:
                row[:] = UNKNOWN
            else:
                row[nodes] = 1
        features.append(described[rows])
        labels.append(known.T[rows])
    perceptron = train(np.concatenate(features), np.concatenate(labels), _UPDATES, rng)
    return Learner(describe, perceptron)


def _sample(described: Floats, count: int, rng: np.random.Generator) -> Indices:
    """Rows from the infected, their contacts and the rest alike, so that a small spread is not drowned.

    The choice looks only at features, so it does not bias the probabilities.
    """
    if count >= len(described):
        return np.arange(len(described))
    infected, exposed = described[:, 0] > 0, described[:, 1] > 0
    groups = sorted(map(np.flatnonzero, (infected, exposed & ~infected, ~exposed & ~infected)), key=len)
    rows = []
    for left, group in zip((3, 2, 1), groups, strict=True):
        rows.append(rng.choice(group, min(len(group), count // left), replace=False))
        count -= len(rows[-1])
    return np.concatenate(rows)


def size_and_scale(probabilities: Floats) -> tuple[float, float]:
    """The expected size, and the unit in which its errors are compared between snapshots."""
    variance = (probabilities * (1 - probabilities)).sum(dtype=np.float64)
    return float(probabilities.sum(dtype=np.float64)), float(np.sqrt(variance + 1))


def error_bounds(errors: Mapping[int, Sequence[float]]) -> dict[int, tuple[float, float]]:
    """For each offset, the range that holds 90% of the errors. With too few, at least the normal range."""
    bounds = {}
    for offset, values in errors.items():
        low, high = np.quantile(values, [0.05, 0.95], method="weibull")
        least = 0 if len(values) >= 19 else 1.645
        bounds[offset] = (min(float(low), -least), max(float(high), least))
    return bounds
