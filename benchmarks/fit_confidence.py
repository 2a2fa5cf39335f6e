"""Fits the confidence in a model's query, and in the ranker's reading where the two differ.

It learns from Spider's `tune` part and from solved questions. Replies are cached, so a refit is quick.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from fitting import Observation, fit, held_out, reliability
from people import Group, Row, from_suites, gives, lines_of, networks, sampled, spider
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

_BAD = (
    "echo hollow missing unused_value unused_number invented reads_nothing empty_column opposing_confidence "
    "attempts_differ disputed misfit cut_tie misplaced never_true no_key"
)
_DOUBTFUL = """changes guesses joins parts groups second_attempt repeated_rows rows widest_gap
alien_noun alien_asked
alien_word alien_share unasked_column ranker_lacks_name ranker_lacks_subject untyped"""
_UNLIKE_A_WALK = """hollow opposing_confidence turned unnamed_one_way one_step of_whole unused_attribute
alien_asked ranker_lacks_name ranker_lacks_subject"""
_AGREEMENT = {"agrees": 0.5, "agrees_tellingly": 1.0, "agrees_with_another": 0.5, "agreeing_confidence": 0.5}
_SHARED = dict.fromkeys(_BAD.split(), -1.0) | dict.fromkeys(_DOUBTFUL.split(), -0.2) | _AGREEMENT
PRIORS = {
    "small": _SHARED
    | {
        "bias": 3.0,
        "hesitation": -1.0,
        "mean_hesitation": -0.2,
        "worst_hesitation": -0.2,
        "ranker_refusal": 0.0,
    },
    "capable": {name: weight / 4 if weight < 0 else weight for name, weight in _SHARED.items()}
    | {"bias": 2.0},
    "walk": dict.fromkeys(_UNLIKE_A_WALK.split(), -1.0) | _AGREEMENT | {"bias": 2.0},
    "ranker": {"bias": 0.0, "confidence": 1.0, "rival": -2.0},
}
"""Set by reasoning. The data may say how much a sign matters, but not that a fault is a virtue."""

Run = tuple[Row, dict[str, Any], CounselorContext]


def groups_in(data: Path, small: bool) -> list[Group]:
    people = list(spider(data, lines_of(data / "spider" / "tune.jsonl")))
    solved, impossible = list(from_suites(data, "solved", 50)), list(from_suites(data, "unanswerable-solved"))
    if not small:
        return [*sampled(people, 60), *sampled(solved, 15)]
    # Several questions on each of fewer graphs, since the model must first read each schema.
    return [*sampled(people[::6], 170), *sampled(solved[::4], 200), *sampled(impossible[::4], 45)]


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


def refit(done: list[Run], small: bool) -> None:
    """The ranker's part comes second, since the query's confidence is one of its signs."""
    for head, part in [("small", "query"), ("ranker", "ranker")] if small else [("capable", "query")]:
        seen = [each for run in done for kind, each in observe(run) if kind == part]
        confidence.fitted()[head] = fit(seen, PULL, PRIORS[head])
        outcomes = zip(held_out(seen, PULL, PRIORS[head]), (each.right for each in seen), strict=True)
        print(f"{head}, held out: {reliability(list(outcomes))}")
    WEIGHTS.write_text(json.dumps(confidence.fitted(), indent=1) + "\n")


def walks(group: Group, model: str) -> Iterator[Observation]:
    """Only the planner is asked, since queries take far longer."""
    context = gw.graph_counselor(group.graph, model, memory=False, cache=True).context
    for question in group.questions:
        budget, text = Budget(Limits(), Usage(), 0), question["question"]
        state = prepare(text, [], context) | {"standalone": text}
        state["mutual"] = mutual_relations(context, budget)
        if not is_sure(state) and (walk := pick_walk(state, context, budget)):
            attempt = run_walk(walk, state, context)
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
    small = arguments.model.startswith("local")
    with ThreadPoolExecutor(arguments.concurrency) as pool:
        lists = pool.map(lambda group: list(runs(group, arguments.model)), groups_in(arguments.data, small))
        refit([run for each in lists for run in each], small)


if __name__ == "__main__":
    main()
