"""`graphwright classify`, for all the unlabelled nodes."""

from __future__ import annotations

import argparse
from collections import Counter

from graphwright.cli import batches
from graphwright.cli.labelling import job_fields, runners, write_table
from graphwright.cli.terminal import tell
from graphwright.jobs.labels import ClassifyJob
from graphwright.jobs.outputs import check_ours

COLUMNS = ("id", "label", "confidence", "decided_by", "reason")


def label_all(arguments: argparse.Namespace) -> int:
    check_ours(arguments.out, overwrite=arguments.overwrite)
    job = ClassifyJob(**job_fields(arguments))
    [labeller] = job.labellers(elsewhere=batches.on_workers(arguments))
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
    with batches.running(arguments, job) as batch:
        rows = labeller.label(task.unlabelled, *runners(batch, arguments))
        classes = task.classes if arguments.probabilities else ()
        cells = (
            [*(row[c] for c in COLUMNS), *(row["probabilities"].get(c) for c in classes)] for row in rows
        )
        write_table(arguments, [*COLUMNS, *(f"p_{name}" for name in classes)], cells)
    deciders = Counter(row["decided_by"] for row in rows).most_common()
    tell(f"Labelled {len(rows):,} nodes" + "".join(f"; {name}: {count:,}" for name, count in deciders) + ".")
    return batches.exit_status(sum(row["status"] == "error" for row in rows))
