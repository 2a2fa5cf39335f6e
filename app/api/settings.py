"""Arguments that mean the same in every workflow."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from graphwright.agents.models import DEFAULT_LOCAL
from graphwright.graph_tools.diffusion.models import Dynamics
from graphwright.graph_tools.errors import InputError

Mode = Literal["auto", "paper"]
Mapper = Callable[[Callable[[Any], dict[str, Any]], list[Any]], Iterable[dict[str, Any]]]
"""Like `map`, over JSON items and results. A batch runner is one."""


def is_paper(mode: str) -> bool:
    if mode not in ("auto", "paper"):
        raise InputError(f'The mode must be "auto" or "paper", not {mode!r}.')
    return mode == "paper"


def is_small_default(spec: object) -> bool:
    """Any other model was chosen by the user, and so counts as capable."""
    return isinstance(spec, str) and spec in ("local", f"local:{DEFAULT_LOCAL}")


def check_weight(weight: float | None) -> None:
    if weight is not None and not (isinstance(weight, int | float) and 0 <= weight <= 1):
        raise InputError(f"The model's weight must be from 0 to 1, not {weight!r}.")


def need_model(model: object, *, paper: bool) -> None:
    if paper and model is None:
        raise InputError("Paper mode needs a language model. Name one, or use auto mode with none.")


def is_slow(spec: object) -> bool:
    """An in-process model answers one call at a time, so default budgets are smaller."""
    return isinstance(spec, str) and spec.partition(":")[0] == "local"


def dynamics_from(diffusion: str | None, rates: Mapping[str, float] | None) -> Dynamics:
    if rates is not None and not isinstance(rates, Mapping):
        raise InputError(f"The rates must be a dictionary, such as {{'beta': 0.1}}, not {rates!r}.")
    return Dynamics.of(diffusion, rates or {})
