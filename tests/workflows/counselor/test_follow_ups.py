"""Follow-ups with no model."""

import json
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import graphwright as gw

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
