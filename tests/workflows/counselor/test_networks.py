"""A small model on networks: the walks that it picks, and the tables that it reads. Replies are scripted."""

import random
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
from scripts import small_model, with_small

import graphwright as gw
from graphwright.graph_tools.query.grading import rows_in

CASES = Path(__file__).parents[2] / "fixtures" / "cases" / "paths"


def answer(graph, *replies, question="Tell me, please", **choices):
    model = small_model(*replies, replies[-1], **choices)
    result = with_small(graph, model).invoke({"question": question, "min_confidence": 0})
    assert result["status"] == "answered", result["steps"]
    assert gw.run(gw.load(graph), result["program"])["answer"] == result["answer"]
    return result | {"prompt": model.prompts[-1] if model.prompts else None}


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


def walked(graph, question, walk=None, way=None):
    """A walk that is doubted is followed by a query, which here fails."""
    return answer(graph, *["SELECT nothing"] * 2, question=question, walk=walk, way=way)


def test_walks_from_one_node(pipes):
    hub = max(pipes, key=lambda node: min(len(nx.descendants(pipes, node)), len(nx.ancestors(pipes, node))))
    below = walked(pipes, f"What gets wet if {hub} bursts?", "every level", "A fills .")
    assert set(below["answer"]) == nx.descendants(pipes, hub)
    assert '"fills" was followed from source to target.' in below["assumptions"]
    above = walked(pipes, f"How many lie behind {hub}?", "every level", ". fills A")
    assert above["answer"] == [str(len(nx.ancestors(pipes, hub)))]


def test_walks_between_two_nodes_and_over_all(pipes):
    start = max(pipes, key=lambda node: len(nx.descendants(pipes, node)))
    end, steps = max(nx.shortest_path_length(pipes, start).items(), key=lambda pair: pair[1])
    assert walked(pipes, f"How many moves lead from {start} to {end}?", "route")["answer"] == [str(steps)]
    lightest = walked(pipes, f"Which route from {start} to {end} takes the least litres?")
    assert [row[0] for row in lightest["table"]["rows"]] == nx.shortest_path(pipes, start, end, "litres")
    pieces = walked(pipes, "How many islands exist?", "pieces")
    assert pieces["answer"] == [str(nx.number_weakly_connected_components(pipes))]


@pytest.mark.parametrize(
    ("case", "question", "walk", "expected"),
    [
        ("by-distance", "What is the shortest route by distance from AAA to EEE?", None, "AAA CCC DDD EEE"),
        ("by-distance", "What is the route from AAA to EEE that avoids BBB?", None, "AAA CCC DDD EEE"),
        ("by-distance", "If BBB is closed, can I still get from AAA to EEE?", None, "True"),
        (
            "path-condition",
            "Who received money within two hops of Mallory using only payments over 5000?",
            None,
            "Oscar Peggy Victor",
        ),
        ("fof", "Who are the friends of friends of Ada who are not her friends?", "two steps", "Dan Eve"),
        (
            "temporal-ring",
            "Could money from Mallory have reached Trent, with each payment later than the one before?",
            None,
            "False",
        ),
        (
            "temporal-ring",
            "Which accounts are in a ring of three payments with Mallory?",
            None,
            "Oscar Peggy",
        ),
    ],
)
def test_conditions_are_kept(case, question, walk, expected):
    found = walked(CASES / case, question, walk, "A paid .")
    assert sorted(str(row[0]) for row in rows_in(found)) == expected.split()
    alone = gw.graph_counselor(CASES / case, "none", memory=False).invoke({"question": question})
    assert alone["status"] != "answered" or sorted(alone["answer"]) == expected.split()


@pytest.fixture(scope="module")
def seasons():
    """One relation for each season, as layers are often exported. Each pair is listed once, by name."""
    rng, rows, layers = random.Random(3), [], {}
    names = [f"{first} {last}" for first in ("Ada", "Bo", "Cy", "Di") for last in ("Ek", "Fry", "Gil", "Hu")]
    for season in (1, 2):
        layers[season] = layer = nx.Graph()
        for one, other in nx.gnm_random_graph(16, 36, season).edges:
            layer.add_edge(*(pair := sorted((names[one], names[other]))), games=rng.randint(11, 60))
            rows.append((*pair, f"PLAYED{season}", season, layer.edges[pair]["games"]))
    return gw.load(pd.DataFrame(rows, columns=["source", "target", "relation", "season", "games"])), layers


def heavy(layer):
    return nx.Graph((a, b) for a, b, games in layer.edges(data="games") if games > 30)


def most(figures):
    return {node for node, figure in figures.items() if figure == max(figures.values())}


def strangers(layer, node):
    return {other: len(set(layer[other]) & set(layer[node])) for other in nx.non_neighbors(layer, node)}


@pytest.mark.parametrize(
    ("question", "walk", "expected"),
    [
        ("Who played Ada Ek in season 2?", "direct", lambda one, two: two["Ada Ek"]),
        ("Who played over 30 games in season 1?", "links", lambda one, two: heavy(one)),
        (
            "Who played Ada Ek in season 1 but not in season 2?",
            None,
            lambda one, two: set(one["Ada Ek"]) - set(two["Ada Ek"]),
        ),
        (
            "Who played Ada Ek in season 1 and Di Hu in season 2?",
            None,
            lambda one, two: set(one["Ada Ek"]) & set(two["Di Hu"]),
        ),
        (
            "Using only season 2 links of more than 30 games, who is within two steps of Bo Fry?",
            None,
            lambda one, two: set(nx.ego_graph(heavy(two), "Bo Fry", 2)) - {"Bo Fry"},
        ),
        ("Who played the most people in season 2?", "links", lambda one, two: most(dict(two.degree))),
        (
            "Who is in a triangle with Ada Ek in season 1?",
            None,
            lambda one, two: {n for n in one["Ada Ek"] if set(one[n]) & set(one["Ada Ek"])},
        ),
        (
            "In season 1, who never played Ada Ek and has the most opponents in common with her?",
            None,
            lambda one, two: most(strangers(one, "Ada Ek")),
        ),
    ],
)
def test_a_number_picks_the_layer_and_the_edges(seasons, question, walk, expected):
    graph, layers = seasons
    found = walked(graph, question, walk)
    assert {row[0] for row in rows_in(found)} == set(expected(*layers.values())) != set()
    assert found["evidence"]


def test_a_query_is_shown_only_the_layer_that_is_meant(seasons):
    graph, layers = seasons
    query = "SELECT SUM(games) FROM played2 WHERE source_name = 'Di Hu'"
    found = answer(graph, query, question="What is the total of Di Hu's games in season 2?")
    assert found["answer"] == [str(layers[2].degree("Di Hu", "games"))]
    assert "played1" not in found["prompt"].system


def test_what_is_reached_only_by_way_of_others_and_what_comes_back(pipes):
    hub = max(pipes, key=lambda node: len(nx.descendants(pipes, node)))
    beyond = walked(
        pipes, f"What does {hub} fill indirectly that it does not fill directly?", way="A fills ."
    )
    assert set(beyond["answer"]) == nx.descendants(pipes, hub) - set(pipes[hub])
    ring = max(nx.strongly_connected_components(pipes), key=len)
    assert set(walked(pipes, f"What is in a cycle with {min(ring)}?")["answer"]) == ring - {min(ring)}


def test_what_a_walk_leaves_is_a_query_on_its_nodes():
    graph = nx.DiGraph([("Bike", "Wheel"), ("Wheel", "Spoke"), ("Wheel", "Tyre"), ("Van", "Engine")])
    nx.set_edge_attributes(graph, "contains", "relation")
    nx.set_node_attributes(graph, dict(zip(graph, [9, 2, 1, 3, 900, 200], strict=True)), "weight")
    question = "Roughly what total weight sits in Bike, at any depth?"
    found = answer(graph, "SELECT SUM(weight) FROM found", question=question, way="A contains .")
    assert found["answer"] == ["6"] and ["Wheel", "contains", "Tyre"] in found["evidence"]
    assert "CREATE TABLE found" in found["prompt"].user and "Bike" not in found["prompt"].user


def test_a_direction_that_finds_nothing_is_not_offered():
    graph = triples(("Anna", "mentors", "Boris"), ("Boris", "mentors", "Cyril"), ("Boris", "mentors", "Dora"))
    found = walked(graph, "Show the lineage behind Cyril", "every level", "A mentors .")
    assert found["answer"] == ["Boris", "Anna"] and "target to source" in " ".join(found["assumptions"])


def test_a_question_on_plain_tables_costs_no_planner_call():
    graph = triples(("Anna", "owns", "Kiln"), ("Boris", "owns", "Loom"), ("Anna", "owns", "Lathe"))
    found = answer(graph, "SELECT 1", question="Whose workshop, Anna's or Boris's, is the tidiest?")
    assert found["usage"]["calls"] == sum(step["role"] == "executor" for step in found["steps"])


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


def test_triples_have_their_values_as_columns():
    graph = triples(
        *(("Oboe", "kind", "Reed"), ("Tuba", "kind", "Brass"), ("Viola", "kind", "String")),
        *(("Reed", "under", "Woodwind"), ("Woodwind", "under", "Wind"), ("Brass", "under", "Wind")),
        *(("String", "under", "Instrument"), ("Wind", "under", "Instrument")),
        *(("Oboe", "grams", "700"), ("Tuba", "grams", "11000"), ("Viola", "grams", "600")),
    )
    heavy = answer(graph, "SELECT name FROM node WHERE grams > 650 ORDER BY grams DESC")
    assert heavy["answer"] == ["Tuba", "Oboe"] and "grams INT" in heavy["prompt"].system
    assert ["Tuba", "grams", "11000"] in heavy["evidence"]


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


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which huts are within 10 km of Esk by trail?", ["Ash", "Bel"]),
        ("Can I get from Esk to Cor with no trail longer than 6 km?", ["False"]),
        ("Is there a path from Cor to Esk?", ["False"]),
        ("Which huts can Esk reach if each trail has to be later than the previous one?", ["Ash", "Bel"]),
    ],
)
def test_a_bound_is_read_as_one_and_never_answered_wrongly(question, expected):
    rows = [("Esk", "Ash", 4, "2024-02-01"), ("Ash", "Bel", 5, "2024-03-01"), ("Bel", "Cor", 8, "2024-01-01")]
    graph = pd.DataFrame(rows, columns=["source", "target", "km", "date"]).assign(relation="trail")
    assert sorted(walked(graph, question, way="A trail .")["answer"]) == expected
    alone = gw.graph_counselor(graph, "none", memory=False).invoke(question)
    assert alone["status"] != "answered" or sorted(alone["answer"]) == expected


def test_who_does_a_thing_is_not_who_has_it_done():
    graph = triples(("Anna", "trains", "Boris"), ("Boris", "trains", "Cyril"), ("Boris", "trains", "Dora"))
    result = gw.graph_counselor(graph, "none", memory=False).invoke("People that nobody has trained")
    assert (result["reading"] or result)["answer"] == ["Anna"]
