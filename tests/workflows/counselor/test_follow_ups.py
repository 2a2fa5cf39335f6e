"""Follow-ups with no model."""

import json
from pathlib import Path

import networkx as nx
import pytest
from fastapi.testclient import TestClient
from scripts import small_model, with_small

import graphwright as gw
from graphwright.agents.counselor.following import exchanged, in_year, sought_by
from graphwright.graph_tools.query.program import call

SPACE = gw.example("space")


def talk(graph, *questions):
    counselor, history = gw.graph_counselor(graph, "none", memory=False), []
    for question in questions:
        history.append(counselor.invoke({"question": question, "history": history}))
    return history[-1]


@pytest.mark.parametrize(
    ("turns", "whole"),
    [
        (("Which moons orbit Mars?", "And Neptune?"), "Which moons orbit Neptune?"),
        (("Which moons orbit Mars?", "What about Saturn?", "and Earth?"), "Which moons orbit Earth?"),
        (("Which moons were discovered in 1610?", "And in 1877?"), "Which moons were discovered in 1877?"),
        (
            ("Which moons orbit Saturn?", "which of them is largest?"),
            "Which is the largest moon that orbits Saturn?",
        ),
        (("Which moons orbit Mars?", "How many of them are there?"), "How many moons orbit Mars?"),
        (("Which moons orbit Neptune?", "Who discovered Titan?"), "Who discovered Titan?"),
        (("Who discovered Titan?", "Where was he born?"), "Where was Christiaan Huygens born?"),
        (("Who discovered Titan?", "How many planets are there?"), "How many planets are there?"),
    ],
)
def test_a_follow_up_gives_what_the_whole_question_does(space, turns, whole):
    assert talk(space, *turns)["answer"] == talk(space, whole)["answer"] != []


@pytest.mark.parametrize(
    ("before", "after", "whole"),
    [
        (
            "Which moons have a radius above 500 km?",
            "And above 1,500 km?",
            "Which moons have a radius above 1,500 km?",
        ),
        (
            "Which moons were discovered before 1800?",
            "what about before 1700",
            "Which moons were discovered before 1700?",
        ),
        ("List the top 5 moons by radius", "And the top 2?", "List the top 2 moons by radius"),
    ],
)
def test_a_bound_is_exchanged(space, before, after, whole):
    assert talk(space, before, after)["standalone"] == whole


@pytest.mark.parametrize(
    "after", ["And below 900 km?", "And after 1700?", "and a mass above 3?", "only above 900"]
)
def test_a_further_condition_does_not_replace_the_bound(space, after):
    before = "Which moons have a radius above 500 km?"
    assert talk(space, before, after)["standalone"] in (after, f"{before} {after}")


def test_the_last_result_is_narrowed_and_sorted(space):
    assert talk(space, "Which moons orbit Mars?", "sort those by radius")["answer"] == ["Deimos", "Phobos"]
    narrowed = talk(space, "Which planets orbit the Sun?", "only the ice giant ones")
    assert narrowed["answer"] == ["Uranus", "Neptune"]


def test_what_cannot_be_followed_is_declined_and_bad_history_is_an_error(space):
    assert talk(space, "Which moons orbit Mars?", "now chart that by decade")["reason"] == "not_understood"
    counselor = gw.graph_counselor(space, "none", memory=False)
    for history in ("earlier", [3], [{"question": "Why?", "program": 4}]):
        assert counselor.invoke({"question": "And Io?", "history": history})["reason"] == "bad_input"
    broken = [{"question": "Which moons orbit Mars?", "program": "nonsense("}]
    assert (
        counselor.invoke({"question": "sort those by radius", "history": broken})["reason"]
        == "not_understood"
    )


def test_over_http(space):
    client = TestClient(gw.create_app(space, "none", memory=False), base_url="http://localhost")
    first = client.post("/ask/invoke", json={"input": {"question": "Which moons orbit Mars?"}}).json()[
        "output"
    ]
    reply = client.post("/ask/invoke", json={"input": {"question": "And Earth?", "history": [first]}})
    assert reply.json()["output"]["answer"] == ["Moon"]


def test_in_a_file_of_questions(cli):
    rows = [
        {"qid": 1, "question": "Which moons orbit Mars?", "rows": [["Phobos"], ["Deimos"]]},
        {"qid": 2, "question": "And Earth?", "after": 1, "rows": [["Moon"]]},
        {"qid": 3, "question": "Who discovered Titan?", "answer": "Christiaan Huygens"},
        {
            "qid": 4,
            "question": "sort those by radius",
            "after": "1",
            "rows": [["Phobos"], ["Deimos"]],
            "ordered": True,
        },
    ]
    Path("q.jsonl").write_text("\n".join(map(json.dumps, rows)))
    answers = [
        json.loads(line)
        for line in cli("ask", SPACE, "--questions", "q.jsonl", "--model", "none")[1].splitlines()
    ]
    assert [answer["answer"][0] for answer in answers] == ["Phobos", "Moon", "Christiaan Huygens", "Deimos"]
    scores = json.loads(cli("eval", "ask", SPACE, "q.jsonl", "--model", "none", "--json")[1])["rows"][0][
        "scores"
    ]
    assert scores["exact"]["mean"] == 0.75
    Path("q.jsonl").write_text(json.dumps(rows[1]))
    status, _, err = cli("ask", SPACE, "--questions", "q.jsonl", "--model", "none")
    assert status == 2 and "line 1" in err and "no earlier question" in err


def test_in_the_terminal(cli, monkeypatch):
    from io import StringIO

    lines = ["Which moons orbit Mars?", "", "And Earth?", "/evidence", "/save moons.csv", "/new", "/evidence"]
    monkeypatch.setattr("sys.stdin", StringIO("\n".join(lines)))
    status, out, err = cli("chat", SPACE, "--model", "none")
    assert status == 0 and "Answer: Moon" in out and "Moon --orbits--> Earth" in out and "no answer" in err
    assert Path("moons.csv").read_text() == "answer\nMoon\n"


@pytest.mark.parametrize("fragment", ["by planet class?", "That's how many planets?"])
def test_a_fragment_is_not_answered_as_if_it_stood_alone(space, fragment):
    ask = gw.graph_counselor(space, "none", memory=False).invoke
    result = ask({"question": fragment, "history": [ask({"question": "Which planets did Juno visit?"})]})
    assert result["status"] == "answered" and 'retrieve("Juno")' in result["program"]


LARGE = 'filter(neighbors(retrieve("Mars"), "orbits", "in"), "radius_km", ">", 2000)'
LARGE_IN_SQL = (
    "SELECT m.name FROM moon m JOIN orbits o ON o.source_name = m.name "
    "WHERE o.target_name = 'Jupiter' AND m.radius_km > 2000"
)


def after(counselor, program, question, **options):
    history = [{"question": "Which moons orbit Mars?", "program": program}]
    return counselor.invoke({"question": question, "history": history, **options})


@pytest.mark.parametrize("program", [LARGE.replace("Mars", "Jupiter"), f"sql({json.dumps(LARGE_IN_SQL)})"])
@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("And Saturn?", ["Titan"]),
        ("And above 2,500 km?", ["Ganymede"]),
        ("sort those by name", ["Callisto", "Ganymede"]),
    ],
)
def test_a_follow_up_keeps_the_conditions_of_an_edited_program(space, program, question, answer):
    for counselor in (gw.graph_counselor(space, "none", memory=False), with_small(space, small_model())):
        assert after(counselor, program, question)["answer"] == answer


@pytest.mark.parametrize(
    ("before", "moved"),
    [
        ("d = 1998", "d = 2001"),
        ("d LIKE '1998-%'", "d LIKE '2001-%'"),
        ("d >= '1998-01-01' AND d < '1999-01-01'", "d >= '2001-01-01' AND d < '2002-01-01'"),
        ("d BETWEEN '1998-01-01' AND '1998-12-31'", "d BETWEEN '2001-01-01' AND '2001-12-31'"),
        ("d > 1998", "d > 1998"),
        ("d BETWEEN 1990 AND 1998", "d BETWEEN 1990 AND 1998"),
    ],
)
def test_only_a_program_that_keeps_to_one_year_is_moved(before, moved):
    program = call("sql", f"SELECT * FROM t WHERE {before}")
    changes = in_year(sought_by(program), 2001)
    assert exchanged(program, lambda each: changes.get(each, each)).arguments[0].endswith(moved)


def test_the_words_of_a_follow_up_are_accounted_for(space):
    result = talk(space, "Which moons orbit Mars?", "sort the icy ones by radius")
    assert (result["status"], result["unused"]) == ("gave_up", ["icy"])


def test_a_small_model_changes_the_last_query(space):
    program, counted = f"sql({json.dumps(LARGE_IN_SQL)})", LARGE_IN_SQL.replace("m.name", "COUNT(*)", 1)
    model = small_model(counted, counted)
    result = after(with_small(space, model), program, "How many of them are there?", min_confidence=0)
    assert result["answer"] == ["2"] and LARGE_IN_SQL in model.prompts[0].user
    forgetful = small_model(*[counted.removesuffix(" AND m.radius_km > 2000")] * 2)
    result = after(with_small(space, forgetful), program, "How many of them are there?")
    assert result["status"] == "gave_up" and '"2000"' in result["reading"]["assumptions"][-1]


def test_a_chosen_namesake_is_held_against_the_first_question():
    graph = nx.DiGraph()
    for n in (1, 2):
        graph.add_node(f"sam{n}", type="employee", name="Sam Lee", salary=100 * n)
        graph.add_node(f"merc{n}", type=("store", "employee")[n - 1], name="Mercury")
        graph.add_edge(f"sam{n}", "merc1", relation="works_at")
    counselor = gw.graph_counselor(graph, "none", memory=False)

    def chosen(question, node):
        asked = counselor.invoke(question)
        return counselor.invoke({"question": node, "history": [asked]})

    assert chosen("What is the salary of Sam Lee?", "sam2")["answer"] == ["200"]
    guess = chosen("What is the base salary of Sam Lee?", "sam2")
    assert (guess["status"], guess["unused"]) == ("gave_up", ["base"])
    assert chosen("Who works at Mercury?", "merc2")["status"] == "gave_up"
