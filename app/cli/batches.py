"""What every long command shares: its flags, and where its items run."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphwright.cli import options
from graphwright.cli.terminal import json_line, show, tell
from graphwright.graph_tools.errors import InputError

if TYPE_CHECKING:
    from graphwright.api.settings import ModelSettings
    from graphwright.jobs.batch import Batch, Work
    from graphwright.jobs.job import Job


def add_batch(parser: argparse.ArgumentParser) -> None:
    group, count = parser.add_argument_group("long runs"), options.at_least(1)
    group.add_argument(
        "--concurrency",
        type=count,
        metavar="N",
        help="items and model calls at once (default: 1, or 8 if local)",
    )
    group.add_argument("--rate-limit", type=options.amount, metavar="N", help="model requests a minute")
    group.add_argument(
        "--token-budget", type=count, metavar="N", help="tokens for the whole run, resumed parts too"
    )
    group.add_argument(
        "--fresh", action="store_true", help="do not carry on from an earlier run of this command"
    )
    group.add_argument(
        "--overwrite", action="store_true", help="replace an output that Graphwright did not write"
    )
    group.add_argument("--dry-run", action="store_true", help="estimate calls and tokens, and call no model")
    for side in ("input", "output"):
        group.add_argument(
            f"--price-{side}", type=options.amount, metavar="P", help=f"of a million {side} tokens"
        )
    group.add_argument(
        "--scheduler", metavar="ADDRESS", help="run the items on this Dask scheduler's workers"
    )


def settled(arguments: argparse.Namespace, settings: ModelSettings) -> ModelSettings:
    """Spells out what came from this process's environment, which a later run or a worker may not share."""
    from graphwright.agents.memory.places import default_folder
    from graphwright.agents.models import resolve_spec

    memory = settings.memory
    if arguments.scheduler and memory is not False:
        usual = default_folder(os.fspath(Path(arguments.graph).expanduser().resolve()))
        memory = Path(arguments.memory or usual).resolve()
    return replace(settings, model=resolve_spec(settings.model), memory=memory)


def on_workers(arguments: argparse.Namespace) -> bool:
    """When workers make every model call, only they need its key."""
    return bool(arguments.scheduler) and not arguments.dry_run


def work_here(arguments: argparse.Namespace, job: Job) -> Work:
    return (replace(job, settings=job.settings.without_model()) if on_workers(arguments) else job).open()


def refuse_for_one_item(arguments: argparse.Namespace, whole: str) -> None:
    """Ignoring these would spend what the user meant to hold back."""
    for name in ("dry_run", "scheduler", "token_budget", "rate_limit"):
        if getattr(arguments, name):
            raise InputError(f"--{name.replace('_', '-')} goes with {whole}.")


def exit_status(errors: int) -> int:
    if errors:
        tell(f"{errors:,} failed. The same command tries those again.")
    return int(errors > 0)


@contextmanager
def running(arguments: argparse.Namespace, job: Job, inputs: object = None) -> Iterator[Batch]:
    """`inputs` is what the command read, such as its questions. Runs on other inputs share nothing."""
    from graphwright.jobs.batch import Pace, digest, open_batch
    from graphwright.jobs.cluster import Order, on_cluster

    pace = Pace(
        arguments.concurrency or _at_once(arguments, job), arguments.rate_limit, arguments.token_budget
    )
    out = getattr(arguments, "out", None)
    name = digest(job.identity, out and Path(out).resolve(), inputs)
    order = Order(job, arguments.fresh, pace.token_budget, job.identity, name)
    models = [job.settings.model, *(job.settings.roles or {}).values(), getattr(arguments, "grader", None)]
    paid = any(model not in (None, "none") for model in models)
    with (
        open_batch(name, pace, fresh=arguments.fresh, keep=out is not None, paid=paid) as batch,
        on_cluster(batch, arguments.scheduler, order) if arguments.scheduler else nullcontext(),
    ):
        yield batch


def show_estimate(
    arguments: argparse.Namespace,
    work: Work,
    items: Sequence[Any],
    prepare: Callable[[], object] | None = None,
) -> int:
    from graphwright.jobs.estimates import estimate

    totals = estimate(work, items, prepare)
    cost = None
    if arguments.price_input is not None or arguments.price_output is not None:
        cost = (
            sum(totals[f"{s}_tokens"] * (getattr(arguments, f"price_{s}") or 0) for s in ("input", "output"))
            / 1e6
        )
    if arguments.json:
        show(json_line(totals | {"cost": cost}))
        return 0
    show(
        "{items:,} items would take about {calls:,} model calls, {input_tokens:,} input tokens and "
        "{output_tokens:,} output tokens.".format(**totals)
    )
    if cost is not None:
        show(
            f"At those prices, the cost is about {cost:,.2f}."
            if cost >= 0.1
            else f"The cost is about {cost:.4f}."
        )
    show("That is for the whole run, with each item going smoothly. More steps and reflections cost more.")
    return 0


def _at_once(arguments: argparse.Namespace, job: Job) -> int | None:
    """The local model decodes several calls for little more than one."""
    from graphwright.agents.models.loading import resolve_spec
    from graphwright.agents.models.sizes import is_local
    from graphwright.agents.models.slots import SLOTS

    spec = resolve_spec(job.settings.model)
    is_here = not getattr(arguments, "scheduler", None) and not job.settings.show_prompts
    return SLOTS if isinstance(spec, str) and is_local(spec) and is_here else None
