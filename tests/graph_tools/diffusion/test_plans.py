import itertools
import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphwright as gw

CERTAIN = {"diffusion": "ic", "rates": {"beta": 1}}


def school():
    """Two classes of four, joined by one visit."""
    graph = nx.compose(nx.complete_graph("abcd"), nx.complete_graph("wxyz"))
    nx.set_edge_attributes(graph, "lesson", "kind")
    graph.add_edge("d", "w", kind="visit")
    for node in graph:
        graph.nodes[node].update({"class": "MP" if node < "m" else "PC", "floor": 1 + (node > "m")})
    return graph


@pytest.mark.parametrize("seed", range(4))
def test_the_choice_is_the_best_of_all_where_all_can_be_tried(seed):
    graph = nx.gnm_random_graph(14, 16, seed=seed)

    def size(protected):
        return (
            sum(
                len(part) ** 2
                for part in nx.connected_components(graph.subgraph(set(graph) - set(protected)))
            )
            / 14
        )

    result = gw.plan_protection(graph, 2, runs=1_400, **CERTAIN)
    chosen = [int(node) for node in result["protect"]]
    assert size(chosen) <= 1.1 * min(map(size, itertools.combinations(graph, 2)))
    assert (result["expected_size"], result["baseline_size"]) == pytest.approx(
        (size(chosen), size([])), abs=0.05
    )
    assert json.loads(json.dumps(result)) == result


def test_in_an_outbreak_the_way_out_is_closed_or_the_case_is_isolated():
    graph = nx.compose(nx.path_graph(["sick", "gate", "hall"]), nx.complete_graph(["hall", *range(6)]))
    result = gw.plan_protection(graph, 1, infected=["sick"], runs=64, **CERTAIN)
    assert (result["protect"], result["expected_size"], result["baseline_size"]) == (["gate"], 1, 9)
    assert {rule["rule"]: rule["expected_size"] for rule in result["rules"]}["most contacts"] == 2
    graph.add_edge("sick", 3)
    assert gw.plan_protection(graph, 1, infected=["sick"], isolate=True, runs=64, **CERTAIN)["protect"] == [
        "sick"
    ]


def test_the_choice_knows_the_order_of_contacts():
    early = [("hub", f"friend {n}", 0) for n in range(6)]
    rows = [*early, ("sick", "hub", 1), ("sick", "nurse", 1), ("nurse", "x", 2), ("nurse", "y", 2)]
    met = pd.DataFrame(rows, columns=["source", "target", "time"])
    settings = {"infected": ["sick"], "rates": {"beta": 1}, "runs": 64}
    assert gw.plan_protection(met, 1, time="time", after="stop", **settings)["protect"] == ["nurse"]
    assert gw.plan_protection(met, 1, **settings)["protect"] == ["hub"]


@pytest.mark.parametrize(
    ("plan", "size"),
    [
        ({"close": ["kind=visit"]}, 4),
        ({"close": "Class = mp"}, 1),
        ({"close": {"floor": 2.0}}, 4),
        ({"protect": ["w"]}, 4),
        ({"protect": ["a"]}, 1),
        ({"protect": ["b"], "close": ["edge.kind=visit"]}, 3),
    ],
)
def test_a_users_plan_is_tried(plan, size):
    result = gw.plan_protection(school(), infected=["a"], runs=64, **plan, **CERTAIN)
    assert (result["expected_size"], result["baseline_size"], result["prevented"]) == (size, 8, 8 - size)
    assert gw.simulate(school(), ["a"], **plan, **CERTAIN)["reached"] == [size]


def test_the_error_is_that_of_the_mean_and_protection_holds_against_the_outside():
    settings = {"protect": range(10), "infected": [], "rates": {"beta": 0, "outside": 0.5}, "steps": 1}
    result = gw.plan_protection(nx.empty_graph(26), runs=2_500, **settings)
    assert (result["expected_size"], result["baseline_size"]) == pytest.approx((8, 13), abs=0.2)
    assert result["standard_error"] == pytest.approx(np.sqrt(16 / 4 / 2_500), rel=0.1)


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        ({}, "no plan"),
        ({"protect": ["ghost"]}, '"ghost" is not in the graph'),
        ({"protect": "a"}, "list of ids"),
        ({"close": ["MP"]}, "ATTRIBUTE=VALUE"),
        ({"close": ["ward=3"]}, "The nodes have 'class', 'floor'"),
        ({"close": ["class=XY"]}, "The values are 'MP', 'PC'"),
        ({"count": 8, "infected": ["a"]}, "only 7 are left"),
        ({"count": 1, "infected": ["a"], "initial": 2}, "not both"),
        ({"count": -1}, "whole number"),
        ({"count": 1, "reported": 2}, "at most 1"),
        ({"close": ["kind=visit"], "diffusion": "lt"}, "Under lt"),
    ],
)
def test_bad_plans_are_refused(plan, words):
    with pytest.raises(gw.InputError, match=words):
        gw.plan_protection(school(), **CERTAIN | plan)


def test_assumed_rates_are_said_to_be_so_and_give_two_cases_for_each():
    result = gw.plan_protection(nx.random_regular_graph(5, 60, seed=0), protect=[1], runs=64)
    beta, gamma = result["rates"].values()
    assert result["assumed"] and "No rates were given" in result["text"]
    assert 4 * beta / (1 - (1 - beta) * (1 - gamma)) == pytest.approx(2, rel=0.05)


def test_plans_are_operations_that_a_capable_model_can_answer_from():
    from scripts import judging, querying, scripted, text_of

    operation = 'try_plan(close="class=PC", infected=retrieve("a"), beta=1, steps=5)'
    query = "SELECT cases_prevented FROM input1 WHERE plan = 'the plan'"
    with scripted(querying(query, operation), judging()) as (model, server):
        asked = {"question": "How much would closing class PC help, if a is infected?", "min_confidence": 0}
        result = gw.graph_counselor(school(), model=model, memory=False).invoke(asked)
    assert "- try_plan(close?" in text_of(server.requests[0])
    assert [float(item) for item in result["answer"]] == [4]
    assert gw.run(school(), result["program"])["answer"] == result["answer"]
    tools = {tool.name: tool for tool in gw.tools(school())}
    assert "The values are" in tools["try_plan"].invoke({"close": "class=XY"})
    program = 'whom_to_protect(count=1, infected=retrieve("x"), beta=1, steps=5)'
    assert gw.run(school(), program)["table"]["rows"][0][:4] == ["w", "w", 3, 8]
