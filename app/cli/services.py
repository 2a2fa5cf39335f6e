"""The flags of the commands that offer all three workflows."""

from __future__ import annotations

import argparse
from typing import Any

from graphwright.cli import options
from graphwright.cli.flow_history import add_history, spread_source
from graphwright.cli.labelling import add_task, task_fields


def add_services(parser: argparse.ArgumentParser) -> None:
    options.add_weight(options.add_counselor(parser))
    add_task(parser)
    add_history(parser)


def service_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """The arguments of `services_for`."""
    source, chosen = spread_source(arguments), vars(options.model_settings(arguments))
    return {"graph": source.network.graph, **vars(source.spread), **task_fields(arguments), **chosen}
