"""A small model on networks: the walks that it picks, and the tables that it reads. Replies are scripted."""

import random

import networkx as nx
import pandas as pd
import pytest
from scripts import small_model, with_small

import graphwright as gw


def answer(graph, *replies, question="Tell me, please"):
    model = small_model(*replies, replies[-1])
    result = with_small(graph, model).invoke({"question": question, "min_confidence": 0})
    assert result["status"] == "answered", result["steps"]
    assert gw.run(gw.load(graph), result["program"])["answer"] == result["answer"]
    return result | {"prompt": model.prompts[-1]}


def column(graph, *replies):
    return [row[0] for row in answer(graph, *replies)["table"]["rows"]]


def triples(*rows):
    return pd.DataFrame(rows, columns=["subject", "predicate", "object"])


@pytest.fixture(params=[0, 1], scope="module")
def pipes(request):
    rng = random.Random(request.param)
    graph = nx.relabel_nodes(nx.gnp_random_graph(25, 0.08, request.param, directed=True), "tank{}".format)
    for edge in graph.edges.values():
        edge.update(relation="fills", litres=rng.randint(1, 1000))
    return graph


def test_any_depth_from_either_end_and_for_all(pipes):
    hub = max(pipes, key=lambda node: min(len(nx.descendants(pipes, node)), len(nx.ancestors(pipes, node))))
    below = answer(pipes, f"SELECT target_name FROM fills_at_any_depth WHERE source_name = '{hub.upper()}'")
    assert set(below["answer"]) == nx.descendants(pipes, hub) == {end for _, _, end in below["evidence"]}
    above = column(pipes, f"SELECT f.source_name FROM fills_at_any_depth f WHERE f.target_name = '{hub}'")
    assert set(above) == nx.ancestors(pipes, hub)
    pairs = column(pipes, "SELECT COUNT(*) FROM fills_at_any_depth")
    assert pairs == [sum(len(nx.descendants(pipes, node)) for node in pipes)]


def walked(graph, question, find, link):
    """A walk that is doubted is followed by a query, which here fails."""
    return answer(graph, {"find": find, "link": link}, *["SELECT nothing"] * 2, question=question)


def test_walks_from_one_node(pipes):
    hub = max(pipes, key=lambda node: min(len(nx.descendants(pipes, node)), len(nx.ancestors(pipes, node))))
    below = walked(pipes, f"What gets wet if {hub} bursts?", "every level", "A fills what")
    assert set(below["answer"]) == nx.descendants(pipes, hub)
    assert below["assumptions"] == ['"fills" was followed from source to target.']
    above = walked(pipes, f"How many lie behind {hub}?", "every level", "what fills A")
    assert above["answer"] == [str(len(nx.ancestors(pipes, hub)))]


def test_walks_between_two_nodes_and_over_all(pipes):
    start = max(pipes, key=lambda node: len(nx.descendants(pipes, node)))
    end, steps = max(nx.shortest_path_length(pipes, start).items(), key=lambda pair: pair[1])
    counted = walked(pipes, f"How many moves lead {start} into {end}?", "number of steps", "A fills B")
    assert counted["answer"] == [str(steps)]
    lightest = walked(pipes, f"Thriftily take {start} into {end}", "best path", "A fills B")
    assert [row[0] for row in lightest["table"]["rows"]] == nx.shortest_path(pipes, start, end, "litres")
    pieces = walked(pipes, "How many islands exist?", "pieces", "it with what")
    assert pieces["answer"] == [str(nx.number_weakly_connected_components(pipes))]


def test_a_guessed_direction_that_finds_nothing_is_turned_but_a_stated_one_is_not():
    graph = triples(("Anna", "mentors", "Boris"), ("Boris", "mentors", "Cyril"), ("Boris", "mentors", "Dora"))
    turned = walked(graph, "Show the lineage behind Cyril", "every level", "A mentors what")
    assert turned["answer"] == ["Boris", "Anna"] and "target to source" in turned["assumptions"][0]
    model = small_model({"find": "every level", "link": "A mentors what"}, *["SELECT nothing"] * 2)
    steps = with_small(graph, model).invoke({"question": "Sketch, per era, the dynasty that Cyril mentors"})[
        "steps"
    ]
    assert '"mentors", "out") -> 0 nodes' in next(s["text"] for s in steps if s["role"] == "executor")


def test_one_nodes_depths_are_found_where_all_pairs_are_too_many():
    line = nx.relabel_nodes(nx.path_graph(600, nx.DiGraph), "stop{}".format)
    query = "SELECT COUNT(*) FROM linked_to_at_any_depth WHERE target_name = 'stop500'"
    assert column(line, query) == [500]


@pytest.mark.parametrize(("verdict", "expected"), [("mutual", ["Ann", "Cy"]), ("unclear", ["Cy"])])
def test_the_files_name_can_say_that_unnamed_links_are_mutual(tmp_path, verdict, expected):
    (path := tmp_path / "old_pals.csv").write_text("source,target\nAnn,Bob\nBob,Cy\n")
    query = "SELECT target_name FROM linked_to WHERE source_name = 'Bob'"
    result = answer(path, {"links": verdict}, query)
    assert sorted(result["answer"]) == expected and len(result["evidence"]) == len(expected)
    assert any("both ways" in line for line in result["assumptions"]) == (verdict == "mutual")
    assert column(gw.load(path, directed=True), query) == ["Cy"]


def test_pairs_in_no_order_are_mutual_without_asking():
    rng, graph = random.Random(0), nx.relabel_nodes(nx.gnm_random_graph(20, 60, 0), "p{}".format)
    links = pd.DataFrame([rng.sample(pair, 2) for pair in graph.edges], columns=["source", "target"])
    assert set(column(links, "SELECT target_name FROM linked_to WHERE source_name = 'p3'")) == set(
        graph["p3"]
    )


def test_triples_have_their_values_as_columns_and_a_class_stands_for_its_parts():
    graph = triples(
        *(("Oboe", "kind", "Reed"), ("Tuba", "kind", "Brass"), ("Viola", "kind", "String")),
        *(("Reed", "under", "Woodwind"), ("Woodwind", "under", "Wind"), ("Brass", "under", "Wind")),
        *(("String", "under", "Instrument"), ("Wind", "under", "Instrument")),
        *(("Oboe", "grams", "700"), ("Tuba", "grams", "11000"), ("Viola", "grams", "600")),
    )
    heavy = answer(graph, "SELECT name FROM node WHERE grams > 650 ORDER BY grams DESC")
    assert heavy["answer"] == ["Tuba", "Oboe"] and "grams INT" in heavy["prompt"].system
    assert ["Tuba", "grams", "11000"] in heavy["evidence"]
    wind = answer(graph, "SELECT source_name FROM kind WHERE target_name = 'Wind'")
    assert sorted(wind["answer"]) == ["Oboe", "Tuba"] and '"Wind" stands for' in wind["assumptions"][0]


def test_types_that_one_relation_mixes_are_one_table():
    graph = nx.DiGraph([("mine", "mill"), ("mill", "forge"), ("forge", "shop"), ("mill", "shop")])
    nx.set_edge_attributes(graph, "supplies", "relation")
    for name, kind, cost in (("mine", "pit", "$90"), ("mill", "works", "$1,200"), ("forge", "works", "$300")):
        graph.add_node(name, type=kind, cost=cost)
    graph.add_node("shop", type="outlet")
    dearest = answer(graph, "SELECT name, type FROM node ORDER BY cost DESC LIMIT 2")
    assert dearest["table"]["rows"] == [["mill", "works"], ["forge", "works"]]
    assert "CREATE TABLE works" not in dearest["prompt"].system
    joined = (
        "SELECT w.name FROM works w JOIN supplies s ON s.target_name = w.name WHERE s.source_name = 'mill'"
    )
    assert column(graph, joined) == ["forge"]
