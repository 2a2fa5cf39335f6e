"""Measures of predictions against the truth."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_BINS = 10


@dataclass(frozen=True)
class MeanAndError:
    mean: float
    deviation: float | None
    """The sample standard deviation, which one value does not have."""


def spread(values: Sequence[float]) -> MeanAndError:
    return MeanAndError(statistics.fmean(values), statistics.stdev(values) if len(values) > 1 else None)


def accuracy(truth: Sequence[str], predicted: Sequence[str | None]) -> float:
    return statistics.fmean(a == b for a, b in zip(truth, predicted, strict=True))


def macro_f1(truth: Sequence[str], predicted: Sequence[str | None]) -> float:
    """The mean over every class that is true or predicted somewhere. None is a miss, and not a class."""
    hits = Counter(a for a, b in zip(truth, predicted, strict=True) if a == b)
    sizes = Counter([*truth, *(label for label in predicted if label is not None)])
    return statistics.fmean(2 * hits[label] / size for label, size in sizes.items())


def calibration_error(confidences: Sequence[float], right: Sequence[bool]) -> float:
    """The gap between confidence and accuracy in ten equal bands of confidence, weighted by their sizes."""
    stated = np.asarray(confidences, dtype=float)
    bands = np.minimum((stated * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bands, weights=stated - np.asarray(right))).sum() / len(stated))
