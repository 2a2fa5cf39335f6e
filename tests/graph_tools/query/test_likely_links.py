import json
import random

import networkx as nx
import numpy as np
import pytest
from scripts import judging, querying, scripted, text_of

import graphwright as gw
from graphwright.graph_tools.link_scores import fitted

TASTES = {"Alien Heat Jaws Rocky": "Ann Bob Cy Dan Eve", "Amelie Up Big Elf": "Fay Gus Hal Ivy Jo"}


@pytest.fixture(scope="module")
def films():
    graph = nx.MultiDiGraph()
    for titles, people in TASTES.items():
        graph.add_nodes_from(titles.split(), type="film")
        graph.add_nodes_from(people.split(), type="person")
        graph.add_edges_from(((p, t) for p in people.split() for t in titles.split()), relation="liked")
    graph.remove_edge("Dan", "Heat")
    graph.add_edge("Dan", "Fay", relation="knows")
    return gw.load(graph)


def test_the_missing_link_comes_first_with_a_real_path(films):
    found = gw.likely_links(films, "Dan")
    best = found["links"][0]
    assert (best["target"], best["relation"]) == ("Heat", "liked") and best["reason"].endswith(
        "--liked--> Heat"
    )
    assert {link["target"] for link in found["links"]} == {"Heat", "Amelie", "Up", "Big", "Elf"}
    assert sum(link["score"] for link in found["links"]) == pytest.approx(1, abs=0.01)
    real = gw.sql(films, "SELECT * FROM edges")["table"]["rows"]
    assert found["evidence"] and all(edge in real for edge in found["evidence"])
    assert gw.run(films, found["program"])["table"] == found["table"]
    assert gw.likely_links(films, "Heat", k=1)["links"][0]["target"] == "Dan"


@pytest.mark.parametrize("seed", range(8))
def test_a_prediction_is_never_a_link_and_its_evidence_always_is(seed):
    chance = random.Random(seed)
    graph = (nx.MultiDiGraph if seed % 2 else nx.MultiGraph)([("0", "1", {"relation": "a"})])
    for _ in range(seed * 4):
        graph.add_edge(str(chance.randrange(9)), str(chance.randrange(9)), relation=chance.choice("ab"))
    found = gw.likely_links(graph, "0", "a")
    linked = {end for _, end, relation in graph.edges("0", "relation") if relation == "a"}
    assert not {link["target"] for link in found["links"]} & {"0", *linked}
    assert all(graph.has_edge(source, target) for source, _, target in found["evidence"])


def test_text_links_a_node_that_has_no_edge():
    graph = nx.Graph()
    for topic in ("comets and orbits", "yeast and bread", "violins and bows"):
        nodes = [f"{topic[0]}{n}" for n in range(5)]
        graph.add_nodes_from(nodes, abstract=f"A study of {topic}.")
        nx.add_cycle(graph, nodes[1:])
    [best] = gw.likely_links(graph, "y0", k=1)["links"]
    assert best["target"].startswith("y") and "yeast" in best["reason"]


def test_bad_input_is_named(films):
    for arguments, message in ((["Dann"], "not found"), (["Heat", "knows"], 'These do: "liked"')):
        with pytest.raises(gw.InputError, match=message):
            gw.likely_links(films, *arguments)


def test_the_command(cli):
    status, out, _ = cli("links", gw.example("space"), "Galileo Galilei", "--k", "2", "--json")
    assert status == 0 and len(json.loads(out)["links"]) == 2
    assert "The graph does not hold" in cli("links", gw.example("space"), "Galileo Galilei")[1]


def test_a_recommendation_says_that_it_is_a_prediction(films):
    ask = gw.graph_counselor(films, "none", memory=False).invoke
    for question in ("Recommend a film for Dan", "Which films might Dan like?", "Suggest two films for Dan."):
        result = ask(question)
        assert result["table"]["rows"][0][0] == "Heat" and "prediction" in result["assumptions"][0], question
    assert len(result["answer"]) == 2 and result["evidence"]
    guess = ask("Recommend a short film for Dan")
    assert guess["status"] == "gave_up" and guess["unused"] == ["short"] and guess["reading"]
    for question in (
        "Which films has Dan liked?",
        "What did Dan suggest?",
        "What is Dan's recommended dose?",
    ):
        assert "likely_links" not in json.dumps(ask(question)), question


def test_a_capable_model_is_told_of_predictions_when_it_needs_them(films):
    query = querying(
        "SELECT name FROM input1 WHERE length(name) = 2", 'likely_links(retrieve("Dan"), "liked")'
    )
    with scripted(query, judging(check="Recommend is a prediction; short title is 2.")) as (model, server):
        result = gw.graph_counselor(films, model, memory=False).invoke(
            "Recommend a film with a short title for Dan"
        )
    assert "likely_links" in text_of(server.requests[0])
    assert result["answer"] == ["Up"] and "prediction" in result["assumptions"][0]


def test_the_score_learns_what_no_weighted_sum_can():
    examples = np.random.default_rng(0).standard_normal((3000, 5, 2), np.float32)
    order = np.argsort(-examples.prod(axis=2), axis=1)
    examples = np.take_along_axis(examples, order[..., None], axis=1)
    scorer = fitted(examples[:2000], np.zeros((2000, 5), np.float32))
    assert (scorer(examples[2000:]).argmax(axis=1) == 0).mean() > 0.7
