"""The local model's path, with scripted queries."""

import re

import networkx as nx
from scripts import small_model, with_small

import graphwright as gw

PER_PLANET = {"question": "What is the average radius of the moons of each planet?"}
JOINED = "SELECT p.name, AVG(m.radius_km) FROM planet p JOIN moon m ON m.planet_id = p.id GROUP BY p.name"


def test_a_sure_reading_costs_no_call(space):
    result = with_small(space, small_model()).invoke({"question": "Who discovered Titan?"})
    assert (result["answer"], result["usage"]["calls"]) == (["Christiaan Huygens"], 0)


def test_an_invented_join_is_mended_without_a_second_call(space):
    model = small_model(JOINED)
    result = with_small(space, model).invoke(PER_PLANET)
    assert ["Earth", 1737] in result["table"]["rows"] and len(model.prompts) == 1
    assert "orbits" in {relation for _, relation, _ in result["evidence"]}
    assert "Join path: moon.name = orbits.source_name" in model.prompts[0].user


def test_a_failed_query_is_tried_again_with_real_columns_only(space):
    model = small_model("SELECT AVG(m.albedo) FROM moon m", JOINED)
    assert with_small(space, model).invoke(PER_PLANET)["status"] == "answered"
    pattern = model.schemas[1]["properties"]["query"]["pattern"]
    assert re.match(pattern, "SELECT m.radius_km FROM moon m") and not re.match(
        pattern, "SELECT m.albedo FROM moon m"
    )
    assert 'No table has a column "albedo"' in model.prompts[1].user


def test_what_the_graph_lacks_is_declined_with_its_cause(space):
    lacking = small_model(*["SELECT salary FROM astronomer WHERE name = 'Galileo Galilei'"] * 2)
    result = with_small(space, lacking).invoke({"question": "What was the salary of Galileo Galilei?"})
    assert (result["status"], result["reason"]) == ("gave_up", "cannot_express")
    absent = small_model(*["SELECT COUNT(*) FROM orbits WHERE target_name = 'Zorblax'"] * 2)
    assert (
        with_small(space, absent).invoke({"question": "How many moons orbit Zorblax?"})["status"]
        == "not_found"
    )


def test_a_cut_tie_is_sent_back_with_a_way_to_keep_it(space):
    counts = "SELECT planet_class, COUNT(*) FROM planet GROUP BY planet_class "
    every = "QUALIFY RANK() OVER (ORDER BY COUNT(*)) = 1"
    model = small_model(counts + "ORDER BY COUNT(*) LIMIT 1", counts + every)
    result = with_small(space, model).invoke(
        {"question": "Give the rarest class of planet, and its tally per class", "min_confidence": 0}
    )
    assert every in model.prompts[1].user
    assert result["table"]["rows"] == [["gas giant", 2], ["ice giant", 2]]


def test_an_algorithm_that_is_called_by_name_takes_no_choice(space):
    model = small_model(*["SELECT nothing"] * 2)
    asked = {"question": "Give the top 2 by PageRank", "min_confidence": 0}
    result = with_small(space, model).invoke(asked)
    assert "pagerank(nodes()" in result["program"] and len(result["answer"]) == 2
    assert result["table"]["rows"][0][0] == "Sun"


def test_a_follow_up_on_a_program_that_is_no_query_is_written_out(space):
    whole = "What is the average radius of the moons of Saturn, per planet?"
    model = small_model({"question": whole}, JOINED, JOINED)
    edited = {
        "question": "Which moons orbit Mars?",
        "program": 'neighbors(retrieve("Saturn"), "orbits", "in")',
    }
    result = with_small(space, model).invoke({"question": "and their girth per planet?", "history": [edited]})
    assert result["standalone"] == whole
    assert "Saturn" in model.prompts[0].user and "Mars" not in model.prompts[0].user


def test_definitions_and_confirmed_queries_reach_the_model(space, tmp_path):
    query = "SELECT name, 2 * radius_km AS girth FROM planet"
    solved = [{"question": "List each planet with its girth", "sql": query}]
    gw.teach(space, solved, glossary={"definitions": {"girth": "twice the radius"}}, memory=tmp_path)
    model = small_model(query.replace("planet", "moon"))
    counselor = with_small(space, model, tmp_path)
    assert counselor.invoke({"question": "list each planet with its girth."})["usage"]["calls"] == 0
    result = counselor.invoke({"question": "Show the girths of all the moons"})
    assert "girth means: twice the radius" in model.prompts[-1].user and query in model.prompts[-1].user
    assert '"girth" means twice the radius, as you defined it.' in result["assumptions"]


def test_a_formula_is_an_assumption(space):
    def run(selected):
        model = small_model(*[f"SELECT name, {selected} FROM moon"] * 2)
        return with_small(space, model).invoke({"question": "Give a figure per moon", "min_confidence": 0})

    formula, columns = run("radius_km * discovery_year"), run("radius_km, discovery_year")
    assert "The formula used is radius_km * discovery_year." in formula["assumptions"]
    assert not any("formula" in line for line in columns["assumptions"])


def test_a_path_is_not_weighed_by_another_relations_numbers():
    graph = nx.DiGraph([("Ann Lee", "Bo Ek"), ("Bo Ek", "Cy Ott")])
    nx.set_edge_attributes(graph, "reports_to", "relation")
    nx.set_node_attributes(graph, "person", "type")
    graph.add_node("Drill", type="tool")
    graph.add_edges_from([("Ann Lee", "Drill"), ("Cy Ott", "Drill")], relation="bought", price=20)
    model = small_model(*["SELECT nothing"] * 2)
    result = with_small(graph, model).invoke(
        {"question": "Cheapest chain from Ann Lee up to Cy Ott?", "min_confidence": 0}
    )
    assert result["answer"] == ["Ann Lee", "Bo Ek", "Cy Ott"] and "price" not in result["program"]


def test_a_poor_query_is_not_blamed_on_the_graph(space):
    model = small_model(*["SELECT name FROM moon WHERE radius_km < 0"] * 2)
    result = with_small(space, model).invoke({"question": "What is the entourage of Mars?"})
    assert result["reason"] == "not_understood"


def test_a_range_calls_for_no_algorithm(space):
    model = small_model(JOINED, JOINED)
    with_small(space, model).invoke({"question": "Mean moon radius per planet, between 10 and 900 km?"})
    assert "betweenness" not in model.prompts[0].user
