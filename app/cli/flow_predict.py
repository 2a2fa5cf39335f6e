"""`graphwright flow forward` and `flow backward`: a table of snapshots, or one."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from graphwright.cli import batches, options
from graphwright.cli.answers import follow
from graphwright.cli.flow_history import add_history, spread_source
from graphwright.cli.flow_options import add_plan
from graphwright.cli.flow_protect import show_comparison
from graphwright.cli.terminal import json_line, one_line, show
from graphwright.graph_tools.errors import GraphwrightError, InputError

if TYPE_CHECKING:
    from graphwright.graph_tools.forecasting.records import History
    from graphwright.graph_tools.graph.store import Graph
    from graphwright.workflows.bound import Workflow

_SUMMARIES = {"forward": "predict who will be infected", "backward": "work out who was infected earlier"}
_SHOWN = 40


def register(commands: options.Commands) -> None:
    for direction, summary in _SUMMARIES.items():
        example = f"flow {direction} net.csv --train train.csv --test test.csv --out filled.csv"
        parser = options.command(commands, direction, _run, summary, example)
        parser.set_defaults(direction=direction)
        options.add_graph(parser)
        add_history(parser)
        parser.add_argument(
            "--predictor",
            type=str.lower,
            metavar="NAME",
            help="record, simulate, trained, learned, blend or copy (default: by backtests)",
        )
        add_plan(parser)
        parser.add_argument("--test", metavar="FILE", help="a flow table to fill in")
        parser.add_argument("--out", metavar="FILE", help="where to write the filled table (default: stdout)")
        parser.add_argument(
            "--details", metavar="FILE", help="also write each row's full result, as JSON Lines"
        )
        one = parser.add_argument_group("one snapshot, in place of --test")
        one.add_argument(
            "--nodes", nargs="*", metavar="ID", help="who is infected (default: as --events says)"
        )
        one.add_argument("--interval", type=options.at_least(0), metavar="N", help="when they are infected")
        one.add_argument("--steps", type=options.at_least(1), default=1, metavar="N", help="how far to go")
        one.add_argument("--plot", metavar="FILE", help="draw the forecast as PNG, SVG or PDF")
        one.add_argument("--report", metavar="FILE", help="write an HTML page that steps through it")
        one.add_argument(
            "--report-attributes", default="", metavar="A,B", help="attributes to add to the report, or all"
        )
        options.add_json(parser)
        options.add_model(parser)
        options.add_memory(parser)
        batches.add_batch(parser)


def _run(arguments: argparse.Namespace) -> int:
    from graphwright.jobs.forecasts import FlowJob
    from graphwright.jobs.outputs import check_output
    from graphwright.jobs.pictures import check_picture

    as_json = arguments.json and not arguments.dry_run
    if arguments.test and (arguments.nodes is not None or arguments.plot or arguments.report or as_json):
        raise InputError(
            "--nodes, --plot, --report and --json are for one snapshot, and do not go with --test."
        )
    if not arguments.test and (arguments.out or arguments.details):
        raise InputError("--out and --details go with --test. For one snapshot, use --json.")
    check_picture(arguments.plot)
    for path in (arguments.out, arguments.details, arguments.plot, arguments.report):
        check_output(path, arguments.graph, arguments.train, arguments.events, arguments.test)
    if arguments.test:
        from graphwright.cli.flow_batch import fill_table

        return fill_table(arguments)
    batches.refuse_for_one_item(arguments, "--test")
    job = FlowJob(options.model_settings(arguments), spread_source(arguments), predictor=arguments.predictor)
    graph, workflow = job.source.spread.graph(job.source.network.graph), job.workflow()
    snapshot = _snapshot(graph, job.source.spread.history, arguments)
    snapshot |= {name: given for name in ("protect", "close") if (given := getattr(arguments, name))}
    result = forecast(workflow, snapshot, as_json=arguments.json)
    if arguments.plot and result["status"] == "answered":
        from graphwright.jobs.pictures import draw_forecast

        draw_forecast(arguments.plot, graph, snapshot["nodes"], result)
    if arguments.report:
        from graphwright.views.report import report_forecast

        report_forecast(graph, workflow, snapshot, result, arguments.report_attributes).save(arguments.report)
    return 0


def forecast(workflow: Workflow, snapshot: dict[str, Any], *, as_json: bool = False) -> dict[str, Any]:
    result = follow(workflow, snapshot, "trace")
    if result["status"] == "error":
        raise (InputError if result["reason"] == "bad_input" else GraphwrightError)(result["text"])
    if as_json:
        show(json_line(result))
        return result
    show(result["text"])
    nodes = result["nodes"]
    more = f" and {len(nodes) - _SHOWN:,} more (see --json)" if len(nodes) > _SHOWN else ""
    if result["status"] == "answered":
        show(f"Predicted set: {one_line(', '.join(nodes[:_SHOWN])) or 'nobody'}{more}")
    if result["plan"]:
        show_comparison(result["plan"])
    return result


def _snapshot(graph: Graph, history: History, arguments: argparse.Namespace) -> dict[str, Any]:
    from graphwright.graph_tools.io.spreads import snapshot_at

    nodes, interval = arguments.nodes, arguments.interval
    if nodes is None:
        if not (history and history[0].clock):
            raise InputError(
                "Say what to predict: --test FILE, or --nodes ID ... with --interval and --steps."
            )
        rows, interval = snapshot_at(history[0], interval)
        nodes = graph.ids_of(rows)
    elif interval is None:
        if arguments.direction == "backward":
            raise InputError(
                "Say with --interval how long the spread had run when those nodes were infected."
            )
        interval = 0
    return {"direction": arguments.direction, "nodes": nodes, "interval": interval, "steps": arguments.steps}
