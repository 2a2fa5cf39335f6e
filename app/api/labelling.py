"""Node labelling from Python."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from graphwright.agents.budget import Limits
from graphwright.agents.labeller.context import LabellerContext
from graphwright.agents.labeller.corrections import Corrections
from graphwright.agents.labeller.options import AgentOptions
from graphwright.agents.labeller.practice import Trainer
from graphwright.agents.memory import open_memory
from graphwright.agents.models import ModelSpec, resolve_spec
from graphwright.agents.models.base import Usage
from graphwright.api.settings import Mapper, Mode, ModelSettings, Size
from graphwright.graph_tools.errors import GraphwrightError, InputError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io import load
from graphwright.graph_tools.labelling.notices import announce
from graphwright.graph_tools.labelling.task import Task, TaskOptions, make_task
from graphwright.graph_tools.progress import log
from graphwright.graph_tools.query.tools import Toolbox
from graphwright.workflows.bound import Workflow
from graphwright.workflows.labeller.graph import build
from graphwright.workflows.labeller.outcome import Row, by_prior, unlabelled

_BUDGET, _SLOW_BUDGET = 500, 30


def graph_agent(
    graph: Any,
    model: ModelSpec = None,
    *,
    mode: Mode = "auto",
    label: str = "label",
    text: Sequence[str] | None = None,
    classes: Mapping[str, str] | Sequence[str] | None = None,
    memory: str | Path | bool | None = None,
    options: AgentOptions | None = None,
    model_weight: float | None = None,
    limits: Limits | None = None,
    cache: bool = False,
    show_prompts: bool = False,
    checkpointer: Any = None,
    features: Sequence[str] | None = None,
    node_type: str | None = None,
    multi_label: bool = False,
    embedder: str | None = None,
    model_size: Size | None = None,
) -> Workflow:
    """A compiled LangGraph that takes `{"node": id}` and returns its label, a confidence and the reason.

    `label` and `text` name node attributes. `classes` names the classes, or maps them to descriptions; with
    it, no node needs a label. `memory` is a folder, or False to keep nothing. `model_weight` replaces the
    weight that the agent would earn on labelled nodes.

    `features` names the columns that count as evidence, and lets the model see them. By default every usable
    column counts and the model sees none; with `[]` none counts. `node_type` keeps to one type of node,
    `multi_label` gives several labels a node, and `embedder` names a sentence-transformers model.
    An input with `text`, `columns` or `neighbours` describes a new node.
    """
    settings = ModelSettings(
        model, mode, memory, limits, cache, show_prompts, model_weight, model_size=model_size
    )
    chosen = TaskOptions(features=features, node_type=node_type, multi_label=multi_label, embedder=embedder)
    graph = load(graph)
    labeller = labeller_for(task_for(graph, label, text, classes, chosen), settings, options, source=graph)
    return build(labeller.trainer, checkpointer)


def task_for(
    graph: Graph,
    label: str,
    text: Sequence[str] | None,
    classes: Mapping[str, str] | Sequence[str] | None,
    options: TaskOptions | None = None,
) -> Task:
    """Also tells the user what the task goes by, and what looks like a slip."""
    task = make_task(graph, label, text, classes, options=options)
    announce(graph, task)
    return task


@dataclass(eq=False)
class Labeller:
    """Labels many nodes, and spends the agent's budget on those where the prior is least sure."""

    trainer: Trainer
    workflow: Workflow
    budget: int | None
    has_agent: bool
    preparation: Usage = field(default_factory=Usage)

    def for_agent(self, nodes: Sequence[int]) -> list[int]:
        """The nodes that the agent would take, in order, if it is trusted."""
        context = self.trainer.context
        if context.paper or not self.has_agent:
            return list(nodes[: self.budget]) if context.paper else []
        budget = (_SLOW_BUDGET if context.slow else _BUDGET) if self.budget is None else self.budget
        sureness = context.prior.probabilities[list(nodes)].max(axis=1)
        easy = context.is_easy(nodes)
        return [nodes[at] for at in np.argsort(sureness, kind="stable")[:budget] if not easy[at]]

    def without_agent(self, nodes: Sequence[int]) -> list[Row]:
        context = self.trainer.context
        if context.paper:
            return [
                unlabelled(context.task.id_of(n), "over_budget", "Beyond the agent's budget.") for n in nodes
            ]
        return by_prior(context, nodes)

    def work(self, item: dict[str, Any]) -> Row:
        """A batch runner's unit of work: one node, or else the agent's preparation."""
        if "node" in item:
            return dict(self.workflow.invoke(item))
        trusted = self.trainer.prepare().strength > 0 or self.trainer.context.paper
        return {"trusted": trusted, "usage": asdict(self.trainer.usage)}

    def label(self, chosen: Iterable[int], each: Mapper = map, first: Mapper = map) -> list[Row]:
        """`first` runs the agent's preparation and `each` its nodes. Either may be a batch runner."""
        nodes, task = list(map(int, chosen)), self.trainer.context.task
        if hard := self.for_agent(nodes):
            [prepared] = first(self.work, [{}])
            if "trusted" not in prepared:
                raise GraphwrightError(f"The agent could not be prepared. {prepared['text']}")
            hard, self.preparation = hard if prepared["trusted"] else [], Usage(**prepared["usage"])
        results = each(self.work, [{"node": task.id_of(node)} for node in hard])
        rows = dict(zip(hard, results, strict=True))
        rest = [node for node in nodes if node not in rows]
        rows |= dict(zip(rest, self.without_agent(rest), strict=True))
        return [{"id": task.id_of(node), **rows[node]} for node in nodes]


def labeller_for(
    task: Task,
    settings: ModelSettings,
    options: AgentOptions | None = None,
    budget: int | None = None,
    *,
    elsewhere: bool = False,
    source: Graph | None = None,
) -> Labeller:
    """With `elsewhere`, other processes make every model call, so this one needs no key.

    `source` is the graph that the task was made from. With it, the corrections in its memory count.
    """
    paper, spec, options = settings.paper, resolve_spec(settings.model), options or AgentOptions()
    if options.single_prompt and not paper:
        raise InputError("The single-prompt baseline belongs to paper mode.")
    if task.sets is not None:
        if paper:
            raise InputError("Paper mode gives one label to a node. Use auto mode for several.")
        if spec != "none":
            log.info("With several labels a node, the prior decides, and the model is not used.")
        spec = "none"
    has_agent = not (isinstance(spec, str) and spec == "none")
    model = None if elsewhere and has_agent else settings.load(spec)
    memory = open_memory(task.graph if source is None else source, settings.memory)
    corrections = None if source is None else Corrections(task, memory)
    context = LabellerContext(
        corrections.task() if corrections else task,
        Toolbox(task.graph),
        memory,
        model,
        options,
        settings.limits or Limits(),
        paper=paper,
        writes=paper or settings.model_weight is not None or not settings.is_small(model or str(spec)),
        slow=settings.is_slow(model or str(spec)),
    )
    trainer = Trainer(context, settings.model_weight, corrections=corrections)
    return Labeller(trainer, build(trainer), budget, has_agent)
