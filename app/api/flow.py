"""Forecasting a spread from Python."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graphwright.agents.budget import Limits
from graphwright.agents.memory import open_memory
from graphwright.agents.models import ModelSpec, load_model, resolve_spec
from graphwright.agents.predictor.context import PredictorContext
from graphwright.api.settings import Mode, dynamics_from, is_paper, is_slow, is_small_default, need_model
from graphwright.graph_tools.diffusion.network import network_of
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
    paper, spec, graph = is_paper(mode), resolve_spec(model), load(graph)
    loaded = load_model(spec, cache=cache, show_prompts=show_prompts)
    need_model(loaded, paper=paper)
    history = as_history(graph, history, interval_length)
    if diffusion and history and not rates:
        log.warning(
            f"No rates were given for {diffusion}, so the diffusion model is chosen from the history."
        )
        diffusion = None
    context = PredictorContext(
        graph,
        network_of(graph, weight),
        history,
        dynamics_from(diffusion, rates) if diffusion or rates else None,
        open_memory(graph, memory),
        loaded,
        limits or Limits(),
        paper=paper,
        writes=paper or not is_small_default(spec),
        slow=is_slow(spec),
    )
    return build(context, checkpointer)
