"""`graphwright serve`: the workflows over HTTP."""

from __future__ import annotations

import argparse

from graphwright.cli import options
from graphwright.cli.terminal import tell
from graphwright.graph_tools.errors import InputError


def register(commands: options.Commands) -> None:
    parser = options.command(commands, "serve", _run, "serve a graph over HTTP", "serve space/ --port 8000")
    options.add_graph(parser)
    parser.add_argument(
        "--port", type=options.at_least(0), default=8000, help="0 takes a free one (default: 8000)"
    )
    options.add_counselor(parser)


def _run(arguments: argparse.Namespace) -> None:
    import socket

    import uvicorn

    from graphwright.api.counselor import graph_counselor
    from graphwright.server import create_app

    app = create_app(graph_counselor(options.open_graph(arguments), **options.counselor_settings(arguments)))
    try:
        listener = socket.create_server(("127.0.0.1", arguments.port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on port {arguments.port}: {error}. Choose another with --port."
        ) from None
    tell(f"Serving on http://127.0.0.1:{listener.getsockname()[1]}")
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
