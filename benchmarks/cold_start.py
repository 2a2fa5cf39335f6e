"""Times small commands from a cold process, in turns with another installation such as a release."""

from __future__ import annotations

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import graphwright as gw

_VERBS = ("discovered", "spotted", "detected", "identified", "observed", "noticed", "sighted")
_KNOWN = ("--beta", "0.15", "--gamma", "0.12", "--model", "none")


def commands(turn: int) -> dict[str, list[str]]:
    """Each turn's question has a new word, so something has to be embedded."""
    space, village = str(gw.example("space")), str(gw.example("village"))
    return {
        "ask": ["ask", space, f"Who first {_VERBS[turn]} Titan?", "--model", "none"],
        "info": ["info", space],
        "flow seeds": ["flow", "seeds", village, "--count", "3", "--beta", "0.1"],
        "flow simulate": ["flow", "simulate", village, "--beta", "0.1", "--out", f"spread-{turn}"],
        "flow sources": ["flow", "sources", village, "--nodes", "20", "21", "22", "24"],
        "flow forward": ["flow", "forward", village, "--nodes", "7", "12", "--steps", "4", *_KNOWN],
    }


def seconds(command: list[str], home: str) -> tuple[float, float]:
    started, quiet = time.perf_counter(), subprocess.DEVNULL
    Path(home).mkdir(exist_ok=True)
    environment = os.environ | {"GRAPHWRIGHT_HOME": home}
    process = subprocess.Popen(command, cwd=home, env=environment, stdout=quiet, stderr=quiet)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{shlex.join(command)} failed.")
    return time.perf_counter() - started, used.ru_utime + used.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", required=True, help="the other installation's graphwright command")
    parser.add_argument("--turns", type=int, default=3, choices=range(1, len(_VERBS)))
    arguments = parser.parse_args()
    sides = [[sys.executable, "-m", "graphwright"], shlex.split(arguments.against)]
    with tempfile.TemporaryDirectory() as homes:
        for name in commands(0):
            turns = [
                [seconds([*side, *commands(turn)[name]], f"{homes}/{n}") for n, side in enumerate(sides)]
                for turn in range(arguments.turns + 1)
            ]
            # The first turn fills the caches.
            (wall, cpu), (their_wall, their_cpu) = (
                map(median, zip(*side, strict=True)) for side in zip(*turns[1:], strict=True)
            )
            print(
                f"{name}: {wall:.1f} s against {their_wall:.1f}; CPU {cpu:.1f} s against {their_cpu:.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
