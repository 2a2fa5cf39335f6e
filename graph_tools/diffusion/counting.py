"""How many origins a set of cases has, learned from spreads simulated on the same network."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.diffusion.clues import hops_between, surroundings
from graphwright.graph_tools.diffusion.network import Floats, Network
from graphwright.graph_tools.graph.arrays import Indices

MOST_LEARNED = 4

_LANDMARKS, _FAR = 64, 12
# Fewer origins are likelier, before the cases are seen.
_PRIOR: Floats = np.asarray(np.arange(1, MOST_LEARNED + 1) ** -0.5, np.float64)


def scatter_of(network: Network, cases: Indices, *, hidden: bool) -> Floats:
    """How far the cases fall into pieces, and how much nearer they are to each further centre.

    Distances are to the first of them, so they come shuffled, or in the order of time.
    """
    from scipy.sparse.csgraph import connected_components

    nodes = surroundings(network, cases, max(400, 4 * len(cases)) if hidden else 0)
    rows = network.matrix[nodes]
    local, marks = rows[:, nodes], np.arange(min(len(cases), _LANDMARKS))
    inward = local.T.tocsr() if network.directed else local
    hops = np.minimum(hops_between(inward, np.ones(len(nodes), bool), marks), _FAR).astype(np.float32)
    among = local[: len(cases), : len(cases)]
    values = [np.log(len(cases)), among.nnz / max(1, rows.indptr[len(cases)]), hops[marks].mean()]
    for links in (among, hops[marks] <= 2):
        sizes = np.sort(np.bincount(connected_components(links, directed=False)[1]))[::-1]
        values += [np.log(len(sizes)), *np.log1p(np.pad(sizes, (0, 4))[1:5])]
        values += [len(sizes) > more for more in range(1, MOST_LEARNED)]
    for some in (hops, hops[:, :12]):
        nearest = np.full(some.shape[1], _FAR, np.float32)
        for _ in range(MOST_LEARNED + 1):
            nearest = np.minimum(nearest, some[(np.minimum(some, nearest) ** 2).sum(axis=1).argmin()])
            values += [np.log(nearest.mean() + 0.2), np.log1p(nearest.max())]
    return np.array(values, float)


def fit_counter(scatters: Sequence[Floats], counts: Sequence[int]) -> Callable[[Floats], Floats]:
    """A function for the odds of 1 to MOST_LEARNED origins, which are the prior if examples are few."""
    if len(counts) < 32 or len(set(counts)) < 2:
        return lambda _: _PRIOR
    from sklearn.linear_model import LogisticRegression

    seen = np.array(scatters)
    mean, deviation = seen.mean(axis=0), seen.std(axis=0) + 1e-3
    model = LogisticRegression(C=0.3, max_iter=500).fit((seen - mean) / deviation, counts)

    def odds(scatter: Floats) -> Floats:
        chances, within = np.full(MOST_LEARNED, 1e-6), scatter.clip(seen.min(axis=0), seen.max(axis=0))
        chances[model.classes_ - 1] += model.predict_proba(((within - mean) / deviation)[None])[0]
        return np.asarray(chances * _PRIOR)

    return odds


def fewest_origins(reach: NDArray[np.bool_]) -> int:
    """A lower bound: the number of cases, in the columns, of which no candidate can reach two."""
    taken, count = np.zeros(len(reach), bool), 0
    for column in reach.T[np.argsort(reach.sum(axis=0), kind="stable")]:
        if column.any() and not (column & taken).any():
            taken, count = taken | column, count + 1
    return max(1, count)
