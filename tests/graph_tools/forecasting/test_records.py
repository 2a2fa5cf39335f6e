"""Event tables: outbreaks from a few lines of NumPy that owe nothing to the product's simulators."""

import threading

import networkx as nx
import numpy as np
import pytest
from outbreaks import network, table

import graphwright as gw
from graphwright.graph_tools.stopping import STOP, Stopped

GRAPH = nx.connected_watts_strogatz_graph(400, 8, 0.2, seed=0)
# Three cases a day for a week, each ill for two days.
WARD = nx.complete_graph(30)
SHIFTS = [
    {"node": n, "time_infected": n // 3, "time_recovered": n // 3 + 2 if n < 18 else None} for n in range(21)
]


def events(days, latent=0, outside=0.0, reported=1.0, seed=0):
    random, links, onset = np.random.default_rng(seed), nx.to_numpy_array(GRAPH), np.full(400, np.inf)
    onset[::50] = 0
    for day in range(days):
        spared = (1 - outside) * 0.94 ** (links @ ((onset <= day) & (day < onset + 5)))
        onset[(random.random(400) > spared) & np.isinf(onset)] = day + 1 + latent
    told = np.flatnonzero((onset <= days) & (random.random(400) < reported))
    return [
        {"node": n, "onset": onset[n], "recovered": onset[n] + 5 if onset[n] + 5 <= days else None}
        for n in told
    ]


def forecast(graph, rows, steps, more=(), **settings):
    flow = gw.flow_predictor(graph, rows, "none", memory=False, **settings)
    last, nodes = list(flow.context.history[0].snapshots.items())[-1]
    asked = {
        "direction": "forward",
        "nodes": flow.context.graph.ids_of(nodes),
        "interval": last,
        "steps": steps,
    }
    return flow.invoke(asked | dict(more))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"rates": {"beta": 0.1, "gamma": 0.3}},
        pytest.param({"rates": {"beta": 0.1, "gamma": 0.3}, "predictor": "trained"}, marks=pytest.mark.slow),
    ],
)
def test_the_recovered_are_not_infected_again(settings):
    chances = forecast(WARD, SHIFTS, 3, **settings)["probabilities"]
    assert {chances[str(n)] for n in range(18)} == {0}
    assert "predictor" in settings or min(chances[str(n)] for n in range(21, 30)) > 0.01


def test_given_rates_give_the_exact_chances_of_the_hidden_latent_state():
    rows = [{"node": 0, "onset": 0, "recovered": 2}]
    rates = {"beta": 0.5, "gamma": 0.5, "sigma": 0.4}
    # Node 1 was caught in step 1 and has stayed latent, or in step 2, or not at all.
    latent, spared = 0.5 * 0.6 + 0.25, 0.25
    chance = forecast(nx.path_graph(2), rows, 1, rates=rates)["probabilities"]["1"]
    assert chance == pytest.approx(0.4 * latent / (latent + spared), abs=0.015)


def test_without_recoveries_the_count_never_falls_and_everyone_has_a_chance():
    rows = [{"node": row["node"], "onset": row["onset"]} for row in events(12)]
    result = forecast(GRAPH, rows, 2)
    assert all(low >= len(rows) for _, _, low, _ in result["curve"]) and result["new_cases"][0] > 5
    assert len(set(result["probabilities"].values())) > 20


def test_rates_a_latent_period_and_cases_from_outside_are_found():
    plain = forecast(GRAPH, events(20), 1)
    assert (plain["diffusion"], plain["unexplained"]) == ("sir", 0) and "outside" not in plain["rates"]
    assert plain["rates"]["beta"] == pytest.approx(0.06, rel=0.25)
    assert forecast(GRAPH, events(40, latent=5), 1)["diffusion"] == "seir"
    imported = forecast(GRAPH, events(20, outside=0.01), 1)
    assert 0.005 < imported["rates"]["outside"] < 0.02
    assert f"cannot explain {imported['unexplained']} reports" in imported["text"]


@pytest.mark.slow
def test_unreported_cases_are_counted_and_their_share_is_fitted():
    rows, everyone = events(18, reported=0.5), forecast(GRAPH, events(18), 2)
    half, ignored = forecast(GRAPH, rows, 2, reported=0.5), forecast(GRAPH, rows, 2)
    assert half["size_interval"][0] <= everyone["expected_size"] <= half["size_interval"][1]
    assert ignored["expected_size"] < 0.7 * half["expected_size"]
    assert 0.3 < forecast(GRAPH, events(35, reported=0.5), 1, reported="fit")["reported"] < 0.75


@pytest.mark.slow
def test_a_forecast_reaches_nobody_out_of_order():
    met = nx.Graph([("b", "c", {"time": 1}), ("a", "b", {"time": 2})])
    flow = gw.flow_predictor(met, model="none", rates={"beta": 0.9, "gamma": 0.1}, time="time", memory=False)
    chances = flow.invoke({"direction": "forward", "nodes": ["a"], "interval": 0, "steps": 2})[
        "probabilities"
    ]
    assert chances["c"] == 0 and chances["b"] == pytest.approx(0.81, abs=0.06)


def test_backward_the_record_is_the_answer():
    assert forecast(WARD, SHIFTS, 5, {"direction": "backward"})["nodes"] == [str(n) for n in range(3, 9)]


def test_a_forecast_under_a_plan_comes_with_its_comparison():
    free, result = (forecast(WARD, SHIFTS, 3, plan) for plan in ({}, {"protect": [18, 19, 25]}))
    assert result["probabilities"]["25"] == 0 and result["probabilities"]["26"] < free["probabilities"]["26"]
    assert 21 <= result["plan"]["expected_size"] < result["plan"]["baseline_size"] and free["plan"] is None
    assert not {*gw.plan_protection(WARD, 3, history=SHIFTS, runs=64)["protect"]} & {*map(str, range(21))}
    for plan, words in (
        ({"protect": [99]}, "not in the graph"),
        ({"protect": [1], "direction": "backward"}, "only forward"),
    ):
        assert words in forecast(WARD, SHIFTS, 3, plan)["text"]


@pytest.mark.slow
def test_copying_gives_real_probabilities_and_a_predictor_that_cannot_answer_is_refused():
    asked = {"direction": "forward", "nodes": [3, 4], "interval": 1, "steps": 2}
    flow = gw.flow_predictor(network(), table(range(3)), "none", predictor="copy", memory=False)
    result = flow.invoke(asked)
    chances = result["probabilities"]
    assert result["nodes"] == ["3", "4"] and 1 > chances["3"] > chances["5"] > chances["60"] > 0
    assert result["backtests"][0]["brier"] < result["backtests"][-1]["brier"]
    assert (
        "needs an event table"
        in gw.flow_predictor(network(), table([0]), "none", predictor="record").invoke(asked)["text"]
    )
    with pytest.raises(gw.InputError, match="Choose from record"):
        gw.flow_predictor(network(), table([0]), "none", predictor="oracle")


@pytest.mark.slow
def test_sources_explain_most_cases_and_use_their_times():
    graph = nx.compose(nx.path_graph("abcdefgh"), nx.path_graph("xy"))
    assert gw.find_sources(graph, list("bcdefgx"), count=1)["origins"][0] in "abcdefgh"
    # The origin is the unreported hub between the first cases, far from the middle of all of them.
    graph = nx.compose(nx.star_graph(["hub", "p", "q", "r", 0]), nx.path_graph(9))
    rows = [{"node": n, "onset": t} for n, t in {"p": 1, "q": 1, "r": 1, 1: 2, 3: 4, 4: 5, 6: 7}.items()]
    assert gw.find_sources(graph, rows, rates={"beta": 0.9}, reported=0.6)["origins"] == ["hub"]


SIS = {"diffusion": "sis", "rates": {"beta": 0.2, "gamma": 0.1}}
LONG = {"direction": "forward", "nodes": [1], "interval": 0, "steps": 1000}


@pytest.mark.slow
@pytest.mark.parametrize(
    "work",
    [
        lambda: gw.flow_predictor(GRAPH, model="none", memory=False, **SIS).invoke(LONG),
        lambda: gw.plan_protection(GRAPH, 50, steps=5_000, runs=100_000, **SIS),
        lambda: gw.choose_seeds(GRAPH, 5, steps=5_000, runs=1_000_000, **SIS),
    ],
)
def test_long_work_stops_with_its_request(work):
    token = STOP.set(stop := threading.Event())
    threading.Timer(0.3, stop.set).start()
    try:
        with pytest.raises(Stopped):
            work()
    finally:
        STOP.reset(token)


def test_the_cases_column_is_known_by_its_ids_unless_two_hold_them():
    graph = nx.path_graph(["a", "b", "c", "d"])
    cases = [{"Employee": "b", "Onset": 0}, {"Employee": "c", "Onset": 1}]
    assert gw.find_sources(graph, cases)["origins"] == ["b"]
    with pytest.raises(gw.InputError, match="there is no column node"):
        gw.find_sources(graph, [case | {"Met": met} for case, met in zip(cases, "ad", strict=True)])
