"""Real servers for tests, on loopback."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest


def needs(found, name):
    if not found:
        assert not os.environ.get("CI"), f"CI must install {name}."
        pytest.skip(f"{name} is not installed.")
    return found


def free_ports(count):
    held = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [one.getsockname()[1] for one in held]
    for one in held:
        one.close()
    return ports


@contextmanager
def running(command, folder, ready):
    """Runs the command until the block ends, which starts once it has printed `ready`."""
    with (folder / "output").open("w") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 240
        while ready not in (folder / "output").read_text():
            assert process.poll() is None and time.monotonic() < deadline, (folder / "output").read_text()
            time.sleep(0.1)
        yield
    finally:
        process.kill()
        process.wait()


@contextmanager
def unanswered(listening):
    """A port of our own that refuses connections, or takes them and says nothing."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if listening:
            held.listen()
        yield f"127.0.0.1:{held.getsockname()[1]}"


def files_with(secret, folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert len(files) > 5
    return [path for path in files if secret.encode() in path.read_bytes() + bytes(path)]
