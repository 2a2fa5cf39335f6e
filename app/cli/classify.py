"""`graphwright classify`: labels the unlabelled nodes, explains one, or reviews and corrects labels."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from graphwright.cli import batches, options
from graphwright.cli.answers import follow
from graphwright.cli.labelling import add_labeller, job_fields, write_table
from graphwright.cli.terminal import json_line, one_line, show
from graphwright.graph_tools.errors import GraphwrightError, InputError

if TYPE_CHECKING:
    from graphwright.api.labelling import Labeller
    from graphwright.jobs.labels import ClassifyJob


def register(commands: options.Commands) -> None:
    summary, example = (
        "label nodes from their text, columns and links, with reasons",
        "classify papers/ --out labels.csv",
    )
    parser = options.command(commands, "classify", _run, summary, example)
    options.add_graph(parser)
    parser.add_argument("--out", metavar="FILE", help="where to write the CSV (default: stdout)")
    parser.add_argument("--probabilities", action="store_true", help="add a column p_CLASS for each class")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument(
        "--all", action="store_true", help="list every node, with its source: given, corrected or predicted"
    )
    instead.add_argument(
        "--explain", metavar="NODE", help="run the agent on one node, and show all the grounds"
    )
    count = options.at_least(1)
    instead.add_argument(
        "--suggest", type=count, metavar="N", help="list the nodes most worth labelling next"
    )
    instead.add_argument("--suspects", type=count, metavar="N", help="list the given labels that look wrong")
    instead.add_argument(
        "--correct",
        nargs=2,
        action="append",
        metavar=("NODE", "LABEL"),
        help="correct or confirm a label, and keep it in the memory; may be repeated",
    )
    instead.add_argument(
        "--uncorrect", nargs="+", action="extend", metavar="NODE", help="take corrections back"
    )
    instead.add_argument("--corrections", action="store_true", help="list the corrections")
    parser.add_argument("--new-class", action="store_true", help="with --correct, allow a new class")
    parser.add_argument("--report", metavar="FILE", help="with --explain, also write an HTML page")
    parser.add_argument(
        "--report-attributes", default="", metavar="A,B", help="attributes to add to the report, or all"
    )
    options.add_json(parser)
    add_labeller(parser)
    batches.add_batch(parser)


def _run(arguments: argparse.Namespace) -> int:
    from graphwright.jobs.labels import ClassifyJob
    from graphwright.jobs.outputs import check_ours, check_output

    if arguments.report and arguments.explain is None:
        raise InputError("--report is for one node, and goes with --explain NODE.")
    for path in (arguments.out, arguments.report):
        check_output(path, arguments.graph, arguments.classes)
    if arguments.new_class and not arguments.correct:
        raise InputError("--new-class goes with --correct NODE LABEL.")
    if arguments.out and (arguments.correct or arguments.uncorrect):
        raise InputError(
            "--out does not go with --correct or --uncorrect. Write the labels in a second command."
        )
    correcting = arguments.correct or arguments.uncorrect or arguments.corrections
    if arguments.explain is None and not (arguments.suggest or arguments.suspects or correcting):
        from graphwright.cli.classify_batch import label_all

        return label_all(arguments)
    batches.refuse_for_one_item(arguments, "labelling all the nodes")
    check_ours(arguments.out, overwrite=arguments.overwrite)
    job = ClassifyJob(**job_fields(arguments))
    if correcting:
        _correct(job, arguments)
        return 0
    [labeller] = job.labellers()
    if arguments.explain is not None:
        result = explain(labeller, arguments.explain, as_json=arguments.json)
        if arguments.report:
            from graphwright.views.report import report_label

            report_label(
                job.source.graph, labeller.trainer.context, result, arguments.report_attributes
            ).save(arguments.report)
    else:
        _review(labeller, arguments)
    return 0


def explain(labeller: Labeller, node_id: str, *, as_json: bool = False) -> dict[str, Any]:
    context = labeller.trainer.context
    node = context.task.wanted_node(node_id)
    result = follow(labeller.workflow, {"node": node_id, "explain": True})
    if result["status"] == "error":
        raise GraphwrightError(result["reason"])
    grounds = {} if context.paper else context.prior.grounds(node)
    if as_json:
        show(json_line(result | {"grounds": grounds}))
        return result
    show(f"Node {one_line(node_id)}: {one_line(context.task.title(node))}")
    show(f"Label: {one_line(str(result['label']))}")
    show(f"Confidence: {result['confidence']:.2f}, decided by the {result['decided_by']}")
    show(f"Reason: {one_line(result['reason'])}")
    likeliest = sorted(result["probabilities"].items(), key=lambda pair: -pair[1])[:5]
    show("Probabilities: " + ", ".join(f"{one_line(name)} {share:.2f}" for name, share in likeliest))
    for key, title in (("neighbours", "Neighbours"), ("similar", "Similar labelled nodes")):
        if grounds.get(key):
            show(f"{title}:")
        for other in grounds.get(key, []):
            show(one_line(f"  {other['id']}  [{other['label'] or 'no label'}]  {other['title']}"))
    for count in grounds.get("counts", []):
        labels = ", ".join(f"{name} {size:,}" for name, size in list(count["labels"].items())[:8])
        show(one_line(f"Of {count['total']:,} {count['of']}: {labels}"))
    if odds := [(kind, value) for kind, value in grounds.get("log_odds", {}).items() if abs(value) >= 0.05]:
        parts = ", ".join(f"{kind} {value:+.1f}" for kind, value in sorted(odds, key=lambda pair: -pair[1]))
        show(one_line(f"The prior's log-odds of {grounds['best']} against {grounds['runner_up']}: {parts}"))
    return result


def _correct(job: ClassifyJob, arguments: argparse.Namespace) -> None:
    from graphwright.agents.labeller.corrections import Correction, Corrections
    from graphwright.agents.memory import open_memory

    kept = Corrections(job.tasks[0], open_memory(job.source.graph, job.settings.memory))
    if arguments.corrections:
        header = list(Correction.__annotations__)
        write_table(arguments, header, ([*map(each.get, header)] for each in kept.all()))
        return
    done = (
        kept.undo(arguments.uncorrect)
        if arguments.uncorrect
        else kept.keep(arguments.correct, new_class=arguments.new_class)
    )
    for each in done:
        said = f"{'Took back' if arguments.uncorrect else 'Kept'} {each['id']}: {each['label']}"
        show(json_line(each) if arguments.json else one_line(said))


def _review(labeller: Labeller, arguments: argparse.Namespace) -> None:
    from dataclasses import astuple, fields

    from graphwright.graph_tools.labelling.review import ReviewItem, Suspect, suspect_labels, worth_labelling

    context = labeller.trainer.context
    if arguments.suggest:
        kind, rows = (
            fields(ReviewItem),
            map(astuple, worth_labelling(context.task, context.prior, arguments.suggest)),
        )
    else:
        kind, rows = (
            fields(Suspect),
            map(astuple, suspect_labels(context.task, context.prior, arguments.suspects)),
        )
    write_table(arguments, [field.name for field in kind], rows)
