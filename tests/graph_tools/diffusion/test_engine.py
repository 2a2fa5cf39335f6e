import itertools
from collections import Counter, defaultdict

import networkx as nx
import numpy as np
import pytest

import graphwright as gw
from graphwright.graph_tools.diffusion.engine import simulate, start_from
from graphwright.graph_tools.diffusion.generators import generate
from graphwright.graph_tools.diffusion.models import MODELS, Dynamics
from graphwright.graph_tools.diffusion.network import network_of

RATES = {"beta": 0.35, "gamma": 0.3, "sigma": 0.6, "xi": 0.45, "mu": 0.2}
LETTERS = "SIRED"
TINY = [(0, 1, 1.0), (0, 2, 2.5), (1, 2, 0.5), (2, 3, 1.0), (3, 1, 3.0)]


def dynamics_for(name, **changed):
    return Dynamics(name, {rate: (RATES | changed)[rate] for rate in MODELS[name].rates})


def tiny(directed):
    graph = nx.DiGraph() if directed else nx.Graph()
    graph.add_weighted_edges_from(TINY)
    return graph


def exact_states(graph, name, steps):
    """The Markov chain over whole states, written out from the textbook rules. "A" is active and spent."""
    beta, gamma, sigma, xi, mu = RATES.values()

    def options(state, node):
        pressure = sum(w for giver, _, w in arriving(node) if state[giver] == "I")
        if state[node] == "S" and name == "lt":
            # The threshold is uniform, and known to lie above what has pressed on the node so far.
            earlier = sum(w for giver, _, w in arriving(node) if state[giver] == "A")
            total = sum(w for _, _, w in arriving(node))
            moves = {"I": beta * pressure / (total - beta * earlier)}
        elif state[node] == "S":
            moves = {"E" if "e" in name else "I": 1 - (1 - beta) ** pressure}
        elif state[node] == "I":
            special = {
                "si": {},
                "sis": {"S": gamma},
                "sird": {"R": gamma, "D": mu},
                "ic": {"A": 1},
                "lt": {"A": 1},
            }
            moves = special.get(name, {"R": gamma})
        else:
            moves = {"E": {"I": sigma}, "R": {"S": xi} if name.endswith("rs") else {}}.get(state[node], {})
        return [*moves.items(), (state[node], 1 - sum(moves.values()))]

    def arriving(node):
        return graph.to_directed().in_edges(node, data="weight")

    chances = {"ISSS": 1.0}
    for _ in range(steps):
        following = defaultdict(float)
        for state, chance in chances.items():
            for picks in itertools.product(*(options(state, node) for node in range(4))):
                following["".join(letter for letter, _ in picks)] += chance * np.prod([p for _, p in picks])
        chances = {state: chance for state, chance in following.items() if chance > 1e-15}
    shown = defaultdict(float)
    for state, chance in chances.items():
        shown[state.replace("A", "I")] += chance
    return shown


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_whole_states_follow_the_exact_chain(name, directed):
    graph, runs = tiny(directed), 100_000
    network = network_of(gw.load(graph))
    outcome = simulate(network, dynamics_for(name), start_from(4, [0]), 3, runs=runs, at=[3], history=True)
    codes = Counter((outcome.history[:, 0] @ 5 ** np.arange(4)).tolist())
    seen = {"".join(LETTERS[code // 5**node % 5] for node in range(4)): n for code, n in codes.items()}
    exact = exact_states(graph, name, 3)
    assert seen.keys() <= exact.keys()
    for state, chance in exact.items():
        assert abs(seen.get(state, 0) - runs * chance) < 4.5 * (runs * chance) ** 0.5 + 2, state


def assert_same_curves(ours, theirs):
    ours, theirs = np.array(ours), np.array(theirs)
    error = np.sqrt(ours.var(axis=0) / len(ours) + ours.var(axis=0) / len(theirs))
    assert (abs(ours.mean(axis=0) - theirs.mean(axis=0)) <= 4 * error).all()


@pytest.mark.parametrize("name", ["si", "sir", "sis", "seir"])
def test_agrees_with_ndlib(name):
    from ndlib.models import ModelConfig, epidemics

    graph, dynamics = nx.connected_watts_strogatz_graph(120, 6, 0.1, seed=1), dynamics_for(name, beta=0.15)
    theirs = []
    for run in range(120):
        model, settings = (
            getattr(epidemics, f"{name.upper()}Model")(graph, seed=run),
            ModelConfig.Configuration(),
        )
        for rate, value in dynamics.rates.items():
            renamed = {"sigma": "alpha", "gamma": "lambda" if name == "sis" else "gamma"}
            settings.add_model_parameter(renamed.get(rate, rate), value)
        settings.add_model_initial_configuration("Infected", list(range(0, 120, 12)))
        model.set_initial_status(settings)
        theirs.append([step["node_count"][1] for step in model.iteration_bunch(9)])
    start = start_from(120, np.arange(0, 120, 12))
    assert_same_curves(simulate(network_of(gw.load(graph)), dynamics, start, 8, runs=4000).sizes, theirs)


@pytest.mark.parametrize("name", ["ic", "lt"])
def test_agrees_with_cynetdiff(name):
    from cynetdiff import utils

    graph = nx.gnp_random_graph(200, 0.03, seed=2, directed=True)
    if name == "ic":
        model, _ = utils.networkx_to_ic_model(graph, activation_prob=0.2, rng=0)
    else:
        model, _ = utils.networkx_to_lt_model(graph, rng=0)
    model.set_seeds(range(5))
    theirs = []
    for _ in range(2000):
        model.reset_model()
        theirs.append([model.get_num_activated_nodes()])
        for _ in range(8):
            model.advance_model()
            theirs[-1].append(model.get_num_activated_nodes())
    dynamics = Dynamics(name, {"beta": 0.2} if name == "ic" else {})
    ours = simulate(network_of(gw.load(graph)), dynamics, start_from(200, np.arange(5)), 8, runs=4000)
    assert_same_curves(ours.sizes, theirs)


@pytest.mark.parametrize("name", MODELS)
def test_every_record_tells_the_same_story(name):
    # On this many nodes, 150 runs take two batches and leave part of a word spare.
    network, dynamics = network_of(generate("ba", 6000, 4)), dynamics_for(name)
    start = (np.random.default_rng(0).random((150, 6000)) < 0.002).astype(np.int8)
    full = simulate(network, dynamics, start, 4, seed=3, history=True, infections=True)
    assert (full.history[:, 0] == start).all()
    assert ((full.history == 1).sum(axis=2) == full.sizes).all()
    assert ((full.history == 1).sum(axis=0) == full.counts).all()
    assert ((full.history != 0).any(axis=1).sum(axis=1) == full.reached).all()
    run, step, source, target = full.infections.T
    caught = np.argwhere((full.history[:, :-1] == 0) & (full.history[:, 1:] != 0))
    assert len(caught) and np.array_equal(caught, np.column_stack([run, step - 1, target]))
    assert (full.history[run, step - 1, source] == 1).all() and network.matrix[source, target].all()
    lean = simulate(network, dynamics, start, 4, seed=3, at=[4, 1])
    assert (lean.counts == full.counts[[4, 1]]).all() and lean.history is None
    assert (simulate(network, dynamics, start, 4, seed=4).sizes != full.sizes).any()


def test_simultaneous_infectors_share_the_credit():
    network = network_of(gw.load(nx.path_graph(3)))
    outcome = simulate(
        network, Dynamics("si", {"beta": 1}), start_from(3, [0, 2]), 1, runs=2000, infections=True
    )
    assert len(outcome.infections) == 2000 and 900 < (outcome.infections[:, 2] == 0).sum() < 1100


def test_a_plain_table_is_undirected_and_a_pairs_meetings_add_up(tmp_path):
    (path := tmp_path / "net.csv").write_text("source,target,weight,w\na,b,2,1\nb,a,3,1\nb,b,9,1\nb,c,0,4\n")
    assert network_of(gw.load(path)).matrix.toarray().tolist() == [[0, 5, 0], [5, 0, 0], [0, 0, 0]]
    directed = network_of(gw.load(path, directed=True), "w")
    assert directed.matrix.toarray().tolist() == [[0, 1, 0], [1, 0, 4], [0, 0, 0]]
    assert (directed.reverse.matrix.toarray() == directed.matrix.toarray().T).all()


@pytest.mark.parametrize("directed", [None, False])
@pytest.mark.parametrize(("rows", "ab"), [("a,b a,b b,a b,c", 3), ("a,b b,a b,c c,b", 1)])
def test_meetings_add_up_unless_all_are_listed_from_both_sides(rows, ab, directed, tmp_path):
    (path := tmp_path / "net.csv").write_text("\n".join(["source,target", *rows.split()]))
    found = network_of(gw.load(path, directed=directed)).matrix.toarray().tolist()
    assert found == [[0, ab, 0], [ab, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize(("cell", "cause"), [("-1", "-1"), ("", "missing"), ("high", "only numbers")])
def test_bad_weights_are_refused(tmp_path, cell, cause):
    (path := tmp_path / "net.csv").write_text(f"source,target,weight\na,b,2\nb,c,{cell}\n")
    with pytest.raises(gw.InputError, match=cause):
        network_of(gw.load(path))


@pytest.mark.parametrize(
    ("name", "rates", "cause"),
    [
        ("sir", {"beta": 0.1}, "Give gamma"),
        ("si", {"beta": float("nan")}, "from 0 to 1"),
        ("si", {"beta": 0.1, "xi": 0.1}, "no xi"),
        ("sird", {"beta": 0.1, "gamma": 0.6, "mu": 0.6}, "add up"),
        ("flu", {}, "Choose from"),
    ],
)
def test_bad_rates_are_refused(name, rates, cause):
    with pytest.raises(gw.InputError, match=cause):
        Dynamics(name, rates)


@pytest.mark.parametrize("kind", ["ws", "ba", "er"])
def test_generators_are_seeded_and_have_the_degree(kind):
    graph = generate(kind, 500, 6, seed=1)
    assert graph.node_count == 500 and graph.degrees.mean() == pytest.approx(6, abs=0.4)
    assert (
        graph.fingerprint == generate(kind, 500, 6, seed=1).fingerprint != generate(kind, 500, 6).fingerprint
    )
