import csv
import json
from pathlib import Path

import pytest
from scripts import FINDER_QUERY
from standins import openai_server

from graphwright.api.examples import EXAMPLES

SPACE = EXAMPLES / "space"
NONE = ("--model", "none")


def test_ask_prints_steps_answer_and_evidence(cli):
    status, out, err = cli("ask", SPACE, "Who discovered Titan?", *NONE)
    assert status == 0
    assert "Answer: Christiaan Huygens" in out and "Christiaan Huygens --discovered--> Titan" in out
    assert 'retrieve("Titan")' in err


def test_run_replays_the_program_of_a_json_answer(cli):
    answer = json.loads(cli("ask", SPACE, "Which moons orbit Mars?", "--json", *NONE)[1])
    replayed = json.loads(cli("run", SPACE, answer["program"], "--json")[1])
    assert replayed["answer"] == answer["answer"] == ["Phobos", "Deimos"]
    assert replayed["evidence"] == answer["evidence"]


def test_a_file_of_questions_keeps_its_ids_and_order(cli):
    Path("q.jsonl").write_text(
        '{"qid": 7, "question": "Who discovered Titan?"}\n\n{"question": "What orbits Zorblax?"}\n'
    )
    assert cli("ask", SPACE, "--questions", "q.jsonl", "--out", "a.jsonl", *NONE)[0] == 0
    rows = [json.loads(line) for line in Path("a.jsonl").read_text().splitlines()]
    assert [(row["qid"], row["status"]) for row in rows] == [(7, "answered"), ("3", "not_found")]


def test_dotenv_names_the_model_and_prompts_can_be_shown(cli):
    with openai_server(lambda body: FINDER_QUERY) as server:
        Path(".env").write_text(
            f"GRAPHWRIGHT_MODEL=openai:m\nOPENAI_BASE_URL={server.url}\nOPENAI_API_KEY=sk-secret\n"
        )
        status, out, err = cli("ask", SPACE, "Who discovered Titan?", "--show-prompts")
    assert (status, len(server.requests)) == (0, 1)
    assert "CREATE TABLE planet" in err and "sk-secret" not in out + err


def test_graph_text_cannot_act_on_the_terminal(cli):
    Path("g.csv").write_text("source,relation,target\nAda,founded,Bolt\x1b[2J\n")
    out = cli("run", "g.csv", 'neighbors(retrieve("Ada"))')[1]
    assert "Bolt\\x1b[2J" in out and "\x1b" not in out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("ask", "nowhere", "Why?"), "nowhere: no such file"),
        (("ask", SPACE), "either a question"),
        (("ask", SPACE, "Why?", "--model", "gpt"), "Unknown model"),
        (("ask", SPACE, "Why?", "--mode", "paper", *NONE), "needs a language model"),
        (("ask", SPACE, "--questions", "bad.jsonl", *NONE), "bad.jsonl, line 2"),
        (("run", SPACE, "__import__('os')"), "character 12"),
    ],
)
def test_bad_input_is_explained(cli, arguments, words):
    Path("bad.jsonl").write_text('{"question": "Why?"}\n{"question": \n')
    status, out, err = cli(*arguments)
    assert (status, out) == (2, "") and words in err


def test_info(cli, space):
    described = json.loads(cli("info", SPACE, "--json")[1])
    assert (described["nodes"], described["edges"]) == (space.node_count, space.edge_count)
    assert '"orbits": moon -> planet' in cli("info", SPACE)[1]


def test_demo(cli):
    status, out, _ = cli("demo", *NONE)
    assert status == 0 and "Answer: Titan" in out and "No answer" not in out and "Ganymede" in out
    assert "Label: shipping" in out and "Predicted set: " in out and "[1] Ingrid Halvard" in out


def test_answers_as_a_table_for_a_spreadsheet(cli):
    Path("q.jsonl").write_text(
        '{"question": "Which moons orbit Mars?"}\n{"question": "What orbits Zorblax?"}\n'
    )
    assert cli("ask", SPACE, "--questions", "q.jsonl", "--out", "a.csv", *NONE)[:2] == (0, "")
    found, missing = csv.DictReader(Path("a.csv").read_text().splitlines())
    assert found["answer"] == "Phobos; Deimos" and "Deimos --orbits--> Mars" in found["evidence"]
    assert missing["status"] == "not_found" and "Zorblax" in missing["answer"]
