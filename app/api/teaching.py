"""Teaching Graph Counselor a graph from Python."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from graphwright.agents.counselor.experience import Experience
from graphwright.agents.counselor.taught import ExactLesson
from graphwright.agents.memory import open_memory
from graphwright.api.settings import Mapper
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io import load
from graphwright.graph_tools.io.questions import Asked, as_questions
from graphwright.graph_tools.progress import progress
from graphwright.graph_tools.query.grading import is_exact, rows_in, same_rows
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.migration import read_stored
from graphwright.graph_tools.query.program import steps_of
from graphwright.graph_tools.query.proof import prove
from graphwright.graph_tools.query.results import Table, row_text
from graphwright.graph_tools.ranker.teaching import explaining
from graphwright.graph_tools.ranker.teaching.explaining import (
    Coincidence,
    Option,
    SolvedQuestion,
    options_for,
)
from graphwright.graph_tools.ranker.teaching.glossary import read_glossary
from graphwright.graph_tools.ranker.teaching.lessons import Lesson, lesson_from
from graphwright.graph_tools.ranker.teaching.tuning import FEWEST, tune

Outcome = Lesson | ExactLesson | str
"""A lesson for similar questions, one for its own question alone, or why there is none."""


def teach(
    graph: Any,
    solved: str | Path | Iterable[Mapping[str, Any]] = (),
    *,
    memory: str | Path | None = None,
    glossary: str | Path | Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Learn from questions with answers: a JSON Lines file, or dictionaries with `question` and `answer`.

    A row may also give `program`, `sql` or `cypher`. `glossary` describes relations, and gives aliases and
    definitions. `"unanswerable": true` teaches that the graph cannot answer a question. Returns `learned`,
    `unexplained` (each with its `qid`, `question` and `reason`), and how many of the `held_out` questions
    were answered `right`.
    """
    graph = load(graph)
    experience = Experience(graph, open_memory(graph, memory))
    if experience.memory.folder is None:
        raise InputError("This graph has no name or path, so say where to keep its lessons: memory=FOLDER.")
    questions = as_questions(solved, solved=True)
    if glossary is not None:
        experience.keep_glossary(read_glossary(graph, glossary))
    return learn_from(experience, questions)


def search_for(experience: Experience, item: Mapping[str, Any]) -> dict[str, Any]:
    """The programs that give one example's answer. It is the slow part, and a batch runner's unit of work."""
    return {
        "options": [asdict(option) for option in options_for(experience.ranker(), SolvedQuestion(**item))]
    }


def learn_from(
    experience: Experience, questions: Sequence[Asked], each: Mapper | None = None
) -> dict[str, Any]:
    report: dict[str, Any] = {"learned": 0, "unexplained": [], "held_out": 0, "right": 0}
    if not questions:
        return report
    examples, outcomes = outcomes_of(experience, questions, each)
    lessons = [outcome for outcome in outcomes if isinstance(outcome, Lesson)]
    keep(experience, outcomes)
    report["learned"] = sum(not isinstance(outcome, str) for outcome in outcomes)
    report["unexplained"] = [
        {"qid": asked.qid, "question": asked.question, "reason": outcome}
        for asked, outcome in zip(questions, outcomes, strict=True)
        if isinstance(outcome, str)
    ]
    if min(len(examples), len(lessons)) >= FEWEST:
        tuning = tune(experience.ranker(), examples)
        experience.keep_shifts(tuning.shifts)
        report |= {"held_out": tuning.held_out, "right": tuning.right}
    return report


def outcomes_of(
    experience: Experience, questions: Sequence[Asked], each: Mapper | None = None
) -> tuple[list[SolvedQuestion], list[Outcome]]:
    """The questions whose programs were searched for, and what each question would teach. Nothing is kept."""
    stated = [_as_stated(experience, asked) for asked in questions]
    examples = [
        SolvedQuestion(q.question, _items(q)) for q, known in zip(questions, stated, strict=True) if not known
    ]
    work, items = partial(search_for, experience), [asdict(example) for example in examples]
    found = list(each(work, items) if each else map(work, progress(items, "Explaining")))
    faults = [row.get("text") for row in found]
    examples = [example for example, fault in zip(examples, faults, strict=True) if not fault]
    options = [
        [Option(**o | {"lesson": Lesson(**o["lesson"])}) for o in row["options"]]
        for row in found
        if "options" in row
    ]
    explained = (
        ExactLesson(x.lesson.question, x.lesson.program, is_example=False)
        if isinstance(x, Coincidence)
        else x
        for x in explaining.teach(experience.ranker(), examples, options)
    )
    searched = (fault or next(explained) for fault in faults)
    return examples, [known or next(searched) for known in stated]


def keep(experience: Experience, outcomes: Sequence[Outcome]) -> None:
    experience.keep_lessons([outcome for outcome in outcomes if isinstance(outcome, Lesson)])
    experience.keep_exact([outcome for outcome in outcomes if isinstance(outcome, ExactLesson)])


def _items(asked: Asked) -> str | list[str]:
    return [row_text(row) for row in asked.rows or ()] if asked.answer is None else asked.answer


def _as_stated(experience: Experience, asked: Asked) -> Outcome | None:
    """None if the question's program is still to be found."""
    if asked.unanswerable:
        return ExactLesson(asked.question, None, is_example=False)
    if not asked.program:
        wide = asked.rows and len(asked.rows[0]) > 1
        return (
            'A table of several columns is learned from its "sql", "cypher" or "program".' if wide else None
        )
    interpreter = Interpreter(experience.graph)
    try:
        program = read_stored(experience.graph, asked.program)
        result = prove(interpreter.graph, interpreter.run(program))
    except InputError as error:
        return f"Its program does not run. {error}"
    other_rows = asked.rows is not None and not same_rows(rows_in(result), asked.rows, asked.ordered)
    if other_rows or (asked.answer is not None and not is_exact(result["answer"], asked.answer)):
        return "Its program gives another answer."
    if any(isinstance(interpreter.run(step), Table) for step in steps_of(program)):
        # The ranker cannot put other names and numbers into a query. A model can.
        return ExactLesson(asked.question, program.versioned, is_example=True)
    return lesson_from(interpreter, experience.ranker().analyse(asked.question), program)
