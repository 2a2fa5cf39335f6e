"""Measures of one answer against the gold one, and means with 95% intervals."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphwright.graph_tools.query.grading import gold_items, is_exact

MEASURES = ("exact", "f1", "hits_at_1", "rouge_l")
_RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float
    count: int


def measure(answer: Sequence[str], gold: str | Sequence[str]) -> dict[str, float]:
    from rapidfuzz.distance import LCSseq

    given, wanted = gold_items(list(answer)), gold_items(gold, answer)
    if not given or not wanted:
        return dict.fromkeys(MEASURES, float(given == wanted))
    # Answers are sets, so the order in which a graph happens to store them must not count.
    ours, theirs = (re.findall(r"\w+", " ".join(sorted(items))) for items in (given, wanted))
    words = len(ours) + len(theirs)
    return {
        "exact": float(is_exact(answer, gold)),
        "f1": 2 * len(given & wanted) / (len(given) + len(wanted)),
        "hits_at_1": float(gold_items([answer[0]]) <= wanted),
        "rouge_l": 2 * LCSseq.similarity(ours, theirs) / words if words else float(given == wanted),
    }


def estimate(values: Sequence[float]) -> Estimate | None:
    """Wilson's interval if every value is 0 or 1, and otherwise a seeded percentile bootstrap."""
    from scipy.stats import binomtest

    if not values:
        return None
    scores = np.asarray(values, dtype=float)
    if set(values) <= {0, 1}:
        low, high = binomtest(int(scores.sum()), len(scores)).proportion_ci(method="wilson")
    else:
        random = np.random.default_rng(0)
        means = [random.choice(scores, len(scores)).mean() for _ in range(_RESAMPLES)]
        low, high = np.quantile(means, [0.025, 0.975])
    return Estimate(float(scores.mean()), float(low), float(high), len(scores))
