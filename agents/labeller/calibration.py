"""How far the agent may overrule the prior: as far as it has earned on held-back labelled nodes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from graphwright.graph_tools.graph.arrays import Indices

Shares = NDArray[np.floating]

_STRENGTHS = np.linspace(0, 8, 161)
_SHRINK = 0.02
_PROOF = 2.0
"""The gain in log-likelihood that counts as skill. Guessing reaches it about one time in forty."""
_FLOOR = 1e-4
_UNNAMED = 0.01
"""The chance of a class that the agent did not name."""


@dataclass(frozen=True)
class Weighting:
    strength: float
    """How much the agent's chances count against the prior's, or what a unit of centred score adds."""
    trials: int = 0
    agent_right: int = 0
    prior_right: int = 0
    centre: tuple[float, ...] = ()
    """A small model's mean score for each class, which is its bias and not evidence."""

    def evidence(self, votes: Sequence[float]) -> Shares:
        return np.asarray(np.subtract(votes, self.centre or 0))

    def combine(self, prior: Shares, votes: Sequence[float]) -> Shares:
        return np.exp(_posterior(prior, self.evidence(votes), self.strength, bool(self.centre)))


def votes_of(run: Mapping[str, Any], classes: Sequence[str]) -> list[float]:
    """The chance that a finished path gives each class. A bare answer gives all of it to one."""
    chances = run.get("chances") or {run["label"]: 1.0}
    return [chances.get(name, 0.0) for name in classes]


def earned(priors: Shares, votes: Shares, truths: Indices, *, scores: bool) -> Weighting:
    """The strength that makes the held-back labels likeliest, or none unless it clearly beats the prior."""
    centre = votes.mean(axis=0) if scores else np.zeros(votes.shape[1])
    evidence, rows = votes - centre, np.arange(len(truths))
    fits = np.array([_posterior(priors, evidence, s, scores)[rows, truths].sum() for s in _STRENGTHS])
    best = int(np.argmax(fits - _SHRINK * _STRENGTHS**2))

    def right(shares: Shares) -> int:
        return int((shares.argmax(axis=1) == truths).sum())

    combined = _posterior(priors, evidence, _STRENGTHS[best], scores)
    helps = fits[best] - fits[0] >= _PROOF and right(combined) >= right(priors)
    strength = float(_STRENGTHS[best]) if helps else 0.0
    return Weighting(
        strength, len(truths), right(evidence), right(priors), tuple(centre.tolist()) if scores else ()
    )


def _posterior(prior: Shares, evidence: Shares, strength: float, scores: bool) -> Shares:
    """A small model's scores add to the prior. An agent has seen the prior, so the two are averaged."""
    logs = np.log(prior + _FLOOR)
    if scores:
        return np.asarray(log_softmax(logs + strength * evidence, axis=-1))
    return np.asarray(log_softmax((logs + strength * np.log(evidence + _UNNAMED)) / (1 + strength), axis=-1))
