"""The flags of the commands that label nodes."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

from graphwright.cli import batches, options
from graphwright.cli.terminal import json_line, show

if TYPE_CHECKING:
    from graphwright.api.settings import Mapper
    from graphwright.jobs.batch import Batch, Result, Work


def add_task(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("labels")
    group.add_argument(
        "--label", default="label", metavar="COLUMN", help="the labels' column (default: label)"
    )
    group.add_argument(
        "--text", nargs="+", action="extend", metavar="COLUMN", help="the columns of node text, title first"
    )
    group.add_argument("--classes", metavar="FILE", help="class names, with optional descriptions")
    group.add_argument(
        "--features",
        nargs="+",
        action="extend",
        metavar="COLUMN",
        help="the columns that count as evidence and that the model may see, or none "
        "(default: every usable column counts, and the model sees none)",
    )
    group.add_argument("--type", dest="node_type", metavar="TYPE", help="label only the nodes of this type")
    group.add_argument("--multi-label", action="store_true", help="a node may have several labels")
    options.add_embedder(group)


def add_labeller(parser: argparse.ArgumentParser) -> None:
    add_task(parser)
    options.add_weight(options.add_model(parser))
    options.add_memory(parser)
    group, count = parser.add_argument_group("agent"), options.at_least(0)
    group.add_argument(
        "--budget",
        type=count,
        metavar="N",
        help="nodes for the agent (auto: 500, or 30 if local; paper: all)",
    )
    group.add_argument("--practice", type=count, metavar="N", help="labelled nodes to run the agent on first")
    group.add_argument(
        "--examples", type=count, default=3, metavar="K", help="demonstrations shown (default: 3)"
    )
    group.add_argument(
        "--paths", type=options.at_least(1), default=1, metavar="P", help="sampled paths that vote"
    )
    group.add_argument(
        "--selection",
        choices=("score", "similarity", "random", "rigid"),
        default="score",
        help="how demonstrations are chosen (default: title similarity + steps/20)",
    )
    group.add_argument(
        "--no-short-term", action="store_true", help="paper mode: do not summarise observations"
    )
    group.add_argument("--no-long-term", action="store_true", help="paper mode: do not distil demonstrations")
    group.add_argument(
        "--with-failures", action="store_true", help="wrong trajectories are demonstrations too"
    )
    group.add_argument("--icl", action="store_true", help="the paper's single-prompt baseline")


def job_fields(arguments: argparse.Namespace) -> dict[str, Any]:
    """The fields of a ClassifyJob."""
    from graphwright.agents.labeller.options import AgentOptions
    from graphwright.graph_tools.labelling.task import TaskOptions

    chosen = AgentOptions(
        examples=arguments.examples,
        paths=arguments.paths,
        selection=arguments.selection,
        short_term=not arguments.no_short_term,
        long_term=not arguments.no_long_term,
        failures=arguments.with_failures,
        single_prompt=arguments.icl,
        practice=arguments.practice,
    )
    settings = replace(options.model_settings(arguments), mode="paper" if arguments.icl else arguments.mode)
    # A rehearsal's trajectories are not experience.
    settings = batches.settled(arguments, replace(settings, memory=False) if arguments.dry_run else settings)
    own = {"source": options.graph_source(arguments), "options": chosen, "budget": arguments.budget}
    task = task_fields(arguments)
    rest = TaskOptions(**{field.name: task.pop(field.name) for field in fields(TaskOptions)})
    return {"settings": settings, **own, **task, "task_options": rest}


def task_fields(arguments: argparse.Namespace) -> dict[str, Any]:
    from graphwright.graph_tools.io.classes import read_class_file

    classes = read_class_file(arguments.classes) if arguments.classes else None
    given = {
        name: getattr(arguments, name) for name in ("label", "text", "features", "node_type", "multi_label")
    }
    return given | {"classes": classes, "embedder": arguments.embedder}


def runners(batch: Batch, arguments: argparse.Namespace, **shared: object) -> tuple[Mapper, Mapper]:
    """`each` and `first` for `Labeller.label`. `shared` joins every item that a worker is sent."""
    from graphwright.workflows.labeller.outcome import unlabelled

    def each(work: Work, items: list[Any]) -> Iterable[Result]:
        sent = [item | shared for item in items]
        return batch.map(
            "Labelling", work, sent, failed=lambda item, why: unlabelled(item["node"], "error", why)
        )

    def first(work: Work, items: list[Any]) -> Iterable[Result]:
        return batch.map("Preparing the agent", work, [item | shared for item in items])

    return each, first if arguments.scheduler else map


def write_table(
    arguments: argparse.Namespace, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """CSV, or JSON Lines where --json asks for that on stdout."""
    from graphwright.jobs.outputs import write_csv

    if arguments.out or not arguments.json:
        write_csv(arguments.out, header, rows)
        return
    for row in rows:
        show(json_line(dict(zip(header, row, strict=True))))
