"""What is known of past spreads, and what is asked about a new one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Literal

from graphwright.graph_tools.diffusion.timing import Clock
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices

Direction = Literal["forward", "backward"]

MAX_INTERVAL = 10_000


@dataclass(frozen=True, eq=False)
class Run:
    """One spread: the sorted rows of the nodes that are infected at each observed interval, in time order."""

    name: str
    snapshots: Mapping[int, Indices]
    clock: Clock | None = None
    """Only an event table has one."""
    recoveries: bool = False
    """Whether the table has a place for recoveries, though there may have been none yet."""


History = tuple[Run, ...]


@dataclass(frozen=True, eq=False)
class Query:
    """`nodes` are infected at `interval`. Who is infected `steps` intervals later, or earlier?"""

    direction: Direction
    nodes: Indices
    interval: int
    steps: int

    @property
    def target(self) -> int:
        return self.interval + offset_of(self.direction, self.steps)


def check_reported(reported: object, *, fitted: bool = True) -> None:
    share = isinstance(reported, Real) and not isinstance(reported, bool) and 0 < float(reported) <= 1
    if not share and not (fitted and reported == "fit"):
        allowed = "above 0 and at most 1" + ', or "fit"' * fitted
        raise InputError(f"The share of the cases that is reported must be {allowed}, not {reported!r}.")


def offset_of(direction: Direction, steps: int) -> int:
    return steps if direction == "forward" else -steps
