"""A valid query keeps its meaning on both routes, and a doubt about it goes to the model and the user."""

import sqlite3
from contextlib import closing
from pathlib import Path

import networkx as nx
import pytest
from scripts import judging, querying, small_model, with_small
from standins import FunctionModel

import graphwright as gw

SHOP = Path(__file__).parents[2] / "fixtures" / "cases" / "mending" / "make.sql"
JOINED = "SELECT count(*) FROM customers c JOIN orders o ON "
SPAIN = "SELECT count(*) FROM customers WHERE country = 'Spain'"
TIED = "SELECT status FROM orders GROUP BY status ORDER BY count(*) LIMIT 1"
VALID = [
    ("Which orders have blood O-?", "SELECT id FROM orders WHERE blood = 'O-'", []),
    ("Which customers have grade A+?", "SELECT name FROM customers WHERE grade = 'A+'", []),
    ("Which orders have the status paid?", "SELECT id FROM orders WHERE status = 'paid'", []),
    ("What is the total amount, before returns?", "SELECT sum(amount) FROM orders", [[65]]),
    ("What is the total price before the sale?", "SELECT sum(list_price) FROM orders", [[65]]),
    ("How many people are there, with or without orders?", "SELECT count(*) FROM customers", [[4]]),
    ("How many customers live in Spain?", SPAIN, [[0]]),
    (
        "Give both the name and grade of customers in Oslo and Rome",
        "SELECT name, grade FROM customers WHERE city IN ('Oslo', 'Rome') ORDER BY name",
        [["Ann", "A"], ["Bob", "A-"], ["Cy", "B"]],
    ),
    ("How many pairs share a country?", JOINED + "o.ship_country = c.country", [[3]]),
]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "shop.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(SHOP.read_text())
    return gw.load(path)


def capable(*replies):
    left = list(replies)
    return FunctionModel(lambda prompt, schema: left.pop(0) if prompt.role == "executor" else judging())


def attempts(shop, model, question):
    """The small route may prefer the ranker's reading, so the attempts are read from the state."""
    asked = {"question": question, "min_confidence": 0}
    model._score = lambda prompt, options: [0.0] * len(options)
    return with_small(shop, model).invoke(asked, output_keys=["attempts"])["attempts"]


@pytest.mark.parametrize(("question", "query", "rows"), VALID)
def test_a_capable_models_valid_query_is_the_answer(shop, question, query, rows):
    counselor = gw.graph_counselor(shop, model=capable(querying(query)), memory=False)
    assert counselor.invoke({"question": question, "min_confidence": 0})["table"]["rows"] == rows


@pytest.mark.parametrize(("question", "query", "rows"), VALID)
def test_a_small_models_valid_query_keeps_its_rows(shop, monkeypatch, question, query, rows):
    monkeypatch.setattr("graphwright.agents.counselor.small.state.SURE", 2)
    tried = attempts(shop, small_model(query, query), question)
    assert tried and all(gw.run(shop, each["program"])["table"]["rows"] == rows for each in tried)


@pytest.mark.parametrize(
    ("query", "sign", "remark", "assumption"),
    [
        (SPAIN, "misplaced", "it is in orders.ship_country", 'No row has "Spain" in customers.country'),
        (JOINED + "o.id = c.id", "no_key", "Join on orders.customer_id = customers.id", "is not a key"),
        (TIED, "cut_tie", "2 rows tie", "2 tie for first place"),
        (
            "SELECT name FROM customers WHERE city = 'Oslo' AND city = 'Rome'",
            "never_true",
            "INTERSECT",
            "both",
        ),
        ("SELECT city FROM customers WHERE name = 'Anne'", "missing", "It has 'Ann'", 'No row has "Anne"'),
    ],
)
def test_a_doubt_is_a_sign_a_remark_and_an_assumption(shop, query, sign, remark, assumption):
    model = small_model(query, query)
    first, _ = attempts(shop, model, "Work out the usual figures for the report")
    assert sign in first["signs"] and remark in model.prompts[1].user
    assert assumption in " ".join(first["assumptions"])


@pytest.mark.parametrize(
    ("question", "query", "remark"),
    [
        (
            "Top city, and how many?",
            "city FROM customers GROUP BY 1 ORDER BY count(*) DESC",
            "Select COUNT(*)",
        ),
        (
            "Shared cities?",
            "city FROM customers GROUP BY city HAVING count(DISTINCT city) > 1",
            "Use COUNT(*)",
        ),
        ("Tally by city?", "id, city, count(*) FROM customers GROUP BY id, city", "Do not group by id"),
        ("Who bought?", "customer_id FROM orders", "Select customers.name"),
        ("Grades in both Oslo and Rome?", "grade FROM customers WHERE city IN ('Oslo', 'Rome')", "INTERSECT"),
    ],
)
def test_a_shape_that_does_not_fit_the_question_is_sent_back(shop, question, query, remark):
    model = small_model(*[f"SELECT {query}"] * 2)
    attempts(shop, model, f"For the report: {question}")
    assert remark in model.prompts[1].user


def test_a_missing_value_under_not_in_and_the_parts_of_a_whole_are_remarked_on():
    graph = nx.DiGraph()
    graph.add_edges_from([("Lyon", "France"), ("France", "Europe"), ("Oslo", "Europe")], relation="part_of")
    nx.set_node_attributes(graph, "place", "type")
    graph.add_nodes_from([("Mill", {"rival": "Forge"}), "Forge"], type="firm")
    graph.add_edges_from(
        [("Mill", "Lyon"), ("Mill", "Oslo"), ("Forge", "Oslo"), ("Forge", "Mill")], relation="near"
    )
    for query, remark in [
        ("SELECT name FROM firm WHERE name NOT IN (SELECT rival FROM firm)", "rival IS NOT NULL"),
        ("SELECT source_name FROM near WHERE target_name = 'Europe'", 'Nothing under "Europe"'),
    ]:
        *_, last = attempts(graph, small_model(query, query), "Work out the usual figures for the report")
        assert remark in " ".join(last["faults"] + last["assumptions"]) and "hollow" in last["signs"]


def test_no_value_with_another_sign_or_a_negation_is_offered(shop):
    query = "SELECT id FROM orders WHERE blood = 'O-' OR status = 'paid'"
    first, *_ = attempts(shop, small_model(query, query), "Anything O- or paid, for the report?")
    assert "It has" not in " ".join(first["faults"]) and not first["missing"]


def test_a_repair_is_shown(shop):
    model = capable(querying("SELECT name FROM customer WHERE city = 'rome'"))
    result = gw.graph_counselor(shop, model=model, memory=False).invoke({"question": "Customers in Rome?"})
    assert result["answer"] == ["Bob"]
    assert {'The table "customer" was read as customers.', '"rome" was read as "Rome".'} <= {
        *result["assumptions"]
    }


def test_a_capable_model_is_told_of_values_and_directions_and_can_read_text():
    graph, story = nx.path_graph(40), "A long story. " * 100 + "The end."
    for node in graph:
        graph.nodes[node].update(type="desk", team=f"team {node % 20}", story=story)
    looks = ("SELECT story FROM desk LIMIT 2", "SELECT 'row ' || name FROM desk")
    model = capable(*(querying(look, action="look") for look in looks), querying("SELECT 1"))
    gw.graph_counselor(graph, model=model, memory=False).invoke({"question": "How does the story end?"})
    prompt = model.prompts[2]
    assert "'team 19'" in prompt.system and "Every relation is mutual" in prompt.system
    assert story in prompt.user and "row 39" in prompt.user
