"""The jobs whose items are forecasts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

from graphwright.agents.memory import open_memory
from graphwright.api.flow import Spread, predictor_context
from graphwright.evaluation import flow
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.line_lists import LineList
from graphwright.graph_tools.io.spreads import as_history
from graphwright.jobs.batch import Result, Work
from graphwright.jobs.job import GraphSource, Job, Specification
from graphwright.workflows.bound import Workflow
from graphwright.workflows.flow.graph import build


@dataclass(frozen=True)
class SpreadSource(Specification):
    network: GraphSource
    history: Path | None
    interval_length: float | None = None
    diffusion: str | None = None
    rates: Mapping[str, float] | None = None
    weight: str | None = None
    time: str | None = None
    time_scale: float | None = None
    after: str | None = None
    reported: float | Literal["fit"] = 1
    line_list: LineList | None = None
    """How to read the history, or with no file, the graph's own nodes."""

    @cached_property
    def spread(self) -> Spread:
        source = replace(self.line_list, source=self.history) if self.line_list else self.history
        history = as_history(self.network.graph, source, self.interval_length)
        if self.history and not history and not self.rates:
            raise InputError(f"{self.history}: there are no rows, so there is no history to learn from.")
        timing = self.time, self.interval_length, self.time_scale, self.after
        return Spread(history, self.diffusion, self.rates, self.weight, *timing, self.reported)


@dataclass(frozen=True)
class FlowJob(Job):
    source: SpreadSource
    details: bool = False
    """Whether results keep every node's probability."""
    predictor: str | None = None

    def workflow(self) -> Workflow:
        return build(
            predictor_context(self.source.network.graph, self.settings, self.source.spread, self.predictor)
        )

    def open(self) -> Work:
        return partial(self._predict, self.workflow())

    def depends_on(self) -> object:
        graph, spread = self.source.network.graph, self.source.spread
        past = [[(at, nodes.tolist()) for at, nodes in run.snapshots.items()] for run in spread.history]
        given = past or spread.rates or spread.diffusion
        fitted = None if given else open_memory(graph, self.settings.memory).revision("flow")
        usual = graph.fingerprint, past, spread.diffusion, spread.rates, spread.weight, fitted, self.details
        timing = spread.contacts(graph, under_way=True).timing
        return *usual, timing and repr(timing), spread.reported, self.predictor, repr(self.source.line_list)

    def _predict(self, workflow: Workflow, item: dict[str, Any]) -> Result:
        result = workflow.invoke(item | {"explain": False})
        if result["reason"] == "bad_input":
            raise InputError(result["text"])
        return result if self.details else result | {"probabilities": {}}


@dataclass(frozen=True)
class EvalFlowJob(Job):
    protocol: flow.FlowProtocol

    def open(self) -> Work:
        alone = self.settings.model == "none" and not self.settings.paper
        method = flow.best_backtest if alone else flow.with_model(self.settings)
        return partial(flow.run_trial, self.protocol, method)

    def depends_on(self) -> object:
        return self.protocol
