"""A best guess at each door: shown as a guess, accepted in one step, and learned from."""

import csv
import io
import json
from pathlib import Path

import pytest

import graphwright as gw
from graphwright.api.examples import EXAMPLES

SPACE = EXAMPLES / "space"
FLAGS = ("--model", "none", "--memory", "lessons")
CIRCLE, ICY = "Which moons circle Mars?", "Which icy moons orbit Mars?"


@pytest.fixture
def counselor(space, tmp_path):
    return gw.graph_counselor(space, "none", memory=tmp_path / "memory")


def test_the_terminal_shows_a_guess_and_one_flag_accepts_it(cli):
    _, out, err = cli("ask", SPACE, CIRCLE, *FLAGS, "--out", "rows.csv")
    assert 'Best guess: the moon that orbits Mars\nIt gives: Phobos, Deimos\nLeft out: "circle"' in out
    assert "--accept" in out and "Answer:" not in out
    assert "--accept" in err and not Path("rows.csv").exists()
    out = cli("ask", SPACE, CIRCLE, *FLAGS, "--out", "rows.csv", "--accept")[1]
    assert "Answer: Phobos, Deimos" in out and 'Learned: "circle" means "orbits".' in out
    assert Path("rows.csv").read_text().split() == ["answer", "Phobos", "Deimos"]
    out = cli("ask", SPACE, "Which planet does Titan circle?", *FLAGS)[1]
    assert 'Answer: Saturn\nAssumed: "circle" was read as "orbits", as you taught.' in out


def test_no_least_confidence_takes_the_guess_and_teaches_nothing(cli):
    out = cli("ask", SPACE, ICY, *FLAGS, "--min-confidence", "0")[1]
    assert 'Answer: Phobos, Deimos\nLeft out: "icy"' in out
    assert gw.lessons(SPACE, memory="lessons") == []


def test_in_a_chat_yes_accepts_and_a_follow_up_builds_on_it(cli, monkeypatch):
    lines = ["yes", CIRCLE, "Yes", "sort those by radius", "How many moons circle Jupiter?"]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines)))
    _, out, err = cli("chat", SPACE, *FLAGS, "--json")
    guess, taken, ordered, other = map(json.loads, out.splitlines())
    assert "no best guess to accept" in err and (guess["status"], guess["answer"]) == ("gave_up", [])
    assert (taken["decided_by"], taken["evidence_total"]) == ("user", 2)
    assert (ordered["answer"], other["answer"]) == (["Deimos", "Phobos"], ["4"])


@pytest.mark.parametrize(
    ("question", "learned", "other"),
    [
        ("Which probes visited Saturn?", '"probes" means "spacecraft"', "How many probes visited Mars?"),
        (
            "Which moons were spotted by Galileo Galilei?",
            '"spotted" means "discovered"',
            "Who spotted Titan?",
        ),
    ],
)
def test_an_accepted_word_is_asked_about_once(counselor, question, learned, other):
    assert counselor.invoke({"question": other})["status"] == "gave_up"
    assert learned in gw.accept(counselor, counselor.invoke({"question": question}))["learned"]
    result = counselor.invoke({"question": other})
    assert result["status"] == "answered" and "as you taught" in result["assumptions"][0]


@pytest.mark.parametrize(
    "question",
    [
        "Which icy moons orbit {}?",
        "Which moons still circle {}?",
        "What are the moons of {} today?",
        "Which moons orbit {} in 1990?",
    ],
)
def test_a_dropped_condition_is_accepted_for_its_own_question_alone(counselor, question):
    def ask(planet):
        return counselor.invoke({"question": question.format(planet)})

    assert "this question alone" in gw.accept(counselor, ask("Mars"))["learned"]
    assert ask("Mars")["answer"] == ["Phobos", "Deimos"]
    assert ask("Jupiter")["status"] == "gave_up"


def test_confirming_a_guess_is_accepting_it(cli):
    assert "this question alone" in cli("confirm", SPACE, ICY, "--answer", "Phobos, Deimos", *FLAGS[2:])[1]
    assert "Best guess" in cli("ask", SPACE, "Which icy moons orbit Jupiter?", *FLAGS)[1]
    assert (
        '"circle" means "orbits".'
        in cli("confirm", SPACE, CIRCLE, "--answer", "Phobos, Deimos", *FLAGS[2:])[1]
    )
    assert "Answer: 4" in cli("ask", SPACE, "How many moons circle Jupiter?", *FLAGS)[1]


def test_only_a_guess_can_be_accepted(counselor):
    with pytest.raises(gw.InputError, match="no best guess"):
        gw.accept(counselor, counselor.invoke({"question": "What orbits Zorblax?"}))


def test_files_and_scores_keep_guesses_apart_from_answers(cli):
    rows = [
        {"question": CIRCLE, "answer": ["Phobos", "Deimos"]},
        {"question": ICY},
        {"question": "Who discovered Titan?", "answer": ["Christiaan Huygens"]},
        {"question": "Which moons orbit Mars?", "answer": ["Phobos"]},
        {"question": "Who discovered Io?"},
    ]
    Path("q.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert (
        "2 gave_up with a best guess"
        in cli("ask", SPACE, "--questions", "q.jsonl", "--out", "a.csv", *FLAGS)[2]
    )
    first = next(csv.DictReader(Path("a.csv").read_text().splitlines()))
    assert (first["guess"], first["unused"]) == ("Phobos; Deimos", "circle") and "Phobos" not in first[
        "answer"
    ]
    (row,) = json.loads(cli("eval", "ask", SPACE, "q.jsonl", "--model", "none", "--json")[1])["rows"]
    assert row["counts"] == {
        "right": 1,
        "wrong": 2,
        "declined": 2,
        "failed": 0,
        "guesses": 2,
        "right_guesses": 1,
    }
