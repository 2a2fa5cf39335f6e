"""Fits the confidence in the ranker's best reading, on solved questions and Spider's `tune` part.

A reading that leaves out a name, a number or an operation is a guess anyway, so it is not learned from.
"""

from __future__ import annotations

import argparse
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from fitting import Observation, fit, held_out, reliability
from people import Group, Row, from_suites, gives, lines_of, networks, spider
from suites import ROOT

import graphwright as gw
from graphwright.agents.counselor.words import held_against

WEIGHTS = ROOT / "graph_tools" / "ranker" / "confidence.json"
PULL = 3.0
_IF_VOUCHED = 0.3
"""The weight of a reading that is an answer only if something vouches for a word."""
_FOR_EACH = (
    "How many {} does each {} have?",
    "How many {} are there for each {}?",
    "Count the {} of each {}.",
    "How many {} has each {} got?",
    "What is the number of {} per {}?",
)


def observe(group: Group) -> Iterator[Observation]:
    context = gw.graph_counselor(group.graph, "none", memory=False).context
    for question in group.questions:
        ranking = context.experience.rank(question["question"])
        if ranking.candidates and ranking.candidates[0].probability >= ranking.refusal:
            program = ranking.candidates[0].program.versioned
            loose = held_against(question["question"], program, context, by_model=False).loose
            if all(word.is_word for word in loose):
                right = is_met(gw.run(context.graph, program), question)
                yield Observation(str(group.graph), ranking.signs, right, _IF_VOUCHED if loose else 1)


def is_met(result: dict, question: Row) -> bool:
    """Spider leaves out the owners whose count is 0. To list them too is no fault."""
    if gives(result, question) or not result["table"]:
        return gives(result, question)
    rows = [row for row in result["table"]["rows"] if row[-1] != 0]
    return gives(result | {"table": result["table"] | {"rows": rows}}, question)


def counts_for_each(path: Path) -> Group:
    """The solved sets have no such question, so some are made up."""
    graph, questions = gw.load(path), []
    pairs = Counter(frozenset((r.source, r.target)) for r in graph.schema.relations)
    lone = [
        r
        for r in graph.schema.relations
        if r.source != r.target and pairs[frozenset((r.source, r.target))] == 1
    ]
    for relation, wording in zip(lone, _FOR_EACH, strict=False):
        query = (
            "SELECT any_value(n.name), count(DISTINCT e.source) FROM nodes n LEFT JOIN (SELECT e.* "
            "FROM edges e "
            f"JOIN nodes s ON s.id = e.source WHERE s.type = '{relation.source}') e ON e.target = n.id "
            f"WHERE n.type = '{relation.target}' GROUP BY n.id"
        )
        things = re.sub(r"(?<=[^aeiou])ys$", "ies", f"{relation.source}s")
        question = wording.format(things, relation.target).replace("_", " ")
        questions.append({"question": question, "rows": gw.sql(graph, query)["table"]["rows"]})
    return Group("own", path, questions)


def groups_in(data: Path) -> list[Group]:
    solved = [*from_suites(data, "solved", 60), *from_suites(data, "unanswerable-solved")]
    made = [counts_for_each(group.graph) for group in from_suites(None, "solved")]
    return [*made, *spider(data, lines_of(data / "spider" / "tune.jsonl"), 30), *solved, *networks("tune")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public benchmark data")
    pairs = [(group.family, each) for group in groups_in(parser.parse_args().data) for each in observe(group)]
    seen, families = [each for _, each in pairs], defaultdict(list)
    WEIGHTS.write_text(json.dumps(fit(seen, PULL), indent=1) + "\n")
    for (family, each), probability in zip(pairs, held_out(seen, PULL), strict=True):
        families[family] += [(probability, each.right)] * (each.weight == 1)
    for family, outcomes in families.items():
        print(f"{family}, held out: {reliability(outcomes)}")


if __name__ == "__main__":
    main()
