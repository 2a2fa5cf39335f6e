import random
import re

import pytest
from standins import FunctionModel
from topics import CLASSES, agent_with, topic_graph, truth

import graphwright as gw
from graphwright.agents.models.failures import PassingFailure
from graphwright.api.labelling import labeller_for
from graphwright.api.settings import ModelSettings
from graphwright.graph_tools.labelling.task import make_task


@pytest.fixture(scope="module")
def task():
    return make_task(gw.load(topic_graph()))


def label_all(task, model, options=None, budget=None, **settings):
    return labeller_for(task, ModelSettings(model, **settings), options, budget).label(task.unlabelled)


def right(rows):
    return sum(row["label"] == truth(row["id"]) for row in rows)


def test_a_weak_agent_does_no_harm_and_a_strong_one_helps(task):
    prior = right(label_all(task, "none"))
    assert prior < 100
    for accuracy in (0.1, 0.33):
        assert right(label_all(task, agent_with(accuracy))) >= prior
    strong = label_all(task, agent_with(0.95))
    assert right(strong) > prior + 15
    overruled = next(row for row in strong if row["decided_by"] == "agent")
    assert overruled["reason"].startswith(f"It reads like {overruled['label']}. This outweighs the prior")


def test_the_budget_goes_to_the_most_uncertain_nodes(task):
    sureness = {row["id"]: row["confidence"] for row in label_all(task, "none")}
    consulted = [row["id"] for row in label_all(task, agent_with(1), budget=5) if row["usage"]["calls"]]
    assert sorted(sureness[node] for node in consulted) == sorted(sureness.values())[:5]


def test_scrambling_hidden_labels_changes_no_output_and_no_prompt():
    def run(graph):
        model = agent_with(0.9, ("get_neighbors",))
        rows = label_all(make_task(gw.load(graph)), model, budget=20)
        return rows, sorted(prompt.system + prompt.user for prompt in model.prompts)

    scrambled, rng = topic_graph(), random.Random(1)
    for data in scrambled.nodes.values():
        data["secret"] = "other"
        if data["split"] != "train":
            data["label"] = rng.choice([*CLASSES, "unheard of"])
    assert run(topic_graph()) == run(scrambled)


def test_a_held_back_node_never_sees_its_own_label(task):
    def write(prompt, schema):
        """Walks to a neighbour and looks back."""
        if prompt.role == "describer":
            return {"meaning": ""}
        node = re.search(r'Label the node "(n\d+)"', prompt.user)[1]
        offered = [o["properties"] for o in schema["properties"]["action"]["anyOf"]]
        if len(offered) > 1 and "Action:" not in prompt.user:
            return {"thought": "", "action": {"name": "get_neighbors", "node": offered[1]["node"]["enum"][0]}}
        looked_back.extend(re.findall(rf'- "{node}": .*', prompt.user))
        return {"thought": "", "action": {"name": "answer", "label": CLASSES[0]}}

    looked_back = []
    label_all(task, FunctionModel(write), budget=1)
    assert len(looked_back) > 20 and not any("labelled" in line for line in looked_back)


def test_trials_are_stored_and_become_examples(task, tmp_path):
    label_all(task, agent_with(1), budget=1, memory=tmp_path)
    again = agent_with(1)
    label_all(task, again, budget=1, memory=tmp_path)
    assert len(again.prompts) == 1 and "Experience 3" in again.prompts[0].user


def test_a_failed_agent_is_marked_and_is_an_error(task):
    [row] = labeller_for(task, ModelSettings(FunctionModel(lambda *_: {}), model_weight=1)).label(
        labeller_for(task, ModelSettings(agent_with(1)), budget=1).for_agent(task.unlabelled.tolist())
    )
    assert (row["status"], row["decided_by"]) == ("error", "prior (agent failed)")


def test_class_names_are_enough():
    graph = topic_graph(6)
    for data in graph.nodes.values():
        del data["label"]
    graph.add_node("loner", title="A sonata for piano and cello")
    agent = gw.graph_agent(graph, model="none", classes=CLASSES)
    assert agent.invoke({"node": "loner"})["label"] == "music"
    assert agent.invoke({"node": "nobody"})["status"] == "not_found"


def test_one_node_that_the_server_refuses_does_not_end_the_trials_and_a_dead_model_does(task):
    def refusing(cursed):
        def write(prompt, schema):
            if prompt.role == "agent" and cursed(re.search(r'Label the node "(n\d+)"', prompt.user)[1]):
                raise PassingFailure("The prompt was filtered.")
            return agent_with(1).write(prompt, schema, max_tokens=1).value

        return FunctionModel(write)

    options = gw.AgentOptions(practice=120)
    weighting = labeller_for(task, ModelSettings(refusing("n7".__eq__)), options).trainer.prepare()
    assert weighting.trials == 119 and weighting.strength > 0
    with pytest.raises(gw.ModelError, match="filtered"):
        labeller_for(task, ModelSettings(refusing(bool))).trainer.prepare()
