"""`graphwright ask --questions`."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Mapping
from typing import Any

from graphwright.api.counselor import counselor_desk
from graphwright.cli import batches, options
from graphwright.cli.terminal import json_line, tell
from graphwright.jobs.batch import Work
from graphwright.jobs.outputs import check_ours, check_output, writing
from graphwright.workflows.counselor.graph import build
from graphwright.workflows.counselor.questions import read_questions


def ask_many(arguments: argparse.Namespace) -> int:
    items = [{"qid": asked.qid, "question": asked.question} for asked in read_questions(arguments.questions)]
    check_output(arguments.out, arguments.questions, arguments.graph)
    check_ours(arguments.out, overwrite=arguments.overwrite)
    batches.settle(arguments)
    work, identity = _work(arguments, batches.own_model(arguments))
    if arguments.dry_run:
        return batches.show_estimate(arguments, work, items)
    statuses: Counter[str] = Counter()
    with batches.running(arguments, identity, __name__) as batch:
        answers = batch.map("Answering", work, items)
        with writing(arguments.out) as out:
            for answer in answers:
                print(json_line(answer), file=out)
                statuses[answer["status"]] += 1
    tell(", ".join(f"{count:,} {status}" for status, count in statuses.most_common()) + ".")
    return batches.exit_status(statuses["error"])


def work_for(settings: Mapping[str, Any]) -> tuple[Work, str]:
    return _work(argparse.Namespace(**settings), {})


def _work(arguments: argparse.Namespace, changes: Mapping[str, Any]) -> tuple[Work, str]:
    desk = counselor_desk(
        options.open_graph(arguments), **{**options.counselor_settings(arguments), **changes}
    )
    return build(desk).invoke, batches.identity_of("ask", arguments, desk.graph, desk.counsel.revisions())
