"""`graphwright flow seeds`: chooses the nodes that start the widest spread."""

from __future__ import annotations

import argparse

from graphwright.cli import flow_options, options
from graphwright.cli.terminal import json_line, one_line, show
from graphwright.graph_tools.diffusion.models import Dynamics


def register(commands: options.Commands) -> None:
    example = "flow seeds net.csv --count 10 --diffusion ic --beta 0.05"
    parser = options.command(commands, "seeds", _run, "choose nodes for the widest spread", example)
    options.add_graph(parser)
    count = options.at_least(1)
    parser.add_argument(
        "--count", "--k", type=count, required=True, metavar="N", help="how many nodes to choose"
    )
    parser.add_argument(
        "--steps",
        type=count,
        metavar="N",
        help="the time allowed (default: to the end, or 20 if there is none)",
    )
    parser.add_argument(
        "--runs",
        type=options.at_least(2),
        default=512,
        metavar="N",
        help="runs to estimate the spread (default: 512)",
    )
    flow_options.add_seed(parser)
    options.add_json(parser)
    flow_options.add_dynamics(parser)


def _run(arguments: argparse.Namespace) -> None:
    from graphwright.api.spread import choose_seeds

    # A wrong rate is reported before a large graph is read.
    Dynamics.of(arguments.diffusion, flow_options.rates_of(arguments))
    graph = options.open_graph(arguments)
    result = choose_seeds(
        graph, arguments.count, runs=arguments.runs, **flow_options.spread_settings(arguments)
    )
    if arguments.json:
        show(json_line(result))
        return
    show(f"{'Adds':>10}  Seed")
    for node, gain in zip(result["seeds"], result["gains"], strict=True):
        show(f"{gain:10,.1f}  {one_line(node)}")
    when = f"by step {result['steps']}" if result["steps"] else "in the end"
    show(
        f"Expected spread under {result['diffusion']}: {result['expected_spread']:,.1f} of "
        f"{graph.node_count:,} nodes {when} (standard error {result['standard_error']:,.1f})."
    )
