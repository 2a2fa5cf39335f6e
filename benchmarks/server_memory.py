"""The peak memory of a real server on loopback, while several clients send one heavy query at once."""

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

HEAVY = "SELECT count(*) FROM (SELECT DISTINCT a.id || b.id || '{pad}' FROM nodes a, nodes b)"
GIVE_UP_BYTES = 4e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=6)
    parser.add_argument("--nodes", type=int, default=1500)
    parser.add_argument("--python", default=sys.executable, help="of the release to measure")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        edges = Path(folder, "edges.csv")
        edges.write_text("source,target\n" + "".join(f"n{n},n{n + 1}\n" for n in range(arguments.nodes - 1)))
        command = [arguments.python, "-m", "graphwright", "serve", edges, "--port", "0", "--model", "none"]
        environment = os.environ | {"GRAPHWRIGHT_HOME": folder}
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
            try:
                url = next(line for line in server.stderr if line.startswith("Serving on")).split()[-1]
                measure(url, psutil.Process(server.pid), arguments.clients)
            finally:
                server.kill()


def measure(url: str, server: psutil.Process, clients: int) -> None:
    def ask(query: str) -> tuple[int, float]:
        began = time.monotonic()
        reply = httpx.post(f"{url.rstrip('/')}/sql", json={"query": query}, timeout=120, trust_env=False)
        return reply.status_code, round(time.monotonic() - began, 2)

    ask("SELECT count(*) FROM nodes")
    idle = peak = server.memory_info().rss
    with ThreadPoolExecutor(clients + 1) as pool:
        heavy = [pool.submit(ask, HEAVY.format(pad="x" * 400)) for _ in range(clients)]
        light = pool.submit(lambda: time.sleep(1) or ask("SELECT count(*) FROM nodes"))
        while not all(each.done() for each in heavy):
            if (peak := max(peak, server.memory_info().rss)) > GIVE_UP_BYTES:
                server.kill()
                sys.exit(f"Stopped at {peak / 1e6:,.0f} MB.")
            time.sleep(0.01)
    print(f"Idle {idle / 1e6:,.0f} MB, peak {peak / 1e6:,.0f} MB.")
    print(f"Status and seconds: heavy {[each.result() for each in heavy]}, light {light.result()}.")


if __name__ == "__main__":
    main()
