"""A probability from named signs, by weights that a script in benchmarks/ fitted."""

from __future__ import annotations

import math
from collections.abc import Mapping

Signs = dict[str, float]


def chance(signs: Mapping[str, float], weights: Mapping[str, float]) -> float:
    score = weights["bias"] + sum(weights.get(name, 0.0) * value for name, value in signs.items())
    return 1 / (1 + math.exp(-max(-30.0, score)))


def logit(probability: float) -> float:
    """Bounded, so that no one sign can be certain."""
    bounded = min(0.995, max(0.005, probability))
    return math.log(bounded / (1 - bounded))
