"""What goes into a run, what comes out, and the state between."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from graphwright.agents.trace import Spent, Step


class Snapshot(TypedDict):
    direction: Literal["forward", "backward"]
    nodes: list[str | int]
    """Who is infected at `interval`."""
    interval: int
    steps: int
    explain: NotRequired[bool]
    """False saves the model call that words the explanation, and the comparison of a plan."""
    protect: NotRequired[list[str | int]]
    """Nodes that from now on neither catch the infection nor pass it on."""
    close: NotRequired[list[str]]
    """Groups or kinds of contact, as ATTRIBUTE=VALUE, whose contacts cease."""


class Prediction(TypedDict):
    status: Literal["answered", "over_budget", "error"]
    reason: str | None
    direction: str
    target_interval: int
    nodes: list[str | int]
    """Who is infected at `target_interval`: the set with the highest expected F1."""
    probabilities: dict[str, float]
    expected_size: float
    size_interval: list[float]
    curve: list[list[float]]
    new_cases: list[float] | None
    """How many more will be infected meanwhile, and the 90% bounds, if an event table is carried on."""
    plan: dict[str, Any] | None
    unexplained: int
    """Reports in the history that the contacts cannot account for."""
    reported: float
    diffusion: str | None
    rates: dict[str, float]
    rate_intervals: dict[str, list[float]]
    predictor: str | None
    backtests: list[dict[str, Any]]
    notes: list[str]
    """What the forecast takes for granted, such as who meets after the contacts end. `text` has them too."""
    text: str
    trace: list[Step]
    usage: Spent


class FlowState(Snapshot):
    status: Literal["answered", "over_budget", "error"]
    usage: Spent
    seconds: float
    notes: list[str]
    fits: list[dict[str, Any]]
    backtests: list[dict[str, Any]]
    trace: list[Step]
