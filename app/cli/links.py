"""`graphwright links`: what a node should be linked to."""

from __future__ import annotations

import argparse

from graphwright.cli import options
from graphwright.cli.terminal import json_line, one_line, show


def register(commands: options.Commands) -> None:
    example = "links films/ Dan --relation liked"
    parser = options.command(
        commands, "links", _run, "predict a node's missing links, with no model", example
    )
    options.add_graph(parser)
    parser.add_argument("node", metavar="NODE", help="an id or a name")
    parser.add_argument("--relation", metavar="R", help="by default, the one that the node has most of")
    parser.add_argument("--k", type=int, default=10, metavar="N", help="how many links (default 10)")
    options.add_json(parser)


def _run(arguments: argparse.Namespace) -> None:
    from graphwright.api.links import likely_links

    result = likely_links(options.open_graph(arguments), arguments.node, arguments.relation, k=arguments.k)
    if arguments.json:
        show(json_line(result))
    elif not result["links"]:
        show("It is linked to every node that it could be.")
    else:
        show(
            one_line(f"Predicted for {result['links'][0]['relation']}. The graph does not hold these links.")
        )
        for link in result["links"]:
            show(f"{link['score']:6.3f}  {one_line(link['name'])}\n        {one_line(link['reason'])}")
