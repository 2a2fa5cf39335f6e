"""`graphwright flow forward|backward --test`."""

from __future__ import annotations

import argparse
from contextlib import nullcontext

from graphwright.cli import batches, options
from graphwright.cli.flow_history import spread_source
from graphwright.cli.terminal import json_line, tell
from graphwright.graph_tools.io.records import read_records
from graphwright.graph_tools.io.spreads import queries_of
from graphwright.jobs.flow_tables import write_filled
from graphwright.jobs.forecasts import FlowJob
from graphwright.jobs.outputs import check_ours, writing

_NOTES = 10


def fill_table(arguments: argparse.Namespace) -> int:
    for path in (arguments.out, arguments.details):
        check_ours(path, overwrite=arguments.overwrite)
    settings = batches.settled(arguments, options.model_settings(arguments))
    job = FlowJob(settings, spread_source(arguments), bool(arguments.details), arguments.predictor)
    graph, test = job.source.spread.graph(job.source.network.graph), read_records(arguments.test)
    plan = {name: given for name in ("protect", "close") if (given := getattr(arguments, name))}
    items = [
        {"direction": q.direction, "nodes": graph.ids_of(q.nodes), "interval": q.interval, "steps": q.steps}
        | plan
        for q in queries_of(graph, test, arguments.direction)
    ]
    work = batches.work_here(arguments, job)
    if arguments.dry_run:
        # In auto mode the model chooses once for each gap, however many rows have it.
        gaps = {item["steps"]: item for item in items}.values()
        return batches.show_estimate(
            arguments, work, items, lambda: [work(item) for item in gaps if arguments.mode == "auto"]
        )
    predicted, notes, errors = [], {}, 0
    with batches.running(arguments, job, items) as batch:
        results = batch.map("Predicting", work, items)
        with writing(arguments.details) if arguments.details else nullcontext() as details:
            for result in results:
                predicted.append(result["nodes"] if result["status"] == "answered" else None)
                notes[
                    result["trace"][-1]["text"]
                    if result.get("backtests") and result["predictor"]
                    else result["text"]
                ] = True
                if result.get("unexplained"):
                    notes[
                        f"The contacts cannot explain {result['unexplained']:,} of the history's reports."
                    ] = True
                errors += result["status"] == "error"
                if details:
                    print(json_line(result), file=details)
        write_filled(arguments.out, test, arguments.direction, predicted)
    for line in list(notes)[:_NOTES]:
        tell(line)
    return batches.exit_status(errors)
