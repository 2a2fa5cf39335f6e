import json

import pytest
from faults import EMPTY, agreeing
from standins import openai_server

from graphwright.cli import main
from graphwright.evaluation.flow import FlowProtocol, MethodResult, pooled, run_trial, trials
from graphwright.graph_tools.forecasting import learning, predictors


def test_a_method_that_copies_scores_as_copy_does():
    protocol = FlowProtocol(("fast",), ("FW1", "FW4", "FW1_4"), nodes=200, replications=1, test_runs=2)
    results = pooled(
        run_trial(protocol, lambda *_: lambda query: MethodResult(query.nodes), t) for t in trials(protocol)
    )
    found = {(result.configuration, result.method): result for result in results}
    assert found["FW4", "graphwright"].scores == found["FW4", "copy"].scores
    assert found["FW1_4", "copy"].scores == found["FW1", "copy"].scores + found["FW4", "copy"].scores
    assert found["FW4", "ceiling"].summary()["f1"] > found["FW4", "copy"].summary()["f1"] + 0.1
    assert found["FW4", "every node"].summary()["recall"] == 1


def test_the_command_scores_and_draws(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(learning, "_UPDATES", 200)
    monkeypatch.setattr(predictors, "_WORK", 500_000)
    flags = "--model none --json --size 100 --settings fast --configurations bw4 --replications 1 --rows 20"
    assert main(["eval", "flow", *flags.split(), "--plot", str(tmp_path / "boxes.svg")]) == 0
    rows = {row["method"]: row for row in json.loads(capsys.readouterr().out)["results"]}
    assert list(rows) == ["graphwright", "boosted trees", "copy", "every node"]
    assert rows["graphwright"]["rows"] == 20
    assert rows["graphwright"]["f1"] > rows["copy"]["f1"]
    assert "<svg" in (tmp_path / "boxes.svg").read_text()


def test_a_replication_that_fails_is_left_out_and_alone_is_tried_again(cli, monkeypatch):
    flags = "--model openai:m --mode paper --json --size 20 --settings medium --configurations fw1 --rows 2"
    words, broken = ["eval", "flow", *flags.split(), "--replications", 2, "--training-runs", 1], [EMPTY] * 3
    with openai_server(lambda body: broken.pop() if broken else agreeing(body)) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        assert json.loads(cli(*words, "--dry-run")[1])["calls"] == 4 and not server.requests
        for status, rows, requests in ((1, 2, 5), (0, 4, 7)):
            ended, out, _ = cli(*words)
            assert {result["rows"] for result in json.loads(out)["results"]} == {rows}
            assert (ended, len(server.requests)) == (status, requests)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--model none --configurations FW3", "FW1_8"),
        ("--model none --plot boxes.txt", ".png"),
        ("--model none --size 1000000", "at most"),
        ("--model local", "--rows"),
    ],
)
def test_bad_flags_are_refused(flags, message, capsys):
    assert main(["eval", "flow", *flags.split()]) == 2
    assert message in capsys.readouterr().err
