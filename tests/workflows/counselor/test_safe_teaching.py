import json
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import graphwright as gw
from graphwright.agents.memory import Memory
from graphwright.agents.memory.exchange import read_export

SPACE = gw.example("space")


@pytest.fixture
def confirm(cli):
    return lambda *arguments: cli("confirm", SPACE, *arguments, "--memory", "lessons")[1]


@pytest.fixture
def ask(cli, space):
    return lambda question: gw.graph_counselor(space, "none", memory="lessons").invoke({"question": question})


@pytest.mark.parametrize(
    ("question", "typed", "then", "other"),
    [
        ("Who discovered Titan?", "Huygens", ["Christiaan Huygens"], "Who discovered Triton?"),
        ("Which moons orbit Mars?", "Phobos", ["Phobos"], "Which moons orbit Jupiter?"),
    ],
)
def test_a_loose_correction_affects_no_other_question(confirm, ask, question, typed, then, other):
    before = ask(other)["answer"]
    assert "Learned: " in confirm(question, "--answer", typed)
    assert (ask(question)["answer"], ask(other)["answer"]) == (then, before)


def test_a_correction_shows_its_reading_and_what_else_it_changes_before_it_counts(confirm, space):
    shown = confirm("What is the hearth of Titan?", "--answer", "Saturn", "--dry-run")
    assert (
        "Reading: the planet that Titan orbits" in shown
        and "It also changes: What is the hearth of " in shown
    )
    assert gw.lessons(space, memory="lessons") == []


@pytest.mark.parametrize(
    ("question", "typed", "meant"),
    [
        ("Which moons orbit Mars?", "Phobos, Deimos", ["Phobos", "Deimos"]),
        ("Which moons orbit Mars?", "phobos and deimos", ["Phobos", "Deimos"]),
        ("Does Titan orbit Mars?", "No", ["False"]),
        ("Which moons orbit Venus?", "None", []),
    ],
)
def test_an_answer_is_typed_as_people_type_it(confirm, ask, question, typed, meant):
    assert "Learned: " in confirm(question, "--answer", typed)
    assert (ask(question)["status"], ask(question)["answer"]) == ("answered", meant)


def test_lessons_of_every_kind_are_listed_and_undone(cli, confirm, ask):
    question = "Who discovered Titan?"
    assert (
        cli("teach", SPACE, "--define", "a giant is a planet over 20,000 km", "--memory", "lessons")[0] == 0
    )
    confirm(question, "--cannot-answer")
    assert (
        ask(question)["reason"] == "cannot_express" and ask("Who discovered Triton?")["status"] == "answered"
    )
    assert '"giant"' in ask("Which giants orbit the Sun?")["text"]
    listed = [
        json.loads(line) for line in cli("lessons", SPACE, "--memory", "lessons", "--json")[1].splitlines()
    ]
    assert [(each["kind"], each["subject"]) for each in listed] == [
        ("definition", "giant"),
        ("one question", question),
    ]
    assert question in cli("lessons", SPACE, "--memory", "lessons", "--undo")[1]
    assert ask(question)["answer"] == ["Christiaan Huygens"]
    assert gw.undo_lesson(SPACE, listed[0]["id"][:6], memory="lessons") == listed[0]
    assert cli("lessons", SPACE, "--memory", "lessons", "--undo")[0] == 2


def test_a_table_is_taught_with_its_query_and_checked_against_its_rows(space, tmp_path):
    row = {"question": "Classes and counts?", "sql": "SELECT planet_class, count(*) FROM planet GROUP BY 1"}
    right = [[4, "terrestrial"], [2, "gas giant"], [2, "ice giant"]]
    solved = [row | {"rows": right}, row | {"rows": right[1:]}, {"question": "And these?", "rows": right}]
    report = gw.teach(space, solved, memory=tmp_path)
    assert (report["learned"], [each["qid"] for each in report["unexplained"]]) == (1, ["2", "3"])
    assert gw.graph_counselor(space, "none", memory=tmp_path).invoke(row)["table"]["total"] == 3


def test_the_routes_need_leave_to_teach(space, tmp_path):
    client = TestClient(gw.create_app(space, "none", memory=tmp_path), base_url="http://localhost")
    replies = [client.get("/lessons"), client.post("/lessons/undo", json={"id": "a"})]
    replies += [client.post("/lessons/define", json={"text": "a is b"})]
    assert [reply.status_code for reply in replies] == [403] * 3


def test_stored_exact_lessons_and_definitions_of_format_1_count(space, tmp_path):
    Memory(tmp_path).restore(read_export(Path(__file__).parents[2] / "fixtures" / "lessons-v1.jsonl"))
    ask = gw.graph_counselor(space, "none", memory=tmp_path).invoke
    assert ask({"question": "How many big ones?"})["answer"] == ["4"]
    assert ask({"question": "Who discovered Titan?"})["reason"] == "cannot_express"
    assert '"giant"' in ask({"question": "Which giants orbit the Sun?"})["text"]
