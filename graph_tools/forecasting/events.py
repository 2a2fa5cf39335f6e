"""What an event table says about a query that is part of its own outbreak."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from graphwright.graph_tools.diffusion.models import RECOVERED
from graphwright.graph_tools.diffusion.plans import Contacts, Plan
from graphwright.graph_tools.forecasting.cases import NEVER, Cases
from graphwright.graph_tools.forecasting.fitting import Fit
from graphwright.graph_tools.forecasting.perceptron import Floats
from graphwright.graph_tools.forecasting.posterior import Posterior
from graphwright.graph_tools.forecasting.predictors import Outlook, offsets_for
from graphwright.graph_tools.forecasting.projection import Projected, Projection
from graphwright.graph_tools.forecasting.records import MAX_INTERVAL, History, Query, Run
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.build import counted

_FEW_CASES, _FEW_SPARED = 10, 0.1


def as_it_stood(contacts: Contacts, events: Run, interval: int) -> tuple[Contacts, Run]:
    """The contacts and the event table without anything that came after an earlier interval."""
    if events.listing is None or interval >= max(events.snapshots):
        return contacts, events
    cut = events.listing.until(interval)
    assert cut.listing is not None
    timing = contacts.timing and replace(contacts.timing, until=interval)
    return replace(contacts, graph=cut.listing.graph, timing=timing), cut


def own_nodes(events: Run, cut: Run, nodes: Indices, interval: int) -> Indices | None:
    """Who the cut table has infected, if `nodes` are its outbreak. Later rows can move an estimated time."""
    query = Query("forward", nodes, interval, 1)
    return cut.snapshots[max(cut.snapshots)] if past_of(cut, query) or past_of(events, query) else None


def notes_on(contacts: Contacts, history: History, *, fitted: bool, beyond: bool) -> list[str]:
    """What a result takes for granted."""
    schedule, listing = contacts.network.schedule, history[0].listing if history else None
    notes = [schedule.described()] if schedule and not beyond else []
    if listing is None:
        return notes
    cases = len(np.unique(np.concatenate(list(history[0].snapshots.values()))))
    spared = listing.graph.node_count - cases - len(listing.unlisted)
    if beyond:
        notes.append(
            "The graph holds only cases, so new ones are counted among people outside it. Cases that are not "
            "reported yet make the last intervals look quieter than they were."
        )
    elif spared < _FEW_SPARED * listing.graph.node_count:
        left = f"only {spared:,}" if spared else "none"
        notes.append(f"Only the graph's nodes can be new cases, and {left} of them can still catch it.")
    if fitted and cases < _FEW_CASES:
        notes.append(f"With {counted(cases, 'case')}, the rates rest mostly on broad priors.")
    return [*listing.notes, *notes]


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
    runs = max(32, projection.usual_runs(offset) // thrift)
    made = projection.run(offset, runs, seed, plan)
    wide = None if posterior.given or thrift > 1 else projection.run(offset, runs // 2, seed, plan, wide=True)
    return outlook_of(made, made.probabilities.sum(), wide)


def outlook_of(
    made: Projected, size: float | None = None, wide: Projected | None = None
) -> tuple[Outlook, tuple[float, float, float]]:
    """`size` is the last step's mean, if it is known better than from the runs. Bands cover `wide` too."""
    means = made.sizes.mean(axis=0)
    means[-1] = means[-1] if size is None else size
    counts = [np.column_stack([each.sizes, each.new]) for each in (made, wide or made)]
    *lows, fewest = np.min([np.quantile(each, 0.05, axis=0, method="lower") for each in counts], axis=0)
    *highs, most = np.max([np.quantile(each, 0.95, axis=0, method="higher") for each in counts], axis=0)
    curve = dict(enumerate(zip(means, lows, highs, strict=True)))
    new = float(made.new.mean()), float(fewest), float(most)
    return Outlook(made.probabilities.astype(np.float32), curve), new
