"""`graphwright flow forward|backward --test`."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from graphwright.agents.memory import open_memory
from graphwright.api.flow import flow_predictor
from graphwright.cli import batches, options
from graphwright.cli.flow_history import flow_settings, read_history
from graphwright.cli.terminal import json_line, tell
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io.spreads import queries_of, read_records
from graphwright.jobs.batch import Result, Work
from graphwright.jobs.flow_tables import write_filled
from graphwright.jobs.outputs import check_ours, writing

_NOTES = 10


def fill_table(arguments: argparse.Namespace) -> int:
    for path in (arguments.out, arguments.details):
        check_ours(path, overwrite=arguments.overwrite)
    batches.settle(arguments)
    graph, test = options.open_graph(arguments), read_records(arguments.test)
    items = [
        {"direction": q.direction, "nodes": graph.ids_of(q.nodes), "interval": q.interval, "steps": q.steps}
        for q in queries_of(graph, test, arguments.direction)
    ]
    work, identity = _work(graph, arguments, batches.own_model(arguments))
    if arguments.dry_run:
        # In auto mode the model chooses once for each gap, however many rows have it.
        gaps = {item["steps"]: item for item in items}.values()
        return batches.show_estimate(
            arguments, work, items, lambda: [work(item) for item in gaps if arguments.mode == "auto"]
        )
    predicted, notes, errors = [], {}, 0
    with batches.running(arguments, identity, __name__) as batch:
        results = batch.map("Predicting", work, items)
        with writing(arguments.details) if arguments.details else nullcontext() as details:
            for result in results:
                predicted.append(result["nodes"] if result["status"] == "answered" else None)
                notes[
                    result["trace"][-1]["text"]
                    if result.get("backtests") and result["predictor"]
                    else result["text"]
                ] = True
                errors += result["status"] == "error"
                if details:
                    print(json_line(result), file=details)
        write_filled(arguments.out, test, arguments.direction, predicted)
    for line in list(notes)[:_NOTES]:
        tell(line)
    return batches.exit_status(errors)


def work_for(settings: Mapping[str, Any]) -> tuple[Work, str]:
    arguments = argparse.Namespace(**settings)
    return _work(options.open_graph(arguments), arguments, {})


def _work(graph: Graph, arguments: argparse.Namespace, changes: Mapping[str, Any]) -> tuple[Work, str]:
    history, settings = read_history(graph, arguments), flow_settings(arguments)
    workflow = flow_predictor(graph, history, **{**settings, **changes})

    def work(item: dict[str, Any]) -> Result:
        result = workflow.invoke(item | {"explain": False})
        if result["reason"] == "bad_input":
            raise InputError(result["text"])
        return result if arguments.details else result | {"probabilities": {}}

    past = [[(interval, nodes.tolist()) for interval, nodes in run.snapshots.items()] for run in history]
    given = history or settings["rates"] or settings["diffusion"]
    fitted = None if given else open_memory(graph, arguments.memory).revision("flow")
    return work, batches.identity_of("flow", arguments, graph, past, fitted, bool(arguments.details))
