"""A real Dask scheduler and worker processes on loopback."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager


@contextmanager
def cluster(folder, workers=2, **environment):
    """Yields the scheduler's address and the workers' processes. Each worker has a home of its own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, quiet = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    with ExitStack() as stack:

        def start(name, *arguments):
            own = os.environ | environment | {"GRAPHWRIGHT_HOME": str(folder / name)}
            program = [sys.executable, "-m", "dask", *arguments, *quiet]
            process = stack.enter_context(subprocess.Popen(program, env=own, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "scheduler", "--port", str(port))
        yield (
            address,
            [start(f"worker{n}", "worker", address, "--no-nanny", "--nthreads", "2") for n in range(workers)],
        )
