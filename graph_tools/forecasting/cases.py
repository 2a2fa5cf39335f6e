"""A spread that was seen at every interval, as each node's time of infection and of recovery."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.diffusion.network import Network
from graphwright.graph_tools.forecasting.records import Run
from graphwright.graph_tools.graph.arrays import Indices

NEVER = 2**30


@dataclass(frozen=True, eq=False)
class Cases:
    """A node is infected from its onset to before its removal. Intervals `first` to `last` were seen."""

    onset: NDArray[np.int32]
    removal: NDArray[np.int32]
    first: int
    last: int
    recoveries: bool

    def until(self, interval: int) -> Cases:
        """What was known at that interval. One after the last means that nothing has happened since."""
        onset, removal = (np.where(times <= interval, times, NEVER) for times in (self.onset, self.removal))
        return replace(self, onset=onset, removal=removal, last=interval)

    def infected(self, interval: int) -> Indices:
        return np.flatnonzero((self.onset <= interval) & (interval < self.removal))

    @property
    def nodes(self) -> Indices:
        return np.flatnonzero(self.onset < NEVER)

    def unexplained(self, network: Network) -> int:
        """The cases after the first interval that had met no earlier case."""
        givers, takers = network.sources, network.targets
        caught = self.onset[takers]
        possible = (self.onset[givers] < caught) & (caught < NEVER)
        if (schedule := network.schedule) is not None:
            met = np.zeros(len(takers), bool)
            for interval in range(self.first, self.last + 1):
                now = schedule.at(interval)
                pairs = np.flatnonzero(possible) if now is None else schedule.pairs[now]
                giver = givers[pairs]
                live = (self.onset[giver] <= interval) & (interval <= self.removal[giver])
                met[pairs[live & (interval <= caught[pairs])]] = True
            possible &= met
        later = np.count_nonzero((self.first < self.onset) & (self.onset < NEVER))
        return int(later) - len(np.unique(takers[possible]))


def cases_of(run: Run, size: int) -> Cases | None:
    """None if an interval is missing, or if a node is infected twice."""
    first, last = min(run.snapshots), max(run.snapshots)
    if len(run.snapshots) <= last - first:
        return None
    onset, removal = np.full((2, size), NEVER, np.int32)
    before = run.snapshots[first][:0]
    for interval in range(first, last + 1):
        now = run.snapshots[interval]
        if (removal[now] < NEVER).any():
            return None
        onset[now] = np.minimum(onset[now], interval)
        removal[np.setdiff1d(before, now, assume_unique=True)] = interval
        before = now
    return Cases(onset, removal, first, last, run.recoveries or bool((removal < NEVER).any()))
