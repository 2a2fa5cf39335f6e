"""What a forecast of a spread is compared with: boosted trees, and a ceiling that knows the truth."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from graphwright.graph_tools.diffusion.engine import States, simulate
from graphwright.graph_tools.diffusion.models import Dynamics
from graphwright.graph_tools.diffusion.network import Network
from graphwright.graph_tools.forecasting.examples import recorded
from graphwright.graph_tools.forecasting.records import History
from graphwright.graph_tools.forecasting.scoring import best_set
from graphwright.graph_tools.graph.arrays import Indices

_CEILING_RUNS, _HOPS = 1024, 4


def ceiling(
    network: Network, dynamics: Dynamics, states: States, gaps: Sequence[int], seed: int
) -> dict[int, Indices]:
    """The best set at each gap, for one who knows the true rates and who has recovered."""
    outcome = simulate(network, dynamics, states, max(gaps), runs=_CEILING_RUNS, seed=seed, at=gaps)
    return dict(zip(gaps, map(best_set, outcome.probabilities), strict=True))


def boosted_trees(network: Network, history: History, offset: int) -> Callable[[Indices, int], Indices]:
    """Trees on the time and on how much infection lies one to four hops away, fitted to the training rows."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    matrix = network.reverse.matrix
    degree = matrix.sum(axis=1)

    def marked(nodes: Indices) -> NDArray[np.float64]:
        return np.bincount(nodes, minlength=network.size).astype(np.float64)

    def features(nodes: Indices, interval: int) -> NDArray[np.float64]:
        walks = [marked(nodes)]
        for _ in range(_HOPS):
            walks.append(matrix @ walks[-1] / np.maximum(degree, 1))
        overall = np.full((network.size, 2), (interval, len(nodes)))
        return np.column_stack([*walks, matrix @ walks[0], degree, overall])

    rows = recorded(history, [offset])
    trees = HistGradientBoostingClassifier(random_state=0).fit(
        np.concatenate([features(row.nodes, row.interval) for row in rows]),
        np.concatenate([marked(row.others[offset]) for row in rows]),
    )
    return lambda nodes, interval: best_set(trees.predict_proba(features(nodes, interval))[:, 1])
