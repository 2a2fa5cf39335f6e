"""`graphwright classify`, for all the unlabelled nodes."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Mapping
from typing import Any

from graphwright.api.labelling import Labeller, labeller_for
from graphwright.cli import batches, options
from graphwright.cli.labelling import labeller_settings, open_task, runners, write_table
from graphwright.cli.terminal import tell
from graphwright.jobs.batch import Work
from graphwright.jobs.outputs import check_ours

COLUMNS = ("id", "label", "confidence", "decided_by", "reason")


def label_all(arguments: argparse.Namespace) -> int:
    check_ours(arguments.out, overwrite=arguments.overwrite)
    batches.settle(arguments)
    labeller, identity = _open(arguments, elsewhere=batches.on_workers(arguments))
    task = labeller.trainer.context.task
    if arguments.dry_run:
        items = [
            {"node": task.id_of(n), "explain": True} for n in labeller.for_agent(task.unlabelled.tolist())
        ]
        return batches.show_estimate(
            arguments, labeller.work, items, labeller.trainer.prepare if items else None
        )
    if not len(task.unlabelled):
        tell("Every node has a label already. --suspects N lists those that look wrong.")
    with batches.running(arguments, identity, __name__) as batch:
        rows = labeller.label(task.unlabelled, *runners(batch, arguments))
        classes = task.classes if arguments.probabilities else ()
        cells = (
            [*(row[c] for c in COLUMNS), *(row["probabilities"].get(c) for c in classes)] for row in rows
        )
        write_table(arguments, [*COLUMNS, *(f"p_{name}" for name in classes)], cells)
    deciders = Counter(row["decided_by"] for row in rows).most_common()
    tell(f"Labelled {len(rows):,} nodes" + "".join(f"; {name}: {count:,}" for name, count in deciders) + ".")
    return batches.exit_status(sum(row["status"] == "error" for row in rows))


def work_for(settings: Mapping[str, Any]) -> tuple[Work, str]:
    labeller, identity = _open(argparse.Namespace(**settings))
    return labeller.work, identity


def _open(arguments: argparse.Namespace, *, elsewhere: bool = False) -> tuple[Labeller, str]:
    task, settings = open_task(options.open_graph(arguments), arguments), labeller_settings(arguments)
    if arguments.dry_run:
        settings["memory"] = False  # A rehearsal's trajectories are not experience.
    labeller = labeller_for(task, **settings, elsewhere=elsewhere)
    visible = task.classes, task.descriptions, task.labels.tolist()
    return labeller, batches.identity_of("classify", arguments, task.graph, visible)
