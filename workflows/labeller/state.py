"""What goes into a run, what comes out, and the state between."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from graphwright.agents.labeller.path import ReasoningPath
from graphwright.agents.trace import Spent, Step


class NodeToLabel(TypedDict):
    node: str | int
    explain: NotRequired[bool]
    """Run the agent even where the prior would decide alone."""


class Labelled(TypedDict):
    node: str | int
    status: Literal["answered", "not_found", "over_budget", "error"]
    label: str | None
    confidence: float
    decided_by: str
    reason: str
    probabilities: dict[str, float]
    steps: list[Step]
    usage: Spent


class LabellerState(NodeToLabel):
    steps: list[Step]
    paths: list[ReasoningPath]
    failure: list[str] | None
