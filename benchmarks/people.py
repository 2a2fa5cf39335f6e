"""The sets of questions whose gold answers are tables, and the rule by which each kind of gold is met."""

from __future__ import annotations

import json
import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from suites import ROOT, suites

from graphwright.graph_tools.query.grading import is_exact, rows_in, same_rows

Row = dict[str, Any]


@dataclass(frozen=True)
class Group:
    """Questions on one graph."""

    family: str
    graph: Path
    questions: list[Row]
    solved: str | None = None
    """The file of questions that may be taught first."""


def lines_of(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def spider(data: Path, rows: list[Row], each: int | None = None) -> Iterator[Group]:
    for name in dict.fromkeys(row["graph"] for row in rows):
        questions = [row for row in rows if row["graph"] == name][:each]
        yield Group("spider", data / "spider" / "graphs" / f"{name}.json", questions)


def near_misses(data: Path, part: str) -> Iterator[Group]:
    return spider(data, lines_of(ROOT / "benchmarks" / "near_misses" / f"{part}.jsonl"))


def real_networks(data: Path) -> Iterator[Group]:
    for folder in sorted((data / "graphs").iterdir()):
        yield Group("graphs", folder / "graph", lines_of(folder / "questions.jsonl"))


def analysts(data: Path) -> Iterator[Group]:
    for name in ("northwind", "sbom"):
        questions = [row for row in lines_of(data / name / "questions.jsonl") if not row.get("after")]
        yield Group(name, data / name / "graph", questions)


def networks(part: str) -> Iterator[Group]:
    folder = ROOT / "benchmarks" / "networks"
    rows = lines_of(folder / f"{part}.jsonl")
    for name in dict.fromkeys(row["graph"] for row in rows):
        yield Group("networks", folder / name, [row for row in rows if row["graph"] == name])


def from_suites(data: Path | None, part: str, each: int | None = None) -> Iterator[Group]:
    for suite in suites(data):
        family = "own" if suite.is_own else suite.name.split("-")[0]
        yield Group(family, suite.graph, suite.questions(part)[:each])


def sampled(groups: list[Group], size: int | None, seed: int = 0) -> list[Group]:
    """With one seed, a larger sample holds every smaller one."""
    places = [(g, q) for g, group in enumerate(groups) for q in range(len(group.questions))]
    kept = set(random.Random(seed).sample(places, len(places))[:size])
    cut = [
        replace(group, questions=[row for q, row in enumerate(group.questions) if (g, q) in kept])
        for g, group in enumerate(groups)
    ]
    return [group for group in cut if group.questions]


def is_answerable(question: Row) -> bool:
    return question.get("rows") is not None or "answer" in question


def gives(result: Mapping[str, Any], question: Row) -> bool:
    """Whether a computed result is the gold one."""
    if question.get("rows") is not None:
        return same_rows(rows_in(result), question["rows"], bool(question.get("ordered")))
    return "answer" in question and is_exact(result["answer"], question["answer"])


def is_right(reply: Mapping[str, Any], question: Row) -> bool:
    if not is_answerable(question):
        return reply["status"] in ("not_found", "ambiguous", "gave_up")
    return reply["status"] == "answered" and gives(reply, question)
