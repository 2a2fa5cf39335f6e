import json
import re
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import graphwright as gw
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.labelling import prior as prior_module
from graphwright.graph_tools.labelling.baselines import text_only
from graphwright.graph_tools.labelling.prior import fit_prior
from graphwright.graph_tools.labelling.review import suspect_labels, worth_labelling
from graphwright.graph_tools.labelling.task import HIDDEN, make_task

WORDS = {
    "Cooking": ["oven", "soup", "garlic", "recipe", "flour", "roast"],
    "Outer_Space": ["orbit", "planet", "comet", "galaxy", "rocket", "moon"],
    "Sport": ["goal", "tennis", "coach", "league", "referee", "match"],
}
NAMES = list(WORDS)


def planted(size=150, within=0.08, across=0.005, clarity=0.7, shown=lambda n: n < 60):
    """Node n is of class n % 3. `clarity` is the share of its words that belong to that class."""
    random, graph = np.random.default_rng(0), nx.Graph()
    for n in range(size):
        topics = [n % 3 if random.random() < (clarity or 0) else random.integers(3) for _ in range(3)]
        title = " ".join(random.choice(WORDS[NAMES[t]]) for t in topics) if clarity is not None else ""
        graph.add_node(n, title=title, label=NAMES[n % 3] if shown(n) else "")
        graph.add_edges_from(
            (n, m) for m in range(n) if random.random() < (within if (n - m) % 3 == 0 else across)
        )
    return graph


def task_of(graph):
    return make_task(gw.load(graph), classes=NAMES)


def accuracy(task, probabilities):
    return np.mean(probabilities[task.unlabelled].argmax(axis=1) == task.unlabelled % 3)


@pytest.fixture(scope="module")
def fitted():
    task = task_of(planted())
    return task, fit_prior(task)


def test_links_add_to_text_and_the_result_repeats(fitted):
    task, prior = fitted
    assert accuracy(task, prior.probabilities) > max(0.9, accuracy(task, text_only(task)))
    assert prior.probabilities.dtype == np.float32
    assert np.allclose(prior.probabilities.sum(axis=1), 1, atol=1e-5)
    assert np.array_equal(prior.probabilities, fit_prior(task).probabilities)


def test_random_labels_are_not_recalled_and_earn_no_confidence():
    task = task_of(planted(size=400))
    labels = np.random.default_rng(1).integers(3, size=400)
    labels[300:] = HIDDEN
    rows = fit_prior(replace(task, labels=labels)).probabilities
    assert np.mean(rows[:300].argmax(axis=1) == labels[:300]) < 0.42
    assert rows.max(axis=1).mean() < 0.45


def test_confidence_matches_accuracy_on_a_hard_graph():
    task = task_of(planted(size=900, within=0.005, across=0.001, clarity=0.3, shown=lambda n: n < 300))
    rows = fit_prior(task).probabilities
    assert 0.5 < accuracy(task, rows) < 0.9
    assert rows[task.unlabelled].max(axis=1).mean() == pytest.approx(accuracy(task, rows), abs=0.06)


def test_scrambling_hidden_labels_changes_nothing():
    graph, found = planted(shown=lambda n: True), []
    nx.set_node_attributes(graph, {n: "train" if n < 30 else "test" for n in graph}, "split")
    for _ in range(2):
        prior = fit_prior(make_task(gw.load(graph)))
        found.append((prior.probabilities.tolist(), prior.reasons(range(150), [0] * 150), prior.grounds(40)))
        nx.set_node_attributes(graph, {n: f"other {n % 4}" for n in range(30, 150)}, "label")
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("settings", "least"),
    [
        ({"shown": lambda n: False}, 0.9),
        ({"shown": lambda n: n < 3}, 0.9),
        ({"shown": lambda n: n < 60 and n % 3 != 1}, 0.85),
        ({"shown": lambda n: n < 60 and n % 3 == 0}, 0.85),
        ({"shown": lambda n: (n < 60 and n % 3 != 1) or n == 1}, 0.85),
        ({"clarity": None}, 0.8),
        ({"within": 0, "across": 0}, 0.75),
        ({"within": 0, "across": 0.06}, 0.85),
        ({"within": 0, "across": 0.15, "clarity": None}, 0.85),
    ],
    ids=[
        "names",
        "one each",
        "unseen",
        "one seen",
        "one rare",
        "no text",
        "no links",
        "unlike",
        "unlike, bare",
    ],
)
def test_awkward_tasks_are_still_solved(settings, least):
    task = task_of(planted(**settings))
    assert accuracy(task, fit_prior(task).probabilities) >= least


def test_descriptions_give_meaning_to_codes():
    described = {f"k{i}": ", ".join(words[:3]) for i, words in enumerate(WORDS.values())}
    task = make_task(gw.load(planted(shown=lambda n: False)), classes=described)
    prior = fit_prior(task)
    assert accuracy(task, prior.probabilities) > 0.9
    assert "description of k0" in prior.reason(0, 0)


def test_direction_is_evidence_only_in_a_directed_graph():
    """Every node has one link out or one link in, and only that tells the classes apart."""
    graph = nx.DiGraph([(n, 200 + n % 5) if n % 2 else (200 + n % 5, n) for n in range(200)])
    nx.set_node_attributes(
        graph, {n: "ab"[n % 2] for n in range(100)} | dict.fromkeys(range(200, 205), "c"), "label"
    )
    scores = []
    for form in (graph, graph.to_undirected()):
        task = make_task(gw.load(form))
        guesses = fit_prior(task).probabilities.argmax(axis=1)
        scores.append(np.mean([guesses[task.node(n)] == n % 2 for n in range(100, 200)]))
    assert scores[0] > 0.95 and scores[1] < 0.65


@pytest.mark.parametrize("seed", range(25))
def test_any_tiny_graph_gets_probabilities_reasons_and_a_review(seed):
    random = np.random.default_rng(seed)
    size = int(random.integers(1, 7))
    graph = nx.MultiDiGraph() if seed % 2 else nx.Graph()
    for n in range(size):
        graph.add_node(
            n,
            title=str(random.choice(["", "the", "soup", "soup moon"])),
            label=str(random.choice(["", *NAMES])),
        )
    graph.add_edges_from(random.integers(size, size=(random.integers(6), 2)).tolist())
    task = task_of(graph)
    prior = fit_prior(task)
    assert np.allclose(prior.probabilities.sum(axis=1), 1, atol=1e-5)
    assert all(prior.reason(n, c).endswith(".") for n in range(size) for c in range(3))
    json.dumps([prior.grounds(n) for n in range(size)], allow_nan=False)
    assert {s.id for s in worth_labelling(task, prior, 9)} == set(task.graph.ids_of(task.unlabelled))
    assert {s.id for s in suspect_labels(task, prior, 9)} <= set(task.graph.ids_of(task.labelled))


def test_a_hub_and_a_bare_node_get_short_honest_reasons():
    graph = planted()
    graph.add_edges_from(("hub", n) for n in range(0, 150, 3))
    graph.add_node("bare")
    task = task_of(graph)
    prior, hub, bare = fit_prior(task), task.node("hub"), task.node("bare")
    assert prior.probabilities[hub].argmax() == 0
    assert len(prior.reason(hub, 0)) < 300
    assert (len(prior.grounds(hub)["neighbours"]), prior.grounds(hub)["neighbour_count"]) == (10, 50)
    assert prior.probabilities[bare].max() < 0.5 and not prior.vectors[bare].any()
    assert "little to go on" in prior.reason(bare, 0)


@pytest.mark.parametrize("clarity", [0.7, None])
def test_reasons_state_facts_about_other_nodes(clarity):
    graph = planted(clarity=clarity)
    graph.add_edges_from((n, n) for n in range(150))
    task = task_of(graph)
    prior, checked = fit_prior(task), 0
    for node, reason in enumerate(prior.reasons(range(150), prior.probabilities.argmax(axis=1))):
        known = [graph.nodes[m]["label"] for m in graph[node] if m != node and graph.nodes[m]["label"]]
        for some, every, name in re.findall(r"(\d+) of its (\d+) labelled neighbours \w+ (\w+)", reason):
            assert (int(some), int(every)) == (known.count(name), len(known))
            checked += 1
        for name, other in re.findall(r"(\w+), such as (\d+)", reason):
            assert int(other) != node and graph.nodes[int(other)]["label"] == name
            checked += 1
    assert checked > 50


def test_the_grounds_add_up_to_the_probabilities(fitted):
    task, prior = fitted
    for node in (0, 100):
        grounds, (second, first) = prior.grounds(node), np.sort(prior.probabilities[node])[-2:]
        assert sum(grounds["log_odds"].values()) == pytest.approx(np.log(first / second), abs=0.01)
        assert task.id_of(node) not in [other["id"] for other in grounds["similar"]]


def test_a_label_that_the_prior_rejects_is_not_defended(fitted):
    assert "Cooking is likelier" in fitted[1].reason(99, 2)


def test_flipped_labels_are_the_first_suspects(fitted):
    labels = fitted[0].labels.copy()
    labels[[3, 10, 20]] = (labels[[3, 10, 20]] + 1) % 3
    task = replace(fitted[0], labels=labels)
    found = suspect_labels(task, fit_prior(task), 3)
    assert {(s.id, s.suggested) for s in found} == {(str(n), NAMES[n % 3]) for n in (3, 10, 20)}


@pytest.mark.parametrize("clarity", [0.7, None])
def test_suggestions_go_to_the_groups_without_labels(clarity):
    task = task_of(planted(within=0.15, clarity=clarity, shown=lambda n: n < 30 and n % 3 == 0))
    assert {int(s.id) % 3 for s in worth_labelling(task, fit_prior(task), 2)} == {1, 2}


def test_too_large_a_task_is_refused(fitted, monkeypatch):
    monkeypatch.setattr(prior_module, "MAX_CELLS", 400)
    with pytest.raises(InputError, match="150 nodes and 3 classes"):
        fit_prior(fitted[0])
