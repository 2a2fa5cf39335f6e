"""Answers a file's questions so that each follow-up comes after the question that it follows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from graphwright.graph_tools.io.questions import Asked

History = list[dict[str, Any]]
Result = TypeVar("Result", bound=Mapping[str, Any])


def in_waves(
    questions: Sequence[Asked],
    answer_all: Callable[[list[tuple[Asked, History]]], Iterable[Result]],
) -> Iterable[Result]:
    """The results in the questions' order. Without follow-ups there is one wave, and nothing is held back."""
    parents: list[int | None] = []
    depths: list[int] = []
    places: dict[str, int] = {}
    for at, asked in enumerate(questions):
        parents.append(parent := None if asked.after is None else places[str(asked.after)])
        depths.append(0 if parent is None else depths[parent] + 1)
        places[str(asked.qid)] = at
    if not any(depths):
        return answer_all([(asked, []) for asked in questions])
    results: dict[int, Result] = {}
    histories: dict[int | None, History] = {None: []}
    for depth in range(max(depths) + 1):
        wave = [at for at, own in enumerate(depths) if own == depth]
        for at, result in zip(
            wave, answer_all([(questions[n], histories[parents[n]]) for n in wave]), strict=True
        ):
            turn = {field: result.get(field) for field in ("question", "standalone", "program")}
            turn |= {"answer": result["answer"]} if result.get("citations") else {}
            results[at], histories[at] = result, [*histories[parents[at]][-2:], turn]
    return [results[at] for at in range(len(questions))]
