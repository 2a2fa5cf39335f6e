"""GraphAgent's settings, which include the paper's ablations."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, get_args

from graphwright.graph_tools.errors import InputError

Selection = Literal["score", "similarity", "random", "rigid"]

MAX_PATHS = 100


@dataclass(frozen=True, kw_only=True)
class AgentOptions:
    examples: int = 3
    """K, the demonstrations shown for each node."""
    paths: int = 1
    """P, the sampled paths that vote."""
    selection: Selection = "score"
    """By title similarity + steps/20, by similarity alone, at random, or the same ones for every node."""
    short_term: bool = True
    """Paper mode: summarise each observation toward the goal."""
    long_term: bool = True
    """Paper mode: show demonstrations distilled, not whole."""
    failures: bool = False
    """Let trajectories that ended wrongly be demonstrations too."""
    single_prompt: bool = False
    """Paper mode: the in-context learning baseline, with no actions and no demonstrations."""
    practice: int | None = None
    """The most labelled nodes to run on, for demonstrations and trials. None suits the model's speed."""

    def __post_init__(self) -> None:
        if self.selection not in get_args(Selection):
            raise InputError(f"selection must be one of {get_args(Selection)}, not {self.selection!r}.")
        if not 1 <= self.paths <= MAX_PATHS:
            raise InputError(f"The number of paths must be from 1 to {MAX_PATHS}, not {self.paths}.")
        if self.examples < 0 or (self.practice or 0) < 0:
            raise InputError("The numbers of examples and of practice nodes cannot be negative.")
