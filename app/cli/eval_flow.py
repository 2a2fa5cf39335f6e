"""`graphwright eval flow`: FlowGPT's 14 configurations, beside baselines and a ceiling."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphwright.cli import batches, options
from graphwright.cli.terminal import json_line, show, tell
from graphwright.graph_tools.errors import InputError

if TYPE_CHECKING:
    from graphwright.evaluation.flow import FlowProtocol

_COUNTS = {
    "replications": (1, "repeats, each with new training and test runs (default: 3)"),
    "training_runs": (1, "runs to learn from (default: 10)"),
    "test_runs": (1, "runs to score on (default: 10)"),
    "rows": (1, "score N rows of each configuration and replication (default: all)"),
    "seed": (0, "for the graph and the runs (default: 0)"),
}
_MAX_CELLS = 500_000
_COLUMNS = {
    "precision": ("precision", 3),
    "recall": ("recall", 3),
    "f1": ("F1", 3),
    "change_f1": ("change F1", 3),
    "predicted": ("predicted", 1),
    "actual": ("actual", 1),
    "rows": ("rows", 0),
}


def register(commands: options.Commands) -> None:
    parser = options.command(
        commands,
        "flow",
        _run,
        "score forecasts of simulated spreads beside baselines and a ceiling",
        "eval flow --model none --settings fast --configurations FW4 BW4 --plot boxes.png",
    )
    options.add_json(parser)
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw box plots as .png, .svg or .pdf")
    group = parser.add_argument_group("protocol")
    group.add_argument("--settings", nargs="+", metavar="NAME", help="slow, medium or fast (default: all)")
    group.add_argument(
        "--configurations",
        nargs="+",
        type=str.upper,
        metavar="NAME",
        help="FW or BW, then 1, 2, 4, 8, 1_2, 1_4 or 1_8 (default: all 14)",
    )
    group.add_argument(
        "--size",
        dest="nodes",
        type=options.at_least(20),
        metavar="N",
        help="nodes in the Watts-Strogatz graph (default: 1000)",
    )
    for name, (least, meaning) in _COUNTS.items():
        group.add_argument(
            f"--{name.replace('_', '-')}", type=options.at_least(least), metavar="N", help=meaning
        )
    options.add_model(parser)
    batches.add_batch(parser)


def _run(arguments: argparse.Namespace) -> int:
    from dataclasses import asdict

    from graphwright.agents.models.loading import resolve_spec
    from graphwright.evaluation import flow, flow_plots
    from graphwright.jobs.forecasts import EvalFlowJob

    arguments.model, protocol = resolve_spec(arguments.model), _protocol(arguments)
    job = EvalFlowJob(options.model_settings(arguments), protocol)
    if protocol.nodes * (protocol.training_runs + protocol.test_runs) > _MAX_CELLS:
        raise InputError(f"Nodes times runs must be at most {_MAX_CELLS:,}. Ask for fewer of either.")
    if arguments.plot:
        flow_plots.check_destination(arguments.plot)
    if arguments.model != "none" and protocol.rows is None:
        raise InputError(
            "A language model would be asked about thousands of rows. Give --rows N, or --model none."
        )
    work, trials = job.open(), flow.trials(protocol)
    if arguments.dry_run:
        return batches.show_estimate(arguments, work, trials if arguments.model != "none" else [])
    with batches.running(arguments, job) as batch:
        outcomes = list(batch.map("Replications", work, trials))
    failures = [outcome["text"] for outcome in outcomes if outcome["status"] == "error"]
    if failures:
        tell(f"A replication that failed is left out. {failures[0]}")
    results = flow.pooled(outcomes)
    summaries = [result.summary() for result in results]
    if arguments.json:
        report = {
            "protocol": asdict(protocol),
            "model": arguments.model,
            "mode": arguments.mode,
            "results": summaries,
        }
        show(json_line(report))
    else:
        show("\n".join(_table(summaries)))
    if arguments.plot and results:
        flow_plots.box_plots(results, arguments.plot)
    return batches.exit_status(len(failures))


def _protocol(arguments: argparse.Namespace) -> FlowProtocol:
    from graphwright.evaluation.flow import FlowProtocol

    chosen: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name in ("settings", "configurations", "nodes", *_COUNTS)
        if (value := getattr(arguments, name)) is not None
    }
    return FlowProtocol(**chosen)


def _table(summaries: list[dict[str, Any]]) -> list[str]:
    lines = [
        f"{'setting':8}{'gaps':7}{'method':14}" + "".join(f"{title:>10}" for title, _ in _COLUMNS.values())
    ]
    for row in summaries:
        cells = (
            "-" if row[name] is None else f"{row[name]:.{digits}f}" for name, (_, digits) in _COLUMNS.items()
        )
        names = f"{row['setting']:8}{row['configuration']:7}{row['method']:14}"
        lines.append(names + "".join(f"{cell:>10}" for cell in cells))
    return lines
