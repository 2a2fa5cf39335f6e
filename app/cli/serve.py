"""`graphwright serve`: the workflows over HTTP, with a page."""

from __future__ import annotations

import argparse
import os
import signal
import socket
import threading
from ipaddress import ip_address

from graphwright.cli import options
from graphwright.cli.services import add_services, service_settings
from graphwright.cli.terminal import tell
from graphwright.graph_tools.errors import InputError

_LIMITS = {
    "body_bytes": "bytes in a request (default: 4000000)",
    "batch_size": "inputs in a batch (default: 64)",
    "concurrency": "requests in progress (default: 64)",
}
_GRACE, _TO_STOP = 10, 2


def register(commands: options.Commands) -> None:
    summary = "serve the workflows over HTTP, with a page"
    parser = options.command(commands, "serve", _run, summary, "serve space/ --port 8000")
    options.add_graph(parser)
    group = parser.add_argument_group("server")
    group.add_argument(
        "--port", type=options.at_least(0), default=8000, help="0 takes a free one (default: 8000)"
    )
    group.add_argument("--host", default="127.0.0.1", help="a public address needs GRAPHWRIGHT_API_KEY")
    group.add_argument("--allow-no-key", action="store_true", help="serve a public address without a key")
    group.add_argument(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="accept this Host header without a key",
    )
    group.add_argument(
        "--allow-teaching", action="store_true", help="let clients confirm and correct answers and labels"
    )
    for name, meaning in _LIMITS.items():
        flag = "--concurrency" if name == "concurrency" else f"--max-{name.replace('_', '-')}"
        group.add_argument(flag, dest=name, type=options.at_least(1), metavar="N", help=meaning)
    group.add_argument("--timeout", dest="seconds", type=options.amount, help="for a request (default: 600)")
    add_services(parser)


def _run(arguments: argparse.Namespace) -> None:
    family, address = _address(arguments.host, arguments.port)
    public = not ip_address(address[0]).is_loopback
    if public and not os.environ.get("GRAPHWRIGHT_API_KEY", "").strip() and not arguments.allow_no_key:
        raise InputError(
            f"On {arguments.host}, anyone who can reach this machine could read the graph. "
            "Set GRAPHWRIGHT_API_KEY, or pass --allow-no-key."
        )
    import asyncio

    import uvicorn

    from graphwright.server import ServerLimits, create_app

    limits = {
        name: value for name in (*_LIMITS, "seconds") if (value := getattr(arguments, name)) is not None
    }
    names = [arguments.host, *([socket.gethostname()] if public else []), *arguments.allow_host]
    app = create_app(
        allowed_hosts=names,
        allow_teaching=arguments.allow_teaching,
        server_limits=ServerLimits(**limits),
        **service_settings(arguments),
    )
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {arguments.port}: {error.strerror}. Choose another."
        ) from None
    # Accepted sockets inherit this. Without it, a reply's second packet waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            asyncio.get_running_loop().call_later(_GRACE, app.state.requests.end_all)
            # Python waits for its threads, and one may be waiting minutes for a model.
            last_resort = threading.Timer(_GRACE + _TO_STOP, os._exit, [0])
            last_resort.daemon = True
            last_resort.start()
            await super().shutdown(sockets)

    server = Server(uvicorn.Config(app, log_level="warning"))
    # uvicorn raises the signal again once it has shut down. Being asked to stop is not a failure.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    host = f"[{address[0]}]" if family == socket.AF_INET6 else address[0]
    tell(f"Serving on http://{host}:{listener.getsockname()[1]}")
    server.run([listener])


def _address(host: str, port: int) -> tuple[socket.AddressFamily, tuple[str, int]]:
    if port > 65535:
        raise InputError(f"There is no port {port}. Choose one up to 65535.")
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError):
        raise InputError(f"{host!r} is not an address of this machine.") from None
    return family, (str(address[0]), port)
