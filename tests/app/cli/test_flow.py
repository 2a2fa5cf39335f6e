import csv
import json
from pathlib import Path

import pytest
from outbreaks import network, save, table

pytestmark = pytest.mark.slow

NONE = ("--model", "none")
HEADER = "run,source_interval,source_nodes,target_interval,target_nodes\n"


@pytest.fixture
def net(tmp_path):
    (tmp_path / "net.csv").write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in network().edges))
    save(tmp_path / "train.csv", table(range(6)))
    return "net.csv"


@pytest.mark.parametrize(("direction", "blank"), [("forward", "target_nodes"), ("backward", "source_nodes")])
def test_a_table_is_filled_in_order_and_each_row_on_its_own(cli, net, direction, blank):
    def filled(rows, name):
        save(Path("test.csv"), rows, blank)
        assert (
            cli("flow", direction, net, "--train", "train.csv", "--test", "test.csv", "--out", name, *NONE)[0]
            == 0
        )
        return list(csv.DictReader(Path(name).read_text().splitlines()))

    truth = table([50])
    rows = filled(truth, "all.csv")
    assert [int(row["source_interval"]) for row in rows] == [row["source_interval"] for row in truth]
    predicted, actual = set(map(int, json.loads(rows[4][blank]))), set(truth[4][blank])
    assert 2 * len(predicted & actual) / (len(predicted) + len(actual)) > 0.6
    assert filled(truth[4:5], "one.csv") == rows[4:5]


def test_one_snapshot_from_given_rates_with_a_picture(cli, net):
    arguments = "--nodes", 3, 4, "--steps", 2, "--beta", 0.3, "--gamma", 0.1, "--plot", "f.png", "--json"
    status, out, _ = cli("flow", "forward", net, *arguments, *NONE)
    assert status == 0 and json.loads(out)["expected_size"] > 2
    assert Path("f.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ('1,0,"[1, 999]",2,', 'test.csv, line 2, source_nodes: the node "999" is not in the graph'),
        ("1,3,[1],2,", "line 2: the target interval, 2, is before the source, 3"),
        ("1,0,,2,", "line 2: source_nodes is empty"),
        ("1,0,1 2,2,", "not a JSON array"),
        ("1,soon,[1],2,", "source_interval must be a whole number"),
    ],
)
def test_bad_rows_are_named(cli, net, row, words):
    Path("test.csv").write_text(HEADER + row)
    status, _, err = cli(
        "flow", "forward", net, "--train", "train.csv", "--test", "test.csv", "--out", "o.csv", *NONE
    )
    assert status == 2 and words in err and not Path("o.csv").exists()


def test_a_line_list_names_the_infected(cli):
    Path("ward.csv").write_text("source,target\n" + "".join(f"b{n},b{n + 1}\n" for n in range(8)))
    Path("cases.csv").write_text("Patient ID;Onset date\nb3;2025-03-02\nb4;2025-03-01\nb5;2025-03-02\n")
    assert "Best guess: b4" in cli("flow", "sources", "ward.csv", "--snapshot", "cases.csv", "--beta", 0.9)[1]
    status, out, _ = cli("flow", "forward", "ward.csv", "--events", "cases.csv", "--beta", 1, "--json", *NONE)
    assert status == 0 and json.loads(out)["nodes"] == ["b2", "b3", "b4", "b5", "b6"]
