"""What each workflow stored in format 1 is still used, and an entry that is damaged is passed over."""

import json
from pathlib import Path

import networkx as nx
import pytest
from outbreaks import network, table
from topics import agent_with, topic_graph

import graphwright as gw
from graphwright.agents.counselor.experience import Experience
from graphwright.agents.memory import Memory
from graphwright.agents.memory.exchange import read_export

ENTRIES = read_export(Path(__file__).parents[2] / "fixtures" / "experience-v1.jsonl")
AHEAD = {"direction": "forward", "nodes": [1, 2, 3], "interval": 1, "steps": 2}


@pytest.fixture
def memory(tmp_path):
    memory = Memory(tmp_path)
    memory.restore(ENTRIES)
    return memory


def guild():
    graph = nx.MultiDiGraph()
    graph.add_edges_from([("Abel", "Bruna"), ("Bruna", "Carlo")], relation="P1")
    graph.add_edges_from([("Abel", "Carlo"), ("Bruna", "Dara")], relation="P2")
    graph.add_edges_from([("Abel", "Leuven"), ("Bruna", "Tampere")], relation="P3")
    return graph


def test_lessons_the_glossary_and_settings_are_used(memory, monkeypatch):
    monkeypatch.setattr("graphwright.agents.counselor.taught._ranker_digest", lambda: "84ddb98cc969468d")
    counselor = gw.graph_counselor(guild(), model="none", memory=memory.folder)
    assert counselor.invoke({"question": "Who is the mentor of Bruna?"})["answer"] == ["Dara"]
    assert counselor.invoke({"question": "Where does the chief live?"})["answer"] == ["Tampere"]
    shifted, plain = (Experience(gw.load(guild()), m).ranker().weights for m in (memory, Memory()))
    assert shifted["same_pattern"] == plain["same_pattern"] + 0.5


@pytest.mark.parametrize(("digest", "shift"), [("a2fab31788fffe87", 0.5), ("84ddb98cc969468d", 0)])
def test_shifts_apply_only_to_the_fit_that_they_were_made_for(memory, digest, shift):
    graph = gw.load(guild())
    plain = Experience(graph, Memory()).ranker().weights
    shifts = {"same_pattern": 0.5, "a_deleted_feature": 1.0}
    memory.add("ask:settings", "ranker", "", {"format": 1, "ranker": digest, "shifts": shifts})
    assert Experience(graph, memory).ranker().weights["same_pattern"] == plain["same_pattern"] + shift


def test_a_trajectory_is_shown_and_not_paid_for_again(memory):
    model, options = agent_with(1, ("get_feature",)), gw.AgentOptions(practice=1)
    agent = gw.graph_agent(topic_graph(12), model, mode="paper", memory=memory.folder, options=options)
    agent.invoke({"node": "n9"})
    assert '"violin and recipe" is "cooking".\nPlan: distiller plan' in model.prompts[0].user
    assert 'Label the node "n9"' in model.prompts[0].user


@pytest.mark.parametrize("history", [None, table(range(2))])
def test_a_fit_serves_its_own_history_and_a_forecast_with_none(memory, history, monkeypatch):
    monkeypatch.delattr("graphwright.graph_tools.forecasting.forecaster.fit_models")
    result = gw.flow_predictor(network(), history, model="none", memory=memory.folder).invoke(AHEAD)
    assert result["rates"] == {"beta": 0.18131, "gamma": 0.11377}


@pytest.mark.parametrize("damage", ["missing", None, 7, [[]], {"a": []}])
def test_a_damaged_entry_is_passed_over_with_a_warning(tmp_path, damage, caplog):
    memory = Memory(tmp_path)
    for entry in ENTRIES:
        for name in entry.data.keys() - {"runs"}:
            data = {key: value for key, value in entry.data.items() if key != name}
            data |= {} if damage == "missing" else {name: damage}
            memory.add(entry.task, json.dumps([entry.key, name, damage]), entry.text, data)
    counselor = gw.graph_counselor(guild(), model="none", memory=tmp_path)
    assert counselor.invoke({"question": "What is the P3 of Abel?"})["answer"] == ["Leuven"]
    model, options = agent_with(1, ("get_feature",)), gw.AgentOptions(practice=0, examples=20)
    agent = gw.graph_agent(topic_graph(12), model, mode="paper", memory=tmp_path, options=options)
    assert agent.invoke({"node": "n9"})["status"] == "answered"
    with pytest.raises(gw.InputError, match="no history"):
        gw.flow_predictor(network(), model="none", memory=tmp_path)
    assert "is not used" in caplog.text
