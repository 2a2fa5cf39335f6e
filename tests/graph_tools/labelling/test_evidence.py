"""Columns, edge types and weights as evidence, and reasons that can be checked."""

import datetime as dt
import json
import logging
import re
import threading

import networkx as nx
import numpy as np
import pytest

import graphwright as gw
from graphwright.graph_tools.labelling.lists import items_of, separator_of
from graphwright.graph_tools.labelling.prior import fit_prior
from graphwright.graph_tools.labelling.task import TaskOptions, make_task
from graphwright.graph_tools.stopping import STOP, Stopped

SIZE, SHOWN = 300, 150


def two_classes(size=SIZE, shown=SHOWN, **columns):
    """Node n is of class n % 2. A column is a function of that class, or one time in ten of the other."""
    random, graph = np.random.default_rng(0), nx.MultiGraph()
    for n in range(size):
        cells = {name: cell((n + (random.random() < 0.1)) % 2, random) for name, cell in columns.items()}
        graph.add_node(n, label="ab"[n % 2], split="train" if n < shown else "test", **cells)
    return graph


def task_of(graph, **options):
    return make_task(gw.load(graph), options=TaskOptions(**options))


def accuracy(task):
    return np.mean(fit_prior(task).probabilities[task.unlabelled].argmax(axis=1) == task.unlabelled % 2)


@pytest.mark.parametrize(
    ("kind", "cell"),
    [
        ("number", lambda c, r: float(np.exp(5 * c + r.normal()))),
        ("number", lambda c, r: float((2 * c + r.random()) * r.choice([-1, 1]))),
        ("number", lambda c, r: f"${1000 + 3000 * c + r.integers(2000):,}"),
        ("number", lambda c, r: float(r.random()) if c else None),
        ("date", lambda c, r: dt.date(2020 + c, 1, 1) + dt.timedelta(int(r.integers(300)))),
        ("category", lambda c, r: f"team {2 * r.integers(8) + c}"),
        ("category", lambda c, r: [f"tag {c}", f"tag {r.integers(2, 9)}"]),
        ("vector", lambda c, r: (r.normal(size=20) + c).tolist()),
        ("vector", lambda c, r: json.dumps((r.normal(size=20) + c).round(3).tolist())),
    ],
    ids=["skewed", "both ends", "money", "missing", "date", "category", "tags", "vector", "vector as text"],
)
def test_each_kind_of_column_is_evidence(kind, cell):
    task = task_of(two_classes(x=cell))
    assert [(column.name, column.kind) for column in task.features.used] == [("x", kind)]
    assert not task.has_text and accuracy(task) >= 0.8


def test_no_column_counts_with_none():
    assert accuracy(task_of(two_classes(x=lambda c, r: c + r.random()), features=["none"])) < 0.62


def test_a_column_of_another_type_of_node_tells_about_its_neighbours():
    graph = two_classes()
    nx.set_node_attributes(graph, "film", "type")
    for n in range(SIZE):
        graph.add_node(f"p{n}", type="person", age=30 + 20 * (n % 2) + n % 23)
        graph.add_edge(n, f"p{n}")
    assert accuracy(task_of(graph, node_type="film")) > 0.85


@pytest.mark.parametrize(
    ("alike", "unlike"),
    [
        ({"relation": "likes"}, {"relation": "blocks"}),
        ({"weight": 9}, {"weight": 1}),
        ({"weight": 1}, {"weight": -1}),
    ],
)
def test_edge_types_and_weights_tell_links_apart(alike, unlike):
    typed, plain = two_classes(), two_classes()
    for a, b in np.random.default_rng(0).integers(SIZE, size=(1500, 2)).tolist():
        typed.add_edge(a, b, **(unlike if (a - b) % 2 else alike))
        plain.add_edge(a, b)
    assert accuracy(task_of(typed)) > 0.95 and accuracy(task_of(plain)) < 0.65


def test_weak_evidence_does_not_inflate_a_rare_class():
    random, graph = np.random.default_rng(0), nx.gnm_random_graph(2000, 6000, seed=0)
    for n in graph:
        rare = random.random() < 0.2
        graph.add_node(n, label="ab"[rare] if n < 1000 else "", x=random.normal(0.5 * rare))
    task = task_of(graph)
    assert fit_prior(task).probabilities[task.unlabelled, 1].mean() == pytest.approx(0.2, abs=0.04)


@pytest.mark.parametrize("copy", [lambda n: f"is {'ab'[n % 2]}, {n % 5}", lambda n: 7 + n % 2])
def test_a_copy_of_the_labels_is_left_out_unless_it_is_named(copy, caplog):
    graph = two_classes()
    nx.set_node_attributes(graph, {n: copy(n) for n in graph}, "outcome")
    gw.graph_agent(graph, "none")
    assert 'The column "outcome" gives the label away. It is left out' in caplog.text
    assert accuracy(task_of(graph)) < 0.62 and accuracy(task_of(graph, features=["outcome"])) == 1


def test_the_run_says_which_columns_it_used(caplog):
    graph = two_classes(age=lambda c, r: int(r.integers(90)), true_label=lambda c, r: c)
    for n in graph:
        graph.add_node(
            n, row=n, user_id=9000 - 3 * n, score=n % 2 + n / 1000, closed=n % 7 if n < SHOWN else None
        )
    with caplog.at_level(logging.INFO, "graphwright"):
        gw.graph_agent(graph, "none")
    assert 'Columns used as evidence: "age" (number), "score" (number).' in caplog.text
    assert all(f'"{name}" (' in caplog.text for name in ("true_label", "row", "user_id", "closed"))
    assert 'The column "score" gives the label away. It is used' in caplog.text


@pytest.mark.parametrize(
    ("features", "words"), [(["label"], "hidden labels"), (["size"], "no column"), (["note"], "--text")]
)
def test_a_column_that_cannot_be_a_feature_is_refused(features, words):
    with pytest.raises(gw.InputError, match=words):
        task_of(two_classes(note=lambda c, r: f"x{r.random()}"), features=features)


@pytest.mark.parametrize(
    "cell", ["a|b c", "a; b c", "a, b c", "['a', 'b c']", '["a","b c"]', '{a,"b c"}', ["a", "b c"]]
)
def test_lists_as_people_write_them(cell):
    assert items_of(cell, separator_of([cell, "a", "b c"])) == ["a", "b c"]


def test_a_comma_in_a_name_is_no_separator():
    assert separator_of(["Food, drink and tobacco", "Transport", "Health, education"]) is None


def test_every_count_in_a_reason_is_true_and_is_among_its_grounds():
    words = [["oven", "soup", "garlic"], ["orbit", "comet", "moon"]]
    graph = two_classes(
        title=lambda c, r: " ".join(r.choice(words[c if r.random() < 0.3 else r.integers(2)], 2)),
        mass=lambda c, r: int(10 * c + r.integers(20)),
    )
    ends = np.random.default_rng(0).integers(SIZE, size=(900, 2)).tolist()
    graph.add_edges_from((a, b) for a, b in ends if (a - b) % 2 == 0 or a % 3 == 0)
    task = task_of(graph)
    prior, seen = fit_prior(task), set()
    for node, verdict in enumerate(prior.verdicts(range(SIZE))):
        grounds, name = prior.grounds(node), task.classes[verdict.labels[0]]
        known = [m for m in range(SHOWN) if m != node]
        for some, every, what, said in re.findall(
            r"(\d+) of (?:the|its) (\d+) (.+?) (?:is|are) ([ab])\b", verdict.reason
        ):
            if "most similar" in what:
                among = [int(other["id"]) for other in grounds["similar"]]
                assert int(re.search(r"such as (\d+)", verdict.reason)[1]) in among
            else:
                [count] = [count for count in grounds["counts"] if count["of"] == what]
                assert (count["labels"][said], count["total"]) == (int(some), int(every))
                if "with mass" in what:
                    low, high = re.fullmatch(
                        r".*mass(?: over (\d+))?(?: and)?(?: up to (\d+))?", what
                    ).groups()
                    among = [m for m in known if int(low or -1) < graph.nodes[m]["mass"] <= int(high or 99)]
                elif what == "labelled neighbours":
                    among = [m for m in known if graph.has_edge(node, m)]
                else:
                    continue
            assert said == name
            assert (int(some), int(every)) == (sum("ab"[m % 2] == name for m in among), len(among))
            seen.add(what[:20])
    assert len(seen) == 3


def test_a_reason_for_unlike_links_says_why_they_count():
    graph = two_classes()
    graph.add_edges_from(
        (a, b) for a, b in np.random.default_rng(0).integers(SIZE, size=(2000, 2)).tolist() if (a - b) % 2
    )
    reasons = [verdict.reason for verdict in fit_prior(task_of(graph)).verdicts(range(SHOWN, SIZE, 2))]
    assert not any("labelled neighbours are b" in reason for reason in reasons)
    assert any(re.search(r"has links to \d+ b nodes, and .* with links to b nodes are a", r) for r in reasons)


def test_fitting_and_explaining_stop_when_the_request_ends():
    task, stop = task_of(two_classes(x=lambda c, r: r.normal(c))), threading.Event()
    prior, token = fit_prior(task), STOP.set(stop)
    stop.set()
    try:
        for work in (lambda: fit_prior(task), lambda: prior.verdicts(range(SIZE))):
            with pytest.raises(Stopped):
                work()
    finally:
        STOP.reset(token)


def test_a_node_takes_the_label_of_one_with_the_same_text():
    """The texts say nothing of their classes, and are too alike for anything but an exact match."""
    graph, labels = nx.Graph(), np.random.default_rng(0).choice(["a", "b"], 60).tolist()
    for n in range(180):
        text = f"order {n % 60 // 8} {n % 60 % 8}"
        graph.add_node(n, title=text.upper() if n >= 120 else text, label=labels[n % 60] if n < 120 else "")
    assert ["ab"[code] for code in fit_prior(task_of(graph)).probabilities[120:].argmax(axis=1)] == labels
