"""`graphwright eval classify`: node labelling scored on hidden labels, beside simple baselines."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from graphwright.cli import batches, labelling, options
from graphwright.cli.terminal import aligned, json_line, show
from graphwright.graph_tools.errors import InputError

if TYPE_CHECKING:
    from graphwright.api.labelling import Labeller
    from graphwright.api.settings import Mapper
    from graphwright.evaluation.classify import ClassifyProtocol, ClassifyReport, Trial
    from graphwright.evaluation.metrics import MeanAndError
    from graphwright.graph_tools.labelling.task import Task

_PAPER_SEEDS, _PAPER_SAMPLE = 3, 50


def register(commands: options.Commands) -> None:
    parser = options.command(
        commands,
        "classify",
        _run,
        "score node labelling beside simple baselines",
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
    batches.add_batch(parser)


def _run(arguments: argparse.Namespace) -> int:
    from dataclasses import asdict, replace

    from graphwright.evaluation.classify import evaluate, with_model, without_model
    from graphwright.jobs.labels import EvalClassifyJob

    if batches.on_workers(arguments) and not arguments.memory:
        raise InputError("Workers share the agent's practice through its memory. Give a new --memory DIR.")
    job = EvalClassifyJob(protocol=_protocol(arguments), **labelling.job_fields(arguments))
    # Experience from earlier runs would make the score depend on what was run before.
    job = job if arguments.memory else replace(job, settings=replace(job.settings, memory=False))
    made, labellers = job.trials, job.labellers(elsewhere=batches.on_workers(arguments))
    if arguments.dry_run:
        return _estimate(arguments, made, labellers)
    with batches.running(arguments, job) as batch:

        def labeller_of(task: Task) -> tuple[Labeller, Mapper, Mapper]:
            seed = next(seed for seed, trial in enumerate(made) if trial.task is task)
            return labellers[seed], *labelling.runners(batch, arguments, seed=seed)

        name = f"{'ICL' if arguments.icl else arguments.mode}, {job.settings.model}"
        ours = {name: with_model(labeller_of)} if labellers[0].has_agent else {}
        report = evaluate(made, job.protocol, {**without_model(made[0].task), **ours})
    show(json_line(asdict(report)) if arguments.json else _table(report))
    return int(any(row.errors for row in report.rows))


def _estimate(arguments: argparse.Namespace, made: list[Trial], labellers: list[Labeller]) -> int:
    from graphwright.jobs.labels import work_of

    items: list[dict[str, Any]] = [
        {"seed": seed, "node": trial.task.id_of(node), "explain": True}
        for seed, trial in enumerate(made)
        for node in labellers[seed].for_agent(trial.nodes.tolist())
    ]
    trainers = [labellers[seed].trainer for seed in {item["seed"] for item in items}]
    return batches.show_estimate(
        arguments, work_of(labellers), items, lambda: [t.prepare() for t in trainers]
    )


def _protocol(arguments: argparse.Namespace) -> ClassifyProtocol:
    from graphwright.evaluation.classify import ClassifyProtocol

    seeds, sample = arguments.seeds, arguments.sample
    if arguments.paper_protocol:
        if seeds or sample:
            raise InputError("--paper-protocol sets --seeds and --sample. Give either it or them.")
        seeds, sample = _PAPER_SEEDS, _PAPER_SAMPLE
    return ClassifyProtocol(
        split=arguments.split,
        per_class=arguments.per_class,
        seeds=seeds or 1,
        resplit=arguments.resplit,
        sample=sample,
    )


def _table(report: ClassifyReport) -> str:
    protocol = report.protocol
    heading = (
        f"{report.scored_nodes:,} {protocol.split} nodes, {report.classes:,} classes, "
        f"{report.visible_labels:,} visible labels"
    )
    if protocol.seeds > 1:
        heading += f"; mean ± deviation over {protocol.seeds} seeds, and costs for one seed"
    first = report.rows[0]
    extra = ["AUC"] * bool(first.auc) + ["Micro-F1"] * bool(first.micro_f1)
    cells = [("Method", "Accuracy", "Macro-F1", *extra, "Calibration error", "Tokens", "Seconds")]
    notes = []
    for row in report.rows:
        scores = row.accuracy, row.macro_f1, row.auc, row.micro_f1, row.calibration_error
        cells.append(
            (row.method, *map(_percent, filter(None, scores)), f"{row.tokens:,.0f}", f"{row.seconds:.1f}")
        )
        if row.calls or row.errors:
            notes.append(
                f"\n{row.method}: {row.calls:,.0f} calls, {row.preparation_tokens:,.0f} of the tokens on "
                f"preparation, {row.by_model:,.0f} nodes given to the agent, {row.errors:g} errors."
            )
    return "\n".join([heading, "", *aligned(cells), *notes])


def _percent(value: MeanAndError) -> str:
    return f"{100 * value.mean:.1f}" + ("" if value.deviation is None else f" ± {100 * value.deviation:.1f}")
