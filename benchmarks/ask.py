"""Exact answers on the test questions, with a check that each answer's evidence is real and replays."""

from __future__ import annotations

import argparse
import random
import statistics
import time
from pathlib import Path

import numpy as np
from suites import suites

import graphwright as gw
from graphwright.agents.models import load_model
from graphwright.graph_tools.grading import is_exact


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public benchmark data")
    parser.add_argument("--only", nargs="*", help="names of question sets")
    parser.add_argument("--model", default="none")
    parser.add_argument("--sample", type=int, help="a seeded sample of this many from each set")
    arguments = parser.parse_args()
    if model := load_model(arguments.model):
        model.load()
    for suite in suites(arguments.data):
        if arguments.only and suite.name not in arguments.only:
            continue
        graph, rows = gw.load(suite.graph), suite.questions("test")
        rows = random.Random(0).sample(rows, min(arguments.sample or len(rows), len(rows)))
        edges = set(map(tuple, graph.triples(np.arange(graph.edge_count))))
        for name in dict.fromkeys(["none", arguments.model]):
            counselor = gw.graph_counselor(graph, model=name)
            right, sound, times = 0, 0, []
            for row in rows:
                started = time.perf_counter()
                answer = counselor.invoke({"question": row["question"]})
                times.append(time.perf_counter() - started)
                right += answer["status"] == "answered" and is_exact(answer["answer"], row["answer"])
                replays = (
                    not answer["program"] or gw.run(graph, answer["program"])["answer"] == answer["answer"]
                )
                sound += replays and edges.issuperset(map(tuple, answer["evidence"]))
            print(
                f"{suite.name:16} {name:6} n={len(rows)} exact={right / len(rows):.1%} sound={sound} "
                f"median={statistics.median(times):.3f}s longest={max(times):.1f}s",
                flush=True,
            )


if __name__ == "__main__":
    main()
