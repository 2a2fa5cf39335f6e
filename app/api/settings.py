"""Arguments that mean the same in every workflow."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from graphwright.agents.budget import Limits
from graphwright.agents.models import ModelSpec, load_model, sizes
from graphwright.agents.models.base import Model
from graphwright.graph_tools.errors import InputError

Mode = Literal["auto", "paper"]
Size = Literal["small", "large"]
Mapper = Callable[[Callable[[Any], dict[str, Any]], list[Any]], Iterable[dict[str, Any]]]
"""Like `map`, over JSON items and results. A batch runner is one."""


@dataclass(frozen=True)
class ModelSettings:
    """Which model works, how, and with what experience. `graph_counselor` describes each field."""

    model: ModelSpec = None
    mode: Mode = "auto"
    memory: str | Path | bool | None = None
    limits: Limits | None = None
    cache: bool = False
    show_prompts: bool = False
    model_weight: float | None = None
    roles: Mapping[str, ModelSpec] | None = None
    min_confidence: float | None = None
    model_size: Size | None = None
    embedder: str | None = None

    def __post_init__(self) -> None:
        if self.mode not in ("auto", "paper"):
            raise InputError(f'The mode must be "auto" or "paper", not {self.mode!r}.')
        if self.model_size not in (None, "small", "large"):
            raise InputError(f'The model\'s size must be "small" or "large", not {self.model_size!r}.')
        for name, share in (("model's weight", self.model_weight), ("least confidence", self.min_confidence)):
            if share is not None and not (isinstance(share, int | float) and 0 <= share <= 1):
                raise InputError(f"The {name} must be from 0 to 1, not {share!r}.")

    @property
    def paper(self) -> bool:
        return self.mode == "paper"

    def load(self, spec: ModelSpec) -> Model | None:
        model = load_model(spec, cache=self.cache, show_prompts=self.show_prompts)
        if self.paper and model is None:
            raise InputError("Paper mode needs a language model. Name one, or use auto mode with none.")
        return model

    def is_small(self, model: Model | str) -> bool:
        return self.model_size == "small" if self.model_size else sizes.is_small(model)

    def is_slow(self, model: Model | str) -> bool:
        """Default budgets are lower for a small model, and for any that runs in this process."""
        return sizes.is_local(model if isinstance(model, str) else model.name) or self.is_small(model)

    def without_model(self) -> ModelSettings:
        return replace(self, model="none", mode="auto", roles=None)
