"""The flags that say what a forecast learns from."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from graphwright.cli import options
from graphwright.cli.flow_options import add_dynamics, add_reporting, line_list_of, rates_of

if TYPE_CHECKING:
    from graphwright.jobs.forecasts import SpreadSource


def add_history(parser: argparse.ArgumentParser) -> None:
    past = parser.add_mutually_exclusive_group()
    past.add_argument("--train", metavar="FILE", help="a flow table of past spreads")
    past.add_argument(
        "--events", metavar="FILE", help="a line list of one outbreak (default: the nodes' own onsets)"
    )
    add_reporting(parser)
    add_dynamics(parser)


def spread_source(arguments: argparse.Namespace) -> SpreadSource:
    from graphwright.jobs.forecasts import SpreadSource

    path = arguments.train or arguments.events
    dynamics = arguments.diffusion, rates_of(arguments), arguments.weight
    record = arguments.time, arguments.time_scale, arguments.after, arguments.reported
    # The nodes' own onsets are the outbreak, unless another is given with its rates.
    other = rates_of(arguments) and (
        getattr(arguments, "nodes", None) is not None or getattr(arguments, "test", None)
    )
    line_list = line_list_of(arguments) if path or (hasattr(arguments, "direction") and not other) else None
    return SpreadSource(
        options.graph_source(arguments),
        path and Path(path),
        arguments.interval_length,
        *dynamics,
        *record,
        line_list,
    )
