"""Scores question answering against known answers."""

from __future__ import annotations

import random
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median
from typing import Any

from graphwright.agents.baselines.grader import grade
from graphwright.agents.budget import FAILURES
from graphwright.agents.counselor.state import SURE
from graphwright.agents.models.base import Model
from graphwright.api.conversations import History
from graphwright.evaluation.ask_methods import Method
from graphwright.evaluation.ask_metrics import MEASURES, Estimate, estimate, measure
from graphwright.evaluation.metrics import calibration_error
from graphwright.graph_tools.io.questions import Asked
from graphwright.graph_tools.io.questions import read_gold as read_gold
from graphwright.graph_tools.progress import log
from graphwright.graph_tools.query.grading import is_exact, rows_in, same_rows
from graphwright.graph_tools.query.results import row_text

VERSION = 1
THRESHOLDS = (0.0, 0.5, 0.7, SURE)
# A crash, a spent budget or a loop is no judgement that the question has no answer.
_DECLINED = ("no_such_entity", "several_entities", "cannot_express", "not_understood", "rejected")


@dataclass(frozen=True)
class Scored:
    qid: str | int
    question: str
    gold: str | list[str] | None
    """None if the question is unanswerable."""
    status: str
    reason: str | None
    answer: list[str]
    program: str | None
    confidence: float | None
    scores: dict[str, float]
    calls: int
    tokens: int
    seconds: float
    cpu_seconds: float
    error: str | None
    standalone: str | None = None
    guess: list[str] | None = None
    """The items of the best guess, where that was offered in place of an answer."""
    guess_is_right: bool = False
    unused: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Counts:
    """Every question is right, wrong, declined or failed. To answer an unanswerable one is wrong."""

    right: int
    wrong: int
    declined: int
    failed: int
    """It ended in an error, a spent budget or a loop."""
    guesses: int
    """Among the declined, those with a best guess."""
    right_guesses: int


@dataclass(frozen=True)
class Coverage:
    """The share of answerable questions that are answered with at least this confidence."""

    confidence: float
    share: float
    exact: Estimate | None


@dataclass(frozen=True)
class AskRow:
    method: str
    scores: dict[str, Estimate]
    """MEASURES and `grade` over the answerable questions, and `declined` over the others."""
    coverage: list[Coverage]
    calibration_error: float | None
    mean_calls: float
    mean_tokens: float
    median_seconds: float
    median_cpu_seconds: float
    errors: int
    counts: Counts


def sample(questions: Sequence[Asked], size: int | None, seed: int = 0) -> list[Asked]:
    """In the file's order. With one seed, a larger sample holds every smaller one.

    The questions that a chosen follow-up follows are added.
    """
    chosen = set(random.Random(seed).sample(range(len(questions)), len(questions))[:size])
    needed: set[str] = set()
    for at, asked in reversed(list(enumerate(questions))):
        if at in chosen or str(asked.qid) in needed:
            chosen.add(at)
            needed = needed - {str(asked.qid)} | ({str(asked.after)} if asked.after is not None else set())
    return [questions[at] for at in sorted(chosen)]


def score(
    method: Method, asked: Asked, grader: Model | None = None, history: History | None = None
) -> Scored:
    wall, cpu = time.perf_counter(), time.process_time()
    reply = method(asked.question, history or [])
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    answered, usage = reply["status"] == "answered", reply["usage"]
    error = reply["text"] if reply["status"] == "error" else None
    gold = asked.answer if asked.rows is None else [row_text(row) for row in asked.rows]
    if gold is None:
        scores = {"declined": float(reply["reason"] in _DECLINED)}
    else:
        scores = measure(reply["answer"], gold) if answered else dict.fromkeys(MEASURES, 0.0)
        if answered and asked.rows is not None:
            exact = same_rows(rows_in(reply), asked.rows, asked.ordered)
            scores = dict.fromkeys(MEASURES, 1.0) if exact else scores | {"exact": 0.0}
        if grader is not None:
            try:
                scores["grade"] = float(answered and grade(grader, asked.question, reply["answer"], gold))
            except FAILURES as failure:
                error = f"The grader failed. {failure}"
    reading = reply.get("reading")
    return Scored(
        qid=asked.qid,
        question=asked.question,
        gold=gold,
        status=reply["status"],
        reason=reply["reason"],
        answer=reply["answer"],
        program=reply.get("program"),
        confidence=reply["confidence"],
        scores=scores,
        calls=usage["calls"],
        tokens=usage["input_tokens"] + usage["output_tokens"],
        seconds=wall,
        cpu_seconds=cpu,
        error=error,
        standalone=reply.get("standalone"),
        guess=reading["answer"] if reading else None,
        guess_is_right=bool(reading and _is_right(reading, asked)),
        unused=reply.get("unused", []),
    )


def _is_right(reading: Mapping[str, Any], asked: Asked) -> bool:
    if asked.rows is not None:
        return same_rows(reading["rows"], asked.rows, asked.ordered)
    return asked.answer is not None and is_exact(reading["answer"], asked.answer)


def _counted(results: Sequence[Scored]) -> Counts:
    answered = [each for each in results if each.status == "answered"]
    right = sum(each.scores.get("exact") == 1 for each in answered)
    declined = sum(each.reason in _DECLINED for each in results)
    return Counts(
        right=right,
        wrong=len(answered) - right,
        declined=declined,
        failed=len(results) - len(answered) - declined,
        guesses=sum(each.guess is not None for each in results),
        right_guesses=sum(each.guess_is_right for each in results),
    )


def summarise(method: str, results: Sequence[Scored]) -> AskRow:
    scores = {
        name: found
        for name in (*MEASURES, "grade", "declined")
        if (found := estimate([each.scores[name] for each in results if name in each.scores]))
    }
    answerable = [each for each in results if each.gold is not None]
    stated = [
        (each.confidence, bool(each.scores["exact"]))
        for each in answerable
        if each.status == "answered" and each.confidence is not None
    ]
    coverage = []
    if any(each.confidence is not None for each in answerable):
        for least in THRESHOLDS:
            kept = [right for confidence, right in stated if confidence >= least]
            coverage.append(Coverage(least, len(kept) / len(answerable), estimate(kept)))
    if errors := [each for each in results if each.error]:
        log.warning(f"{method}: {len(errors):,} failed. The first, {errors[0].qid}: {errors[0].error}")
    return AskRow(
        method,
        scores,
        coverage,
        calibration_error(*zip(*stated, strict=True)) if stated else None,
        fmean(each.calls for each in results),
        fmean(each.tokens for each in results),
        median(each.seconds for each in results),
        median(each.cpu_seconds for each in results),
        len(errors),
        _counted(results),
    )
