"""`graphwright flow protect`: chooses whom to protect, or tries a plan."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from typing import Any

from graphwright.cli import flow_options, options
from graphwright.cli.flow_history import add_history
from graphwright.cli.terminal import aligned, json_line, one_line, show

_SHOWN = 60


def register(commands: options.Commands) -> None:
    example = "flow protect net.csv --count 10 --beta 0.05 --gamma 0.2"
    parser = options.command(commands, "protect", _run, "choose whom to protect, or try a plan", example)
    options.add_graph(parser)
    count = options.at_least(1)
    parser.add_argument("--count", "--k", type=count, default=0, metavar="N", help="how many nodes to choose")
    parser.add_argument("--isolate", action="store_true", help="the infected can be chosen too")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--nodes", nargs="+", metavar="ID", help="who is infected (default: as --events says)")
    start.add_argument(
        "--initial", type=count, metavar="N", help="random first cases (default: 1 in 1,000 nodes)"
    )
    parser.add_argument("--interval", type=options.at_least(0), metavar="N", help="when the plan begins")
    parser.add_argument(
        "--steps", type=count, metavar="N", help="how far to look (default: to the end, or 20)"
    )
    parser.add_argument(
        "--runs", type=options.at_least(2), metavar="N", help="for each plan (default: by size)"
    )
    parser.add_argument("--plot", metavar="FILE", help="draw the comparison as PNG, SVG or PDF")
    flow_options.add_seed(parser)
    options.add_json(parser)
    flow_options.add_plan(parser)
    add_history(parser)


def _run(arguments: argparse.Namespace) -> None:
    from graphwright.api.protection import plan_protection

    if arguments.plot:
        from graphwright.jobs.outputs import check_output
        from graphwright.jobs.pictures import check_picture, draw_plan

        check_picture(arguments.plot)
        check_output(arguments.plot, arguments.graph, arguments.train, arguments.events)
    # A wrong rate is reported before a large graph is read.
    flow_options.dynamics_of(arguments)
    graph = options.open_graph(arguments)
    names = ("protect", "close", "interval", "initial", "isolate", "runs", "time_scale", "reported")
    settings = flow_options.spread_settings(arguments) | {name: getattr(arguments, name) for name in names}
    path = arguments.train or arguments.events
    history = (
        flow_options.line_list_of(arguments, path)
        if path or not (arguments.nodes or arguments.initial)
        else None
    )
    result = plan_protection(graph, arguments.count, infected=arguments.nodes, history=history, **settings)
    if arguments.json:
        show(json_line(result))
    else:
        _report(result)
    if arguments.plot:
        draw_plan(arguments.plot, graph, result)


def show_comparison(result: Mapping[str, Any]) -> None:
    from graphwright.graph_tools.forecasting.planning import compared

    rows = [[name, f"{size:,.1f}", f"{error:,.1f}"] for name, size, error in compared(result)]
    show("\n".join(["", *aligned([["", "Ever infected", "Standard error"], *rows])]))


def _report(result: Mapping[str, Any]) -> None:
    if nodes := result["protect"]:
        more = f" and {len(nodes) - _SHOWN:,} more (see --json)" if len(nodes) > _SHOWN else ""
        show(f"Protect: {one_line(', '.join(nodes[:_SHOWN]))}{more}")
    if result["close"]:
        members = f"{len(result['closed_nodes']):,} nodes, " if result["closed_nodes"] else ""
        show(f"Close: {one_line(', '.join(result['close']))} ({members}{result['closed_edges']:,} edges)")
    show(result["text"])
    show_comparison(result)
