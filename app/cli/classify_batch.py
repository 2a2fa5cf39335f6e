"""`graphwright classify`, for all the unlabelled nodes."""

from __future__ import annotations

import argparse
from collections import Counter

from graphwright.cli import batches
from graphwright.cli.labelling import job_fields, runners, write_table
from graphwright.cli.terminal import tell
from graphwright.jobs.labels import ClassifyJob, label_table
from graphwright.jobs.outputs import check_ours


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
        table = label_table(task, rows, every=arguments.all, probabilities=arguments.probabilities)
        write_table(arguments, *table)
    deciders = Counter(row["decided_by"] for row in rows).most_common()
    tell(f"Labelled {len(rows):,} nodes" + "".join(f"; {name}: {count:,}" for name, count in deciders) + ".")
    if task.corrected:
        tell(f"Corrected labels that were used, and are listed too: {len(task.corrected):,}.")
    return batches.exit_status(sum(row["status"] == "error" for row in rows))
