from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from graphwright.evaluation.flow import observed, spreads
from graphwright.graph_tools.diffusion.generators import generate
from graphwright.graph_tools.diffusion.models import RECOVERED, Dynamics
from graphwright.graph_tools.diffusion.network import Network, network_of
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting import learning, predictors
from graphwright.graph_tools.forecasting.forecaster import PREDICTORS, Backtest, Fit, Forecaster
from graphwright.graph_tools.forecasting.records import Query, Run
from graphwright.graph_tools.graph.arrays import NO_INDICES

NETWORK = network_of(generate("ws", 150, 6))
SIR = Dynamics("sir", {"beta": 0.35, "gamma": 0.25})
STATES = spreads(NETWORK, SIR, 3, 12, np.random.default_rng(0))
HISTORY, TESTS = observed(STATES[:6]), observed(STATES[6:])
SIMULATE = Backtest("simulate", "sir", 0, 0, 0)


@pytest.fixture(scope="module", autouse=True)
def short_training():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(learning, "_UPDATES", 250)
        patch.setattr(predictors, "_WORK", 600_000)
        yield


@pytest.fixture(scope="module")
def forecaster():
    return Forecaster(NETWORK, HISTORY)


def check(forecast, query):
    target = query.interval + (query.steps if query.direction == "forward" else -query.steps)
    assert forecast.probabilities.dtype == np.float32
    assert ((forecast.probabilities >= 0) & (forecast.probabilities <= 1)).all()
    assert forecast.expected_size == pytest.approx(forecast.probabilities.sum(), rel=1e-3, abs=1e-3)
    assert forecast.curve[0] == (query.interval, *[len(query.nodes)] * 3)
    assert forecast.curve[-1] == (target, forecast.expected_size, *forecast.size_interval)
    assert all(0 <= low <= mean <= high <= NETWORK.size for _, mean, low, high in forecast.curve)


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_every_predictor_beats_copying_on_held_out_runs(forecaster, direction):
    tests = forecaster.backtests(direction, 4)
    assert {test.predictor for test in tests} == set(PREDICTORS) - {
        "record",
        direction == "backward" and "simulate",
    }
    assert (tests[-1].predictor, tests[-1].basis) == ("copy", "held-out runs")
    assert tests[0].f1 > tests[-1].f1 + 0.05
    query = Query(direction, TESTS[0].snapshots[6], 6, 4)
    for test in tests:
        check(forecaster.predict(query, test), query)


def test_who_has_recovered_is_inferred(forecaster):
    errors, guesses = [], []
    for run, states in zip(TESTS, STATES[6:], strict=True):
        chances, truth = (
            forecaster.recovered(Query("forward", run.snapshots[7], 7, 1)),
            states[7] == RECOVERED,
        )
        assert not chances[run.snapshots[7]].any()
        errors.append(np.square(chances - truth).mean())
        guesses.append(truth.var())
    assert np.mean(errors) < 0.8 * np.mean(guesses)


@pytest.mark.parametrize("predictor", ["simulate", "trained"])
def test_size_intervals_usually_hold_the_truth(forecaster, predictor):
    held = []
    for run in TESTS:
        for t in range(12):
            query = Query("forward", run.snapshots[t], t, 2)
            low, high = forecaster.predict(query, Backtest(predictor, "sir", 0, 0, 0)).size_interval
            assert high - low < 50
            held.append(low <= len(run.snapshots[t + 2]) <= high)
    assert np.mean(held) > 0.7


def test_answers_depend_neither_on_other_queries_nor_on_threads_nor_on_stored_fits(forecaster):
    queries = [Query("forward", TESTS[0].snapshots[t], t, 2) for t in (1, 4, 7)]
    again = Forecaster(NETWORK, HISTORY, fits=[Fit.from_json(fit.to_json()) for fit in forecaster.fits])
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda query: again.predict(query, SIMULATE), queries[::-1]))[::-1]
    for query, answer in zip(queries, answers, strict=True):
        assert np.array_equal(forecaster.predict(query, SIMULATE).probabilities, answer.probabilities)


@pytest.mark.parametrize(
    "query",
    [
        Query("forward", NO_INDICES, 5, 2),
        Query("backward", NO_INDICES, 18, 2),
        Query("backward", TESTS[0].snapshots[2], 2, 5),
        Query("forward", TESTS[0].snapshots[5], 70, 1),
        Query("forward", TESTS[0].snapshots[1], 1, 30),
        Query("backward", TESTS[0].snapshots[15], 25, 22),
    ],
)
def test_unusual_queries_are_answered(forecaster, query):
    for test in forecaster.backtests(query.direction, query.steps):
        forecast = forecaster.predict(query, test)
        check(forecast, query)
        if query.direction == "forward" and not len(query.nodes):
            assert not len(forecast.nodes)


def test_given_rates_need_no_history_and_follow_direction():
    chain = Network(3, np.array([0, 1, 2, 2]), np.array([1, 2]), None, True)
    forecaster = Forecaster(chain, (), given=Dynamics("sir", {"beta": 0.3, "gamma": 0.1}))
    assert {test.basis for test in forecaster.backtests("forward", 1)} == {"simulations"}
    forecast = forecaster.predict(Query("forward", np.array([1]), 0, 1), SIMULATE)
    assert forecast.probabilities == pytest.approx([0, 0.9, 0.3], abs=0.07)


def test_a_cascade_tries_each_contact_once():
    forecaster = Forecaster(NETWORK, (), given=Dynamics("ic", {"beta": 0.15}))
    query = Query("forward", np.arange(20, 30), 15, 3)
    forecast = forecaster.predict(query, Backtest("simulate", "ic", 0, 0, 0))
    assert forecast.probabilities[query.nodes].min() == 1
    assert forecast.expected_size < 11


def test_a_single_run_is_backtested_on_its_later_intervals():
    assert Forecaster(NETWORK, HISTORY[:1]).backtests("forward", 1)[0].basis == "later intervals"


def test_a_gap_that_was_never_seen_is_backtested_on_simulations(forecaster):
    sparse = Forecaster(NETWORK, observed(STATES[:6], every=4), fits=forecaster.fits)
    tests = sparse.backtests("backward", 3)
    assert [(test.predictor, test.basis) for test in tests] == [
        ("trained", "simulations"),
        ("copy", "simulations"),
    ]


@pytest.mark.parametrize(
    "history", [(), (Run("a", {3: np.array([1])}),), (Run("a", {0: NO_INDICES, 1: NO_INDICES}),)]
)
def test_too_little_history_says_what_to_supply(history):
    with pytest.raises(InputError, match="give the rates"):
        Forecaster(NETWORK, history)


@pytest.mark.parametrize(
    "query",
    [
        Query("forward", np.array([150]), 0, 1),
        Query("forward", np.array([1]), -1, 1),
        Query("forward", np.array([1]), 0, -1),
        Query("sideways", np.array([1]), 0, 1),
        Query("backward", np.array([1]), 3, 1),
    ],
)
def test_bad_queries_are_refused(forecaster, query):
    with pytest.raises(InputError):
        forecaster.predict(query, SIMULATE)
