import json
import math
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from graphwright.evaluation.flow import observed, spreads
from graphwright.graph_tools.diffusion.generators import generate
from graphwright.graph_tools.diffusion.models import Dynamics
from graphwright.graph_tools.diffusion.network import Network, network_of
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting import likelihood
from graphwright.graph_tools.forecasting.fitting import Fit, fit_models
from graphwright.graph_tools.forecasting.records import Run

NETWORK = network_of(generate("ws", 200, 6))
STORED = json.loads((Path(__file__).parents[2] / "fixtures" / "fit-v1.json").read_text())
SIR = Dynamics("sir", {"beta": 0.2, "gamma": 0.15})


def history_of(dynamics, every=1, runs=6, network=NETWORK):
    return observed(spreads(network, dynamics, 8, runs, np.random.default_rng(1)), every)


def close(fit, dynamics, tolerance):
    return fit.model == dynamics.model and fit.rates == pytest.approx(dynamics.rates, rel=tolerance)


def test_the_likelihood_is_that_of_counting_events_on_a_weighted_directed_network():
    rng = np.random.default_rng(0)
    targets = np.concatenate([np.sort((n + 1 + rng.choice(39, 4, replace=False)) % 40) for n in range(40)])
    weights = rng.uniform(0.5, 2, 160)
    network = Network(40, np.arange(0, 161, 4), targets, weights, True)
    history = history_of(SIR, runs=2, network=network)
    expected = 0
    for run in history:
        ever = set()
        for before, after in pairwise(map(set, run.snapshots.values())):
            ever |= before
            expected += sum(math.log(0.85 if node in after else 0.15) for node in before)
            for node in set(range(40)) - ever:
                dose = sum(weights[e] for e in range(160) if targets[e] == node and e // 4 in before)
                expected += math.log(1 - 0.8**dose if node in after else 0.8**dose)
    panel = likelihood.panel_of(history, 40)
    chances = likelihood.chances(network, panel, SIR.rates, immunity=True)
    assert np.log(np.where(panel.outcomes, chances, 1 - chances)).sum() == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    "dynamics",
    [
        Dynamics("si", {"beta": 0.05}),
        SIR,
        Dynamics("sis", {"beta": 0.1, "gamma": 0.3}),
        Dynamics("sirs", {"beta": 0.2, "gamma": 0.3, "xi": 0.1}),
        Dynamics("seir", {"beta": 0.25, "gamma": 0.2, "sigma": 0.4}),
    ],
    ids=lambda dynamics: dynamics.model,
)
def test_the_true_model_fits_best(dynamics):
    best = fit_models(NETWORK, history_of(dynamics), (), 0)[0]
    assert close(best, dynamics, 0.2)
    assert (best.method, best.impossible) == ("exact", 0)
    assert all(low < best.rates[name] < high < 1.6 * low for name, (low, high) in best.intervals.items())


def test_rates_are_found_across_gaps():
    best = fit_models(NETWORK, history_of(SIR, every=4), (), 0)[0]
    assert close(best, SIR, 0.12)
    assert best.method == "simulated"


def test_runs_that_are_first_seen_late_allow_for_those_who_have_recovered():
    late = tuple(Run(r.name, {t: n for t, n in r.snapshots.items() if t >= 3}) for r in history_of(SIR))
    assert close(fit_models(NETWORK, late, (), 0)[0], SIR, 0.25)


def test_backtest_rates_come_from_the_earlier_runs_alone():
    slow = Dynamics("sir", {"beta": 0.1, "gamma": 0.15})
    earlier = history_of(slow)
    best = fit_models(NETWORK, earlier + history_of(SIR), earlier, 0)[0]
    assert best.backtest_rates["beta"] == pytest.approx(0.1, rel=0.12)
    assert best.rates["beta"] > 0.125


def test_an_infection_without_a_contact_is_counted_as_impossible():
    assert 100 not in NETWORK.targets[: NETWORK.offsets[1]]
    run = Run("a", {0: np.array([0]), 1: np.array([0, 100])})
    assert fit_models(NETWORK, (run,), (), 0)[0].impossible == 1


def test_a_stored_fit_is_read_and_written_unchanged():
    assert Fit.from_json(STORED).to_json() == STORED


@pytest.mark.parametrize(
    "change", [{"version": 2}, {"model": "flu"}, {"rates": {"beta": 2, "gamma": 0}}, {"intervals": None}]
)
def test_a_damaged_fit_is_refused(change):
    with pytest.raises(InputError, match="stored fit"):
        Fit.from_json(STORED | change)


@pytest.mark.parametrize(("most", "tolerance"), [(199, 0.02), (80, 0.2)])
def test_a_sample_of_the_nodes_gives_the_rates_of_them_all(monkeypatch, most, tolerance):
    history = history_of(SIR)
    whole = fit_models(NETWORK, history, (), 0)[0]
    monkeypatch.setattr("graphwright.graph_tools.forecasting.fitting._MAX_NODES", most)
    assert close(fit_models(NETWORK, history, (), 0)[0], whole.dynamics, tolerance)
