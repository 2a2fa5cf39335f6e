"""One trajectory of the agent, as plain data."""

from __future__ import annotations

from typing_extensions import TypedDict

from graphwright.agents.trace import Spent


class Turn(TypedDict):
    thought: str
    action: str
    argument: str
    observation: str


class ReasoningPath(TypedDict):
    node: str
    sample: int
    examples: list[str]
    opening: str
    """What the agent is shown before its first action."""
    turns: list[Turn]
    observed: bool
    """Whether the last step was an observation."""
    seen: list[str]
    """The ids that it may act on."""
    rests_on: dict[str, str]
    """The labels that it was shown. If one is hidden later, the trajectory is no longer used."""
    label: str | None
    chances: dict[str, float]
    """How likely it says that each class is."""
    scores: list[float]
    """From a small model, the log-probability of each class."""
    failure: list[str] | None
    """The status, the reason and a message."""
    usage: Spent
    seconds: float


def new_path(node: str, sample: int, examples: list[str]) -> ReasoningPath:
    return ReasoningPath(
        node=node,
        sample=sample,
        examples=examples,
        opening="",
        turns=[],
        observed=False,
        seen=[node],
        rests_on={},
        label=None,
        chances={},
        scores=[],
        failure=None,
        usage=Spent(calls=0, input_tokens=0, output_tokens=0, cached_tokens=0),
        seconds=0.0,
    )
