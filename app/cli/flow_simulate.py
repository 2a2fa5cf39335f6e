"""`graphwright flow simulate`: writes training and test tables of simulated spreads."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from graphwright.cli import flow_options, options
from graphwright.cli.terminal import json_line, show, tell
from graphwright.graph_tools.diffusion.models import INFECTED, SUSCEPTIBLE, Dynamics
from graphwright.graph_tools.errors import InputError

if TYPE_CHECKING:
    from graphwright.graph_tools.diffusion.engine import Outcome, States
    from graphwright.graph_tools.graph.store import Graph

_MAX_LISTED = 500_000_000
_SHAPE = ("size", "degree", "rewire")


def register(commands: options.Commands) -> None:
    summary = "write training and test tables of simulated spreads"
    example = "flow simulate --generate ws --beta 0.1 --gamma 0.01 --out spread/"
    parser = options.command(commands, "simulate", _run, summary, example)
    count, whole = options.at_least(1), options.at_least(0)
    parser.add_argument("graph", metavar="GRAPH", nargs="?", help="a graph file or folder; or use --generate")
    options.add_reading(parser)
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder to write the tables in")
    parser.add_argument("--runs", type=count, default=10, metavar="N", help="training runs (default: 10)")
    parser.add_argument("--test-runs", type=whole, default=10, metavar="N", help="test runs (default: 10)")
    parser.add_argument("--steps", type=count, default=20, metavar="N", help="steps in a run (default: 20)")
    parser.add_argument(
        "--gaps",
        type=count,
        nargs="+",
        default=[1],
        metavar="N",
        help="steps from source to target (default: 1)",
    )
    first = parser.add_mutually_exclusive_group()
    first.add_argument(
        "--initial", type=count, metavar="N", help="random nodes infected at first (default: 1%%)"
    )
    first.add_argument("--start", nargs="+", metavar="ID", help="the nodes infected at first, in every run")
    parser.add_argument("--infections", action="store_true", help="also write who infected whom")
    flow_options.add_seed(parser)
    options.add_json(parser)
    made = parser.add_argument_group("generated graph")
    made.add_argument(
        "--generate", choices=("ws", "ba", "er"), help="Watts-Strogatz, Barabási-Albert or Erdős-Rényi"
    )
    made.add_argument("--size", type=count, metavar="N", help="the number of nodes (default: 1000)")
    made.add_argument("--degree", type=count, metavar="N", help="the mean degree (default: 10)")
    made.add_argument("--rewire", type=float, metavar="P", help="for ws (default: 0.1)")
    flow_options.add_plan(parser)
    flow_options.add_dynamics(parser)


def _run(arguments: argparse.Namespace) -> None:
    from graphwright.api.outbreaks import Spread
    from graphwright.graph_tools.diffusion.engine import simulate
    from graphwright.graph_tools.diffusion.plans import closures_in
    from graphwright.graph_tools.diffusion.scenarios import contacts_under
    from graphwright.graph_tools.forecasting.records import rows_of

    dynamics = Dynamics.of(arguments.diffusion, flow_options.rates_of(arguments))
    if max(arguments.gaps) > arguments.steps:
        raise InputError(
            f"A gap of {max(arguments.gaps)} does not fit in {arguments.steps} steps. Raise --steps."
        )
    graph = _graph(arguments)
    timing = {name: getattr(arguments, name) for name in ("weight", "time", "interval_length", "after")}
    plan = (
        Spread(**timing)
        .contacts(graph)
        .plan(rows_of(graph, arguments.protect, "--protect"), closures_in(arguments.close))
    )
    start = _start(graph, arguments)
    if not arguments.start:
        start[:, plan.protected] = SUSCEPTIBLE
    network = contacts_under(plan, dynamics, start[0].nonzero()[0])
    files = _files(arguments)
    outcome = simulate(
        network,
        dynamics,
        start,
        arguments.steps,
        seed=arguments.seed,
        history=True,
        infections=arguments.infections,
        protected=plan.protected,
    )
    if 4 * len(set(arguments.gaps)) * int(outcome.sizes.sum()) > _MAX_LISTED:
        raise InputError(
            f"The tables could list over {_MAX_LISTED:,} nodes. Ask for fewer runs, steps or gaps."
        )
    _write(graph, outcome, files, arguments)
    sizes = outcome.sizes.mean(axis=0).tolist()
    tell(
        f"Wrote {', '.join(files)} in {arguments.out}. Mean number infected under {dynamics.model}: "
        f"{sizes[0]:,.0f} at first, {max(sizes):,.0f} at the peak, {sizes[-1]:,.0f} at the end."
    )
    if arguments.json:
        described = {"diffusion": dynamics.model, "rates": dynamics.rates, "mean_sizes": sizes}
        show(json_line(described | {"files": [str(path) for path in files.values()]}))


def _graph(arguments: argparse.Namespace) -> Graph:
    from graphwright.graph_tools.diffusion.generators import generate

    shape = {name: value for name in _SHAPE if (value := getattr(arguments, name)) is not None}
    if (arguments.graph is None) == (arguments.generate is None):
        raise InputError("Give either a graph or --generate.")
    if arguments.graph is not None:
        if shape:
            raise InputError(f"--{next(iter(shape))} describes a generated graph, so it needs --generate.")
        return options.open_graph(arguments)
    if arguments.directed:
        raise InputError("A generated graph is undirected. Leave out --directed.")
    return generate(arguments.generate, shape.pop("size", 1000), **shape, seed=arguments.seed)


def _start(graph: Graph, arguments: argparse.Namespace) -> States:
    import numpy as np

    from graphwright.graph_tools.diffusion.engine import MAX_BYTES, check_count
    from graphwright.graph_tools.forecasting.records import rows_of

    runs, size = arguments.runs + arguments.test_runs, graph.node_count
    if runs * size * (arguments.steps + 1) > MAX_BYTES:
        raise InputError(f"Runs times steps times nodes may be {MAX_BYTES:,} at most. Ask for fewer.")
    start = np.zeros((runs, size), np.int8)
    if arguments.start:
        start[:, rows_of(graph, arguments.start, "--start")] = INFECTED
        return start
    initial = arguments.initial or max(1, round(size / 100))
    check_count("--initial", initial, 1, size)
    random = np.random.default_rng(arguments.seed)
    for row in start:
        row[random.choice(size, initial, replace=False)] = INFECTED
    return start


def _files(arguments: argparse.Namespace) -> dict[str, Path]:
    from graphwright.jobs.outputs import check_output

    names = ["graph/nodes.csv", "graph/edges.csv"] if arguments.generate else []
    names += (
        ["train.csv", "forward.csv", "backward.csv", "truth.csv"] if arguments.test_runs else ["train.csv"]
    )
    names += ["infections.csv"] if arguments.infections else []
    files = {name: Path(arguments.out, name) for name in names}
    for path in files.values():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{path.parent}: cannot be made a folder: {error.strerror}.") from None
        check_output(str(path), arguments.graph)
    return files


def _write(graph: Graph, outcome: Outcome, files: dict[str, Path], arguments: argparse.Namespace) -> None:
    import numpy as np

    from graphwright.graph_tools.io.records import COLUMNS
    from graphwright.graph_tools.io.spreads import node_list
    from graphwright.jobs.outputs import write_csv

    @lru_cache(maxsize=32)
    def cell(run: int, step: int) -> str:
        assert outcome.history is not None
        return node_list(graph, np.flatnonzero(outcome.history[run, step] == INFECTED))

    def table(runs: range, *, sources: bool = True, targets: bool = True) -> Iterator[list[object]]:
        for run in runs:
            for gap in sorted(set(arguments.gaps)):
                for step in range(arguments.steps - gap + 1):
                    before = cell(run, step) if sources else ""
                    yield [run, step, before, step + gap, cell(run, step + gap) if targets else ""]

    if arguments.generate:
        write_csv(files["graph/nodes.csv"], ["id"], zip(graph.ids.to_pylist()))
        ends = zip(graph.ids_of(graph.sources), graph.ids_of(graph.targets), strict=True)
        write_csv(files["graph/edges.csv"], ["source", "target"], ends)
    write_csv(files["train.csv"], COLUMNS, table(range(arguments.runs)))
    if tests := range(arguments.runs, arguments.runs + arguments.test_runs):
        write_csv(files["forward.csv"], COLUMNS, table(tests, targets=False))
        write_csv(files["backward.csv"], COLUMNS, table(tests, sources=False))
        write_csv(files["truth.csv"], COLUMNS, table(tests))
    if outcome.infections is not None:
        runs, steps, sources, targets = outcome.infections.T
        rows = zip(runs.tolist(), steps.tolist(), graph.ids_of(sources), graph.ids_of(targets), strict=True)
        write_csv(files["infections.csv"], ["run", "interval", "source", "target"], rows)
