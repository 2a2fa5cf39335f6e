"""With no model: what is doubted, what is assumed, and why a question is declined."""

from datetime import date

import networkx as nx
import pytest

import graphwright as gw


def ask(graph, question, **options):
    return gw.graph_counselor(graph, "none", memory=False).invoke({"question": question, **options})


def triples(*rows, **types):
    graph = nx.MultiDiGraph([(a, b, {"relation": relation}) for a, relation, b in rows])
    nx.set_node_attributes(graph, types, "type")
    return graph


@pytest.mark.parametrize(
    ("relation", "verb"), [("TRANSFER", "transferred money"), ("refer", "referred patients")]
)
def test_a_relation_that_ends_like_a_noun_is_followed_as_the_verb_says(relation, verb):
    result = ask(
        triples(("Ann", relation, "Bob"), ("Bob", relation, "Cy")), f"Who {verb} to Bob?", min_confidence=0
    )
    assert (
        result["answer"] == ["Ann"]
        and f'"{relation}" was followed from target to source.' in result["assumptions"]
    )


@pytest.mark.parametrize("count", [2, 6, 30, 80])
def test_any_number_of_namesakes_is_ambiguous_and_the_next_turn_settles_it(count):
    graph = triples(
        ("p0", "works_at", "Acme"), (f"p{count - 1}", "works_at", "Bolt"), Acme="firm", Bolt="firm"
    )
    for n in range(count):
        graph.add_node(f"p{n}", name="John Smith", type="person")
        if 0 < n < count - 1:
            graph.add_edge(f"p{n}", "Paris", relation="lives_in")
    first = ask(graph, "Where does John Smith work?")
    assert first["status"] == "ambiguous"
    for turn in ("p0", "the one at Acme"):
        assert ask(graph, turn, history=[first])["answer"] == ["Acme"]


def test_symbols_tell_names_apart_in_any_case():
    graph = nx.DiGraph([("c#", "azure"), ("c++", "qt"), ("c", "embedded")])
    for name, linked in (("C#", "azure"), ("C++", "qt"), ("C", "embedded")):
        assert ask(graph, f"What is linked to {name}?")["answer"] == [linked]


def test_the_relation_between_two_nodes():
    graph = triples(("Dara Voss", "founded", "Southlab"), ("Eli Park", "advises", "Southlab"))
    result = ask(graph, "What is the relationship between Dara Voss and Southlab?")
    assert (result["answer"], result["evidence"]) == (["founded"], [["Dara Voss", "founded", "Southlab"]])


def test_spellings_of_a_label_are_answered_together_and_evidence_keeps_its_own():
    rows = [("Delta", "supplies", "Acme"), ("Delta", "SUPPLIES", "Birch"), ("Delta", "Supplies", "Cedar")]
    graph = gw.load(triples(*rows, Acme="Customer", Birch="customer", Cedar="CUSTOMER", Delta="Supplier"))
    counted = ask(graph, "How many customers are there?")
    assert counted["answer"] == ["3"] and "taken as one type" in counted["assumptions"][0]
    assert sorted(ask(graph, "Who does Delta supply?")["evidence"]) == sorted(map(list, rows))
    assert (
        gw.run(graph, 'count(nodes("customer"))')["answer"]
        == gw.sql(graph, "SELECT count(*) FROM supplies")["answer"]
    )


def test_a_sheet_of_two_named_columns_is_asked_about_by_those_names(tmp_path):
    path = tmp_path / "players.csv"
    path.write_text(
        "Player,Club,Club (country),Plays in home country?\nAnn Lee,Northside FC,Peru,TRUE\n"
        "Bob Ray,Harbour United,Chile,FALSE\n"
    )
    graph = gw.load(path, columns={"source": "Player", "target": "Club"})
    for player, club in (("Ann Lee", "Northside FC"), ("Bob Ray", "Harbour United")):
        assert ask(graph, f"Which club does {player} play for?")["answer"] == [club]
    assert gw.run(graph, 'count(nodes("node"))')["answer"] == ["4"]


@pytest.mark.parametrize(
    ("question", "nearest"),
    [
        ("What did John Herschel discover?", "William Herschel"),
        ("Who discovered Titanic?", "Titan"),
        ("Which spacecraft visited Europe?", "Europa"),
    ],
)
def test_a_different_name_is_not_a_misspelling(space, question, nearest):
    result = ask(space, question)
    assert result["status"] == "not_found" and nearest in [node["name"] for node in result["suggestions"]]


def test_a_misspelling_is_said(space):
    result = ask(space, "Who discovered Titen?")
    assert (result["answer"], result["assumptions"]) == (
        ["Christiaan Huygens"],
        ['"Titen" was read as "Titan".'],
    )


@pytest.mark.parametrize(
    ("question", "part"),
    [("What is the capital of Japan?", "capital"), ("What is the diameter of Earth?", "diameter")],
)
def test_a_reading_that_ignores_a_part_is_offered_and_not_given(space, question, part):
    result = ask(space, question)
    assert (result["status"], result["answer"]) == ("gave_up", []) and f'"{part}"' in result["text"]
    taken = ask(space, question, min_confidence=0)
    assert (taken["program"], taken["confidence"]) == (
        result["reading"]["program"],
        result["reading"]["confidence"],
    )


def test_a_refusal_tells_what_the_graph_lacks_from_what_was_not_understood(space):
    assert ask(space, "What is the best recipe for pancakes?")["reason"] == "cannot_express"
    assert ask(space, "Which node has the highest PageRank?")["reason"] == "not_understood"
    assert ask(space, "What is the median radius of the moons?")["reason"] == "not_understood"


def test_a_count_for_each_keeps_its_owners(space):
    table = ask(space, "How many moons does each planet have?")["table"]
    assert table["columns"] == ["planet", "count"] and table["total"] == 8
    assert ["Mars", 2] in table["rows"] and ["Earth", 1] in table["rows"]


def test_a_path_over_any_relation_says_so():
    rows = [
        ("core", "depends_on", "util"),
        ("core", "licensed_under", "MIT"),
        ("mock", "licensed_under", "MIT"),
    ]
    graph = triples(*rows, core="package", util="package", mock="package", MIT="licence")
    said = " ".join(ask(graph, 'What is the path from "core" to "mock"?')["assumptions"])
    assert "any relation" in said and 'No path follows "depends_on" alone' in said


def test_one_of_several_dates_is_said():
    graph = nx.DiGraph([("A-17", "Acme", {"relation": "placed_by"})])
    graph.add_node("A-17", type="order", ordered_on=date(2020, 1, 5), shipped_on=date(2020, 2, 7))
    graph.add_node("Acme", type="customer")
    result = ask(graph, "When was A-17?", min_confidence=0)
    assert any(line.startswith("The date used is") for line in result["assumptions"])


def test_an_everyday_word_is_not_a_missing_name(space):
    assert ask(space, "Which planets shine, and how much does each weigh?")["status"] != "not_found"
    assert ask(space, "Which moons orbit zorblax?")["status"] == "not_found"


def test_a_total_is_no_answer_to_a_count_per_group():
    rows = [(f"b{n}", "has_genre", ("Crime", "Poetry")[n % 2]) for n in range(30)]
    graph = triples(*rows, Crime="genre", Poetry="genre", **{book: "book" for book, _, _ in rows})
    result = ask(graph, "How many books are there per genre?")
    assert result["reason"] == "not_understood" and '"per"' in result["text"]
    nx.set_node_attributes(graph, {"b1": 3}, "price_per_page")
    assert ask(graph, "What is the price per page of b1?")["answer"] == ["3"]


def test_unnamed_links_that_have_a_direction_are_not_followed_both_ways():
    graph = nx.DiGraph([("billing", "ledger"), ("ledger", "storage")])
    assert ask(graph, "Does storage import ledger?")["status"] == "gave_up"
    assert sorted(ask(graph, "What is linked to ledger?", min_confidence=0.6)["answer"]) == [
        "billing",
        "storage",
    ]


def test_a_percentage_is_not_compared_with_fractions():
    graph = nx.DiGraph([("Kettle", "Toaster")])
    nx.set_node_attributes(graph, {"Kettle": 0.15, "Toaster": 0.25}, "discount")
    nx.set_node_attributes(graph, "product", "type")
    result = ask(graph, "Which products have a discount under 20%?")
    assert result["status"] == "gave_up" and result["unused"] == ["20"]
    assert ask(graph, "Which products have a discount under 0.2?")["answer"] == ["Kettle"]
