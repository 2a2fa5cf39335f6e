from pathlib import Path

from clusters import cluster
from faults import Model, command, start, wait_until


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
