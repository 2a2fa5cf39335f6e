"""The likelihood of snapshots under a diffusion model, and the rates that maximise it.

Each node's hidden state is tracked as probabilities, moved on one interval at a time and corrected at each
snapshot. With every interval seen from the start, the nodes are independent given the snapshots, and this is
exact. Across a gap it is a mean-field approximation.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from graphwright.graph_tools.diffusion.models import OUTSIDE
from graphwright.graph_tools.diffusion.network import Network
from graphwright.graph_tools.forecasting.records import History
from graphwright.graph_tools.stopping import check_stop

Reals = NDArray[np.float64]

# Not a rate of the model: how fast nodes became immune before a run's first snapshot.
EARLIER = "earlier"
# Rates are searched as log odds, within these bounds.
BOUND = 12.0

# The chance of what the model rules out, so that one odd report does not make every rate impossible.
_FLOOR = 1e-6
_NUDGE, _MAX_STEP, _MAX_ROUNDS = 1e-4, 2.0, 25


@dataclass(frozen=True, eq=False)
class Panel:
    """Runs side by side, each counted from its own first snapshot."""

    first: NDArray[np.int64]
    # For each interval since the first: the runs that were seen, and who was infected (nodes by runs).
    seen: Mapping[int, tuple[NDArray[np.intp], NDArray[np.bool_]]]
    outcomes: NDArray[np.bool_]
    # If every interval was seen: the weight of each node's infected contacts, at each of them.
    exposure: Mapping[int, Reals] | None = None


@dataclass(frozen=True, eq=False)
class Optimum:
    odds: Reals
    errors: Reals
    log_likelihood: float
    impossible: int


def panel_of(history: History, size: int) -> Panel:
    first = [min(run.snapshots) for run in history]
    seen = {}
    for since in sorted(
        {t - start for run, start in zip(history, first, strict=True) for t in run.snapshots}
    ):
        runs = [index for index, run in enumerate(history) if first[index] + since in run.snapshots]
        infected = np.zeros((size, len(runs)), dtype=bool)
        for column, index in enumerate(runs):
            infected[history[index].snapshots[first[index] + since], column] = True
        seen[since] = (np.array(runs), infected)
    outcomes = np.concatenate([infected.ravel() for since, (_, infected) in seen.items() if since])
    return Panel(np.array(first), seen, outcomes)


def thinned(incoming: Any, panel: Panel, most: int, rng: np.random.Generator) -> Panel:
    """A panel with no gaps, cut to a sample of the nodes that the spread came near, which are independent."""
    touched = np.zeros(incoming.shape[0], dtype=bool)
    for _, infected in panel.seen.values():
        touched |= infected.any(axis=1)
    near = np.flatnonzero(touched | (incoming @ touched.astype(np.float32) > 0))
    rows = np.sort(rng.permutation(near)[:most])
    seen, exposure, contacts = {}, {}, incoming[rows]
    for since, (runs, infected) in panel.seen.items():
        seen[since], exposure[since] = (runs, infected[rows]), np.zeros((len(rows), len(panel.first)))
        exposure[since][:, runs] = contacts @ infected.astype(np.float32)
    outcomes = np.concatenate([infected.ravel() for since, (_, infected) in seen.items() if since])
    return Panel(panel.first, seen, outcomes, exposure)


def immune_share(rates: Mapping[str, float], first: Any) -> Any:
    """Of the nodes that are not infected at a run's first snapshot, the share that has recovered."""
    return 1 - (1 - rates.get(EARLIER, 0.0)) ** first


def chances(network: Network, panel: Panel, rates: Mapping[str, float], immunity: bool) -> Reals:
    """The chance of being infected for each of the panel's outcomes, given the snapshots before it.

    Without `immunity`, a node that recovers is susceptible at once.
    """
    recovery, onset, waning = rates.get("gamma", 0.0), rates.get("sigma"), rates.get("xi")
    infected = panel.seen[0][1].astype(np.float64)
    recovered = (1 - infected) * immune_share(rates, panel.first)
    susceptible, exposed = 1 - infected - recovered, np.zeros_like(infected)
    result = []
    for since in range(1, max(panel.seen) + 1):
        check_stop()
        if panel.exposure is None:
            escape = _summed(network, panel.first + since - 1, np.log1p(-rates["beta"] * infected))
        else:
            escape = panel.exposure[since - 1] * np.log1p(-rates["beta"])
        caught = susceptible * -np.expm1(escape + np.log1p(-rates.get(OUTSIDE, 0.0)))
        healed = recovery * infected
        susceptible -= caught
        if onset is not None:
            caught, exposed = onset * exposed, (1 - onset) * exposed + caught
        infected += caught - healed
        if waning is not None:
            susceptible += waning * recovered
            recovered *= 1 - waning
        (recovered if immunity else susceptible)[:] += healed
        if since in panel.seen:
            runs, observed = panel.seen[since]
            columns = slice(None) if len(runs) == len(panel.first) else runs
            result.append(infected[:, columns].flatten())
            susceptible[:, columns] += 1e-12
            rescale = ~observed / (susceptible[:, columns] + exposed[:, columns] + recovered[:, columns])
            for state in (susceptible, exposed, recovered):
                state[:, columns] *= rescale
            infected[:, columns] = observed
    return _FLOOR + (1 - 2 * _FLOOR) * np.concatenate(result)


def _summed(network: Network, intervals: NDArray[np.int64], values: Reals) -> Reals:
    """Over each node's contacts, in the step from each column's interval."""
    if network.schedule is None:
        return np.asarray(network.reverse.matrix @ values)
    return np.column_stack(
        [network.exposure(int(t)) @ own for t, own in zip(intervals, values.T, strict=True)]
    )


def maximise(network: Network, panel: Panel, start: Mapping[str, float], immunity: bool) -> Optimum:
    """Fisher scoring from `start`, the log odds of each rate."""

    def evaluate(odds: Reals) -> Reals:
        return chances(network, panel, dict(zip(start, expit(odds), strict=True)), immunity)

    def of_outcomes(chance: Reals) -> Reals:
        return np.where(panel.outcomes, chance, 1 - chance)

    odds = np.array(list(start.values()))
    chance = evaluate(odds)
    best = float(np.log(of_outcomes(chance)).sum())
    for _ in range(_MAX_ROUNDS):
        slopes = np.stack(
            [(evaluate(odds + nudge) - chance) / _NUDGE for nudge in _NUDGE * np.eye(len(odds))]
        )
        weighted = slopes / (chance * (1 - chance))
        covariance = np.linalg.inv(weighted @ slopes.T + 1e-4 * np.eye(len(odds)))
        step = np.clip(covariance @ weighted @ (panel.outcomes - chance), -_MAX_STEP, _MAX_STEP)
        gain = 0.0
        for length in (1, 0.4, 0.1, 0.02):
            trial = np.clip(odds + length * step, -BOUND, BOUND)
            trial_chance = evaluate(trial)
            if (gain := float(np.log(of_outcomes(trial_chance)).sum()) - best) > 0:
                odds, chance, best = trial, trial_chance, best + gain
                break
        if gain < 0.02:
            break
    impossible = int((of_outcomes(chance) < 1.001 * _FLOOR).sum())
    return Optimum(odds, np.sqrt(np.diag(covariance)), best, impossible)
