"""Forecasting a spread from Python."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphwright.agents.budget import Limits
from graphwright.agents.memory import open_memory
from graphwright.agents.models import ModelSpec, resolve_spec
from graphwright.agents.predictor.context import PredictorContext
from graphwright.api.settings import Mode, ModelSettings, dynamics_from, is_slow, is_small_default
from graphwright.graph_tools.diffusion.network import network_of
from graphwright.graph_tools.forecasting.records import History
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io import load
from graphwright.graph_tools.io.spreads import as_history
from graphwright.graph_tools.progress import log
from graphwright.workflows.bound import Workflow
from graphwright.workflows.flow.graph import build


def flow_predictor(
    graph: Any,
    history: Any = None,
    model: ModelSpec = None,
    *,
    mode: Mode = "auto",
    diffusion: str | None = None,
    rates: Mapping[str, float] | None = None,
    weight: str | None = None,
    interval_length: float | None = None,
    memory: str | Path | bool | None = None,
    limits: Limits | None = None,
    cache: bool = False,
    show_prompts: bool = False,
    checkpointer: Any = None,
) -> Workflow:
    """A compiled LangGraph that takes `{"direction", "nodes", "interval", "steps"}` and returns a forecast.

    `history` is a flow table or an event table: a file, a data frame or a list of dictionaries. In its place
    you can give the `rates` of a `diffusion` model. With neither, the last fit in `memory` is used. `weight`
    names an edge attribute, and `interval_length` is an event table's interval, in days if it has dates.
    """
    settings, graph = ModelSettings(model, mode, memory, limits, cache, show_prompts), load(graph)
    spread = Spread(as_history(graph, history, interval_length), diffusion, rates, weight)
    return build(predictor_context(graph, settings, spread), checkpointer)


@dataclass(frozen=True)
class Spread:
    """What is known of how something spreads."""

    history: History = ()
    diffusion: str | None = None
    rates: Mapping[str, float] | None = None
    weight: str | None = None


def predictor_context(graph: Graph, settings: ModelSettings, spread: Spread) -> PredictorContext:
    spec, history, diffusion, rates = (
        resolve_spec(settings.model),
        spread.history,
        spread.diffusion,
        spread.rates,
    )
    if diffusion and history and not rates:
        log.warning(
            f"No rates were given for {diffusion}, so the diffusion model is chosen from the history."
        )
        diffusion = None
    return PredictorContext(
        graph,
        network_of(graph, spread.weight),
        history,
        dynamics_from(diffusion, rates) if diffusion or rates else None,
        open_memory(graph, settings.memory),
        settings.load(spec),
        settings.limits or Limits(),
        paper=settings.paper,
        writes=settings.paper or not is_small_default(spec),
        slow=is_slow(spec),
    )
