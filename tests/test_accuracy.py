"""A floor under the accuracy with no model, on some of the benchmark graphs."""

import json
from pathlib import Path

import pytest

import graphwright as gw
from graphwright.graph_tools.query.grading import is_exact

GRAPHS = Path(__file__).parents[1] / "benchmarks" / "graphs"


@pytest.mark.parametrize(
    ("name", "right", "wrong", "with_guesses"),
    [("campus", 9, 1, 14), ("films", 13, 1, 35), ("freight", 11, 1, 15), ("software", 32, 1, 42)],
)
def test_the_ranker_answers_benchmark_questions(name, right, wrong, with_guesses):
    source = next(path for path in (GRAPHS / name / "triples.tsv", GRAPHS / name) if path.exists())
    counselor = gw.graph_counselor(source, "none", memory=False)
    questions = map(json.loads, (GRAPHS / name / "test.jsonl").read_text(encoding="utf-8").splitlines())
    results = [(counselor.invoke({"question": q["question"]}), q["answer"]) for q in questions]
    given = [is_exact(result["answer"], gold) for result, gold in results if result["status"] == "answered"]
    guessed = [is_exact(result["reading"]["answer"], gold) for result, gold in results if result["reading"]]
    assert given.count(True) >= right and given.count(False) <= wrong
    assert given.count(True) + guessed.count(True) >= with_guesses
