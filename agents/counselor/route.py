"""What a route is: the four roles of one way to answer, with the state that they share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.state import TRUSTED, Proposal, Turn

if TYPE_CHECKING:
    from graphwright.agents.counselor.context import CounselorContext

ROLES = ("planner", "thought", "executor", "reflector")

Update = dict[str, Any]
"""The fields of the state that a role changes."""
Role = Callable[[Any, "CounselorContext", Budget], Mapping[str, Any]]


@dataclass(frozen=True)
class Reader:
    """The executor of a question that is answered from text."""

    read: Role
    rooms: tuple[int, ...]
    """The characters that it is shown of each passage of a search, the best first."""
    is_chosen: bool = False
    """The route's own executor hands it the questions that no rule does."""


@dataclass(frozen=True)
class Route:
    name: str
    state: type
    prepare: Callable[[str, Sequence[Turn], CounselorContext], Mapping[str, Any]]
    """Sets every field that the route adds to the state, with no model call."""
    planner: Role
    thought: Role
    executor: Role
    reflector: Role
    callers: tuple[str, ...]
    """The roles that call a model."""
    min_confidence: float = TRUSTED
    reader: Reader | None = None
    """It joins the roles when a workflow is built on a graph that has text."""

    @property
    def is_paper(self) -> bool:
        return self.name == "paper"


def ended(proposal: Proposal) -> Update:
    return {"proposal": proposal, "settled": True}
