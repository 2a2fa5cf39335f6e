"""`graphwright eval classify`: node labelling scored on hidden labels, beside simple baselines."""

from __future__ import annotations

import argparse
from functools import partial
from typing import TYPE_CHECKING

from graphwright.cli import batches, labelling, options
from graphwright.cli.terminal import aligned, json_line, show
from graphwright.graph_tools.errors import InputError

if TYPE_CHECKING:
    from graphwright.evaluation.classify import Report
    from graphwright.evaluation.metrics import Spread

_PAPER_SEEDS, _PAPER_SAMPLE = 3, 50


def register(commands: options.Commands) -> None:
    parser = options.command(
        commands,
        "classify",
        _run,
        "score node labelling beside label propagation and text-only baselines",
        "eval classify papers/ --model none --per-class 10 --seeds 5",
    )
    options.add_graph(parser)
    options.add_json(parser)
    group = parser.add_argument_group("protocol")
    group.add_argument(
        "--split", choices=("val", "test"), default="test", help="the nodes to score (default: test)"
    )
    group.add_argument(
        "--per-class",
        type=options.at_least(0),
        metavar="N",
        help="show only N training labels of each class; 0 leaves the class names alone",
    )
    group.add_argument(
        "--seeds", type=options.at_least(1), metavar="N", help="repeat N times, for a mean and deviation"
    )
    group.add_argument("--resplit", action="store_true", help="deal the split column anew for each seed")
    group.add_argument("--sample", type=options.at_least(1), metavar="N", help="score N nodes for each seed")
    group.add_argument(
        "--paper-protocol", action="store_true", help=f"{_PAPER_SEEDS} seeds of {_PAPER_SAMPLE} nodes"
    )
    labelling.add_labeller(parser)
    batches.add_batch(parser, cluster=False, estimates=False)


def _run(arguments: argparse.Namespace) -> int:
    from dataclasses import asdict

    from graphwright.evaluation.classify import WITHOUT_MODEL, Protocol, evaluate, trials, with_model

    seeds, sample = arguments.seeds, arguments.sample
    if arguments.paper_protocol:
        if seeds or sample:
            raise InputError("--paper-protocol sets --seeds and --sample. Give either it or them.")
        seeds, sample = _PAPER_SEEDS, _PAPER_SAMPLE
    protocol = Protocol(
        split=arguments.split,
        per_class=arguments.per_class,
        seeds=seeds or 1,
        resplit=arguments.resplit,
        sample=sample,
    )
    methods, settings = dict(WITHOUT_MODEL), labelling.labeller_settings(arguments)
    graph, classes = options.open_graph(arguments), labelling.read_classes(arguments)
    batches.settle(arguments)
    with batches.running(arguments, batches.identity_of("eval classify", arguments, graph, classes)) as batch:
        if arguments.model != "none":
            # Experience from earlier runs would make the score depend on what was run before.
            settings |= {"model": arguments.model, "memory": arguments.memory or False}
            name = f"{'ICL' if arguments.icl else arguments.mode}, {arguments.model}"
            methods[name] = with_model(
                settings, lambda task: partial(batch.map, "Labelling", key=task.labels.tolist())
            )
        report = evaluate(
            trials(graph, protocol, arguments.label, arguments.text, classes), protocol, methods
        )
    show(json_line(asdict(report)) if arguments.json else _table(report))
    return int(any(row.errors for row in report.rows))


def _table(report: Report) -> str:
    protocol = report.protocol
    heading = (
        f"{report.scored_nodes:,} {protocol.split} nodes, {report.classes:,} classes, "
        f"{report.visible_labels:,} visible labels"
    )
    if protocol.seeds > 1:
        heading += f"; mean ± deviation over {protocol.seeds} seeds, and costs for one seed"
    cells = [("Method", "Accuracy", "Macro-F1", "Calibration error", "Tokens", "Seconds")]
    notes = []
    for row in report.rows:
        scores = _percent(row.accuracy), _percent(row.macro_f1), _percent(row.calibration_error)
        cells.append((row.method, *scores, f"{row.tokens:,.0f}", f"{row.seconds:.1f}"))
        if row.calls or row.errors:
            notes.append(
                f"\n{row.method}: {row.calls:,.0f} calls, {row.preparation_tokens:,.0f} of the tokens on "
                f"preparation, {row.by_model:,.0f} nodes given to the agent, {row.errors:g} errors."
            )
    return "\n".join([heading, "", *aligned(cells), *notes])


def _percent(value: Spread) -> str:
    return f"{100 * value.mean:.1f}" + ("" if value.deviation is None else f" ± {100 * value.deviation:.1f}")
