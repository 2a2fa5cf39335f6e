"""`graphwright teach` learns from solved questions, and `graphwright confirm` from one answer."""

from __future__ import annotations

import argparse

from graphwright.cli import options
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


def _teach(arguments: argparse.Namespace) -> None:
    from graphwright.api.teaching import teach

    if not arguments.solved and not arguments.glossary:
        raise InputError("Give a file of solved questions, or --glossary FILE, or both.")
    settings = {name: getattr(arguments, name) for name in ("memory", "glossary", "model")}
    report = teach(options.open_graph(arguments), arguments.solved or (), **settings)
    if arguments.json:
        show(json_line(report))
        return
    if arguments.glossary:
        show("Learned the glossary.")
    if arguments.solved:
        show(f"Learned {report['learned']:,} examples; not explained: {len(report['unexplained']):,}.")
    if report["held_out"]:
        show(
            f"With each held out in turn, {report['right']:,} of {report['held_out']:,} were answered exactly."
        )
    for row in report["unexplained"]:
        show(one_line(f"Not explained: {row['qid']}: {row['question']} {row['reason']}"))


def _confirm(arguments: argparse.Namespace) -> None:
    from graphwright.agents.counselor.experience import Counsel
    from graphwright.agents.memory import open_memory
    from graphwright.api.teaching import give_feedback

    if arguments.answer is None and not arguments.program:
        raise InputError("Give the right --answer, or the right --program.")
    graph = options.open_graph(arguments)
    counsel = Counsel(graph, open_memory(graph, arguments.memory))
    reason = give_feedback(counsel, arguments.question, arguments.answer, arguments.program)
    if reason is None:
        show(f"Learned: {counsel.demonstrations(arguments.question)[0][1]}")
    else:
        show(f"Not learned. {reason} Check the spelling of the answer, or give --program.")
