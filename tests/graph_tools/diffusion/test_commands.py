import csv
import json
from pathlib import Path

import pytest

import graphwright as gw

SIMULATE = (
    "flow",
    "simulate",
    "--generate",
    "ws",
    "--size",
    60,
    "--degree",
    4,
    "--beta",
    0.3,
    "--gamma",
    0.1,
)


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.fixture
def line(tmp_path):
    (tmp_path / "line.csv").write_text("source,target\n" + "".join(f"n{i},n{i + 1}\n" for i in range(30)))
    return "line.csv"


def test_simulate_writes_tables_that_fit_together(cli):
    settings = ("--runs", 3, "--test-runs", 2, "--steps", 6, "--gaps", 1, 4, "--initial", 3, "--infections")
    assert cli(*SIMULATE, *settings, "--out", "a")[0] == cli(*SIMULATE, *settings, "--out", "b")[0] == 0
    train, truth = rows("a/train.csv"), rows("a/truth.csv")
    assert train == rows("b/train.csv") and (len(train), len(truth)) == (3 * 9, 2 * 9)
    assert not {row["run"] for row in train} & {row["run"] for row in truth}
    assert rows("a/forward.csv") == [row | {"target_nodes": ""} for row in truth]
    assert rows("a/backward.csv") == [row | {"source_nodes": ""} for row in truth]
    assert gw.load("a/graph").edge_count == 120 and len(json.loads(train[0]["source_nodes"])) == 3
    first = {row["target"] for row in rows("a/infections.csv") if (row["run"], row["interval"]) == ("0", "1")}
    assert first == set(json.loads(train[0]["target_nodes"])) - set(json.loads(train[0]["source_nodes"]))


def test_simulate_follows_the_direction_of_a_given_graph(cli, line):
    for flags, expected in (((), ["n4", "n5", "n6"]), (("--directed",), ["n5", "n6"])):
        assert cli("flow", "simulate", line, *flags, "--beta", 1, "--start", "n5", "--out", "out")[0] == 0
        assert json.loads(rows("out/train.csv")[0]["target_nodes"]) == expected


@pytest.mark.parametrize("text", ['["n4", "n5", "n6"]', "n4\r\nn5\r\n\r\nn6", "age,Node\n1,n4\n2,n5\n3,n6\n"])
def test_sources_reads_a_snapshot_file(cli, line, text):
    Path("now.txt").write_text(text)
    status, out, _ = cli("flow", "sources", line, "--snapshot", "now.txt", "--beta", 1, "--json")
    assert status == 0 and json.loads(out)["paths"] == [["n5", "n4"], ["n5", "n6"]]


def test_sources_and_seeds_report_in_words(cli, line):
    out = cli("flow", "sources", line, "--nodes", "n3", "n4", "n5", "n6", "n7")[1]
    assert "Best guess: n5" in out and "n5 > n6 > n7" in out
    out = cli("flow", "seeds", line, "--directed", "--k", 1, "--diffusion", "lt")[1]
    assert " n0\n" in out and "31.0 of 31 nodes in the end" in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("sources line.csv --nodes n1 zebra", "zebra"),
        ("sources line.csv --nodes n1 --count 2", "2 origins"),
        ("sources line.csv --snapshot absent.txt", "absent.txt"),
        ("sources line.csv --snapshot empty.txt", "empty"),
        ("seeds line.csv --k 99 --beta 0.1", "from 1 to 31"),
        ("seeds line.csv --k 2", "Give the rates"),
        ("seeds line.csv --k 2 --beta 1.5", "from 0 to 1"),
        ("seeds line.csv --k 2 --beta 0.5 --weight cost", "no attribute 'cost'"),
        ("simulate --beta 0.1 --out o", "either a graph"),
        ("simulate line.csv --beta 0.1 --gaps 21 --out o", "gap of 21"),
        ("simulate line.csv --beta 0.1 --runs 999999999 --out o", "at most"),
        ("simulate line.csv --beta 0.1 --out line.csv", "cannot be made a folder"),
        ("simulate --generate ws --degree 3 --beta 0.1 --out o", "even"),
    ],
)
def test_bad_input_is_explained(cli, line, arguments, cause):
    Path("empty.txt").write_text("[]")
    status, out, err = cli("flow", *arguments.split())
    assert (status, out) == (2, "") and cause in err
