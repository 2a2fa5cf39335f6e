"""What the agent is told in auto mode, and what it may say."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from standins import FunctionModel
from topics import CLASSES, agent_with, save, topic_graph

import graphwright as gw
from graphwright.graph_tools.labelling.prior import fit_prior
from graphwright.graph_tools.labelling.task import make_task

EXPLAIN = {"node": "n200", "explain": True}
FIXTURE = Path(__file__).parents[2] / "fixtures" / "class-notes-v1.jsonl"


def prompts_of(graph, memory=False, **settings):
    model = agent_with(1)
    gw.graph_agent(graph, model, memory=memory, **{"model_weight": 0.5} | settings).invoke(EXPLAIN)
    return model.prompts


def test_notes_on_the_classes_are_shown_kept_and_dropped_with_their_labels(tmp_path):
    graph = topic_graph()
    first = prompts_of(graph, tmp_path)
    assert [prompt.role for prompt in first] == ["describer"] * 3 + ["agent"]
    assert re.search(r'About the class "\w+": "describer meaning" Examples: "', first[-1].user)
    assert "guessed" in first[-1].user and "most similar text" in first[-1].user
    assert [prompt.user for prompt in prompts_of(graph, tmp_path)] == [first[-1].user]
    for n in range(60):
        graph.nodes[f"n{n}"]["split"] = "test"
    assert len(prompts_of(graph, tmp_path)) == 4


def test_stored_notes_still_open(cli, tmp_path):
    folder = save(topic_graph(), tmp_path / "topics")
    assert cli("memory", "import", "--from", FIXTURE, "--memory", tmp_path / "memory")[0] == 0
    [prompt] = prompts_of(folder, tmp_path / "memory")
    assert "describer meaning" in prompt.user


def test_no_note_rests_on_a_node_that_the_agent_is_tried_on():
    agent = gw.graph_agent(topic_graph(), agent_with(1), memory=False)
    agent.invoke(EXPLAIN)
    entries = [entry.data for entry in agent.context.context.memory.all()]
    tried = {entry["node"] for entry in entries if "node" in entry}
    notes = [entry for entry in entries if "meaning" in entry]
    assert len(tried) == 60 and len(notes) == 3 and not any(tried & set(n["rests_on"]) for n in notes)


def test_the_guesses_around_a_tried_node_do_not_give_its_label_away():
    graph = topic_graph()
    graph.add_edges_from(("n0", f"leaf{n}") for n in range(3))
    for a in range(120):
        graph.add_edges_from((f"n{a}", f"n{(a + step) % 120}") for step in (3, 6) if a and (a + step) % 120)
    task, shown, plain = make_task(gw.load(graph)), set(), set()
    leaves = np.array([task.node(f"leaf{n}") for n in range(3)])
    for label in range(3):
        prior = fit_prior(
            replace(task, labels=np.where(np.arange(len(task.labels)) == 0, label, task.labels))
        )
        shown.add(tuple(prior.guesses(leaves, 0)[0]))
        plain.add(tuple(prior.probabilities[leaves].argmax(axis=1)))
    assert len(shown) == 1 < len(plain)


def test_a_model_sees_only_the_columns_that_were_named():
    graph = topic_graph()
    for n, data in enumerate(graph.nodes.values()):
        data |= {"salary": 7000 + n * 37 % 101, "team": f"squad {n % 7}"}

    def told(**settings):
        return " ".join(prompt.system + prompt.user for prompt in prompts_of(graph, **settings))

    assert not re.search("salary|squad", told())
    assert '"team": "squad 4"' in (named := told(features=["team"])) and "salary" not in named


@pytest.mark.parametrize(("percents", "wins"), [((95, 5), True), ((0.95, 0.05), True), ((51, 49), False)])
def test_the_agent_overrules_the_prior_only_when_it_is_sure(percents, wins):
    usual = gw.graph_agent(topic_graph(), "none").batch([{"node": f"n{n}"} for n in range(120, 240)])
    usual = next(row for row in usual if 0.6 < row["confidence"] < 0.7)
    other = sorted(CLASSES, key=usual["probabilities"].get)[1]
    chances = [
        {"label": label, "percent": p} for label, p in zip((other, usual["label"]), percents, strict=True)
    ]
    model = FunctionModel(lambda *_: {"thought": "So.", "action": {"name": "estimate", "chances": chances}})
    agent = gw.graph_agent(
        topic_graph(), model, model_weight=0.7, memory=False, options=gw.AgentOptions(practice=0)
    )
    assert agent.invoke({"node": usual["node"]})["label"] == (other if wins else usual["label"])


@pytest.mark.parametrize(("size", "counts"), [(12, True), (60, False)])
def test_an_untried_small_model_counts_only_where_there_are_hardly_any_labels(size, counts):
    agent = gw.graph_agent(
        topic_graph(size), agent_with(1), memory=False, options=gw.AgentOptions(practice=0)
    )
    context = agent.context.context
    context.writes = False
    assert (agent.context.prepare().strength > 0) == counts
