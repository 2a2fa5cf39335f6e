"""A second look at the best program, which turns the ranking's shares into probabilities that can be trusted.

The ranking says which program is best, not whether it is good: one that ignores a "not" takes nearly
every share when its rivals ignore it too. So its faults raise the probability that no program is right.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import softmax

from graphwright.graph_tools.ranker.features import Features

_FAULTS = {
    "verb": ("strange_verb",),
    "name": ("unused_name",),
    "cue": tuple(
        f"unused_{kind}"
        for kind in ("not", "count", "compare", "extreme", "mean", "sum", "path", "reach", "quantity")
    ),
    "gist": ("gist_least",),
    "steps": ("hop", "read"),
    "empty": ("empty",),
}
_TINY = 1e-9


def doubts(best: Features) -> Features:
    """The reasons to think that the best program is not what was asked."""
    found = {
        f"doubt_{name}": min(3.0, sum(best.get(part, 0.0) for part in parts))
        for name, parts in _FAULTS.items()
    }
    return found | {"doubt": 1.0}


def second_look(shares: Sequence[float], best: Features) -> list[Features]:
    """Features for each answer's share and, last, for the refusal's."""
    *answers, refusal = np.log(np.maximum(shares, _TINY)).tolist()
    return [*({"sharpness": share} for share in answers), {"sharpness": refusal, **doubts(best)}]


def calibrated(shares: Sequence[float], best: Features, weights: Mapping[str, float]) -> list[float]:
    """`shares` ends with the refusal's. The answers keep their order."""
    scores = [sum(weights[name] * n for name, n in row.items()) for row in second_look(shares, best)]
    probabilities: list[float] = softmax(scores).tolist()
    return probabilities
