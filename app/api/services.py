"""One graph's three workflows, for the doors that offer them all: HTTP, MCP and `langgraph dev`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from graphwright.agents.budget import Limits
from graphwright.agents.counselor.experience import Experience
from graphwright.agents.labeller.context import LabellerContext
from graphwright.agents.labeller.practice import Trainer
from graphwright.agents.models import ModelSpec
from graphwright.api.counselor import counselor_context
from graphwright.api.flow import Spread, predictor_context
from graphwright.api.hiding import without_hidden_labels
from graphwright.api.labelling import labeller_for, task_for
from graphwright.api.settings import Mode, ModelSettings, Size
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io import load
from graphwright.graph_tools.io.spreads import as_history
from graphwright.graph_tools.labelling.task import TaskOptions
from graphwright.graph_tools.search.index import search_with
from graphwright.workflows.bound import Workflow
from graphwright.workflows.counselor import graph as counselor
from graphwright.workflows.flow import graph as flow


@dataclass(frozen=True)
class Services:
    graph: Graph
    workflows: Mapping[str, Workflow]
    """Of "ask", "classify" and "flow", those that the graph supports."""
    unsupported: Mapping[str, str]
    """Why each of the others is missing."""
    experience: Experience
    trainer: Trainer | None
    spread: Spread

    @property
    def labeller(self) -> LabellerContext | None:
        """With the labels as they now stand."""
        return None if self.trainer is None else self.trainer.latest().context

    @cached_property
    def shown(self) -> Graph:
        """What views and descriptions are made from. Questions and queries read the whole graph."""
        return self.graph if self.labeller is None else without_hidden_labels(self.graph, self.labeller.task)


def services_for(
    graph: Any,
    model: ModelSpec = None,
    *,
    mode: Mode = "auto",
    memory: str | Path | bool | None = None,
    roles: Mapping[str, ModelSpec] | None = None,
    model_weight: float | None = None,
    label: str = "label",
    text: Sequence[str] | None = None,
    classes: Mapping[str, str] | Sequence[str] | None = None,
    history: Any = None,
    diffusion: str | None = None,
    rates: Mapping[str, float] | None = None,
    weight: str | None = None,
    interval_length: float | None = None,
    time: str | None = None,
    time_scale: float | None = None,
    after: str | None = None,
    reported: float | Literal["fit"] = 1,
    limits: Limits | None = None,
    cache: bool = False,
    show_prompts: bool = False,
    min_confidence: float | None = None,
    features: Sequence[str] | None = None,
    node_type: str | None = None,
    multi_label: bool = False,
    embedder: str | None = None,
    model_size: Size | None = None,
) -> Services:
    """A workflow that was asked for by its own settings must work. Any other may be unsupported."""
    graph = load(graph)
    search_with(graph, embedder)
    settings = ModelSettings(
        model, mode, memory, limits, cache, show_prompts, model_weight, roles, min_confidence, model_size
    )
    context = counselor_context(graph, settings)
    workflows, unsupported, labelling = {"ask": counselor.build(context)}, {}, None
    chosen = TaskOptions(features=features, node_type=node_type, multi_label=multi_label, embedder=embedder)
    try:
        labeller = labeller_for(task_for(graph, label, text, classes, chosen), settings, source=graph)
        workflows["classify"], labelling = labeller.workflow, labeller.trainer
    except InputError as error:
        if label != "label" or text or classes or chosen != TaskOptions():
            raise
        unsupported["classify"] = str(error)
    past = as_history(graph, history, interval_length)
    spread = Spread(past, diffusion, rates, weight, time, interval_length, time_scale, after, reported)
    try:
        workflows["flow"] = flow.build(predictor_context(graph, settings, spread))
    except InputError as error:
        if diffusion or rates or weight or time or spread.history:
            raise
        unsupported["flow"] = str(error)
    return Services(graph, workflows, unsupported, context.experience, labelling, spread)
