"""What goes into a run, what comes out, and the state between."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from graphwright.agents.labeller.path import ReasoningPath
from graphwright.agents.trace import Spent, Step


class Link(TypedDict):
    id: str | int
    relation: NotRequired[str | None]
    direction: NotRequired[Literal["out", "in"] | None]
    weight: NotRequired[float | None]


class NodeToLabel(TypedDict):
    node: str | int
    """The id of a node of the graph, or any name for a new one."""
    explain: NotRequired[bool]
    """Run the agent even where the prior would decide alone."""
    text: NotRequired[str | None]
    """This field or one of the next two makes it a new node."""
    columns: NotRequired[dict[str, Any] | None]
    neighbours: NotRequired[list[str | int | Link] | None]


class Labelled(TypedDict):
    node: str | int
    status: Literal["answered", "not_found", "over_budget", "error"]
    label: str | None
    """Several labels are joined by "|"."""
    labels: list[str]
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
