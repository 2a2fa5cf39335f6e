"""`graphwright flow forward` and `flow backward`: a table of snapshots, or one."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from graphwright.cli import options
from graphwright.cli.answers import follow
from graphwright.cli.flow_options import add_dynamics, dynamics_of
from graphwright.cli.terminal import json_line, one_line, show, tell
from graphwright.graph_tools.errors import GraphwrightError, InputError

if TYPE_CHECKING:
    from graphwright.graph_tools.forecasting.records import History
    from graphwright.graph_tools.store import Graph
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
        options.add_json(parser)
        options.add_model(parser)
        options.add_memory(parser)


def add_history(parser: argparse.ArgumentParser) -> None:
    past = parser.add_mutually_exclusive_group()
    past.add_argument("--train", metavar="FILE", help="a flow table of past spreads")
    past.add_argument(
        "--events", metavar="FILE", help="one outbreak: node, time_infected and maybe time_recovered"
    )
    parser.add_argument(
        "--interval-length", type=options.amount, metavar="T", help="for --events; in days if it has dates"
    )
    add_dynamics(parser)


def read_history(graph: Graph, arguments: argparse.Namespace) -> History:
    from graphwright.graph_tools.readers.spreads import as_history

    path = arguments.train or arguments.events
    history = as_history(graph, path, arguments.interval_length)
    if path and not history and dynamics_of(arguments) is None:
        raise InputError(f"{path}: there are no rows, so there is no history to learn from.")
    return history


def flow_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    settings = options.model_settings(arguments) | {"memory": arguments.memory, "weight": arguments.weight}
    given = dynamics_of(arguments)
    return settings | ({"diffusion": given.model, "rates": given.rates} if given else {})


def _run(arguments: argparse.Namespace) -> int:
    from graphwright.api.flow import flow_predictor
    from graphwright.jobs.outputs import check_output
    from graphwright.jobs.pictures import check_picture

    if arguments.test and (
        arguments.nodes is not None or arguments.plot or arguments.report or arguments.json
    ):
        raise InputError(
            "--nodes, --plot, --report and --json are for one snapshot, and do not go with --test."
        )
    if not arguments.test and (arguments.out or arguments.details):
        raise InputError("--out and --details go with --test. For one snapshot, use --json.")
    check_picture(arguments.plot)
    for path in (arguments.out, arguments.details, arguments.plot, arguments.report):
        check_output(path, arguments.graph, arguments.train, arguments.events, arguments.test)
    graph = options.open_graph(arguments)
    history = read_history(graph, arguments)
    workflow = flow_predictor(graph, history, **flow_settings(arguments))
    if arguments.test:
        return _fill_table(graph, workflow, arguments)
    snapshot = _snapshot(graph, history, arguments)
    result = forecast(workflow, snapshot, as_json=arguments.json)
    if arguments.plot and result["status"] == "answered":
        from graphwright.jobs.pictures import draw_forecast

        draw_forecast(arguments.plot, graph, snapshot["nodes"], result)
    if arguments.report:
        from graphwright.views.report import report_forecast

        report_forecast(arguments.report, graph, workflow, snapshot, result)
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
    return result


def _snapshot(graph: Graph, history: History, arguments: argparse.Namespace) -> dict[str, Any]:
    nodes, interval = arguments.nodes, arguments.interval
    if nodes is None:
        if not (arguments.events and history):
            raise InputError(
                "Say what to predict: --test FILE, or --nodes ID ... with --interval and --steps."
            )
        seen = history[0].snapshots
        interval = max(seen) if interval is None else interval
        if interval not in seen:
            raise InputError(
                f"{arguments.events}: the events end at interval {max(seen)}, before {interval}."
            )
        nodes = graph.ids_of(seen[interval])
    elif interval is None:
        if arguments.direction == "backward":
            raise InputError(
                "Say with --interval how long the spread had run when those nodes were infected."
            )
        interval = 0
    return {"direction": arguments.direction, "nodes": nodes, "interval": interval, "steps": arguments.steps}


def _fill_table(graph: Graph, workflow: Workflow, arguments: argparse.Namespace) -> int:
    from graphwright.graph_tools.progress import progress
    from graphwright.graph_tools.readers.spreads import queries_of, read_records
    from graphwright.jobs.flow_tables import write_filled
    from graphwright.jobs.outputs import writing

    test = read_records(arguments.test)
    snapshots = [
        {"direction": q.direction, "nodes": graph.ids_of(q.nodes), "interval": q.interval, "steps": q.steps}
        for q in queries_of(graph, test, arguments.direction)
    ]
    results = []
    for snapshot in progress(snapshots, "Predicting"):
        results.append(workflow.invoke(snapshot | {"explain": False}))
        if results[-1]["reason"] == "bad_input":
            raise InputError(results[-1]["text"])
    predicted = [result["nodes"] if result["status"] == "answered" else None for result in results]
    write_filled(arguments.out, test, arguments.direction, predicted)
    if arguments.details:
        with writing(arguments.details) as file:
            file.writelines(json_line(result) + "\n" for result in results)
    notes = (r["trace"][-1]["text"] if r["backtests"] and r["predictor"] else r["text"] for r in results)
    for line in list(dict.fromkeys(notes))[:10]:
        tell(line)
    return int(any(result["status"] == "error" for result in results))
