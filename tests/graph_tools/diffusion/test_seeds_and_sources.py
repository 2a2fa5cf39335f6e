import networkx as nx
import numpy as np
import pytest

import graphwright as gw
from graphwright.api import spread
from graphwright.graph_tools.diffusion import samples, seeds
from graphwright.graph_tools.diffusion.engine import simulate, start_from
from graphwright.graph_tools.diffusion.generators import generate
from graphwright.graph_tools.diffusion.models import MODELS, Dynamics
from graphwright.graph_tools.diffusion.network import network_of
from graphwright.graph_tools.diffusion.seeds import reachable_sets
from graphwright.graph_tools.diffusion.sources import Locator


@pytest.mark.parametrize("steps", [1, 4, None])
@pytest.mark.parametrize("name", ["si", "sir", "seir", "sird", "ic", "lt"])
@pytest.mark.parametrize("few_nodes", [0, 20], ids=["searches", "samples"])
def test_reachable_sets_give_the_simulators_spread(name, steps, few_nodes, monkeypatch):
    monkeypatch.setattr(seeds, "_FEW_NODES", few_nodes)
    graph, random = nx.gnp_random_graph(20, 0.15, seed=4, directed=True), np.random.default_rng(0)
    if steps != 1:
        nx.set_edge_attributes(graph, {edge: random.uniform(0.5, 2) for edge in graph.edges}, "weight")
    rates = {"beta": 0.8 if name == "lt" else 0.2, "gamma": 0.3, "sigma": 0.6, "mu": 0.2}
    network, dynamics = network_of(gw.load(graph)), Dynamics(name, {r: rates[r] for r in MODELS[name].rates})
    members, sizes = next(reachable_sets(network, dynamics, steps, random))
    covered = np.logical_or.reduceat(np.isin(members, [0, 7]), np.cumsum(sizes) - sizes)
    reached = simulate(network, dynamics, start_from(20, [0, 7]), steps or 200, runs=20_000, at=[]).reached
    assert 20 * covered.mean() == pytest.approx(reached.mean(), rel=0.025)
    if few_nodes:
        forward = samples.reached_in_samples(network, dynamics, np.array([0, 7]), steps, 20_000, random)
        assert forward.mean() == pytest.approx(reached.mean(), rel=0.025)


def test_seeds_avoid_overlap_where_degree_would_not():
    graph = nx.DiGraph(
        [(hub, leaf) for hub in "ab" for leaf in range(10)] + [("c", n) for n in range(10, 16)]
    )
    graph.add_edge("a", "extra")
    result = spread.choose_seeds(graph, 2, diffusion="ic", rates={"beta": 1})
    assert (result["seeds"], result["expected_spread"], result["steps"]) == (["a", "c"], 19, None)
    assert result["gains"] == pytest.approx([12, 7], rel=0.01)


def test_the_time_allowed_changes_the_seed():
    graph = nx.DiGraph([*nx.path_graph(30).edges, *(("hub", f"leaf {n}") for n in range(8))])
    assert spread.choose_seeds(graph, 1, diffusion="lt")["seeds"] == ["0"]
    assert spread.choose_seeds(graph, 1, diffusion="lt", steps=3)["seeds"] == ["hub"]


@pytest.mark.parametrize("name", MODELS)
def test_a_network_without_contacts_has_answers(name):
    graph, rates = nx.empty_graph(3), dict.fromkeys(MODELS[name].rates, 0.5)
    result = spread.choose_seeds(graph, 3, diffusion=name, rates=rates)
    assert sorted(result["seeds"]) == ["0", "1", "2"] and result["expected_spread"] == 3
    assert spread.simulate(graph, [1], diffusion=name, rates=rates)["reached"] == [1]


def test_probabilities_of_origins_are_calibrated_and_useful():
    network, dynamics = network_of(generate("er", 300, 5)), Dynamics("si", {"beta": 0.15})
    locator, claimed, right = Locator(network, dynamics), [], []
    history = simulate(network, dynamics, np.eye(300, dtype=np.int8), 30, seed=9, history=True).history
    for origin, states in enumerate(history):
        if len(fitting := [s for s in states if 12 <= s.sum() <= 22]):
            ranking = locator.rank(np.flatnonzero(fitting[0]))
            claimed.append(ranking.probabilities[0])
            right.append(ranking.nodes[0] == origin)
    # Guessing among the infected would be right one time in 12 at best.
    assert len(right) > 200 and np.mean(right) > 0.25
    assert np.mean(claimed) == pytest.approx(np.mean(right), abs=0.08)


def test_an_origin_that_has_recovered_is_found_inside_its_wave():
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(13, 13))
    wave = spread.simulate(graph, [84], rates={"beta": 1, "gamma": 1}, steps=3, record=True)["infected"][0][
        -1
    ]
    result = spread.find_sources(graph, wave, rates={"beta": 0.95, "gamma": 0.95})
    assert result["origins"] == ["84"] and not result["candidates"][0]["infected"]
    tree = nx.DiGraph(result["paths"])
    assert nx.is_arborescence(tree) and all(graph.has_edge(int(a), int(b)) for a, b in tree.edges)
    assert {nx.shortest_path_length(tree, "84", node) for node in wave} == {3}


def test_two_origins_and_what_one_leaves_unexplained():
    graph, infected = nx.path_graph(60), [*range(8, 15), *range(40, 47)]
    both = spread.find_sources(graph, infected, rates={"beta": 0.9})
    assert sorted(both["origins"]) == ["11", "43"] and not both["unexplained"]
    assert len(spread.find_sources(graph, infected, count=1, rates={"beta": 0.9})["unexplained"]) == 7


def test_origins_lie_upstream():
    result = spread.find_sources(nx.path_graph(40, nx.DiGraph), [20, 21, 22, 23], diffusion="si")
    assert result["origins"] == ["20"] and result["paths"] == [["20", "21"], ["21", "22"], ["22", "23"]]


def test_rates_that_cannot_give_the_snapshot_are_reported(caplog):
    assert spread.find_sources(nx.path_graph(20), range(5, 12), rates={"beta": 0})["origins"] == ["8"]
    assert "seldom" in caplog.text
