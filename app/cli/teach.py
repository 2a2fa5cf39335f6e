"""`graphwright teach` learns from solved questions, and `graphwright confirm` from one answer."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from graphwright.cli import batches, options
from graphwright.cli.terminal import json_line, one_line, show
from graphwright.graph_tools.errors import InputError


def register(commands: options.Commands) -> None:
    summary, example = (
        "learn a graph from questions with answers",
        "teach space/ solved.jsonl --memory lessons/",
    )
    parser = options.command(commands, "teach", _teach, summary, example)
    options.add_graph(parser)
    parser.add_argument("solved", metavar="SOLVED", nargs="?", help="JSON Lines with question and answer")
    parser.add_argument(
        "--glossary", metavar="FILE", help="TOML or JSON that describes relations and gives aliases"
    )
    parser.add_argument("--model", default="none", help="also set this model's weight, on held-out questions")
    options.add_memory(parser)
    options.add_json(parser)
    batches.add_batch(parser)

    example = 'confirm space/ "Who found Titan?" --answer "Christiaan Huygens"'
    parser = options.command(
        commands, "confirm", _confirm, "confirm or correct one answer, for next time", example
    )
    options.add_graph(parser)
    parser.add_argument("question", metavar="QUESTION")
    parser.add_argument(
        "--answer", nargs="*", action="extend", metavar="ITEM", help="the right answer's items"
    )
    parser.add_argument("--program", help="the right program, such as the one printed with a good answer")
    options.add_memory(parser)


def _teach(arguments: argparse.Namespace) -> int:
    from graphwright.api.teaching import learn_from
    from graphwright.graph_tools.io.questions import read_questions
    from graphwright.graph_tools.ranker.teaching.glossary import read_glossary
    from graphwright.jobs.questions import TeachJob

    if not arguments.solved and not arguments.glossary:
        raise InputError("Give a file of solved questions, or --glossary FILE, or both.")
    questions = read_questions(arguments.solved, solved=True) if arguments.solved else []
    settings = batches.settled(arguments, options.model_settings(arguments))
    # What a dry run learns is not kept.
    job = TeachJob(
        replace(settings, memory=False) if arguments.dry_run else settings, options.graph_source(arguments)
    )
    experience = job.experience
    if arguments.glossary:
        experience.keep_glossary(read_glossary(experience.graph, arguments.glossary))
    if arguments.dry_run:
        return batches.show_estimate(
            arguments, lambda _: {}, questions, partial(learn_from, experience, questions, arguments.model)
        )
    with batches.running(arguments, job) as batch:
        report = learn_from(experience, questions, arguments.model, partial(batch.map, "Explaining"))
        errors = batch.ledger.failures()
    if arguments.json:
        show(json_line(report))
    else:
        _show(report, arguments)
    return batches.exit_status(errors)


def _show(report: Mapping[str, Any], arguments: argparse.Namespace) -> None:
    if arguments.glossary:
        show("Learned the glossary.")
    if arguments.solved:
        show(f"Learned {report['learned']:,} examples; not explained: {len(report['unexplained']):,}.")
    if report["held_out"]:
        show(f"Held out in turn, {report['right']:,} of {report['held_out']:,} were answered exactly.")
    for row in report["unexplained"]:
        show(one_line(f"Not explained: {row['qid']}: {row['question']} {row['reason']}"))


def _confirm(arguments: argparse.Namespace) -> None:
    from graphwright.api.teaching import give_feedback
    from graphwright.jobs.questions import TeachJob

    if arguments.answer is None and not arguments.program:
        raise InputError("Give the right --answer, or the right --program.")
    experience = TeachJob(options.model_settings(arguments), options.graph_source(arguments)).experience
    reason = give_feedback(experience, arguments.question, arguments.answer, arguments.program)
    if reason is None:
        show(f"Learned: {experience.demonstrations(arguments.question)[0][1]}")
    else:
        show(f"Not learned. {reason} Check the spelling of the answer, or give --program.")
