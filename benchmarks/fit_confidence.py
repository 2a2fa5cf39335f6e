"""Fits the confidence in a model's query, and in the ranker's reading where the two differ.

It learns from Spider's `tune` part and its near misses. Replies are cached, so a refit is quick.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from fitting import Observation, fit, held_out, reliability
from people import Group, Row, gives, lines_of, near_misses, networks, sampled, spider
from suites import ROOT

import graphwright as gw
from graphwright.agents.budget import Budget, Limits
from graphwright.agents.counselor import confidence
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.query_state import queries_tried
from graphwright.agents.counselor.small.executor import run_walk
from graphwright.agents.counselor.small.mutual import mutual_relations
from graphwright.agents.counselor.small.state import is_sure, prepare
from graphwright.agents.counselor.small.walking import pick_walk
from graphwright.agents.models.base import Usage

WEIGHTS = ROOT / "agents" / "counselor" / "confidence.json"
PULL = 0.5

_SMALL_PULL = 3.0
"""The query's weights start from the current ones, and a few hundred questions should move them little."""

PRIORS = {
    "walk": {
        "bias": 1.8,
        "whole": 0.8,
        "uses_more_words": 0.6,
        **{"agrees": 0.3, "agrees_tellingly": 0.5, "agrees_with_another": 0.3},
        **{"chosen": -0.4, "chosen_of_whole": -0.8, "either_way": -1.5, "turned": -1.5, "one_step": -0.3},
        **{"unnamed_one_way": -1.2, "any_relation": -0.5, "hesitation": -0.8, "hollow": -1.5},
        **{"unused_value": -1.2, "unused_number": -1.2, "alien_asked": -0.3, "opposing_confidence": -1.0},
        **{"another_walk": -1.5, "table": -1.0, "lacking": -1.0},
        **{"ranker_lacks_name": -1.5, "ranker_lacks_subject": -0.3},
    },
    "ranker": {"bias": 0.0, "confidence": 1.0, "rival": -2.0},
}
"""Set by reasoning. The data may say how much a sign matters, but not that a fault is a virtue."""

Run = tuple[Row, dict[str, Any], CounselorContext]


def groups_in(data: Path) -> Iterator[Group]:
    """Several questions on each of few graphs, since the model must first read each schema."""
    people = {group.graph: group for group in spider(data, lines_of(data / "spider" / "tune.jsonl"))}
    for misses in near_misses(data, "tune"):
        yield from (*sampled([people[misses.graph]], 20), *sampled([misses], 6))


def runs(group: Group, model: str) -> Iterator[Run]:
    counselor = gw.graph_counselor(group.graph, model, memory=False, cache=True)
    for question in group.questions:
        state = counselor.invoke(
            {"question": question["question"]}, output_keys=counselor.stream_channels_list
        )
        yield question, state, counselor.context


def observe(run: Run) -> Iterator[tuple[str, Observation]]:
    question, state, context = run
    graph, ran = context.graph, [attempt for attempt in queries_tried(state) if attempt["program"]]
    for attempt in ran:
        right = gives(gw.run(graph, attempt["program"]), question)
        signs = confidence.attempt_signs(attempt, state, context)
        yield "query", Observation(str(graph.name), signs, right, 1 / len(ran))
    if state["attempts"] and state["candidates"] and not state["obstacle"]:
        sure, program = max(
            [(confidence.of_attempt(attempt, state, context), attempt["program"]) for attempt in ran],
            default=(0.0, ""),
        )
        candidate = state["candidates"][0]
        if not program or not confidence.agreement(program, candidate, context):
            right = gives(gw.run(graph, candidate), question)
            yield "ranker", Observation(str(graph.name), confidence.ranker_signs(sure, state), right)


def refit(done: list[Run]) -> None:
    """The ranker's part comes second, since the query's confidence is one of its signs."""
    heads = (
        ("small", "query", _SMALL_PULL, confidence.fitted()["small"]),
        ("ranker", "ranker", PULL, PRIORS["ranker"]),
    )
    for head, part, pull, prior in heads:
        seen = [each for run in done for kind, each in observe(run) if kind == part]
        confidence.fitted()[head] = fit(seen, pull, prior)
        outcomes = zip(held_out(seen, pull, prior), (each.right for each in seen), strict=True)
        print(f"{head}, held out: {reliability(list(outcomes))}")
    WEIGHTS.write_text(json.dumps(confidence.fitted(), indent=1) + "\n")


def walks(group: Group, model: str) -> Iterator[Observation]:
    """No query is written but one over a walk's table, since those take far longer."""
    context = gw.graph_counselor(group.graph, model, memory=False, cache=True).context
    for question in group.questions:
        budget, text = Budget(Limits(), Usage(), 0), question["question"]
        state = prepare(text, [], context) | {"standalone": text}
        state["mutual"] = mutual_relations(context, budget)
        if not is_sure(state) and (walk := pick_walk(state, context, budget)):
            attempt = run_walk(walk, state, context, budget)
            if attempt["program"]:
                right = gives(gw.run(context.graph, attempt["program"]), question)
                yield Observation(str(group.graph), confidence.attempt_signs(attempt, state, context), right)


def refit_walks(model: str) -> None:
    seen = [each for group in networks("tune") for each in walks(group, model)]
    confidence.fitted()["walk"] = fit(seen, PULL, PRIORS["walk"])
    outcomes = zip(held_out(seen, PULL, PRIORS["walk"]), (each.right for each in seen), strict=True)
    print(f"walk, held out: {reliability(list(outcomes))}")
    WEIGHTS.write_text(json.dumps(confidence.fitted(), indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public benchmark data")
    parser.add_argument("--model", default="local")
    parser.add_argument("--concurrency", type=int, default=1, help="graphs at once")
    parser.add_argument(
        "--walks", action="store_true", help="fit the confidence in a walk on a network instead"
    )
    arguments = parser.parse_args()
    if arguments.walks:
        refit_walks(arguments.model)
        return
    with ThreadPoolExecutor(arguments.concurrency) as pool:
        lists = pool.map(lambda group: list(runs(group, arguments.model)), groups_in(arguments.data))
        refit([run for each in lists for run in each])


if __name__ == "__main__":
    main()
