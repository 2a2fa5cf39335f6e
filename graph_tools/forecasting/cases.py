"""A spread that was seen at every interval, as each node's time of infection and of recovery."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.diffusion.network import Network
from graphwright.graph_tools.forecasting.records import Listing, Run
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
    listing: Listing | None = None

    def until(self, interval: int) -> Cases:
        """What was known at that interval. One after the last means that nothing has happened since."""
        onset, removal = (np.where(times <= interval, times, NEVER) for times in (self.onset, self.removal))
        return replace(self, onset=onset, removal=removal, last=interval)

    def infected(self, interval: int) -> Indices:
        return np.flatnonzero((self.onset <= interval) & (interval < self.removal))

    @property
    def nodes(self) -> Indices:
        return np.flatnonzero(self.onset < NEVER)

    @property
    def infectors(self) -> Indices:
        return self.listing.infectors if self.listing else np.zeros((0, 2), np.int64)

    @property
    def fades(self) -> bool:
        return self.listing.fades if self.listing else not self.recoveries

    def routes(self, network: Network, least: int = 1) -> Indices:
        """Rows of (giver, case): the contacts that came in time, from a case at least that much earlier."""
        givers, takers = network.sources, network.targets
        caught = self.onset[takers]
        possible = (self.onset[givers] + least <= caught) & (caught < NEVER)
        if (schedule := network.schedule) is not None:
            met = np.zeros(len(takers), bool)
            for interval in range(self.first, self.last + 1):
                now = schedule.at(interval)
                pairs = np.flatnonzero(possible) if now is None else schedule.pairs[now]
                giver = givers[pairs]
                live = (self.onset[giver] <= interval) & (interval <= self.removal[giver])
                met[pairs[live & (interval <= caught[pairs])]] = True
            possible &= met
        return np.column_stack([givers[possible], takers[possible]])

    def unexplained(self, network: Network) -> int:
        """The cases after the first interval that had met no earlier case, and have no known infector."""
        later = (self.first < self.onset) & (self.onset < NEVER)
        later[self.routes(network)[:, 1]] = later[self.infectors[:, 1]] = False
        return int(later.sum())

    def serial_intervals(self, network: Network | None = None) -> Indices:
        """From an infector's onset to their case's. With none named, a lone earlier contact stands in."""
        pairs = self.infectors
        if not len(pairs) and network is not None:
            pairs = self.routes(network)
            pairs = pairs[np.bincount(pairs[:, 1])[pairs[:, 1]] == 1]
        if self.listing:
            pairs = pairs[~np.isin(pairs, np.append(self.listing.undated, self.listing.unlisted)).any(axis=1)]
        giver, case = self.onset[pairs].T
        return np.asarray((case - giver)[(giver <= case) & (case < NEVER)].clip(1))


def cases_of(run: Run, size: int) -> Cases | None:
    """None if an interval is missing, or if a node is infected twice."""
    if len(run.snapshots) <= max(run.snapshots) - min(run.snapshots):
        return None
    cases = first_cases(run, size)
    return None if any((cases.removal[now] <= t).any() for t, now in run.snapshots.items()) else cases


def first_cases(run: Run, size: int) -> Cases:
    """Each node's first infection. An infector with no row had it before the record begins."""
    first, last = min(run.snapshots), max(run.snapshots)
    onset, removal = np.full((2, size), NEVER, np.int32)
    before = run.snapshots[first][:0]
    for interval, now in sorted(run.snapshots.items()):
        gone = np.setdiff1d(before, now, assume_unique=True)
        onset[now], removal[gone] = np.minimum(onset[now], interval), np.minimum(removal[gone], interval)
        before = now
    recoveries = run.recoveries or bool((removal < NEVER).any())
    if run.listing:
        onset[run.listing.unlisted] = removal[run.listing.unlisted] = first - 1
    return Cases(onset, removal, first, last, recoveries, run.listing)
