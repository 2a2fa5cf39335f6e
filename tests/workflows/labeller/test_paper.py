import threading
from collections import Counter

import numpy as np
import pytest
from langchain_openai import ChatOpenAI
from standins import openai_server
from topics import CLASSES, agent_with, topic_graph

import graphwright as gw
from graphwright.agents.memory import open_memory
from graphwright.graph_tools.embeddings import embed

BOTH = ("get_feature", "get_neighbors")


def paper(model, graph=None, memory=False, **options):
    graph = topic_graph() if graph is None else graph
    return gw.graph_agent(graph, model, mode="paper", memory=memory, options=gw.AgentOptions(**options))


def test_ten_correct_demonstrations_a_class_are_built_once_and_the_best_are_shown(tmp_path):
    result = paper(agent_with(0.7, BOTH), memory=tmp_path).invoke({"node": "n200"})
    assert [step["text"] for step in result["steps"] if step["role"] == "action"][:2] == [
        'get_feature["n200"]',
        'get_neighbors["n200"]',
    ]
    kept = [
        e for e in open_memory(gw.load(topic_graph()), tmp_path).all() if e.data["label"] == e.data["truth"]
    ]
    assert Counter(e.data["truth"] for e in kept) == dict.fromkeys(CLASSES, 10)

    again = agent_with(0.7, BOTH)
    paper(again, memory=tmp_path, examples=1).invoke({"node": "n200"})
    assert [prompt.role for prompt in again.prompts] == [
        "agent",
        "summariser",
        "agent",
        "summariser",
        "agent",
    ]
    title = topic_graph().nodes["n200"]["title"]
    best = kept[np.argmax(embed([e.text for e in kept]) @ embed([title])[0] + [e.bonus for e in kept])]
    last = again.prompts[-1].user
    assert f'from another node: "{best.text}"' in last
    assert "Plan: distiller plan" in last and "Observation: summariser summary" in last


def test_a_demonstration_that_rests_on_a_label_now_hidden_is_not_used(tmp_path):
    paper(agent_with(1, BOTH), memory=tmp_path, practice=6).invoke({"node": "n200"})
    hidden = topic_graph()
    for experience in open_memory(gw.load(hidden), tmp_path).all():
        hidden.nodes[min(experience.data["rests_on"])]["split"] = "test"
    for graph, shown in ((topic_graph(), True), (hidden, False)):
        model = agent_with(1, BOTH)
        paper(model, graph, tmp_path, practice=0).invoke({"node": "n200"})
        assert ("Experience 1" in model.prompts[0].user) == shown


@pytest.mark.parametrize(
    ("options", "present", "absent"),
    [
        ({"short_term": False}, 'Observation: Text of "n200"', "summariser summary"),
        ({"long_term": False}, "Action: answer[", "distiller plan"),
        ({"failures": True, "examples": 9}, "wrongly answered", "Experience 10"),
        ({"examples": 9}, "Experience 1", "wrongly answered"),
        ({"single_prompt": True}, 'Neighbours of "n200"', "Experience"),
    ],
)
def test_ablations_change_the_prompt(options, present, absent):
    model = agent_with(0.5, BOTH)
    paper(model, practice=9, **options).invoke({"node": "n200"})
    assert present in model.prompts[-1].user and absent not in model.prompts[-1].user


@pytest.mark.parametrize(("selection", "same"), [("rigid", True), ("random", False), ("similarity", False)])
def test_only_rigid_selection_shows_every_node_the_same_examples(selection, same):
    model, shown = agent_with(1, BOTH[:1]), set()
    agent = paper(model, practice=12, selection=selection)
    for node in ("n200", "n201", "n202"):
        agent.invoke({"node": node})
        shown.add(model.prompts[-1].user.partition("Label the node")[0])
    assert (len(shown) == 1) == same


def test_the_fifth_step_must_answer():
    def wander(body):
        schema = body["response_format"]["json_schema"]["schema"]["properties"]
        offered = schema["action"]["anyOf"]
        option = offered[min(1, len(offered) - 1) * (len(offered) != 2 or "node" in offered[1]["properties"])]
        return {
            "thought": "",
            "action": {key: value["enum"][0] for key, value in option["properties"].items()},
        }

    with openai_server(wander) as server:
        model = ChatOpenAI(model="m", base_url=server.url, api_key="key")
        result = paper(model, examples=0, short_term=False).invoke({"node": "n200"})
    assert (result["status"], len(server.requests)) == ("answered", 5)
    assert {(body["temperature"], body["top_p"]) for body in server.requests} == {(0.4, 0.6)}


def test_paths_run_at_once_and_vote():
    together, votes = threading.Barrier(3, timeout=20), ["music", "sailing", "music"]

    def vote(body):
        return {"thought": "So.", "action": {"name": "answer", "label": votes[together.wait()]}}

    with openai_server(vote) as server:
        model = ChatOpenAI(model="m", base_url=server.url, api_key="key")
        result = paper(model, paths=3, single_prompt=True).invoke({"node": "n200"})
    assert (result["label"], result["reason"], result["usage"]["calls"]) == ("music", "So. (2 of 3 paths)", 3)


def test_a_path_that_fails_is_mentioned():
    votes = [{"thought": "So.", "action": {"name": "answer", "label": "music"}}]
    with openai_server(lambda _: votes.pop() if votes else {}) as server:
        model = ChatOpenAI(model="m", base_url=server.url, api_key="key")
        result = paper(model, paths=2, single_prompt=True).invoke({"node": "n200"})
    assert result["label"] == "music" and "1 of 2 paths gave no vote" in result["reason"]


def test_the_smallest_real_model_gives_a_valid_label():
    model = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
    assert paper(model, single_prompt=True).invoke({"node": "n200"})["label"] in CLASSES
