"""`graphwright eval ask`: answers scored against known ones, beside the paper's baselines and ablations."""

from __future__ import annotations

import argparse
from dataclasses import asdict, astuple, replace
from typing import TYPE_CHECKING, Any

from graphwright.cli import batches, options
from graphwright.cli.terminal import aligned, json_line, show
from graphwright.graph_tools.errors import InputError

if TYPE_CHECKING:
    from graphwright.api.conversations import History
    from graphwright.evaluation.ask import AskRow
    from graphwright.evaluation.ask_metrics import Estimate
    from graphwright.graph_tools.io.questions import Asked

_TITLES = {"exact": "Exact", "f1": "Set F1", "hits_at_1": "Hits@1", "rouge_l": "ROUGE-L", "grade": "Grade"}


def register(commands: options.Commands) -> None:
    parser = options.command(
        commands,
        "ask",
        _run,
        "score question answering beside the paper's baselines and ablations",
        "eval ask space/ solved.jsonl --model none",
    )
    options.add_graph(parser)
    parser.add_argument("file", metavar="QUESTIONS", nargs="?", help="JSON Lines with question and answer")
    parser.add_argument("--questions", metavar="FILE", help="the same as QUESTIONS")
    parser.add_argument("--out", metavar="FILE", help="where to write each question's result, as JSON Lines")
    options.add_json(parser)
    group = parser.add_argument_group("protocol")
    group.add_argument(
        "--method",
        action="append",
        metavar="NAME",
        help="counselor (default), no-reflection, no-degree, model-alone, text-rag, graph-rag, graph-cot or "
        "one-query; may be repeated",
    )
    group.add_argument("--grader", metavar="MODEL", help="a model that also grades each answer")
    group.add_argument("--sample", type=options.at_least(1), metavar="N", help="score N random questions")
    group.add_argument("--seed", type=options.at_least(0), default=0, metavar="N", help="of the sample")
    options.add_embedder(options.add_counselor(parser))
    batches.add_batch(parser)
    memory = next(action for action in parser._actions if action.dest == "memory")
    memory.help = "the folder that teach wrote to (default: no lessons)"


def _run(arguments: argparse.Namespace) -> int:
    from contextlib import nullcontext
    from functools import partial

    from graphwright.api.conversations import in_waves
    from graphwright.evaluation.ask import VERSION, Scored, read_gold, sample, summarise
    from graphwright.evaluation.ask_methods import method_names
    from graphwright.jobs.outputs import check_ours, check_output, writing
    from graphwright.jobs.questions import EvalAskJob

    if (arguments.file is None) == (arguments.questions is None):
        raise InputError("Give one file of questions, after the graph or with --questions.")
    path = arguments.questions if arguments.file is None else arguments.file
    check_output(arguments.out, path, arguments.graph)
    questions = sample(read_gold(path), arguments.sample, arguments.seed)
    check_ours(arguments.out, overwrite=arguments.overwrite)
    settings = replace(options.model_settings(arguments), memory=arguments.memory or False)
    job = EvalAskJob(batches.settled(arguments, settings), options.graph_source(arguments), arguments.grader)
    names, rows = method_names(arguments.method or ["counselor"], job.settings), []
    work = job.open()

    def items(name: str, wave: list[tuple[Asked, History]]) -> list[dict[str, Any]]:
        return [{"method": name, "asked": asdict(asked), "history": history} for asked, history in wave]

    if arguments.dry_run:
        every = [item for name in names for item in items(name, [(asked, []) for asked in questions])]
        return batches.show_estimate(arguments, work, every)
    with batches.running(arguments, job, (names, questions)) as batch:

        def scoring(name: str, wave: list[tuple[Asked, History]]) -> list[dict[str, Any]]:
            return [result["scored"] for result in batch.map("Scoring", work, items(name, wave), job.failed)]

        results = {name: list(in_waves(questions, partial(scoring, name))) for name in names}
        with writing(arguments.out) if arguments.out else nullcontext() as out:
            for name, scored in results.items():
                for each in scored if out else ():
                    print(json_line({"version": VERSION, "method": name, **each}), file=out)
                rows.append(summarise(name, [Scored(**each) for each in scored]))
    unanswerable = sum(not asked.has_gold for asked in questions)
    counts = {"answerable": len(questions) - unanswerable, "unanswerable": unanswerable}
    if arguments.json:
        show(json_line({"version": VERSION, **counts, "rows": [asdict(row) for row in rows]}))
    else:
        heading = " and ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
        show(
            "\n\n".join(
                [f"Questions: {heading}. Counts, then percentages with 95% intervals.", *_tables(rows)]
            )
        )
    return int(any(row.errors for row in rows))


def percent(value: Estimate | None) -> str:
    return f"{100 * value.mean:.1f} ({100 * value.low:.0f}-{100 * value.high:.0f})" if value else "-"


def _tables(rows: list[AskRow]) -> list[str]:
    shown = [name for name in _TITLES if any(name in row.scores for row in rows)]
    counts: list[tuple[str, ...]] = [
        ("Method", "Right", "Wrong", "Declined", "Failed", "Best guesses", "Right guesses")
    ]
    quality = [("Method", *(_TITLES[name] for name in shown))]
    coverage = [("Method", "Confidence from", "Answered", "Exact among those")]
    declined = [("Method", "Unanswerable declined")]
    costs = [("Method", "Mean calls", "Mean tokens", "Median seconds", "Errors")]
    for row in rows:
        counts.append((row.method, *(f"{count:,}" for count in astuple(row.counts))))
        if shown:
            quality.append((row.method, *(percent(row.scores.get(name)) for name in shown)))
        for at in row.coverage:
            coverage.append((row.method, f"{at.confidence:.1f}", f"{100 * at.share:.1f}", percent(at.exact)))
        if "declined" in row.scores:
            declined.append((row.method, percent(row.scores["declined"])))
        spent = f"{row.mean_calls:.1f}", f"{row.mean_tokens:,.0f}", f"{row.median_seconds:.3f}"
        costs.append((row.method, *spent, f"{row.errors:,}"))
    tables = counts, quality, coverage, declined, costs
    return ["\n".join(aligned(cells)) for cells in tables if len(cells) > 1]
