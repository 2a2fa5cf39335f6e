"""What the predictor works with, and what never enters the state."""

from __future__ import annotations

import hashlib
import threading
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from graphwright.agents.budget import Limits
from graphwright.agents.memory import Experience, Memory
from graphwright.agents.memory.records import RecordFormat
from graphwright.agents.models.base import Model
from graphwright.graph_tools.diffusion.models import OUTSIDE, Dynamics
from graphwright.graph_tools.diffusion.plans import Contacts
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting.events import as_it_stood, own_nodes
from graphwright.graph_tools.forecasting.forecaster import PREDICTORS, Fit, Forecaster
from graphwright.graph_tools.forecasting.posterior import Reported
from graphwright.graph_tools.forecasting.predictors import Cache
from graphwright.graph_tools.forecasting.records import History, check_reported
from graphwright.graph_tools.forecasting.renewal import Renewal, goes_beyond
from graphwright.graph_tools.forecasting.tools import flow_tools
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.progress import log
from graphwright.graph_tools.query.tools import call_tool

_TASK = "flow"
_CUTS_KEPT = 4


@dataclass(frozen=True)
class _Fitted:
    runs: int
    fits: list[dict[str, Any]]


_FITTED = RecordFormat(_Fitted, version=1)


@dataclass(eq=False)
class PredictorContext:
    contacts: Contacts
    history: History
    given: Dynamics | None
    memory: Memory
    model: Model | None
    limits: Limits
    paper: bool
    writes: bool
    slow: bool
    reported: Reported = 1.0
    predictor: str | None = None
    """The user's choice, in place of the model's."""
    beyond: bool = False
    """Whether the history is a line list that is carried on among people outside the graph."""

    def __post_init__(self) -> None:
        check_reported(self.reported)
        if self.predictor is not None and (self.paper or self.predictor not in PREDICTORS):
            choices = (
                "Paper mode has none to choose." if self.paper else f"Choose from {', '.join(PREDICTORS)}."
            )
            raise InputError(f"The predictor {self.predictor!r} cannot be used. {choices}")
        if self.paper and self.reported != 1:
            raise InputError("Paper mode knows nothing of unreported cases. Use auto mode.")
        self.graph, self.network, self._made = self.contacts.graph, self.contacts.network, Cache()
        self.tools = flow_tools(self.contacts, self.forecaster)
        self.choices: dict[tuple[str, int], tuple[str, str]] = {}
        """The model's predictor and its reason, for each direction and gap, so that a table asks once."""
        self.choosing = threading.Lock()
        if self.paper and not self.history:
            raise InputError("Paper mode predicts from training rows, and there are none.")
        if not self.history and self.given is None:
            self.given = self._last_fit()
        self._stood = lru_cache(_CUTS_KEPT)(self._as_it_stood)

    def at(self, nodes: Indices, interval: int) -> tuple[PredictorContext, Indices]:
        """The context for a snapshot, and its nodes. For an event table's outbreak it has nothing later."""
        if not (self.history and self.history[0].listing):
            return self, nodes
        then = self._stood(min(interval, max(self.history[0].snapshots)))
        own = own_nodes(self.history[0], then.history[0], nodes, interval)
        return (self, nodes) if own is None else (then, own)

    def _as_it_stood(self, interval: int) -> PredictorContext:
        contacts, cut = as_it_stood(self.contacts, self.history[0], interval)
        beyond = not self.paper and self.predictor in (None, "record") and goes_beyond(cut, self.given)
        if cut is self.history[0] and not beyond:
            return self
        return replace(self, contacts=contacts, history=(cut,), beyond=beyond)

    def use(self, tool: str, **arguments: Any) -> tuple[str, Any]:
        reply = call_tool(self.tools[tool], arguments)
        return str(reply.content), reply.artifact

    def forecaster(self) -> Forecaster:
        return self._made.get("forecaster", self._fitted)

    def _fitted(self) -> Forecaster:
        if self.beyond:
            return Renewal(self.network, self.history, reported=self.reported)
        if self.given is not None:
            return Forecaster(self.network, self.history, self.given, reported=self.reported)
        key = self._key()
        stored = self.memory.get(_TASK, key)
        known = [] if stored is None else _fits_in(stored)
        # A fit that leaves reports unexplained may be from before infection from outside was fitted.
        if known and (OUTSIDE in known[0].rates or not known[0].impossible):
            return Forecaster(self.network, self.history, fits=known, reported=self.reported)
        forecaster = Forecaster(self.network, self.history, reported=self.reported)
        fits = [fit.to_json() for fit in forecaster.fits]
        self.memory.add(_TASK, key, "", _FITTED.data({"runs": len(self.history), "fits": fits}))
        return forecaster

    def _last_fit(self) -> Dynamics:
        earlier = [(entry.created, fits[0]) for entry in self.memory.all(_TASK) if (fits := _fits_in(entry))]
        if not earlier:
            raise InputError(
                "There is no history to learn from. Give past spreads (--train or --events), or the rates "
                "(--beta and --gamma)."
            )
        created, fit = max(earlier, key=lambda pair: pair[0])
        log.info(f"With no history given, the {fit.model} rates fitted on {created[:10]} are used.")
        return fit.dynamics

    def _key(self) -> str:
        digest = hashlib.blake2b(digest_size=16)
        network = self.network
        for part in (network.offsets, network.targets, network.weights):
            digest.update(b"" if part is None else np.ascontiguousarray(part).data)
        if (schedule := network.schedule) is not None:
            digest.update(
                b"".join(part.tobytes() for part in (schedule.starts, schedule.pairs, schedule.weights))
            )
            digest.update(repr((schedule.shift, schedule.after)).encode())
        if self.reported != 1 or any(run.clock for run in self.history):
            digest.update(repr(("case by case", self.reported)).encode())
        for run in self.history:
            digest.update(
                repr([(interval, len(nodes)) for interval, nodes in run.snapshots.items()]).encode()
            )
            for nodes in run.snapshots.values():
                digest.update(nodes.astype(np.int64).tobytes())
        return digest.hexdigest()


def _fits_in(entry: Experience) -> list[Fit]:
    fitted = _FITTED.read(entry)
    try:
        return [] if fitted is None else list(map(Fit.from_json, fitted.fits))
    except InputError as error:
        log.warning(f"Memory entry {entry.id} is not used. {error}")
        return []
