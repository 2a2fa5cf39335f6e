"""A real server under load from 32 clients, with a 200 ms stand-in model, and under Schemathesis."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from faults import Model, write_job
from serving import serving
from standins import openai_server
from topics import save, topic_graph


def load(folder: Path) -> None:
    towns = list(write_job(folder, 1100).items())
    with (
        openai_server(Model(latency=0.2)) as model,
        serving(folder / "towns.csv", "--model", "openai:m", OPENAI_BASE_URL=model.url) as url,
    ):
        [server] = psutil.Process().children()
        client = httpx.Client(base_url=url, timeout=300, limits=httpx.Limits(max_keepalive_connections=32))

        def ask(pair: tuple[str, str]) -> bool:
            reply = client.post("/ask/invoke", json={"input": {"question": f"What does {pair[0]} supply?"}})
            return reply.status_code == 200 and reply.json()["output"]["answer"] == [pair[1]]

        def rate(clients: int, pairs: list[tuple[str, str]]) -> float:
            started, right, memory = time.perf_counter(), 0, []
            with ThreadPoolExecutor(clients) as pool:
                for number, good in enumerate(pool.map(ask, pairs), 1):
                    right += good
                    memory += [round(server.memory_info().rss / 1e6)] * (number % 200 == 0)
            speed = len(pairs) / (time.perf_counter() - started)
            print(f"{clients} clients: {right} of {len(pairs)} right, {speed:.1f} a second, MB: {memory}")
            return speed

        ask(towns[-1])
        alone = rate(1, towns[1000:1050])
        print(f"{rate(32, towns[:1000]) / alone:.1f} times one client")


def fuzz(folder: Path) -> None:
    flags = "--model", "none", "--beta", 0.3, "--gamma", 0.1, "--allow-teaching", "--timeout", 3000
    with serving(save(topic_graph(60), folder / "topics"), *flags) as url:
        checks = ["--checks", "not_a_server_error", "--max-examples", "25", "--request-timeout", "300"]
        subprocess.run(
            [Path(sys.executable).with_name("schemathesis"), "run", f"{url}/openapi.json", *checks],
            cwd=folder,
            check=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=("load", "fuzz"))
    job = {"load": load, "fuzz": fuzz}[parser.parse_args().job]
    with tempfile.TemporaryDirectory() as name:
        os.environ["GRAPHWRIGHT_HOME"] = str(Path(name, "home"))
        job(Path(name))


if __name__ == "__main__":
    main()
