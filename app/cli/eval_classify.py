"""`graphwright eval classify`: node labelling scored on hidden labels, beside simple baselines."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from functools import partial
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
    from graphwright.jobs.batch import Result, Work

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
    batches.add_batch(parser)


def _run(arguments: argparse.Namespace) -> int:
    from dataclasses import asdict

    from graphwright.agents.models import resolve_spec
    from graphwright.evaluation.classify import WITHOUT_MODEL, evaluate, with_model

    arguments.model, protocol = resolve_spec(arguments.model), _protocol(arguments)
    if batches.on_workers(arguments) and not arguments.memory:
        raise InputError("Workers share the agent's practice through its memory. Give a new --memory DIR.")
    made, labellers, identity = _open(arguments, elsewhere=batches.on_workers(arguments))
    if arguments.dry_run:
        return _estimate(arguments, made, labellers)
    with batches.running(arguments, identity, __name__) as batch:

        def labeller_of(task: Task) -> tuple[Labeller, Mapper, Mapper]:
            seed = next(seed for seed, trial in enumerate(made) if trial.task is task)
            return labellers[seed], *labelling.runners(batch, arguments, seed=seed)

        name = f"{'ICL' if arguments.icl else arguments.mode}, {arguments.model}"
        ours = {} if arguments.model == "none" else {name: with_model(labeller_of)}
        report = evaluate(made, protocol, {**WITHOUT_MODEL, **ours})
    show(json_line(asdict(report)) if arguments.json else _table(report))
    return int(any(row.errors for row in report.rows))


def work_for(settings: Mapping[str, Any]) -> tuple[Work, str]:
    _, labellers, identity = _open(argparse.Namespace(**settings))
    return partial(_work, labellers), identity


def _work(labellers: list[Labeller], item: dict[str, Any]) -> Result:
    return labellers[int(item["seed"])].work(item)


def _estimate(arguments: argparse.Namespace, made: list[Trial], labellers: list[Labeller]) -> int:
    items: list[dict[str, Any]] = [
        {"seed": seed, "node": trial.task.id_of(node), "explain": True}
        for seed, trial in enumerate(made)
        for node in labellers[seed].for_agent(trial.nodes.tolist())
    ]
    coaches = [labellers[seed].trainer for seed in {item["seed"] for item in items}]
    return batches.show_estimate(
        arguments, partial(_work, labellers), items, lambda: [trainer.prepare() for trainer in coaches]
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


def _open(
    arguments: argparse.Namespace, *, elsewhere: bool = False
) -> tuple[list[Trial], list[Labeller], str]:
    """Each seed's trial and labeller, and the run's identity."""
    from graphwright.api.labelling import labeller_for
    from graphwright.evaluation.classify import trials

    graph, classes = options.open_graph(arguments), labelling.read_classes(arguments)
    made = trials(graph, _protocol(arguments), arguments.label, arguments.text, classes)
    # Experience from earlier runs would make the score depend on what was run before.
    memory = False if arguments.dry_run else arguments.memory or False
    settings: dict[str, Any] = labelling.labeller_settings(arguments) | {"memory": memory}
    labellers = [labeller_for(trial.task, **settings, elsewhere=elsewhere) for trial in made]
    return made, labellers, batches.identity_of("eval classify", arguments, graph, classes)


def _table(report: ClassifyReport) -> str:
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


def _percent(value: MeanAndError) -> str:
    return f"{100 * value.mean:.1f}" + ("" if value.deviation is None else f" ± {100 * value.deviation:.1f}")
