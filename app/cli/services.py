"""The flags of the commands that offer all three workflows."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from graphwright.cli import options
from graphwright.cli.flow_history import add_history, flow_settings, read_history
from graphwright.cli.labelling import add_task, read_classes

if TYPE_CHECKING:
    from graphwright.graph_tools.graph.store import Graph


def add_services(parser: argparse.ArgumentParser) -> None:
    options.add_counselor(parser)
    add_task(parser)
    add_history(parser)


def service_settings(graph: Graph, arguments: argparse.Namespace) -> dict[str, Any]:
    labels = {"label": arguments.label, "text": arguments.text, "classes": read_classes(arguments)}
    spread = flow_settings(arguments) | {"history": read_history(graph, arguments)}
    return spread | labels | options.counselor_settings(arguments)
