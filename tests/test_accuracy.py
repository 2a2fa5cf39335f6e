"""A floor under the accuracy with no model, on some of the benchmark graphs."""

import json
from pathlib import Path

import pytest

import graphwright as gw
from graphwright.graph_tools.query.grading import is_exact

GRAPHS = Path(__file__).parents[1] / "benchmarks" / "graphs"


@pytest.mark.parametrize(
    ("name", "least_right", "most_wrong"),
    [("campus", 14, 3), ("films", 35, 8), ("freight", 15, 3), ("software", 42, 3)],
)
def test_the_ranker_answers_benchmark_questions(name, least_right, most_wrong):
    source = next(path for path in (GRAPHS / name / "triples.tsv", GRAPHS / name) if path.exists())
    counselor = gw.graph_counselor(source, "none", memory=False)
    questions = map(json.loads, (GRAPHS / name / "test.jsonl").read_text(encoding="utf-8").splitlines())
    results = [(counselor.invoke({"question": q["question"]}), q["answer"]) for q in questions]
    marks = [is_exact(result["answer"], gold) for result, gold in results if result["status"] == "answered"]
    assert marks.count(True) >= least_right and marks.count(False) <= most_wrong
