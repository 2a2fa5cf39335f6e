"""Runs that meet each other, and homes and ledgers that are not as they should be."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from faults import agreeing
from scripts import text_of
from standins import completion

from graphwright.api.examples import EXAMPLES
from graphwright.cli import parse
from graphwright.graph_tools.errors import GraphwrightError
from graphwright.jobs.batch import Pace, open_batch
from graphwright.jobs.outputs import writing


@pytest.fixture
def halves(truth, tmp_path):
    rows = [json.dumps({"question": f"What does {a} supply?", "answer": [b]}) for a, b in truth.items()]
    (tmp_path / "a.jsonl").write_text("\n".join(rows[:6]))
    (tmp_path / "b.jsonl").write_text("\n".join(rows[6:]))


@pytest.mark.parametrize("command", ["ask towns.csv --questions", "eval ask towns.csv"])
def test_a_run_on_another_file_shares_neither_budget_nor_ledger(cli, serve, halves, command):
    server = serve(lambda body: completion(json.dumps(agreeing(body)), usage=(3000, 0)))

    def run(name, budget):
        return cli(*command.split(), name, "--model", "openai:m", "--token-budget", budget)[0]

    assert run("a.jsonl", 10_000) == 1 and (paid := len(server.requests))
    assert run("b.jsonl", 10_000) == 1 and len(server.requests) == 2 * paid
    assert run("b.jsonl", 900_000) == run("a.jsonl", 900_000) == 0
    assert len(set(map(text_of, server.requests))) == len(server.requests)


@pytest.mark.parametrize("second", ["b.jsonl --memory one", "a.jsonl --memory two"])
def test_two_runs_of_teach_go_on_at_once(cli, halves, monkeypatch, second):
    from graphwright.jobs.batch import Batch

    together, real = threading.Barrier(2, timeout=20), Batch.map
    monkeypatch.setattr(Batch, "map", lambda *given: (together.wait(), real(*given))[1])
    runs = [parse(f"teach towns.csv {words}".split()) for words in ("a.jsonl --memory one", second)]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda arguments: arguments.run(arguments), runs)) == [0, 0]


def test_of_two_writers_the_last_wins_whole(tmp_path):
    with writing(out := tmp_path / "out.csv") as first:
        first.write("a" * 20_000)
        with writing(out) as second:
            second.write("b" * 30_000)
        assert out.read_text() == "b" * 30_000
    assert out.read_text() == "a" * 20_000 and list(tmp_path.iterdir()) == [out]


def test_a_ledger_cut_anywhere_is_named_and_fresh_replaces_it():
    def run(**options):
        with open_batch("cut", Pace(), keep=True, **options) as batch:
            results = batch.map("Working", lambda item: {"text": "x" * 900 * item}, list(range(9)))
            assert [len(result["text"]) for result in results] == [900 * item for item in range(9)]
            return batch.ledger.path

    whole = (path := run()).read_bytes()
    for size in [10, 100, 4096, len(whole) - 1, *random.Random(0).sample(range(100, len(whole)), 25)]:
        path.write_bytes(whole[:size])
        with pytest.raises(GraphwrightError, match=r"cut\.sqlite: the file is damaged.*--fresh"):
            run()
        run(fresh=True)


def test_a_home_that_cannot_be_written_fails_only_what_needs_it(cli, serve, halves, monkeypatch, tmp_path):
    monkeypatch.setenv("GRAPHWRIGHT_HOME", str(tmp_path / "towns.csv" / "home"))
    status, out, err = cli("ask", EXAMPLES / "space", "Who found Titan?", "--model", "none")
    assert (status, err.count("GRAPHWRIGHT_HOME")) == (0, 1) and "Huygens" in out
    asking = "ask", "towns.csv", "--questions", "a.jsonl", "--out", "o.jsonl", "--overwrite", "--model"
    assert cli(*asking, "none")[0] == 0 and len(Path("o.jsonl").read_text().splitlines()) == 6
    server = serve(agreeing)
    status, _, err = cli(*asking, "openai:m")
    assert status == 2 and "GRAPHWRIGHT_HOME" in err.splitlines()[-1] and not server.requests


def test_a_full_home_fails_no_question(cli, monkeypatch, tmp_path):
    resource = pytest.importorskip("resource")
    monkeypatch.setenv("GRAPHWRIGHT_HOME", str(tmp_path / "home"))
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
    try:
        status, out, err = cli("ask", EXAMPLES / "space", "Who found Titan?", "--model", "none")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert status == 0 and "Huygens" in out and "Make room" in err and "Delete" not in err
