"""`graphwright ask`: one question, or a file of them."""

from __future__ import annotations

import argparse

from graphwright.cli import batches, options
from graphwright.cli.answers import can_save, follow, save_answer, show_answer
from graphwright.cli.terminal import json_line, show, tell
from graphwright.graph_tools.errors import InputError


def register(commands: options.Commands) -> None:
    parser = options.command(
        commands,
        "ask",
        _run,
        "answer questions, with the edges that prove it",
        'ask space/ "Which moons orbit Mars?"',
    )
    options.add_graph(parser)
    parser.add_argument("question", metavar="QUESTION", nargs="?", help="a question in English")
    parser.add_argument("--questions", metavar="FILE", help="JSON Lines with qid and question")
    parser.add_argument(
        "--out", metavar="FILE", help="where to write the answers (.jsonl or .csv), or one answer's rows"
    )
    parser.add_argument("--report", metavar="FILE", help="also write one question's answer as an HTML page")
    parser.add_argument(
        "--report-attributes", default="", metavar="A,B", help="attributes to add to the report, or all"
    )
    parser.add_argument(
        "--accept", action="store_true", help="take the best guess as the answer, and learn from it"
    )
    options.add_json(parser)
    options.add_embedder(options.add_counselor(parser))
    batches.add_batch(parser)


def _run(arguments: argparse.Namespace) -> int:
    if (arguments.question is None) == (arguments.questions is None):
        raise InputError("Give either a question or --questions FILE.")
    for flag in ("report", "accept"):
        if getattr(arguments, flag) and arguments.questions:
            raise InputError(f"--{flag} is for one question, and does not go with --questions.")
    if arguments.questions is None:
        batches.refuse_for_one_item(arguments, "--questions")
        return _ask_one(arguments)
    from graphwright.cli.ask_batch import ask_many

    return ask_many(arguments)


def _ask_one(arguments: argparse.Namespace) -> int:
    from graphwright.api.counselor import counselor_for
    from graphwright.graph_tools.io.questions import complaint_about
    from graphwright.jobs.outputs import check_ours, check_output

    if complaint := complaint_about(arguments.question):
        raise InputError(complaint)
    for path in (arguments.report, arguments.out):
        check_output(path, arguments.graph)
    check_ours(arguments.out, overwrite=arguments.overwrite)
    graph = options.open_graph(arguments)
    counselor = counselor_for(graph, options.model_settings(arguments))
    answer = follow(counselor, {"question": arguments.question})
    if arguments.accept and answer["reading"]:
        from graphwright.api.accepting import accept

        answer = accept(counselor, answer)
    if arguments.report:
        from graphwright.views.report import report_answer

        report_answer(graph, answer, arguments.report_attributes).save(arguments.report)
    if arguments.out and can_save(answer, arguments.out):
        save_answer(graph, answer, arguments.out)
    elif arguments.out:
        hint = " With --accept or --min-confidence 0, the best guess is." * bool(answer["reading"])
        tell(f"There is no answer, so {arguments.out} was not written.{hint}")
    if arguments.json:
        show(json_line(answer))
    if answer["status"] == "error":
        tell(f"graphwright: {answer['text']}")
        return 1
    if not arguments.json:
        show_answer(answer, to_accept="If this is what you meant, run the command again with --accept.")
    return 0
