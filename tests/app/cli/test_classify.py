import csv
import json
from pathlib import Path

import pytest
from topics import CLASSES, save, topic_graph

from graphwright.graph_tools.io.classes import read_class_file

NONE = ("--model", "none")


@pytest.fixture
def folder(tmp_path):
    return save(topic_graph(60), tmp_path / "topics")


def test_every_node_outside_train_gets_a_label_and_a_reason(cli, folder):
    assert cli("classify", folder, "--out", "out.csv", "--probabilities", *NONE)[0] == 0
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert list(rows[0]) == [
        "id",
        "label",
        "confidence",
        "decided_by",
        "reason",
        *(f"p_{c}" for c in CLASSES),
    ]
    assert [row["id"] for row in rows] == [f"n{n}" for n in range(30, 60)]
    assert all(row["reason"] and row["confidence"] == row[f"p_{row['label']}"] for row in rows)


def test_explain_suggest_and_suspects(cli, folder):
    assert "Similar labelled nodes:" in cli("classify", folder, "--explain", "n40", *NONE)[1]
    assert len(cli("classify", folder, "--suggest", "3", *NONE)[1].splitlines()) == 4
    assert cli("classify", folder, "--suspects", "3", *NONE)[1].startswith("id,label,suggested")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("--label", "genre"), 'no column "genre"'),
        (("--text", "label"), "cannot be node text"),
        (("--explain", "n999"), 'no node with the id "n999"'),
        (("--out", "topics/nodes.csv"), "overwrite an input"),
        (("--out", "missing/out.csv"), "a folder that exists"),
    ],
)
def test_bad_input_is_explained(cli, folder, arguments, words):
    status, _, err = cli("classify", folder, *arguments, *NONE)
    assert status == 2 and words in err


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.txt", "a: Red, or ripe\r\nb\r\n"),
        ("c.csv", '\ufeffDescription;Class\n"Red, or ripe";a\n;b\n'),
        ("c.csv", 'a,"Red, or ripe"\nb,\n'),
        ("c.txt", "a\tRed, or ripe\nb\n"),
        ("c.json", '{"a": "Red, or ripe", "b": null}'),
        ("c.jsonl", '{"name": "a", "description": "Red, or ripe"}\n{"name": "b"}\n'),
    ],
)
def test_class_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    assert read_class_file(tmp_path / name) == {"a": "Red, or ripe", "b": ""}


def test_json_lines_and_one_warning_for_each_slip(cli):
    Path("g").mkdir()
    labels = ["Bug", "bug", "Billing", "Billing", "N/A", "", ""]
    rows = "".join(f"t{n},ticket number {n},{label}\n" for n, label in enumerate(labels))
    Path("g/nodes.csv").write_text(f"id,title,label\n{rows}")
    Path("g/edges.csv").write_text("source,target\nt0,t5\nt2,stranger\n")
    status, out, err = cli("classify", "g", "--json", *NONE)
    assert status == 0 and [json.loads(line)["id"] for line in out.splitlines()] == [
        "t4",
        "t5",
        "t6",
        "stranger",
    ]
    assert [err.count(words) for words in ('"bug"', "stranger")] == [0, 1]
