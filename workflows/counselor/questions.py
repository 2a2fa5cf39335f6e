"""Question files: JSON Lines with `qid`, `question` and, when solved, `answer`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.readers.decoding import read_utf8
from graphwright.graph_tools.values import spell
from graphwright.workflows.counselor.state import complaint_about


@dataclass(frozen=True)
class Asked:
    qid: str | int
    question: str
    answer: str | list[str] | None
    """A list, or GRBench's string of items joined by commas. None if it is not given."""
    program: str | None = None


def as_questions(source: str | Path | Iterable[Mapping[str, Any]], *, solved: bool = False) -> list[Asked]:
    if isinstance(source, str | Path):
        return read_questions(source, solved=solved)
    questions = []
    for number, row in enumerate(source, 1):
        try:
            questions.append(_asked(row, number, solved))
        except ValueError as error:
            raise InputError(f"Question {number}: {error}") from None
    return questions


def read_questions(path: str | Path, *, solved: bool = False) -> list[Asked]:
    """The whole file is checked first, so that a bad line is not met hours into a run."""
    questions = []
    for number, line in enumerate(read_utf8(Path(path))[0].decode().split("\n"), 1):
        if line.strip():
            try:
                questions.append(_asked(json.loads(line), number, solved))
            except json.JSONDecodeError as error:
                raise InputError(
                    f"{path}, line {number}, column {error.colno}: not JSON ({error.msg}). "
                    'Each line must be one object, such as {"qid": "1", "question": "..."}.'
                ) from None
            except (ValueError, RecursionError) as error:
                raise InputError(f"{path}, line {number}: {error}") from None
    if not questions:
        raise InputError(f"{path}: there are no questions in it.")
    return questions


def _asked(row: Any, number: int, solved: bool) -> Asked:
    fields = {key.strip().lower(): value for key, value in row.items()} if isinstance(row, Mapping) else {}
    if "question" not in fields:
        raise ValueError('expected an object with a "question".')
    if complaint := complaint_about(fields["question"]):
        raise ValueError(complaint)
    qid = fields.get("qid", fields.get("id"))
    if not isinstance(qid, str | int | None):
        raise ValueError('"qid" must be text or a whole number.')
    answer = fields.get("answer", fields.get("answers")) if solved else None
    program = fields.get("program") if solved and isinstance(fields.get("program"), str) else None
    if solved and fields.get("status", "answered") != "answered":
        raise ValueError("this is a run that gave no answer, and not a solved question.")
    if solved and answer is None and not program:
        raise ValueError('this question has no "answer". Give a list; [] means that the graph holds none.')
    if answer is not None and not isinstance(answer, str):
        items = answer if isinstance(answer, list) else [answer]
        if not all(isinstance(item, str | int | float) for item in items):
            raise ValueError('"answer" must be text, a number, or a list of those.')
        answer = [spell(item) for item in items]
    return Asked(str(number) if qid is None else qid, fields["question"].strip(), answer, program)
