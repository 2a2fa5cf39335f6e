"""A draft is a program together with its account of the question: which words it answers to."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from graphwright.graph_tools.query.program import Program, call
from graphwright.graph_tools.ranker.cues import Cue
from graphwright.graph_tools.ranker.mentions import Mention

SlotKind = Literal["hop", "degree", "read", "test", "start", "value"]

CALLED_FOR = 0.4
"""A word that fits a label this well is reason enough to offer a step with it."""


@dataclass(frozen=True)
class Slot:
    """Something that a program does with one of the graph's labels, which some word should call for."""

    kind: SlotKind
    label: int
    """A row of the vocabulary."""
    reached: int | None = None
    """For a hop, the row of the type that it reaches."""
    direction: str = "both"
    origin: int = -1
    """The token at which the name that the chain started from begins, or that a test belongs to."""
    depth: int = 0
    """The number of hops before this one in its chain."""
    rarity: float = 0.0
    """From 0 to 1, how much less travelled this hop is than the busiest one to the same type."""
    returns: bool = False
    """The hop is followed there and back, to the nodes that have the same neighbour."""
    sexed: int = -1
    """The token of a word such as "daughters", if only that sex is kept."""

    def call_for(self, fits: list[float]) -> float:
        """How well the question's best word fits its label, or the type that it reaches."""
        return max(fits[self.label], 0.0 if self.reached is None else fits[self.reached])


@dataclass(frozen=True)
class Way:
    relation: str
    direction: str
    narrowed: str | None
    """A type that has to be named, because the relation reaches several."""
    slot: Slot
    traits: tuple[str, ...]
    home: str | None = None
    """The type that it starts from, if the relation starts from several."""

    def apply(self, operation: str, program: Program) -> Program:
        return call(operation, program, self.relation, self.direction, self.narrowed)


@dataclass(frozen=True)
class Draft:
    program: Program
    slots: tuple[Slot, ...] = ()
    mentions: frozenset[Mention] = frozenset()
    anchors: tuple[int, ...] = ()
    """The nodes that the mentions were taken to mean."""
    cues: frozenset[Cue] = frozenset()
    traits: tuple[str, ...] = ()
    """Features that follow from how the program was built."""
    asks: tuple[int, ...] = ()
    """The rows of the labels that describe its result."""
    origin: int = -1
    depth: int = 0
    guesses: int = 0
    """The number of its hops that no word calls for."""

    def then(self, program: Program, *traits: str, slot: Slot | None = None, cue: Cue | None = None) -> Draft:
        return replace(
            self,
            program=program,
            slots=(*self.slots, slot) if slot else self.slots,
            cues=self.cues | {cue} if cue else self.cues,
            traits=self.traits + traits,
        )

    def free(self, mentions: list[Mention]) -> list[Mention]:
        return [mention for mention in mentions if self.tokens.isdisjoint(mention.span)]

    @cached_property
    def tokens(self) -> set[int]:
        """The tokens that its mentions and cues take up."""
        return {at for mention in self.mentions for at in mention.span} | {
            at for cue in self.cues for at in cue.span
        }
