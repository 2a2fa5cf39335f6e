"""`graphwright run`: replays an answer's program."""

from __future__ import annotations

import argparse

from graphwright.cli import options
from graphwright.cli.answers import show_answer
from graphwright.cli.terminal import json_line, show


def register(commands: options.Commands) -> None:
    example = """run space/ 'count(neighbors(retrieve("Mars"), "orbits", "in"))'"""
    parser = options.command(commands, "run", _run, "replay an answer's program, with no model", example)
    options.add_graph(parser)
    parser.add_argument("program", metavar="PROGRAM", help="as printed with an answer")
    options.add_json(parser)


def _run(arguments: argparse.Namespace) -> None:
    from graphwright.api.counselor import run

    result = run(options.open_graph(arguments), arguments.program)
    if arguments.json:
        show(json_line(result))
    else:
        show_answer(result)
