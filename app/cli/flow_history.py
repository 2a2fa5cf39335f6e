"""The flags that say what a forecast learns from."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from graphwright.cli import options
from graphwright.cli.flow_options import add_dynamics, dynamics_of, rates_of
from graphwright.graph_tools.errors import InputError

if TYPE_CHECKING:
    from graphwright.graph_tools.forecasting.records import History
    from graphwright.graph_tools.graph.store import Graph


def add_history(parser: argparse.ArgumentParser) -> None:
    past = parser.add_mutually_exclusive_group()
    past.add_argument("--train", metavar="FILE", help="a flow table of past spreads")
    past.add_argument(
        "--events", metavar="FILE", help="one outbreak: node, time_infected and maybe time_recovered"
    )
    parser.add_argument(
        "--interval-length", type=options.amount, metavar="T", help="for --events; in days if it has dates"
    )
    add_dynamics(parser)


def read_history(graph: Graph, arguments: argparse.Namespace) -> History:
    from graphwright.graph_tools.io.spreads import as_history

    path = arguments.train or arguments.events
    history = as_history(graph, path, arguments.interval_length)
    if path and not history and dynamics_of(arguments) is None:
        raise InputError(f"{path}: there are no rows, so there is no history to learn from.")
    return history


def flow_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    settings = options.model_settings(arguments) | {"memory": arguments.memory, "weight": arguments.weight}
    return settings | {"diffusion": arguments.diffusion, "rates": rates_of(arguments)}
