"""`graphwright search` finds nodes by what their text says."""

from __future__ import annotations

import argparse
import textwrap

from graphwright.cli import options
from graphwright.cli.terminal import json_line, one_line, show, tell


def register(commands: options.Commands) -> None:
    example = 'search notes/ "how do we restore a backup?"'
    parser = options.command(
        commands, "search", _run, "find nodes by words and meaning, with no model", example
    )
    options.add_graph(parser)
    parser.add_argument("text", metavar="TEXT", help="a topic or a question")
    parser.add_argument(
        "--k", type=options.at_least(1), default=10, metavar="N", help="how many (default: 10)"
    )
    parser.add_argument("--type", metavar="TYPE", help="only nodes of this type")
    options.add_embedder(parser)
    parser.add_argument(
        "--wait", action="store_true", default=None, help="embed the text first, however long it takes"
    )
    options.add_json(parser)


def _run(arguments: argparse.Namespace) -> None:
    from graphwright.api.searching import results_for

    how = {"embedder": arguments.embedder, "wait": arguments.wait, "background": False}
    found = results_for(options.open_graph(arguments), arguments.text, arguments.k, arguments.type, **how)
    if arguments.json:
        return show(json_line(found))
    for place, hit in enumerate(found["results"], 1):
        show(one_line(f"{place}. {hit['name']} ({hit['type']} {hit['id']}, {hit['score']:.2f})"))
        for line in textwrap.wrap(" ".join(hit["text"].split()), 100, max_lines=3, placeholder=" …"):
            show(f"   {line}")
    if not found["results"]:
        show("Nothing in the graph's text fits.")
    if found["note"]:
        tell(found["note"])
    return None
