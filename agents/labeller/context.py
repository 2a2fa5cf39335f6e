"""What the labelling agent works with, and what never enters the state."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from graphwright.agents.budget import Limits
from graphwright.agents.labeller.options import AgentOptions
from graphwright.agents.memory import Memory
from graphwright.agents.models.base import Model
from graphwright.graph_tools.labelling.prior import Prior, fit_prior
from graphwright.graph_tools.labelling.task import Task
from graphwright.graph_tools.query.tools import Toolbox

STEPS = 5
_EASY = 0.8


@dataclass(eq=False)
class LabellerContext:
    task: Task
    toolbox: Toolbox
    memory: Memory
    model: Model | None
    options: AgentOptions
    limits: Limits
    paper: bool
    writes: bool
    """A model too small to write scores the classes instead."""
    slow: bool
    """The model is small or runs in this process, so it gets less to do."""
    meanings: dict[int, str] = field(default_factory=dict)
    """What the agent has learned of each class."""
    _prior: Prior | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def prior(self) -> Prior:
        with self._lock:
            if self._prior is None:
                self._prior = fit_prior(self.task)
            return self._prior

    def is_easy(self, nodes: Sequence[int]) -> NDArray[np.bool_]:
        """Where the prior is sure enough to decide alone."""
        return np.asarray(self.prior.probabilities[list(nodes)].max(axis=1) >= _EASY)

    @property
    def steps(self) -> int:
        return 1 if self.options.single_prompt else self.limits.steps or STEPS
