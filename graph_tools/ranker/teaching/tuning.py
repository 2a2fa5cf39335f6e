"""Adjusts the ranker's weights to a graph, on solved questions that were held out from its lessons.

Maximising their likelihood also calibrates the confidence.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from graphwright.graph_tools.progress import progress
from graphwright.graph_tools.query.grading import is_exact
from graphwright.graph_tools.query.results import answer_of
from graphwright.graph_tools.ranker.features import Features, refusal_features
from graphwright.graph_tools.ranker.teaching.explaining import SolvedQuestion
from graphwright.graph_tools.ranker.teaching.taught import TaughtRanker

FEWEST = 10
_MOST = 600
_FOLDS = 5
_PULL = 0.6


@dataclass(frozen=True)
class Tuning:
    shifts: dict[str, float]
    held_out: int
    right: int
    """Before the adjustment, so it is a fair estimate for new questions of the same kinds."""


def folds(
    ranker: TaughtRanker, examples: Sequence[SolvedQuestion]
) -> Iterator[tuple[TaughtRanker, Sequence[SolvedQuestion]]]:
    """Each part of the examples, with a ranker that has not been taught that part."""
    for fold in range(_FOLDS):
        held = examples[:_MOST][fold::_FOLDS]
        hidden = {ranker.glossary.spelled_out(example.question) for example in held}
        lessons = [lesson for lesson in ranker.lessons if lesson.question not in hidden]
        yield TaughtRanker(ranker.base, lessons, ranker.glossary), held


def tune(ranker: TaughtRanker, examples: Sequence[SolvedQuestion]) -> Tuning:
    cases: list[tuple[list[Features], list[bool]]] = []
    for taught, held in progress(folds(ranker, examples), "Calibrating", _FOLDS):
        for example in held:
            question = taught.analyse(example.question)
            found = taught.candidates(question)
            right = [is_exact(answer_of(ranker.base.graph, item.result), example.answer) for item in found]
            cases.append(
                ([*(item.features for item in found), refusal_features(question)], [*right, not any(right)])
            )
    names = sorted({name for options, _ in cases for option in options for name in option})
    table = np.array(
        [[option.get(name, 0.0) for name in names] for options, _ in cases for option in options]
    )
    good, sizes = np.concatenate([right for _, right in cases]), np.array([len(right) for _, right in cases])
    start, starts = table @ [ranker.weights.get(name, 0.0) for name in names], np.cumsum(sizes) - sizes

    def totals(scores: np.ndarray) -> tuple[float, np.ndarray]:
        total = np.logaddexp.reduceat(scores, starts)
        return total.sum(), np.exp(scores - np.repeat(total, sizes))

    def loss(shifts: np.ndarray) -> tuple[float, np.ndarray]:
        scores = start + table @ shifts
        (total, every), (wanted, right) = totals(scores), totals(np.where(good, scores, -np.inf))
        return total - wanted + _PULL * shifts @ shifts, table.T @ (every - right) + 2 * _PULL * shifts

    from scipy.optimize import minimize

    # Solved questions all have answers, so they must not be allowed to teach that declining is never right.
    declines = {name for options, _ in cases for name in options[-1]}
    bounds = [(0, 0) if name in declines else (None, None) for name in names]
    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds).x
    firsts = [int(np.argmax(start[at : at + size])) for at, size in zip(starts, sizes, strict=True)]
    hits = sum(
        marks[first] and first < len(marks) - 1 for first, (_, marks) in zip(firsts, cases, strict=True)
    )
    shifts = {
        name: round(float(shift), 3) for name, shift in zip(names, best, strict=True) if abs(shift) > 0.005
    }
    return Tuning(shifts, len(cases), hits)
