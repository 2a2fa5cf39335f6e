"""Forecasting a spread from Python."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from graphwright.agents.budget import Limits
from graphwright.agents.memory import open_memory
from graphwright.agents.models import ModelSpec
from graphwright.agents.predictor.context import PredictorContext
from graphwright.api.outbreaks import Spread
from graphwright.api.settings import Mode, ModelSettings, Size
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io import load
from graphwright.graph_tools.io.line_lists import LineList
from graphwright.graph_tools.io.spreads import as_history
from graphwright.workflows.bound import Workflow
from graphwright.workflows.flow.graph import build

__all__ = ["Spread", "flow_predictor", "predictor_context"]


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
    time: str | None = None,
    time_scale: float | None = None,
    after: str | None = None,
    reported: float | Literal["fit"] = 1,
    predictor: str | None = None,
    memory: str | Path | bool | None = None,
    limits: Limits | None = None,
    cache: bool = False,
    show_prompts: bool = False,
    checkpointer: Any = None,
    model_size: Size | None = None,
) -> Workflow:
    """A compiled LangGraph that takes `{"direction", "nodes", "interval", "steps"}` and returns a forecast.

    `history` is a flow table or an event table: a file, a data frame, a list of dictionaries or a `LineList`.
    In its place you can give the `rates` of a `diffusion` model. With neither, the nodes' own onsets are
    used, or else the last fit in `memory`. `weight` names an edge attribute, and `interval_length` is an
    event table's interval, in days if it has dates. With an event table, an input needs only `steps`.

    `time` names the edge attribute with each contact's time, of which `time_scale` units make one of the
    event table's. `after` their end, contacts "repeat", hold their "average" or "stop". `reported` is the
    share of the cases that is listed, or "fit". `predictor` names one to use, whatever the backtests say.

    An input may carry a plan: `protect`, a list of ids, and `close`, a list of "ATTRIBUTE=VALUE".
    """
    settings = ModelSettings(model, mode, memory, limits, cache, show_prompts, model_size=model_size)
    graph = load(graph)
    past = as_history(graph, LineList() if history is None and not rates else history, interval_length)
    spread = Spread(past, diffusion, rates, weight, time, interval_length, time_scale, after, reported)
    return build(predictor_context(graph, settings, spread, predictor), checkpointer)


def predictor_context(
    graph: Graph, settings: ModelSettings, spread: Spread, predictor: str | None = None
) -> PredictorContext:
    model = settings.load(settings.model)
    return PredictorContext(
        spread.contacts(graph, under_way=True),
        spread.history,
        spread.given(),
        open_memory(graph, settings.memory),
        model,
        settings.limits or Limits(),
        paper=settings.paper,
        writes=settings.paper or not (model and settings.is_small(model)),
        slow=bool(model and settings.is_slow(model)),
        reported=spread.reported,
        predictor=predictor,
    )
