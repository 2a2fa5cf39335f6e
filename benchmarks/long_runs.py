"""Kills, faults, a dying Dask worker and concurrency, on 500 questions against a scripted loopback model."""

from __future__ import annotations

import argparse
import os
import random
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from clusters import cluster
from faults import Model, command, start, wait_until, write_job
from standins import openai_server

ITEMS = 500


def finish(folder: Path, model: Model, *flags: object, out: str) -> bytes:
    with openai_server(model) as server, start(folder, server.url, command(*flags, out=out)) as process:
        assert process.wait() == 0, process.stderr.read()
    return (folder / out).read_bytes()


def kills(folder: Path, calm: bytes) -> str:
    rng, model = random.Random(0), Model(latency=0.02)
    with openai_server(model) as server:
        for moment in sorted(rng.sample(range(1, ITEMS - 40), 20)):
            with start(folder, server.url, command("--concurrency", 4, out="killed")) as process:
                due = max(moment, len(server.requests) + 1)
                wait_until(lambda due=due: len(server.requests) >= due, process)
                time.sleep(rng.uniform(0, 0.05))
                process.kill()
    same = finish(folder, model, out="killed") == calm
    again = model.answered.total() - len(model.answered)
    return f"same output: {same}; calls in flight at a kill and made again: {again}"


def faults(folder: Path, calm: bytes) -> str:
    return f"same output: {finish(folder, Model(faults=0.2), '--concurrency', 8, out='faulty') == calm}"


def dask(folder: Path, calm: bytes) -> str:
    with (
        openai_server(Model(latency=0.02)) as server,
        cluster(folder, OPENAI_BASE_URL=server.url) as (address, workers),
        start(folder, "", command("--scheduler", address, out="spread")) as process,
    ):
        wait_until(lambda: len(server.requests) >= ITEMS // 3, process)
        workers[0].kill()
        assert process.wait() == 0, process.stderr.read()
    return f"same output: {(folder / 'spread').read_bytes() == calm}"


def concurrency(folder: Path, _: bytes) -> str:
    """From the first model request to the last, so start-up is left out."""
    rates = {}
    for width in (1, 16):
        times, model = [], Model(latency=0.2)
        finish(
            folder,
            lambda body, t=times, m=model: t.append(time.monotonic()) or m(body),
            "--concurrency",
            width,
            out=f"c{width}",
        )
        rates[width] = ITEMS / (max(times) + model.latency - min(times))
    return f"{rates[1]:.1f} and {rates[16]:.1f} questions a second: {rates[16] / rates[1]:.1f} times"


def main() -> None:
    jobs = {job.__name__: job for job in (kills, faults, dask, concurrency)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(jobs), default=list(jobs))
    chosen = parser.parse_args().only
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["GRAPHWRIGHT_HOME"] = str(folder / "home")
        write_job(folder, ITEMS)
        calm = finish(folder, Model(), out="calm")
        for job in chosen:
            print(f"{job}: {jobs[job](folder, calm)}", flush=True)


if __name__ == "__main__":
    main()
