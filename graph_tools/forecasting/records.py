"""What is known of past spreads, and what is asked about a new one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from graphwright.graph_tools.graph.arrays import Indices

Direction = Literal["forward", "backward"]

MAX_INTERVAL = 10_000


@dataclass(frozen=True, eq=False)
class Run:
    """One spread: the sorted rows of the nodes that are infected at each observed interval, in time order."""

    name: str
    snapshots: Mapping[int, Indices]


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


def offset_of(direction: Direction, steps: int) -> int:
    return steps if direction == "forward" else -steps
