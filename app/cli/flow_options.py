"""Flags that mean the same in every `flow` command."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from graphwright.cli.options import amount, at_least
from graphwright.graph_tools.diffusion.models import MODELS, RATES, Dynamics
from graphwright.graph_tools.errors import InputError

if TYPE_CHECKING:
    from graphwright.graph_tools.io.line_lists import LineList


def add_dynamics(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("diffusion")
    group.add_argument(
        "--diffusion",
        type=str.lower,
        choices=tuple(MODELS),
        metavar="NAME",
        help=f"{', '.join(MODELS)} (default with rates: the first that takes them all)",
    )
    for name, meaning in RATES.items():
        group.add_argument(f"--{name}", type=float, metavar="P", help=meaning)
    group.add_argument(
        "--weight", metavar="COLUMN", help="the edge attribute with a contact's strength (default: weight)"
    )
    group.add_argument("--time", metavar="COLUMN", help="the edge attribute with a contact's time, or none")
    group.add_argument(
        "--interval-length",
        type=amount,
        metavar="T",
        help="of the times of events and contacts; in days for dates",
    )
    group.add_argument(
        "--after",
        choices=("repeat", "average", "stop"),
        help="timed contacts past their end (default: average with --events, stop from --nodes, else repeat)",
    )
    return group


def add_reporting(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reported",
        type=_share,
        default=1,
        metavar="SHARE",
        help="the share of the cases that is listed, or fit",
    )
    parser.add_argument(
        "--time-scale",
        type=amount,
        metavar="N",
        help="units of --time in one unit of --events, such as 24 for hours and days",
    )
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    roles = "the line list's column for node, onset, end, status, outcome or infector, or none"
    parser.add_argument("--case-columns", metavar="ROLE=COLUMN", help=roles, **many)
    parser.add_argument("--case-values", metavar="STATUS", help="the statuses that mean a case", **many)


def line_list_of(arguments: argparse.Namespace, source: str | None = None) -> LineList:
    from graphwright.graph_tools.io.line_lists import LineList

    if wrong := [each for each in arguments.case_columns if not all(each.partition("="))]:
        raise InputError(f"--case-columns takes ROLE=COLUMN, such as onset=fever_date, not {wrong[0]!r}.")
    return LineList(
        source, dict(each.split("=", 1) for each in arguments.case_columns), arguments.case_values
    )


def add_plan(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("a plan")
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    group.add_argument("--protect", metavar="ID", help="nodes that neither catch it nor pass it on", **many)
    group.add_argument(
        "--close",
        metavar="ATTRIBUTE=VALUE",
        help="a group of nodes, or a kind of edge, whose contacts cease",
        **many,
    )


def _share(text: str) -> float | str:
    try:
        return text if text == "fit" else float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share such as 0.5 or 50%, nor fit") from None


def rates_of(arguments: argparse.Namespace) -> dict[str, float]:
    return {name: value for name in RATES if (value := getattr(arguments, name)) is not None}


def dynamics_of(arguments: argparse.Namespace) -> Dynamics | None:
    """None if no rate is given."""
    rates = rates_of(arguments)
    return Dynamics.of(arguments.diffusion, rates) if rates else None


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=at_least(0), default=0, metavar="N", help="for the random numbers")


def spread_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments that the functions of `api.spread` share."""
    names = ("diffusion", "steps", "weight", "time", "interval_length", "after", "seed")
    shared = {name: getattr(arguments, name) for name in names}
    return shared | {"rates": rates_of(arguments)}
