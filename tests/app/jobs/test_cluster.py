import json
from pathlib import Path

import pytest
from clusters import cluster
from faults import Model, agreeing, command, start, wait_until
from topics import save, topic_graph

pytestmark = pytest.mark.slow


def test_killing_a_worker_loses_nothing_and_only_workers_need_the_key(cli, serve, truth, tmp_path):
    serve(Model())
    cli(*command(out="local.jsonl"))
    server = serve(Model(latency=0.5))
    with (
        cluster(tmp_path, OPENAI_BASE_URL=server.url, OPENAI_API_KEY="workers-key") as (address, workers),
        start(tmp_path, "", command("--scheduler", address)) as process,
    ):
        wait_until(lambda: len(server.requests) >= 5, process)
        workers[0].kill()
        assert process.wait(240) == 0, process.stderr.read()
    assert Path("answers.jsonl").read_bytes() == Path("local.jsonl").read_bytes()
    assert {headers["authorization"] for headers in server.headers} == {"Bearer workers-key"}


def test_the_agent_practises_on_workers_too_within_the_budget(cli, serve, tmp_path, monkeypatch):
    server, graph = serve(agreeing), save(topic_graph(30), tmp_path / "g")
    flags = graph, "--model", "openai:m", "--mode", "paper", "--practice", 9
    assert cli("classify", *flags, "--memory", "here", "--out", "local.csv")[0] == 0
    needed = len(server.requests)
    server.requests.clear()
    monkeypatch.delenv("OPENAI_BASE_URL")
    with cluster(tmp_path, 1, OPENAI_BASE_URL=server.url) as (address, _):
        flags += "--scheduler", address
        classify = "classify", *flags, "--memory", "shared", "--out", "spread.csv"
        status, _, err = cli(*classify, "--token-budget", 100)
        assert status == 1 and "--token-budget" in err and not server.requests
        assert cli(*classify)[0] == 0 and len(server.requests) == needed
        assert Path("spread.csv").read_bytes() == Path("local.csv").read_bytes()

        assert "--memory" in cli("eval", "classify", *flags)[2]
        status, out, _ = cli(
            "eval", "classify", *flags, "--memory", "new", "--seeds", 2, "--sample", 3, "--json"
        )
        assert status == 0 and 2 * json.loads(out)["rows"][-1]["calls"] == len(server.requests) - needed
