"""The local model's time for a question, beside one SQL query on llama.cpp with its own settings.

Each side runs alone in a process of its own, on the same questions,
and the first question includes the schema.
"""

from __future__ import annotations

import argparse
import json
import resource
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

from people import lines_of, spider

import graphwright as gw
from graphwright.agents.models import llama
from graphwright.api.settings import ModelSettings
from graphwright.evaluation.ask_methods import method_called

SIDES = {"counselor": "the agents", "one-query": "one query, untuned"}


def measure(data: Path, side: str, graphs: int) -> dict[str, float]:
    if side == "one-query":
        llama.LlamaEngine = partial(llama.LlamaEngine, tuned=False)
    seconds = []
    for group in list(spider(data, lines_of(data / "spider" / "check-150.jsonl")))[::-1][:graphs]:
        method = method_called(side, gw.load(group.graph), ModelSettings("local"))
        for question in group.questions:
            started = time.perf_counter()
            method(question["question"], [])
            seconds.append(time.perf_counter() - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return {"questions": len(seconds), "median_s": median(seconds), "total_s": sum(seconds), "peak_gb": peak}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public benchmark data")
    parser.add_argument("--graphs", type=int, default=3, help="the last this many of check-150")
    parser.add_argument("--side", choices=SIDES, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.side:
        figures = measure(arguments.data, arguments.side, arguments.graphs)
        print(json.dumps({name: round(value, 1) for name, value in figures.items()}))
        return
    for side, title in SIDES.items():
        print(f"{title}: ", end="", flush=True)
        subprocess.run([sys.executable, *sys.argv, "--side", side], check=True)


if __name__ == "__main__":
    main()
