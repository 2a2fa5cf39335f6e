"""Shared names, titles, flags, the type that is asked for, and refusals that give a true cause."""

import sqlite3

import pytest
from scripts import small_model, with_small

import graphwright as gw

SCRIPT = """
CREATE TABLE artist(id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE album(id INTEGER PRIMARY KEY, title TEXT, artist_id INT REFERENCES artist(id));
CREATE TABLE track(id INTEGER PRIMARY KEY, name TEXT, album_id INT REFERENCES album(id));
INSERT INTO artist VALUES (1, 'Tin Orchard'), (2, 'Velvet Moss');
INSERT INTO album VALUES (1, 'Tin Orchard', 1), (2, 'Low Tide', 1), (3, 'Kiln', 1), (4, 'Fen', 2);
INSERT INTO track VALUES (1, 'Ash', 1), (2, 'Elm', 1), (3, 'Oak', 2), (4, 'Yew', 3), (5, 'Fir', 4);
CREATE TABLE member(
  id INTEGER PRIMARY KEY, name TEXT, is_active BOOLEAN, remote TEXT, verified INT, deleted_at DATE,
  stage TEXT, salary INT
);
INSERT INTO member VALUES
  (1, 'Ana Okafor', 1, 'yes', 1, NULL, 'Completed on time', 10),
  (2, 'Bo Lindqvist', 0, 'no', 0, '2024-01-02', 'Open', 20),
  (3, 'Cy Tanaka', 1, 'no', 1, NULL, 'Open', 30),
  (4, 'Di Moreau', 0, 'no', 1, '2024-03-01', 'Open', 40),
  (5, 'Ed Novak', 0, 'no', 1, NULL, 'Open', 50);
"""


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    path = tmp_path_factory.mktemp("club") / "club.sqlite"
    with sqlite3.connect(path) as database:
        database.executescript(SCRIPT)
    return gw.load(path)


def ask(graph, question):
    return gw.graph_counselor(graph, "none", memory=False).invoke({"question": question})


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How many albums does Tin Orchard have?", 3),
        ("How many members are active?", 2),
        ("How many members are inactive?", 3),
        ("How many members are remote?", 1),
        ("How many members are not remote?", 4),
        ("How many members are not verified?", 1),
        ("How many members are Deleted?", 2),
        ("How many members are not deleted?", 3),
        ("What is the salary of Ms. Okafor?", 10),
        ("What is the salary of Dr. Cy Tanaka?", 30),
    ],
)
def test_the_right_value(club, question, answer):
    assert ask(club, question)["answer"] == [str(answer)]


def test_a_name_that_the_question_does_not_settle_is_ambiguous(club):
    assert ask(club, "How many tracks does Tin Orchard have?")["status"] == "ambiguous"


def test_a_query_that_picks_one_type_settles_a_shared_name(club):
    query = (
        "SELECT COUNT(*) FROM track t JOIN album b ON t.album_id = b.id "
        "JOIN artist a ON b.artist_id = a.id WHERE a.name = 'Tin Orchard'"
    )
    question = {"question": "How many tracks does Tin Orchard have?", "min_confidence": 0}
    result = with_small(club, small_model(query, query)).invoke(question)
    assert result["answer"] == ["4"]
    assert 'Of those called "Tin Orchard", the artist was taken.' in result["assumptions"]


@pytest.mark.parametrize(
    "question",
    ["Which members are Completed?", "Which members are Suspended?", "What is Captain Ana Okafor's salary?"],
)
def test_a_capital_does_not_make_a_missing_entity(club, question):
    assert ask(club, question)["status"] != "not_found"


def test_only_what_nothing_fits_is_said_to_be_lacking(club):
    assert '"Zebulon" was not found' in ask(club, "What is the salary of Dr. Zebulon?")["text"]
    assert ask(club, "What is the cycle of Ana Okafor?")["reason"] == "not_understood"


def test_the_result_is_of_the_type_asked_for(space):
    answer = ask(space, "Which moons orbit a gas giant?")["answer"]
    assert {"Io", "Titan"} <= set(answer) and not {"Jupiter", "Phobos"} & set(answer)


def test_neighbours_are_along_every_relation(space):
    answer = ask(space, "What are the neighbours of Titan?")["answer"]
    assert {"Saturn", "Christiaan Huygens"} <= set(answer)


def test_edges_that_have_ended_are_not_given_as_current(tmp_path):
    (tmp_path / "nodes.csv").write_text("id,name,type\n1,Mara,Person\n2,Tom,Person\n3,Acme,Company\n")
    edges = "source,target,relation,invalid_at\n1,3,WORKS_AT,2022-05-01\n2,3,WORKS_AT,\n"
    (tmp_path / "edges.csv").write_text(edges)
    result = ask(gw.load(tmp_path), "Who currently works at Acme?")
    assert (result["status"], result["unused"]) == ("gave_up", ["currently"])
