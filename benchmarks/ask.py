"""Question answering on each set, beside the ranker alone and beside one SQL query with none of the roles.

"Right with guesses" also counts the declined questions whose best guess is right.
"Sound" counts the replies whose evidence is in the graph and whose program replays to the same answer.
"""

from __future__ import annotations

import argparse
import json
import resource
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from fitting import reliability
from people import (
    Group,
    Row,
    analysts,
    gives,
    is_answerable,
    is_right,
    lines_of,
    near_misses,
    networks,
    real_networks,
    sampled,
    spider,
)
from suites import suites

import graphwright as gw
from graphwright.api.settings import ModelSettings
from graphwright.cli.eval_ask import percent
from graphwright.cli.options import at_least
from graphwright.evaluation.ask_methods import NO_MODEL, Method, method_called
from graphwright.evaluation.ask_metrics import estimate
from graphwright.graph_tools.graph.store import Graph

METHODS = ("counselor", "ranker", "one-query")
HEADER = (
    *("Set", "Method", "Questions", "Right", "Wrong", "Declined", "Right if answered (95%)"),
    *("Right with guesses", "Right at 0.9", "Unanswerable answered"),
    *("Median calls", "Median tokens", "Median s", "Sound", "Errors"),
)


def sets_in(data: Path | None, part: str) -> dict[str, list[Group]]:
    found: dict[str, list[Group]] = defaultdict(list)
    for suite in suites(data):
        for name, kind in ((suite.name, ""), ("own", ""), ("unanswerable", "unanswerable-")):
            if suite.is_own or name == suite.name:
                solved = f"{suite.prefix}solved.jsonl"
                found[name].append(Group(name, suite.graph, suite.questions(kind + part), solved))
    found |= {"networks": list(networks("check")), "networks-tune": list(networks("tune"))}
    if data:
        for name in ("check-150", "check"):
            found[name] = list(spider(data, lines_of(data / "spider" / f"{name}.jsonl")))
        for part in ("check", "tune"):
            found[f"near-misses-{part}"] = list(near_misses(data, part))
        found["tune"] = list(spider(data, lines_of(data / "spider" / "tune.jsonl")))
        found["graphs"] = list(real_networks(data))
        found |= {group.family: [group] for group in analysts(data)}
        found["northwind-tables"] = [replace(found["northwind"][0], graph=data / "northwind" / "tables")]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public benchmark data")
    parser.add_argument("--only", nargs="+", default=["own", "unanswerable"], help="names of sets")
    parser.add_argument("--model", default="none")
    parser.add_argument("--methods", nargs="+", choices=METHODS, help="default: all that the model allows")
    parser.add_argument("--mode", choices=("auto", "paper"), default="auto")
    parser.add_argument("--min-confidence", type=float)
    parser.add_argument("--sample", type=at_least(1), help="a seeded sample of this many from each set")
    parser.add_argument("--graphs", type=at_least(1), help="only this many of a set's graphs, evenly spread")
    parser.add_argument("--teach", action="store_true", help="first teach each graph its solved questions")
    parser.add_argument("--part", choices=("test", "solved"), default="test", help="the questions to score")
    parser.add_argument(
        "--cache", action="store_true", help="keep the model's replies; times then mean nothing"
    )
    parser.add_argument("--concurrency", type=at_least(1), default=1, help="questions at once")
    parser.add_argument("--out", type=Path, help="add each question's result to this JSON Lines file")
    arguments = parser.parse_args()
    found = sets_in(arguments.data, arguments.part)
    if unknown := set(arguments.only) - set(found):
        parser.error(f"there is no set {min(unknown)}; choose from {', '.join(found)}, or give --data")
    if arguments.part == "solved":
        print("These questions were tuned on, and are the ones taught: the figures only check the wiring.\n")
    print("|", " | ".join(HEADER), "|\n" + "|---" * len(HEADER) + "|")
    notes = []
    for name in arguments.only:
        groups = found[name][:: max(1, len(found[name]) // (arguments.graphs or len(found[name])))][
            : arguments.graphs
        ]
        results = [each for g in sampled(groups, arguments.sample) for each in results_on(g, arguments)]
        for method in dict.fromkeys(result["method"] for result in results):
            own = [result for result in results if result["method"] == method]
            print("|", " | ".join([name, method, *cells(own)]), "|", flush=True)
            if stated := [
                (r["confidence"], r["right"]) for r in own if r["status"] == "answered" and r["confidence"]
            ]:
                notes.append(f"{name}, {method}, right by confidence: {reliability(stated)}")
    print(
        "",
        *notes,
        f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB",
        sep="\n",
    )


def results_on(group: Group, arguments: argparse.Namespace) -> Iterator[Row]:
    graph = gw.load(group.graph)
    edges = set(map(tuple, graph.triples(np.arange(graph.edge_count))))
    with tempfile.TemporaryDirectory() as memory:
        if arguments.teach and group.solved:
            gw.teach(graph, group.solved, memory=memory)
        settings = ModelSettings(arguments.model, arguments.mode, memory, cache=arguments.cache)
        settings = replace(settings, min_confidence=arguments.min_confidence)
        for name in arguments.methods or (["ranker"] if arguments.model == "none" else METHODS):
            method = method_called(NO_MODEL if name == "ranker" else name, graph, settings)
            with ThreadPoolExecutor(arguments.concurrency) as pool:
                for each in pool.map(partial(scored, method, graph, edges), group.questions):
                    result = {"method": name, "graph": group.graph.name} | each
                    if arguments.out:
                        with arguments.out.open("a", encoding="utf-8") as out:
                            print(json.dumps(result), file=out)
                    yield result


def scored(method: Method, graph: Graph, edges: set[tuple[str, ...]], question: Row) -> Row:
    started = time.perf_counter()
    reply = method(question["question"], [])
    seconds = time.perf_counter() - started
    fields = ("status", "text", "program", "confidence", "unused", "assumptions", "usage", "steps")
    kept, guess = {field: reply.get(field) for field in fields}, reply.get("reading")
    marks = {"answerable": is_answerable(question), "right": is_right(reply, question)}
    marks["guessed"] = bool(guess and guess["program"]) and gives(gw.run(graph, guess["program"]), question)
    kept["guess"] = guess and {field: guess[field] for field in ("program", "confidence")}
    return {
        "question": question["question"],
        **kept,
        **marks,
        "seconds": seconds,
        "sound": is_sound(reply, graph, edges),
    }


def is_sound(reply: Mapping[str, Any], graph: Graph, edges: set[tuple[str, ...]]) -> bool:
    if not reply.get("program"):
        return reply["status"] != "answered"
    replays = gw.run(graph, reply["program"])["answer"] == reply["answer"]
    return replays and edges.issuperset(map(tuple, reply["evidence"]))


def cells(results: list[Row]) -> list[str]:
    impossible = [result for result in results if not result["answerable"]]
    answered = [result for result in results if result["status"] == "answered"]
    sure = [result for result in answered if (result["confidence"] or 0) >= 0.9]
    right = sum(result["right"] for result in answered)
    return [
        *map(str, (len(results), right, len(answered) - right, len(results) - len(answered))),
        percent(estimate([result["right"] for result in answered])),
        str(right + sum(result["guessed"] for result in results)),
        f"{sum(result['right'] for result in sure)}/{len(sure)}",
        f"{sum(not result['right'] for result in impossible)}/{len(impossible)}",
        f"{median(result['usage']['calls'] for result in results):g}",
        f"{median(r['usage']['input_tokens'] + r['usage']['output_tokens'] for r in results):,.0f}",
        f"{median(result['seconds'] for result in results):.2f}",
        f"{sum(result['sound'] for result in results)}/{len(results)}",
        str(sum(result["status"] == "error" for result in results)),
    ]


if __name__ == "__main__":
    main()
