"""The flags that say what a forecast learns from."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from graphwright.cli import options
from graphwright.cli.flow_options import add_dynamics, add_reporting, rates_of

if TYPE_CHECKING:
    from graphwright.jobs.forecasts import SpreadSource


def add_history(parser: argparse.ArgumentParser) -> None:
    past = parser.add_mutually_exclusive_group()
    past.add_argument("--train", metavar="FILE", help="a flow table of past spreads")
    past.add_argument(
        "--events", metavar="FILE", help="one outbreak: node, time_infected and maybe time_recovered"
    )
    add_reporting(parser)
    add_dynamics(parser)


def spread_source(arguments: argparse.Namespace) -> SpreadSource:
    from graphwright.jobs.forecasts import SpreadSource

    path = arguments.train or arguments.events
    dynamics = arguments.diffusion, rates_of(arguments), arguments.weight
    record = arguments.time, arguments.time_scale, arguments.after, arguments.reported
    return SpreadSource(
        options.graph_source(arguments), path and Path(path), arguments.interval_length, *dynamics, *record
    )
