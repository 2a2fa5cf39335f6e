import json
import re

import networkx as nx
import pandas as pd
import pytest
from langgraph.checkpoint.memory import InMemorySaver
from outbreaks import BETA, GAMMA, network, table
from standins import FunctionModel

import graphwright as gw
from graphwright.agents.models.failures import ContextOverflow
from graphwright.graph_tools.io.spreads import as_history

ROW = table([99])[1]
AHEAD = {"direction": "forward", "nodes": ROW["source_nodes"], "interval": 1, "steps": 2}


def choosing(name):
    def write(prompt, schema):
        if "explanation" in schema["properties"]:
            return {"explanation": "It will grow."}
        return {"reason": "I like it.", "predictor": name or schema["properties"]["predictor"]["enum"][0]}

    return FunctionModel(write)


def test_a_forecast_has_rates_probabilities_a_set_and_a_size_and_its_fit_is_remembered(tmp_path):
    result = gw.flow_predictor(network(), table(range(6)), model="none", memory=tmp_path).invoke(AHEAD)
    assert json.loads(json.dumps(result)) == result
    assert result["rates"] == pytest.approx({"beta": BETA, "gamma": GAMMA}, rel=0.3)
    assert len(result["probabilities"]) == 120
    assert result["size_interval"][0] <= result["expected_size"] <= result["size_interval"][1]
    assert len(result["nodes"]) > len(AHEAD["nodes"])
    assert result["predictor"] == result["backtests"][0]["name"] != "copy"

    later = gw.flow_predictor(network(), model="none", memory=tmp_path).invoke(AHEAD)
    assert later["rates"] == result["rates"]


def test_the_model_chooses_once_and_explains_and_a_worse_choice_is_not_used_silently():
    model = choosing("copy")
    flow = gw.flow_predictor(network(), table(range(6)), model=model)
    first, second = flow.invoke(AHEAD), flow.invoke(AHEAD | {"explain": False})
    assert first["predictor"] != "copy" and "The model chose copy, which is" in first["text"]
    assert first["text"].startswith("It will grow.")
    assert (first["usage"]["calls"], second["usage"]["calls"]) == (2, 0)
    assert "- copy: F1" in model.prompts[0].user


def test_paper_mode_splits_the_graph_hides_the_rates_and_checks_ids():
    def write(prompt, schema):
        if "could not be used" not in prompt.user:
            return {"infected": ["nobody"]}
        known = json.loads(re.search(r"The new spread.*: (\[.*\])", prompt.user)[1])
        return {
            "infected": [node for node in schema["properties"]["infected"]["items"]["enum"] if node in known]
        }

    model, graph = FunctionModel(write), nx.compose(network(), nx.path_graph(range(119, 400)))
    result = gw.flow_predictor(graph, table(range(3)), model=model, mode="paper").invoke(AHEAD)
    assert sorted(map(int, result["nodes"])) == AHEAD["nodes"]
    assert result["usage"]["calls"] == 4
    assert all("Past spread 3" in prompt.user and "beta" not in prompt.user for prompt in model.prompts)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"nodes": [1, "ghost"]}, '"ghost" is not in the graph'),
        ({"direction": "backward"}, "passes the start"),
        ({"steps": -1}, "steps must be"),
        ({"nodes": "12"}, "a list of node ids"),
    ],
)
def test_bad_snapshots_are_errors_in_the_state(change, words):
    result = gw.flow_predictor(network(), model="none", rates={"beta": 0.2, "gamma": 0.1}).invoke(
        AHEAD | change
    )
    assert result["status"] == "error" and words in result["text"]


def test_no_history_and_rates_out_of_range_are_refused():
    with pytest.raises(gw.InputError, match="no history"):
        gw.flow_predictor(network(), model="none")
    with pytest.raises(gw.InputError, match="beta"):
        gw.flow_predictor(network(), model="none", rates={"beta": 2, "gamma": 0.1})


@pytest.mark.parametrize(
    "content",
    [
        "node,time_infected,time_recovered\n0,10,12\n1,11,\n2,,\n3,13,13\n",
        "ID;Infected;Recovered\n0;2024-02-27;2024-02-29\n1;2024-02-28 09:30;NA\n3;2024-03-01;2024-03-01\n",
    ],
)
def test_event_tables_become_snapshots(tmp_path, content):
    (tmp_path / "events.csv").write_text(content)
    graph = gw.load(network())
    [run] = as_history(graph, tmp_path / "events.csv")
    assert [graph.ids_of(nodes) for nodes in run.snapshots.values()] == [["0"], ["0", "1"], ["1"], ["1", "3"]]


def test_no_steps_give_the_known_set_and_a_backtest_on_simulations_says_so():
    flow = gw.flow_predictor(network(), model="none", rates={"beta": 0.2, "gamma": 0.1})
    result = flow.invoke(AHEAD | {"steps": 0})
    assert (result["status"], sorted(map(int, result["nodes"]))) == ("answered", AHEAD["nodes"])
    assert "on simulations" in result["text"]


def test_paper_mode_halves_a_part_that_overflows_and_cuts_nothing():
    def write(prompt, schema):
        ids = schema["properties"]["infected"]["items"]["enum"]
        if len(ids) > 40:
            raise ContextOverflow("Too long.")
        return {"infected": ids}

    model = FunctionModel(write)
    result = gw.flow_predictor(network(), table(range(3)), model=model, mode="paper").invoke(AHEAD)
    assert (len(result["nodes"]), result["usage"]["calls"]) == (120, 4)
    assert not any("was cut" in prompt.user for prompt in model.prompts)


def test_a_thread_does_not_take_its_last_forecast_for_a_snapshot():
    model, thread = FunctionModel(lambda *_: {"infected": ["1"]}), {"configurable": {"thread_id": "1"}}
    flow = gw.flow_predictor(network(), table([0]), model=model, mode="paper", checkpointer=InMemorySaver())
    assert flow.invoke(AHEAD, thread)["status"] == "answered"
    assert "nodes must be" in flow.invoke({"direction": "forward", "interval": 1, "steps": 2}, thread)["text"]


def test_paper_mode_is_shown_when_each_contact_was_and_none_outside_the_gap():
    met = [
        {"source": a, "target": b, "day": day} for a, b, day in (("b", "c", 1), ("a", "b", 2), ("c", "d", 3))
    ]
    past = {
        "run": 0,
        "source_interval": 0,
        "source_nodes": ["a"],
        "target_interval": 2,
        "target_nodes": ["b"],
    }
    model = FunctionModel(lambda *_: {"infected": ["b"]})
    flow = gw.flow_predictor(pd.DataFrame(met), [past], model=model, mode="paper")
    assert flow.invoke({"direction": "forward", "nodes": ["a"], "interval": 0, "steps": 2})["nodes"] == ["b"]
    assert '"b": at 0 ["c"]; at 1 ["a"]' in model.prompts[0].user and '"d": []' in model.prompts[0].user
