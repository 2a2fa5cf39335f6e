"""What is known of past spreads, and what is asked about a new one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Literal

import numpy as np

from graphwright.graph_tools.diffusion.timing import Clock
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.text import in_quotes

Direction = Literal["forward", "backward"]

MAX_INTERVAL = 10_000


@dataclass(frozen=True, eq=False)
class Listing:
    """What an event table says beside its snapshots."""

    graph: Graph
    """With a further node for each case that the user's graph lacks."""
    until: Callable[[int], Run]
    """The run that the table would give if it ended with that interval."""
    infectors: Indices
    """Rows of (infector, case)."""
    unlisted: Indices
    """The infectors that have no row of their own."""
    undated: Indices
    """The cases whose onset is an estimate."""
    only_cases: bool
    """Whether the graph holds nobody else, so that the next cases must be outside it."""
    fades: bool
    """Whether cases may cease to be infectious with no record of it."""
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Run:
    """One spread: the sorted rows of the nodes that are infected at each observed interval, in time order."""

    name: str
    snapshots: Mapping[int, Indices]
    clock: Clock | None = None
    """Only an event table has one."""
    recoveries: bool = False
    """Whether the table has a place for recoveries, though there may have been none yet."""
    listing: Listing | None = None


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


def rows_of(graph: Graph, ids: Iterable[object], where: str) -> Indices:
    """Sorted and distinct. `7` and `"7"` are one node."""
    texts = [str(node).encode(errors="replace").decode().strip() for node in ids]
    rows = graph.name_index.rows_of_ids(texts)
    if len(unknown := np.flatnonzero(rows < 0)):
        more = f", nor are {len(unknown) - 1:,} more" if len(unknown) > 1 else ""
        raise InputError(f"{where}: the node {in_quotes(texts[unknown[0]][:100])} is not in the graph{more}.")
    return np.unique(rows)
