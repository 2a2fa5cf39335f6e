"""`graphwright mcp`: the tools and workflows for an MCP client."""

from __future__ import annotations

import argparse

from graphwright.cli import options
from graphwright.cli.services import add_services, service_settings


def register(commands: options.Commands) -> None:
    summary = "offer the tools and workflows to an MCP client, on stdio"
    parser = options.command(commands, "mcp", _run, summary, "mcp space/ --model none")
    options.add_graph(parser)
    parser.add_argument(
        "--operations", action="store_true", help="also offer every single operation as a tool"
    )
    add_services(parser)


def _run(arguments: argparse.Namespace) -> None:
    from graphwright.api.services import services_for
    from graphwright.server.mcp import serve_stdio

    serve_stdio(services_for(**service_settings(arguments)), operations=arguments.operations)
