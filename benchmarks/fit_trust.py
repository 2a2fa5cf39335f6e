"""Fits how far the ranker's best reading can be trusted, on solved questions and Spider's `tune` part."""

from __future__ import annotations

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from fitting import Observation, fit, held_out, reliability
from people import Group, from_suites, gives, lines_of, spider
from suites import ROOT

import graphwright as gw
from graphwright.graph_tools.ranker.ranking import Ranker

WEIGHTS = ROOT / "graph_tools" / "ranker" / "trust.json"
PULL = 1.0


def observe(group: Group) -> Iterator[Observation]:
    graph = gw.load(group.graph)
    ranker = Ranker(graph)
    for question in group.questions:
        ranking = ranker.rank(question["question"])
        if ranking.candidates and ranking.candidates[0].probability >= ranking.refusal:
            result = gw.run(graph, ranking.candidates[0].program.text)
            yield Observation(str(group.graph), ranking.signs, gives(result, question))


def groups_in(data: Path) -> list[Group]:
    solved = [*from_suites(data, "solved", 100), *from_suites(data, "unanswerable-solved")]
    return [*spider(data, lines_of(data / "spider" / "tune.jsonl"), 40), *solved]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public benchmark data")
    pairs = [(group.family, each) for group in groups_in(parser.parse_args().data) for each in observe(group)]
    seen, families = [each for _, each in pairs], defaultdict(list)
    WEIGHTS.write_text(json.dumps(fit(seen, PULL), indent=1) + "\n")
    for (family, each), probability in zip(pairs, held_out(seen, PULL), strict=True):
        families[family].append((probability, each.right))
    for family, outcomes in families.items():
        print(f"{family}, held out: {reliability(outcomes)}")


if __name__ == "__main__":
    main()
