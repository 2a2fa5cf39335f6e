"""`graphwright ask --questions`."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator

from graphwright.api.conversations import History, in_waves
from graphwright.cli import batches, options
from graphwright.cli.answers import citation_lines, evidence_lines, write_answer
from graphwright.cli.terminal import tell
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io.questions import Asked, read_questions
from graphwright.graph_tools.query.all_rows import all_rows
from graphwright.graph_tools.query.results import row_text
from graphwright.jobs.batch import Result
from graphwright.jobs.outputs import check_ours, check_output, write_csv, writing
from graphwright.jobs.questions import AskJob
from graphwright.workflows.counselor.outcome import unanswered

_COLUMNS = (
    "qid",
    "question",
    "status",
    "answer",
    "confidence",
    "grounded",
    "program",
    "evidence",
    "assumptions",
    "unused",
    "guess",
    "guess_reading",
)
_EDGES = 20


def ask_many(arguments: argparse.Namespace) -> int:
    questions = read_questions(arguments.questions)
    check_output(arguments.out, arguments.questions, arguments.graph)
    check_ours(arguments.out, overwrite=arguments.overwrite)
    job = AskJob(
        batches.settled(arguments, options.model_settings(arguments)), options.graph_source(arguments)
    )
    work = batches.work_here(arguments, job)
    if arguments.dry_run:
        return batches.show_estimate(arguments, work, _items([(asked, []) for asked in questions]))
    statuses: Counter[str] = Counter()
    with batches.running(arguments, job, questions) as batch:
        results = in_waves(
            questions, lambda wave: batch.map("Answering", work, _items(wave), failed=unanswered)
        )
        answers = _counting(results, statuses)
        if (arguments.out or "").lower().endswith(".csv"):
            write_csv(arguments.out, _COLUMNS, (_cells(job.source.graph, answer) for answer in answers))
        else:
            with writing(arguments.out) as out:
                for answer in answers:
                    write_answer(job.source.graph, answer, out)
    tell(", ".join(f"{count:,} {status}" for status, count in statuses.most_common()) + ".")
    return batches.exit_status(statuses["error"])


def _items(wave: list[tuple[Asked, History]]) -> list[Result]:
    return [{"qid": asked.qid, "question": asked.question, "history": history} for asked, history in wave]


def _counting(answers: Iterable[Result], statuses: Counter[str]) -> Iterator[Result]:
    for answer in answers:
        statuses[answer["status"] + " with a best guess" * bool(answer["reading"])] += 1
        yield answer


def _cells(graph: Graph, answer: Result) -> list[object]:
    edges, values = evidence_lines(answer)
    values += citation_lines(answer)
    lines = [*edges[:_EDGES], *values[:_EDGES]]
    if more := answer["evidence_total"] + len(values) - len(lines):
        lines.append(f"and {more:,} more")
    readable = {
        "answer": "; ".join(map(row_text, all_rows(graph, answer))) or answer["text"],
        "evidence": "; ".join(lines) or answer["evidence_note"] or "",
        "assumptions": " ".join(answer["assumptions"]),
        "unused": "; ".join(answer["unused"]),
        "guess": "",
        "guess_reading": "",
    }
    if reading := answer["reading"]:
        readable["guess"] = "; ".join(map(row_text, reading["rows"])) or reading["text"]
        readable["guess_reading"] = " ".join([f"{reading['words']}.", *reading["assumptions"]])
    return [(answer | readable)[column] for column in _COLUMNS]
