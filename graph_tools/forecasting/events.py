"""What an event table says about a query that is part of its own outbreak."""

from __future__ import annotations

import numpy as np

from graphwright.graph_tools.diffusion.models import RECOVERED
from graphwright.graph_tools.diffusion.plans import Plan
from graphwright.graph_tools.forecasting.cases import NEVER, Cases
from graphwright.graph_tools.forecasting.fitting import Fit
from graphwright.graph_tools.forecasting.perceptron import Floats
from graphwright.graph_tools.forecasting.posterior import Posterior
from graphwright.graph_tools.forecasting.predictors import Outlook, offsets_for
from graphwright.graph_tools.forecasting.projection import Projection
from graphwright.graph_tools.forecasting.records import MAX_INTERVAL, Query, Run
from graphwright.graph_tools.graph.arrays import Indices


def past_of(events: Run | None, query: Query) -> list[Indices] | None:
    """An event table's snapshots up to the query's, if that is one of them. After the last, it stands."""
    if events is None:
        return None
    past = [nodes for t, nodes in events.snapshots.items() if t <= query.interval]
    return past if np.array_equal(past[-1], np.unique(query.nodes)) else None


def removed_by(events: Run | None, query: Query, fit: Fit, size: int) -> Floats | None:
    """Each node's chance of being immune, or of having had its turn, if an event table shows that."""
    rules, past = fit.dynamics.rules, past_of(events, query)
    if past is None or RECOVERED not in rules.states:
        return None
    seen = np.full(size, -NEVER)
    for interval, nodes in enumerate(past[: query.interval]):
        seen[nodes] = interval
    if rules.spread != "contact":
        return np.asarray((seen >= 0) & np.isin(np.arange(len(seen)), past[-1]), np.float32)
    seen[past[-1]] = -NEVER
    kept = (1 - fit.rates.get("xi", 0.0)) ** np.minimum(query.interval - seen - 1, MAX_INTERVAL)
    return np.asarray((seen >= 0) * kept, np.float32)


def carried_on(
    posterior: Posterior,
    cases: Cases,
    interval: int,
    offset: int,
    seed: int,
    plan: Plan | None = None,
    thrift: int = 1,
) -> tuple[Outlook, tuple[float, float, float] | None]:
    """The outlook, and forward also the mean and bounds of the new cases. `thrift` divides the runs."""
    if offset < 0:
        sizes = {}
        for k in sorted({*offsets_for(offset), offset} & {*range(offset, 0)}, reverse=True):
            then = Projection(posterior, cases.until(max(0, interval + k))).infected()
            # Whoever is reported later was no unreported case then.
            then[(cases.onset > max(0, interval + k)) & (cases.onset <= interval)] = 0
            doubt = 1.645 * np.sqrt(then @ (1 - then))
            sizes[k] = (then.sum(), then.sum() - doubt, then.sum() + doubt)
        return Outlook(then.astype(np.float32), sizes), None
    projection = Projection(posterior, cases.until(interval))
    made = projection.run(offset, max(32, projection.usual_runs(offset) // thrift), seed, plan)
    means = [*made.sizes.mean(axis=0)[:-1], made.probabilities.sum()]
    lows = np.quantile(made.sizes, 0.05, axis=0, method="lower")
    highs = np.quantile(made.sizes, 0.95, axis=0, method="higher")
    new = (float(made.new.mean()), *map(float, np.quantile(made.new, [0.05, 0.95], method="nearest")))
    curve = dict(enumerate(zip(means, lows, highs, strict=True)))
    return Outlook(made.probabilities.astype(np.float32), curve), (new[0], new[1], new[2])
