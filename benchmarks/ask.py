"""Question answering on each suite, with an empty memory and after teaching on its solved questions.

"Sound" counts the replies whose evidence is in the graph and whose program replays to the same answer.
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from suites import Suite, suites

import graphwright as gw
from graphwright.api.settings import ModelSettings
from graphwright.cli.eval_ask import percent
from graphwright.cli.options import at_least
from graphwright.evaluation.ask import over_questions, read_gold, sample, score, summarise
from graphwright.evaluation.ask_methods import NO_MODEL, Method, methods
from graphwright.graph_tools.graph.store import Graph

HEADER = (
    *("Suite", "Memory", "Model", "Questions", "Exact (95%)", "At 0.9", "Exact at 0.9", "Declined"),
    *("Tokens", "CPU ms", "Wall ms", "Sound", "Errors"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public benchmark data")
    parser.add_argument("--only", nargs="+", help="names of suites")
    parser.add_argument("--model", default="none")
    parser.add_argument("--mode", choices=("auto", "paper"), default="auto")
    parser.add_argument("--sample", type=at_least(1), help="a seeded sample of this many from each file")
    parser.add_argument("--no-teach", action="store_true", help="score the empty memory only")
    parser.add_argument("--part", choices=("test", "solved"), default="test", help="the questions to score")
    arguments = parser.parse_args()
    found = {suite.name: suite for suite in suites(arguments.data)}
    if unknown := set(arguments.only or ()) - set(found):
        parser.error(f"there is no suite {min(unknown)}; choose from {', '.join(found)}, or give --data")
    if arguments.part == "solved":
        print("These questions were tuned on, and are the ones taught: the figures only check the wiring.\n")
    print("|", " | ".join(HEADER), "|\n" + "|---" * len(HEADER) + "|")
    for name in arguments.only or found:
        for cells in rows(found[name], arguments):
            print("|", " | ".join([name, *cells]), "|", flush=True)


def rows(suite: Suite, arguments: argparse.Namespace) -> Iterator[list[str]]:
    graph = gw.load(suite.graph)
    paths = (Path(f"{suite.prefix}{kind}{arguments.part}.jsonl") for kind in ("", "unanswerable-"))
    questions = [q for path in paths if path.exists() for q in sample(read_gold(path), arguments.sample)]
    edges = set(map(tuple, graph.triples(np.arange(graph.edge_count))))
    with tempfile.TemporaryDirectory() as folder:
        # Paper mode reads no memory.
        for memory in [None] if arguments.no_teach or arguments.mode == "paper" else [None, folder]:
            if memory:
                gw.teach(graph, f"{suite.prefix}solved.jsonl", memory=memory)
            settings = ModelSettings(arguments.model, arguments.mode, memory)
            for name, method in methods(graph, ["counselor"], settings):
                replies: list[Mapping[str, Any]] = []
                results = list(over_questions(partial(score, recording(method, replies)), questions, name))
                row = summarise(name, [each for each in results if each.gold is not None])
                declined = [each.scores["declined"] for each in results if each.gold is None]
                yield [
                    "taught" if memory else "empty",
                    "none" if name == NO_MODEL else arguments.model,
                    str(row.scores["exact"].count),
                    percent(row.scores["exact"]),
                    f"{100 * row.coverage[-1].share:.1f}",
                    percent(row.coverage[-1].exact),
                    f"{sum(declined):.0f}/{len(declined)}" if declined else "-",
                    f"{row.mean_tokens:,.0f}",
                    f"{1000 * row.median_cpu_seconds:.0f}",
                    f"{1000 * row.median_seconds:.0f}",
                    f"{sum(is_sound(reply, graph, edges) for reply in replies)}/{len(replies)}",
                    str(sum(each.error is not None for each in results)),
                ]


def recording(method: Method, replies: list[Mapping[str, Any]]) -> Method:
    def ask(question: str) -> Mapping[str, Any]:
        replies.append(method(question))
        return replies[-1]

    return ask


def is_sound(reply: Mapping[str, Any], graph: Graph, edges: set[tuple[str, ...]]) -> bool:
    replays = not reply["program"] or gw.run(graph, reply["program"])["answer"] == reply["answer"]
    return replays and edges.issuperset(map(tuple, reply["evidence"]))


if __name__ == "__main__":
    main()
