"""What one snapshot says about each node: how much infection lies at each distance, and in what shape."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from graphwright.graph_tools.forecasting.perceptron import Floats
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.stopping import check_stop

_WALKS = (1, 2, 3, 4, 6, 9)
_HOPS = 3
# Counting shared neighbours costs the sum of the squared degrees.
_MAX_WEDGES = 5_000_000


class Describer:
    """Describes snapshots of one network. `incoming` has a row of weighted contacts for each receiver."""

    def __init__(self, incoming: Any, directed: bool) -> None:
        self.size: int = incoming.shape[0]
        self._incoming = incoming = incoming.astype(np.float32, copy=False)
        self._outgoing = incoming.T if directed else None
        self._strength = np.asarray(incoming.sum(axis=1), dtype=np.float32).ravel()
        self._share = 1 / np.where(self._strength > 0, self._strength, np.float32(1))
        self._close = None
        if (
            np.square(np.diff(incoming.indptr), dtype=np.float64).sum()
            + np.square(np.bincount(incoming.indices), dtype=np.float64).sum()
            <= 2 * _MAX_WEDGES
        ):
            # Contacts inside a cluster say more about a node's past than a shortcut does.
            links = (incoming > 0).astype(np.float32)
            close = sparse.csr_array((links @ links).multiply(links))
            self._close = sparse.diags_array(1 / np.maximum(close.sum(axis=1), 1)).astype(np.float32) @ close

    def __call__(self, nodes: Indices, interval: int) -> Floats:
        """A row of features for each node."""
        check_stop()
        infected = np.zeros(self.size, dtype=np.float32)
        infected[nodes] = 1
        healthy = 1 - infected
        pressure = self._incoming @ infected
        exposed = (pressure > 0).astype(np.float32)
        near = pressure * self._share
        columns = [
            infected,
            exposed,
            np.log1p(pressure),
            healthy * np.log1p(pressure),
            np.log1p(self._strength),
        ]

        walk, walks = infected, {}
        for length in range(1, max(_WALKS) + 1):
            walk = self._mean(walk)
            if length in _WALKS:
                walks[length] = walk
        columns += [np.sqrt(walk) for walk in walks.values()]
        columns += [np.log(walks[length] + np.float32(1e-4)) for length in (2, 4, 9)]
        columns += [infected * near, infected * walks[2]]

        reached = np.maximum(infected, exposed)
        coverage = [reached.mean()]
        for _ in range(_HOPS - 1):
            columns.append(share := self._mean(reached))
            reached = np.maximum(reached, share > 0)
            coverage.append(reached.mean())
        # A lone infected neighbour is a new case or the last of an old wave; a crowded one is in a wave.
        for values in (infected * near, infected * (1 - exposed), infected * walks[3], near * near):
            columns.append(np.sqrt(self._mean(values)))
        if self._close is not None:
            close = self._close @ infected
            columns += [np.sqrt(close), np.sqrt(self._close @ close)]
        if self._outgoing is not None:
            onward = self._outgoing @ infected
            columns += [np.log1p(onward), np.log1p(self._outgoing @ (infected * onward))]

        count = len(nodes)
        overall = [
            interval,
            np.log1p(interval),
            count / self.size,
            np.log1p(count),
            *coverage,
            *(float(values[nodes].sum()) / max(count, 1) for values in (near, exposed)),
        ]
        features = np.empty((len(columns) + len(overall), self.size), dtype=np.float32)
        for row, values in zip(features, (*columns, *overall), strict=True):
            row[:] = values
        return features.T

    def _mean(self, values: Floats) -> Floats:
        mean: Floats = (self._incoming @ values) * self._share
        return mean
