"""Whether backtests ever pick each predictor, and what a forecast of unseen data loses without it."""

from collections import defaultdict

import networkx as nx
import numpy as np
from outbreaks import records

import graphwright as gw
from graphwright.evaluation.flow import observed, spreads
from graphwright.graph_tools.diffusion.generators import generate
from graphwright.graph_tools.diffusion.models import Dynamics
from graphwright.graph_tools.diffusion.network import network_of
from graphwright.graph_tools.diffusion.timing import Clock
from graphwright.graph_tools.forecasting.examples import recorded
from graphwright.graph_tools.forecasting.forecaster import PREDICTORS, Backtest, Forecaster
from graphwright.graph_tools.forecasting.records import Query, Run, rows_of
from graphwright.graph_tools.forecasting.scoring import score, squared_error

SEED = 2718
# The kind of graph, beta, gamma, and the share of the contacts that the forecaster is not shown.
SIMULATED = (("ws", 0.2, 0.15, 0), ("ba", 0.04, 0.05, 0), ("ws", 0.2, 0.15, 0.4))


def simulated():
    for number, (kind, beta, gamma, hidden) in enumerate(SIMULATED):
        rng, graph = np.random.default_rng([SEED, number]), generate(kind, 200, 6, seed=SEED)
        runs = observed(
            spreads(network_of(graph), Dynamics("sir", {"beta": beta, "gamma": gamma}), 5, 16, rng)
        )
        shown, known = rng.random(graph.edge_count) >= hidden, nx.empty_graph(graph.node_count)
        known.add_edges_from(zip(graph.sources[shown].tolist(), graph.targets[shown].tolist(), strict=True))
        forecaster = Forecaster(network_of(gw.load(known)), runs[:10])
        for offset in (1, 4, -1, -4):
            rows = [row for row in recorded(runs[10:], [offset]) if len(row.others[offset])]
            yield f"{kind}, {hidden:.0%} hidden", forecaster, offset, rows[::4]


def real(data):
    """Each record up to its middle case, with its contacts taken as fixed, and the forecast from there."""
    for name, nodes, contacts, onset, removal, horizon in records(data):
        known = nx.from_pandas_edgelist(
            contacts[contacts.day < onset.median() + 1] if "day" in contacts else contacts
        )
        known.add_nodes_from(nodes)
        graph, first, cut = gw.load(known), int(onset.min()), int(onset.median())
        removal = onset * np.nan if removal is None else removal
        times = range(first, cut + horizon + 1)
        sets = {t - first: rows_of(graph, nodes[(onset <= t) & ~(removal <= t)], name) for t in times}
        past = {t: rows for t, rows in sets.items() if t <= cut - first}
        forecaster = Forecaster(
            network_of(graph), (Run(name, past, Clock(first, 1, cut, dated=False), removal.notna().any()),)
        )
        yield name, forecaster, horizon, recorded((Run(name, sets),), [horizon])[-1:]


def merit(forecaster, backtest, offset, rows):
    """F1 less the Brier score, by which backtests rank the predictors."""
    scores, error = [], 0.0
    for row in rows:
        query = Query("forward" if offset > 0 else "backward", row.nodes, row.interval, abs(offset))
        forecast = forecaster.predict(query, backtest)
        scores.append(score(row.nodes, forecast.nodes, row.others[offset]))
        error += squared_error(forecast.probabilities, row.others[offset])
    return np.mean([each.f1 for each in scores]) - error / (2 * sum(each.actual for each in scores))


def predictors(arguments):
    losses = defaultdict(list)
    for name, forecaster, offset, rows in (*simulated(), *real(arguments.data)):
        order = forecaster.backtests("forward" if offset > 0 else "backward", abs(offset))
        if forecaster.follows(Query("forward", rows[0].nodes, rows[0].interval, 1)):
            order.insert(0, Backtest("record", None, 0, 0, 0))
        best = order[0]
        other = next(test for test in order if test.predictor != best.predictor)
        merits = [merit(forecaster, test, offset, rows) for test in (best, other)]
        losses[best.predictor].append(merits[0] - merits[1])
        print(f"{name}, {offset:+}: {best.predictor} {merits[0]:.3f}, else {other.predictor} {merits[1]:.3f}")
    for name in PREDICTORS:
        print(
            f"{name}: picked {len(losses[name])} times; without it, {np.mean(losses[name] or [0]):.3f} less"
        )
