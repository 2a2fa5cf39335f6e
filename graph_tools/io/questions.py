"""Question files: JSON Lines, a JSON array or a table, with `qid`, `question` and, when solved, `answer`."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.values import spell
from graphwright.graph_tools.io.contents import find_name
from graphwright.graph_tools.io.decoding import read_text, text_head
from graphwright.graph_tools.io.files import suffix_of
from graphwright.graph_tools.io.json_text import as_rows, read_json
from graphwright.graph_tools.io.tables import read_table, table_format

MAX_QUESTION = 2000

_EXPECTED = [("question",)]


@dataclass(frozen=True)
class Asked:
    qid: str | int
    question: str
    answer: str | list[str] | None
    """A list, or GRBench's string of items joined by commas. None if it is not given."""
    program: str | None = None
    rows: list[list[Any]] | None = None
    """A table as the answer, with `ordered` if the order of its rows counts."""
    ordered: bool = False
    after: str | int | None = None
    """The qid of the question that it follows."""
    unanswerable: bool = False

    @property
    def has_gold(self) -> bool:
        return self.answer is not None or self.rows is not None


def complaint_about(question: object) -> str | None:
    if not isinstance(question, str) or not question.strip():
        return "The question is empty, or is not text."
    if len(question) > MAX_QUESTION:
        return f"The question has {len(question):,} characters, and the limit is {MAX_QUESTION:,}."
    return None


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
    return _read(path, partial(_asked, solved=solved))


def read_gold(path: str | Path) -> list[Asked]:
    """For scoring. With no `answer` or `rows`, or with `"unanswerable": true`, the answer is None."""
    return _read(path, _gold)


def _read(path: str | Path, understand: Callable[[Any, int], Asked]) -> list[Asked]:
    questions, seen = [], set[str]()
    for number, place, row in _rows(Path(path)):
        try:
            questions.append(asked := understand(row, number))
            if asked.after is not None and str(asked.after) not in seen:
                raise ValueError(f'"after" is {asked.after!r}, but no earlier question has that qid.')
            seen.add(str(asked.qid))
        except ValueError as error:
            raise InputError(f"{place()}: {error}") from None
    if not questions:
        raise InputError(f"{path}: there are no questions in it.")
    return questions


def _rows(path: Path) -> Iterator[tuple[int, Callable[[], str], Any]]:
    """Each row, with the number that is its default qid and a way to say where it is."""
    kind = table_format(path)
    if kind == "csv" and suffix_of(path) not in (".csv", ".tsv"):
        start = text_head(path).lstrip()
        kind = "json" if start[:1] in b"{[" else kind
        if kind == "csv" and not re.search(rb"(?im)(^|[\t,;|])\W*question\W*($|[\t,;|])", start):
            # A plain list, with a question on each line.
            for number, line in enumerate(read_text(path).decode().split("\n"), 1):
                if line.strip():
                    yield number, partial("{}, line {}".format, path, number), {"question": line.strip()}
            return
    if kind == "json":
        found = as_rows(read_json(path), _EXPECTED)
        for number, row in zip(found.numbers, found.rows, strict=True):
            yield number, partial("{}, {} {}".format, path, found.unit, number), row
        return
    table = read_table(path, expected=_EXPECTED, format=kind)
    table.filled(table.require("question"))
    columns = {name: column.to_pylist() for name, column in table.columns.items()}
    for at in range(len(table)):
        row = {name: cells[at] for name, cells in columns.items() if cells[at] is not None}
        for name in filter(None, (find_name(row, ("answer", "answers")), find_name(row, ("rows",)))):
            row[name] = _answer_in(row[name])
        yield at + 1, partial(table.where, at), row


def _answer_in(cell: str) -> Any:
    """A cell holds a list as JSON, or as pandas writes one."""
    if re.fullmatch(r"""\[\s*('[^'"\\]*'\s*,?\s*)++\]""", cell):
        return re.findall("'([^']*)'", cell)
    try:
        return json.loads(cell) if cell.startswith("[") else cell
    except (ValueError, RecursionError):
        return cell


def _gold(row: Any, number: int) -> Asked:
    fields = _fields(row)
    answerable = not _is_true(fields.get("unanswerable"))
    solved = answerable and any(fields.get(name) is not None for name in ("answer", "answers", "rows"))
    if answerable and not solved and fields.get("program"):
        raise ValueError('a "program" is not enough for scoring. Give its "answer".')
    return replace(_asked(row, number, solved), program=None)


def _fields(row: Any) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in row.items()} if isinstance(row, Mapping) else {}


def _asked(row: Any, number: int, solved: bool) -> Asked:
    fields = _fields(row)
    if "question" not in fields:
        raise ValueError('expected an object with a "question".')
    if complaint := complaint_about(fields["question"]):
        raise ValueError(complaint)
    qid, after = _qid(fields.get("qid", fields.get("id")), "qid"), _qid(fields.get("after"), "after")
    # A follow-up that was answered is learned as the whole question that it stood for.
    text = (
        fields["standalone"]
        if solved and not complaint_about(fields.get("standalone"))
        else fields["question"]
    )
    asked = Asked(str(number) if qid is None else qid, text.strip(), None, after=after)
    if not solved:
        return asked
    if _is_true(fields.get("unanswerable")):
        return replace(asked, unanswerable=True)
    answer, rows = fields.get("answer", fields.get("answers")), _table_in(fields.get("rows"))
    program = fields.get("program") if isinstance(fields.get("program"), str) else None
    for language in ("sql", "cypher"):
        if not program and isinstance(fields.get(language), str):
            program = f"{language}({json.dumps(fields[language])})"
    if fields.get("status", "answered") != "answered":
        raise ValueError("this is a run that gave no answer, and not a solved question.")
    if answer is None and rows is None and not program:
        raise ValueError('this question has no "answer". Give a list; [] means that the graph holds none.')
    if answer is not None and not isinstance(answer, str):
        items = answer if isinstance(answer, list) else [answer]
        items = [float(item) if isinstance(item, Decimal) else item for item in items]
        if not all(isinstance(item, str | int | float) for item in items):
            raise ValueError('"answer" must be text, a number, or a list of those.')
        answer = [spell(item) for item in items]
    return replace(asked, answer=answer, program=program, rows=rows, ordered=_is_true(fields.get("ordered")))


def _is_true(value: Any) -> bool:
    return str(value).lower() == "true"


def _qid(value: Any, field: str) -> str | int | None:
    if isinstance(value, Decimal | float) and float(value).is_integer():
        value = int(value)
    if not isinstance(value, str | int | None):
        raise ValueError(f'"{field}" must be text or a whole number.')
    return value.strip() or None if isinstance(value, str) else value


def _table_in(rows: Any) -> list[list[Any]] | None:
    if rows is None:
        return None
    if not isinstance(rows, list) or not all(
        isinstance(row, list) and len(row) == len(rows[0]) for row in rows
    ):
        raise ValueError('"rows" must be a list of lists, all of one length.')
    table: list[list[Any]] = json.loads(
        json.dumps(rows, default=lambda cell: float(cell) if isinstance(cell, Decimal) else str(cell))
    )
    return table
