"""Flags that mean the same in every `flow` command."""

from __future__ import annotations

import argparse
from typing import Any

from graphwright.cli.options import at_least
from graphwright.graph_tools.diffusion.models import MODELS, RATES, Dynamics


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
    return group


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
    shared = {name: getattr(arguments, name) for name in ("diffusion", "steps", "weight", "seed")}
    return shared | {"rates": rates_of(arguments)}
