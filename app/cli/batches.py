"""What every long command shares: its flags, its identity, and where its items run."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphwright.cli import options
from graphwright.cli.terminal import json_line, show, tell
from graphwright.graph_tools.errors import InputError

if TYPE_CHECKING:
    from graphwright.graph_tools.graph.store import Graph
    from graphwright.jobs.batch import Batch, Work

# These change how a run goes or where it is written, and never what an item's result is.
_INCIDENTAL = {
    *("run", "graph", "out", "details", "json", "plot", "probabilities", "cache", "show_prompts", "memory"),
    *("concurrency", "rate_limit", "token_budget", "scheduler", "overwrite", "fresh", "dry_run"),
    *(
        "price_input",
        "price_output",
        "questions",
        "file",
        "solved",
        "test",
        "train",
        "events",
        "classes",
        "glossary",
    ),
}
_PATHS = ("graph", "memory", "train", "events", "classes")


def add_batch(parser: argparse.ArgumentParser) -> None:
    group, count = parser.add_argument_group("long runs"), options.at_least(1)
    group.add_argument(
        "--concurrency", type=count, metavar="N", help="items and model calls at once (default: 1 item)"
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


def settle(arguments: argparse.Namespace) -> None:
    """Spells out what came from this process's environment, which a later run or a worker may not share."""
    from graphwright.agents.memory.store import default_folder
    from graphwright.agents.models import resolve_spec

    arguments.model = resolve_spec(arguments.model)
    if arguments.scheduler and not arguments.memory:
        arguments.memory = os.fspath(default_folder(os.fspath(Path(arguments.graph).expanduser().resolve())))


def on_workers(arguments: argparse.Namespace) -> bool:
    """When workers make every model call, only they need its key."""
    return bool(arguments.scheduler) and not arguments.dry_run


def own_model(arguments: argparse.Namespace) -> dict[str, Any]:
    """Changes to the settings in this process."""
    if not on_workers(arguments):
        return {}
    return {"model": "none", "mode": "auto"} | ({"roles": {}} if "planner_model" in arguments else {})


def refuse_for_one_item(arguments: argparse.Namespace, whole: str) -> None:
    """Ignoring these would spend what the user meant to hold back."""
    for name in ("dry_run", "scheduler", "token_budget", "rate_limit"):
        if getattr(arguments, name):
            raise InputError(f"--{name.replace('_', '-')} goes with {whole}.")


def exit_status(errors: int) -> int:
    if errors:
        tell(f"{errors:,} failed. The same command tries those again.")
    return int(errors > 0)


def identity_of(job: str, arguments: argparse.Namespace, graph: Graph | None, *others: object) -> str:
    from importlib.metadata import version

    from graphwright.jobs.batch import digest

    settings = {name: value for name, value in vars(arguments).items() if name not in _INCIDENTAL}
    return digest(job, version("graphwright"), graph and graph.fingerprint, settings, others)


@contextmanager
def running(arguments: argparse.Namespace, identity: str, module: str) -> Iterator[Batch]:
    """`module` has the `work_for` that Dask workers call."""
    from graphwright.jobs.batch import Pace, digest, open_batch
    from graphwright.jobs.cluster import Recipe, on_cluster

    pace = Pace(arguments.concurrency, arguments.rate_limit, arguments.token_budget)
    out = getattr(arguments, "out", None)
    name = digest(identity, out and Path(out).resolve())
    with open_batch(name, pace, fresh=arguments.fresh, keep=out is not None) as batch:
        settings = {name: value for name, value in vars(arguments).items() if name != "run"}
        settings |= {name: os.fspath(Path(settings[name]).resolve()) for name in _PATHS if settings.get(name)}
        address = arguments.scheduler
        with on_cluster(batch, address, Recipe(module, settings, identity)) if address else nullcontext():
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
