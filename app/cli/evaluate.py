"""`graphwright eval`: scores against known answers. Each job is a subcommand in a module of its own."""

from __future__ import annotations

from graphwright.cli import eval_ask, eval_classify, eval_flow, options

JOBS = (eval_ask, eval_classify, eval_flow)


def register(commands: options.Commands) -> None:
    parser = options.command(
        commands, "eval", None, "score a job against known answers", "eval classify papers/ --model none"
    )
    jobs = parser.add_subparsers(title="jobs", metavar="JOB", required=True)
    for job in JOBS:
        job.register(jobs)
