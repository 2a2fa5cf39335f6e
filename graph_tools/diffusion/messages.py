"""Proposes nodes to protect by message passing, in time that does not depend on how many are wanted.

A message is the chance that a contact's giver is infected by someone other than its taker. The messages give
an outbreak's size, exactly on a tree, and a sweep in the other direction gives what each node adds to it.
Protection starts spread thinly over all nodes, and flows to those that add most until it is all or nothing.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.diffusion.models import INFECTED, Dynamics
from graphwright.graph_tools.diffusion.network import Floats, Network
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.stopping import check_stop

_WORK, _FEWEST_ROUNDS, _MOST_ROUNDS = 50_000_000, 40, 200
_WARM_UP, _TOTAL_STEP = 12, 60.0
_TIMED_CELLS = 100_000_000


def transmissibility(network: Network, dynamics: Dynamics, steps: int | None) -> Floats:
    """Each contact's chance to transmit at all, once its giver is infected."""
    beta, schedule, count = dynamics.rates["beta"], network.schedule, len(network.targets)
    if dynamics.rules.spread == "threshold":
        low, high = network.shares(beta)
        return high - low
    leaving = 1.0 if dynamics.rules.spread == "cascade" else dynamics.leaving(INFECTED)
    # Where time is short, a typical case has only a part of it.
    staying = 1 - min(1.0, max(leaving, 3 / steps if steps else 0, 1e-4))
    chance = np.broadcast_to(network.chances(beta), count)
    steady = np.asarray(chance / (1 - staying * (1 - chance)))
    if schedule is None or schedule.slots * count > _TIMED_CELLS:
        return steady
    # Backwards in time, averaged over the moments at which the giver has contacts and so can be infected.
    ahead, total, moments = steady * (schedule.after != "stop"), 1e-9 * steady, np.full(count, 1e-9)
    givers = network.sources
    for slot in reversed(range(schedule.slots)):
        check_stop()
        now = slice(schedule.starts[slot], schedule.starts[slot + 1])
        pairs, weights = schedule.pairs[now], schedule.weights[now]
        caught = np.bincount(network.targets[pairs], weights, network.size)[givers]
        total, moments, ahead = total + caught * ahead, moments + caught, staying * ahead
        ahead[pairs] = 1 - (1 - beta) ** weights * (1 - ahead[pairs])
    return np.asarray(total / moments)


def branching(network: Network, passing: Floats) -> float:
    """How many others a case infects early on, if it was itself infected through a contact."""
    onward = np.bincount(network.sources, passing, network.size)[network.targets]
    onward = onward - np.append(passing, 0)[_opposites(network)]
    return float(passing @ onward / max(passing.sum(), 1e-300))


def propose(
    network: Network, passing: Floats, first: Floats, open_: Floats, allowed: NDArray[np.bool_], count: int
) -> Indices:
    """`first` is each node's chance to be infected at the start, and `open_` its chance not to be immune."""
    givers, takers, back = network.sources, network.targets, _opposites(network)
    passing = np.minimum(passing, 0.999).astype(np.float32)
    candidates, size = np.flatnonzero(allowed), network.size
    rounds = int(np.clip(_WORK // max(1, len(takers)), _FEWEST_ROUNDS, _MOST_ROUNDS))
    scores = np.full(len(candidates), np.log(count / len(candidates)))
    messages, effects = (
        np.maximum(first, 0.01 * first.max())[givers].astype(np.float32),
        np.zeros_like(passing),
    )
    logs, returns = np.zeros((2, len(takers) + 1), np.float32)
    spared_at_first = np.log1p(-np.minimum(first, 1 - 1e-9))
    for turn in range(_WARM_UP + rounds):
        check_stop()
        protection = _shares(scores, count)
        exposed = open_.copy()
        exposed[candidates] *= 1 - protection
        logs[:-1] = np.log1p(-passing * messages)
        spared = spared_at_first + np.bincount(takers, logs[:-1], size)
        missed = np.exp(-logs)
        unprotected = -np.expm1(np.minimum(0, spared.astype(np.float32)[givers] - logs[back]))
        messages = exposed.astype(np.float32)[givers] * unprotected
        returns[:-1] = effects * missed[back]
        onward = 1 + np.bincount(givers, returns[:-1], size)
        gains = open_ * (-np.expm1(spared) + np.bincount(givers, effects * unprotected, size))
        effects = np.maximum(1, onward.astype(np.float32)[takers] - returns[back])
        effects *= (exposed * np.exp(spared)).astype(np.float32)[takers] * passing * missed[:-1]
        effects = np.minimum(effects, np.float32(1e20))
        if turn >= _WARM_UP:
            pace = 2 * _TOTAL_STEP * (turn - _WARM_UP + 1) / rounds**2
            scores += pace * np.log(gains[candidates] + 1e-30)
            scores -= np.partition(scores, -count)[-count]
    return candidates[np.argsort(-scores, kind="stable")[:count]]


def _shares(log_odds: Floats, count: int) -> Floats:
    """Each candidate's share of protection, from 0 to 1, shifted so that they add up to about `count`."""
    for _ in range(20):
        shares = 0.5 + 0.5 * np.tanh(log_odds / 2)
        if abs(missing := count - shares.sum()) < 0.002 * count:
            break
        log_odds = log_odds + np.clip(missing / (shares @ (1 - shares) + 1e-9), -2, 2)
    return np.asarray(shares)


def _opposites(network: Network) -> Indices:
    """For each contact, the one that goes the other way; or the number of contacts, if there is none."""
    givers, takers = network.sources.astype(np.int64), network.targets.astype(np.int64)
    keys, wanted = np.append(givers << 32 | takers, -1), takers << 32 | givers
    places = np.searchsorted(keys[:-1], wanted)
    return np.where(keys[places] == wanted, places, len(takers))
