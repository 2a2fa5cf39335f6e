"""`graphwright teach` learns from solved questions, a glossary and definitions."""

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
        "--glossary",
        metavar="FILE",
        help="TOML or JSON that describes relations, and gives aliases and definitions",
    )
    parser.add_argument(
        "--define", action="append", default=[], metavar="TEXT", help='such as "profit is income less costs"'
    )
    parser.set_defaults(model="none")
    options.add_memory(parser)
    options.add_json(parser)
    batches.add_batch(parser)


def _teach(arguments: argparse.Namespace) -> int:
    from graphwright.api.teaching import learn_from
    from graphwright.graph_tools.io.questions import read_questions
    from graphwright.graph_tools.ranker.teaching.glossary import definition_in, read_glossary
    from graphwright.jobs.questions import TeachJob

    if not arguments.solved and not arguments.glossary and not arguments.define:
        raise InputError("Give a file of solved questions, --glossary FILE or --define TEXT.")
    questions = read_questions(arguments.solved, solved=True) if arguments.solved else []
    settings = batches.settled(arguments, options.model_settings(arguments))
    # What a dry run learns is not kept.
    job = TeachJob(
        replace(settings, memory=False) if arguments.dry_run else settings, options.graph_source(arguments)
    )
    experience = job.experience
    sources = [*filter(None, [arguments.glossary]), *map(definition_in, arguments.define)]
    for glossary in [read_glossary(experience.graph, source) for source in sources]:
        experience.keep_glossary(glossary)
    if arguments.dry_run:
        return batches.show_estimate(
            arguments, lambda _: {}, questions, partial(learn_from, experience, questions)
        )
    inputs = experience.memory.folder, questions, sources
    with batches.running(arguments, job, inputs) as batch:
        report = learn_from(experience, questions, partial(batch.map, "Explaining"))
        errors = batch.ledger.failures()
    if arguments.json:
        show(json_line(report))
    else:
        _show(report, arguments)
    return batches.exit_status(errors)


def _show(report: Mapping[str, Any], arguments: argparse.Namespace) -> None:
    if arguments.glossary:
        show("Learned the glossary.")
    if arguments.define:
        show("Learned the definitions. A model uses them; with none, questions that need them are declined.")
    if arguments.solved:
        show(f"Learned {report['learned']:,} examples; not explained: {len(report['unexplained']):,}.")
    if report["held_out"]:
        show(f"Held out in turn, {report['right']:,} of {report['held_out']:,} were answered exactly.")
    for row in report["unexplained"]:
        show(one_line(f"Not explained: {row['qid']}: {row['question']} {row['reason']}"))
