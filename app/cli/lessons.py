"""`graphwright confirm` learns from one answer. `graphwright lessons` lists and undoes lessons."""

from __future__ import annotations

import argparse
import sys

from graphwright.cli import options
from graphwright.cli.terminal import json_line, one_line, show, tell
from graphwright.graph_tools.errors import InputError


def register(commands: options.Commands) -> None:
    example = 'confirm space/ "Who found Titan?" --answer "Christiaan Huygens"'
    parser = options.command(
        commands, "confirm", _confirm, "confirm or correct one answer, for next time", example
    )
    options.add_graph(parser)
    parser.add_argument("question", metavar="QUESTION")
    parser.add_argument(
        "--answer", nargs="*", action="extend", metavar="ITEM", help="the right answer's items"
    )
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--program", help="the right program, such as the one printed with a good answer")
    how.add_argument("--sql", metavar="QUERY", help="the right query")
    how.add_argument("--cypher", metavar="QUERY", help="the same in Cypher")
    how.add_argument("--cannot-answer", action="store_true", help="the graph does not hold the answer")
    parser.add_argument("--dry-run", action="store_true", help="show what would be learned, and keep nothing")
    parser.add_argument("--yes", action="store_true", help="in a terminal, do not ask before keeping it")
    options.add_memory(parser)

    parser = options.command(
        commands, "lessons", _lessons, "list what was taught, or undo it", "lessons space/"
    )
    options.add_graph(parser)
    parser.add_argument(
        "--undo", nargs="?", const=True, metavar="ID", help="forget this lesson, or the latest"
    )
    options.add_memory(parser)
    options.add_json(parser)


def _confirm(arguments: argparse.Namespace) -> None:
    from graphwright.api.feedback import preview
    from graphwright.api.teaching import keep
    from graphwright.graph_tools.query.program import call, parse
    from graphwright.graph_tools.query.sql.dialects import marked
    from graphwright.jobs.questions import TeachJob

    stated = call("cypher", arguments.cypher).text if arguments.cypher else arguments.program
    if (arguments.answer is None and not (arguments.sql or stated)) != arguments.cannot_answer:
        raise InputError(
            "Give the right --answer, --program, --sql or --cypher, or else --cannot-answer alone."
        )
    experience = TeachJob(options.model_settings(arguments), options.graph_source(arguments)).experience
    program = call("sql", marked(experience.graph, arguments.sql)).text if arguments.sql else stated
    seen = preview(
        experience, arguments.question, arguments.answer, program, unanswerable=arguments.cannot_answer
    )
    if isinstance(seen.outcome, str):
        show(f"Not learned. {seen.outcome} Check the spelling of the answer, or give --program or --sql.")
        return
    show(one_line(f"Reading: {seen.reading}"))
    for word in seen.words:
        show(one_line(word))
    show(one_line(f"It counts for {seen.reach}."))
    for change in seen.changes:
        show(one_line(f"It also changes: {change.question} From: {change.before}. To: {change.after}."))
    if arguments.dry_run or not (arguments.yes or _agreed()):
        show("Nothing was kept.")
        return
    keep(experience, [seen.outcome])
    show(f"Learned: {parse(seen.outcome.program).text if seen.outcome.program else seen.reading}")


def _agreed() -> bool:
    """A script is not asked."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return True
    try:
        return input("Keep it? [Y/n] ").strip().lower() in ("", "y", "yes")
    except EOFError:
        return False


def _lessons(arguments: argparse.Namespace) -> None:
    from graphwright.agents.memory.places import namesakes
    from graphwright.api.lessons import lessons, undo_lesson

    graph, undo = options.open_graph(arguments), arguments.undo
    if undo is None:
        found = lessons(graph, memory=arguments.memory)
    else:
        found = [undo_lesson(graph, None if undo is True else undo, memory=arguments.memory)]
    for each in found:
        line = "{id:.8}  {created:.10}  {kind}: {subject}  ->  {lesson}".format(**each)
        show(json_line(each) if arguments.json else one_line("Forgot " * (undo is not None) + line))
    if not found:
        elsewhere = namesakes(graph.name) if graph.name and arguments.memory is None else []
        tell(
            "\n".join(["This graph has no lessons of its own.", *elsewhere])
            if elsewhere
            else "Nothing has been taught."
        )
