"""The local model's processor time for a question, beside one SQL query on llama.cpp's own settings.

Each side runs in a process of its own, on one thread and the same questions. Nothing has been read before,
so the first question on a graph includes its schema. `--against` adds another release's agents.
"""

from __future__ import annotations

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import xllamacpp
from people import analysts, gives, is_answerable, real_networks, sampled

import graphwright as gw
from graphwright.agents.models import llama
from graphwright.api.settings import ModelSettings
from graphwright.evaluation.ask_methods import method_called
from graphwright.graph_tools.home import home_path

SETS = {
    "northwind-tables": lambda data: [replace(next(analysts(data)), graph=data / "northwind" / "tables")],
    "graphs": lambda data: list(real_networks(data)),
}
counts: Counter[str] = Counter()


class CountingServer:
    """Counts the tokens that llama.cpp computes, which leaves out those that it had read already."""

    start = xllamacpp.Server

    def __init__(self, settings: Any) -> None:
        settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = 1
        self._server = self.start(settings)

    def handle_completions(self, request: Any) -> Any:
        reply = self._server.handle_completions(request)
        timings = reply.get("timings", {})
        counts.update(read=timings.get("prompt_n", 0), written=timings.get("predicted_n", 0))
        return reply


def measure(arguments: argparse.Namespace) -> dict[str, float]:
    xllamacpp.Server = CountingServer
    if arguments.side == "one-query":
        llama.LlamaEngine = partial(llama.LlamaEngine, tuned=False)
    started, asked, right = time.process_time(), 0, 0
    for group in sampled(SETS[arguments.only](arguments.data), arguments.sample):
        graph = gw.load(group.graph)
        method = method_called(arguments.side, graph, ModelSettings("local", memory=False))
        for question in group.questions:
            reply = method(question["question"], [])
            program = (reply.get("reading") or reply).get("program")
            right += bool(program) and is_answerable(question) and gives(gw.run(graph, program), question)
            asked += 1
    figures = {"seconds": time.process_time() - started, **counts}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    each = {f"{name} a question": round(value / asked, 1) for name, value in figures.items()}
    return {"questions": asked, "right with guesses": right, **each, "peak GB": round(peak, 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public benchmark data")
    parser.add_argument("--only", choices=SETS, default="graphs")
    parser.add_argument("--sample", type=int, default=12)
    parser.add_argument("--against", help="the Python of an environment with another release")
    parser.add_argument("--side", choices=("counselor", "one-query"), help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.side:
        print(json.dumps(measure(arguments)))
        return
    sides = [("the agents", sys.executable, "counselor"), ("one query", sys.executable, "one-query")]
    sides += [("the other release", arguments.against, "counselor")] * bool(arguments.against)
    for title, python, side in sides:
        with tempfile.TemporaryDirectory() as home:
            (Path(home) / "models").symlink_to(home_path("models"))
            print(f"{title}: ", end="", flush=True)
            environment = os.environ | {"GRAPHWRIGHT_HOME": home}
            subprocess.run([python, *sys.argv, "--side", side], check=True, env=environment)


if __name__ == "__main__":
    main()
