"""What the predictor works with, and what never enters the state."""

from __future__ import annotations

import hashlib
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphwright.agents.budget import Limits
from graphwright.agents.memory import Memory
from graphwright.agents.models.base import Model
from graphwright.graph_tools.diffusion.models import Dynamics
from graphwright.graph_tools.diffusion.network import Network
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.flow_tools import flow_tools
from graphwright.graph_tools.forecasting.forecaster import Fit, Forecaster
from graphwright.graph_tools.forecasting.records import History
from graphwright.graph_tools.progress import log
from graphwright.graph_tools.store import Graph

_TASK, _FORMAT = "flow", 1


@dataclass(eq=False)
class Lab:
    graph: Graph
    network: Network
    history: History
    given: Dynamics | None
    memory: Memory
    model: Model | None
    limits: Limits
    paper: bool
    writes: bool
    slow: bool

    def __post_init__(self) -> None:
        self._forecaster: Forecaster | None = None
        self._lock = threading.Lock()
        self.tools = flow_tools(self.graph, self.forecaster)
        self.choices: dict[tuple[str, int], tuple[str, str]] = {}
        """The model's predictor and its reason, for each direction and gap, so that a table asks once."""
        self.choosing = threading.Lock()
        if self.paper and not self.history:
            raise InputError("Paper mode predicts from training rows, and there are none.")
        if not self.history and self.given is None:
            self.given = self._last_fit()

    def use(self, tool: str, **arguments: Any) -> tuple[str, Any]:
        reply = self.tools[tool].invoke({"type": "tool_call", "id": tool, "name": tool, "args": arguments})
        return reply.content, reply.artifact

    def forecaster(self) -> Forecaster:
        with self._lock:
            if self._forecaster is None:
                self._forecaster = self._fitted()
            return self._forecaster

    def _fitted(self) -> Forecaster:
        if self.given is not None:
            return Forecaster(self.network, self.history, self.given)
        key = self._key()
        stored = self.memory.get(_TASK, key)
        if stored is not None and stored.data.get("format") == _FORMAT:
            return Forecaster(
                self.network, self.history, fits=[Fit.from_json(f) for f in stored.data["fits"]]
            )
        forecaster = Forecaster(self.network, self.history)
        fits = [fit.to_json() for fit in forecaster.fits]
        self.memory.add(_TASK, key, "", {"format": _FORMAT, "runs": len(self.history), "fits": fits})
        return forecaster

    def _last_fit(self) -> Dynamics:
        earlier = [e for e in self.memory.all(_TASK) if e.data.get("format") == _FORMAT and e.data["fits"]]
        if not earlier:
            raise InputError(
                "There is no history to learn from. Give past spreads (--train or --events), or the rates "
                "(--beta and --gamma)."
            )
        last = max(earlier, key=lambda experience: experience.created)
        fit = Fit.from_json(last.data["fits"][0])
        log.info(f"With no history given, the {fit.model} rates fitted on {last.created[:10]} are used.")
        return Dynamics(fit.model, fit.rates)

    def _key(self) -> str:
        digest = hashlib.blake2b(digest_size=16)
        network = self.network
        for part in (network.offsets, network.targets, network.weights):
            digest.update(b"" if part is None else np.ascontiguousarray(part).data)
        for run in self.history:
            digest.update(
                repr([(interval, len(nodes)) for interval, nodes in run.snapshots.items()]).encode()
            )
            for nodes in run.snapshots.values():
                digest.update(nodes.astype(np.int64).tobytes())
        return digest.hexdigest()
