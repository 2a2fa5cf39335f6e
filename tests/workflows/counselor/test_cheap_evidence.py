import json

import networkx as nx
import numpy as np
import pytest
from langgraph.checkpoint.memory import InMemorySaver

import graphwright as gw


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who discovered Titan?", {"Christiaan Huygens"}),
        ("Which moons orbit Mars?", {"Phobos", "Deimos"}),
        ("How many moons orbit Mars?", {"2"}),
    ],
)
def test_answers_rest_on_real_edges_and_replay(space, question, expected):
    result = gw.graph_counselor(space, model="none").invoke({"question": question})
    assert set(result["answer"]) == expected
    edges = space.triples(np.arange(space.edge_count))
    assert result["evidence"] and all(edge in edges for edge in result["evidence"])
    assert gw.run(space, result["program"])["answer"] == result["answer"]
    assert json.loads(json.dumps(result)) == result


def test_an_unknown_name_is_not_found_and_gets_the_nearest_names(space):
    result = gw.graph_counselor(space, model="none").invoke({"question": "Which moons orbit Zorblax?"})
    assert (result["status"], result["answer"]) == ("not_found", [])
    assert result["suggestions"] and result["suggestions"][0]["name"] in result["text"]


def test_a_networkx_graph_works_and_a_thread_starts_each_question_afresh():
    graph = nx.DiGraph()
    graph.add_edge("Ada", "Bolt", relation="founded")
    graph.add_edge("Cy", "Dyne", relation="founded")
    counselor = gw.graph_counselor(graph, model="none", checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    first = counselor.invoke({"question": "Who founded Bolt?", "qid": "about Bolt"}, thread)
    second = counselor.invoke({"question": "Who founded Dyne?"}, thread)
    assert (first["answer"], second["answer"]) == (["Ada"], ["Cy"])
    assert "Bolt" not in json.dumps(second)


@pytest.mark.parametrize("question", ["", "  ", None, "x" * 2001])
def test_a_bad_question_is_an_error_in_the_state(space, question):
    result = gw.graph_counselor(space, model="none").invoke({"question": question})
    assert (result["status"], result["reason"]) == ("error", "bad_input")


def test_a_crash_of_the_ranker_fails_one_question_and_not_the_batch(space, monkeypatch):
    from graphwright.graph_tools.ranker.ranking import Ranker

    rank = Ranker.rank
    monkeypatch.setattr(Ranker, "rank", lambda self, text: [][0] if "Mars" in text else rank(self, text))
    questions = [{"question": f"Which moons orbit {planet}?"} for planet in ("Mars", "Saturn")]
    failed, answered = gw.graph_counselor(space, model="none").batch(questions)
    assert (failed["status"], failed["reason"], answered["status"]) == ("error", "internal", "answered")
    assert "IndexError" in failed["text"]
