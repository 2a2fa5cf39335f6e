"""The wiring: the prior decides an easy node, and otherwise the agent's paths run and vote."""

from __future__ import annotations

from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from graphwright.agents.budget import ending
from graphwright.agents.labeller.demonstrations import examples_for
from graphwright.agents.labeller.path import new_path
from graphwright.agents.labeller.practice import EASY, Trainer
from graphwright.graph_tools.errors import InputError, ModelError
from graphwright.workflows.bound import Workflow, compiled
from graphwright.workflows.labeller.outcome import decide
from graphwright.workflows.labeller.state import Labelled, LabellerState, NodeToLabel


def build(trainer: Trainer, checkpointer: Any = None) -> Workflow:
    graph = StateGraph(
        LabellerState, context_schema=Trainer, input_schema=NodeToLabel, output_schema=Labelled
    )
    for node in (prepare, react, decide):
        graph.add_node(node.__name__, node, input_schema=LabellerState)
    graph.add_edge(START, "prepare")
    graph.add_conditional_edges(
        "prepare", lambda s: "react" if s["consult"] else "decide", ["react", "decide"]
    )
    graph.add_edge("react", "decide")
    graph.add_edge("decide", END)
    context = trainer.context
    return compiled(graph, "graph_agent", trainer, checkpointer, paper=context.paper, models=[context.model])


def prepare(state: LabellerState, runtime: Runtime[Trainer]) -> dict[str, Any]:
    context = runtime.context.context
    update: dict[str, Any] = {"steps": [], "paths": [], "consult": False, "failure": None}
    try:
        node = context.task.node(state.get("node"))
    except InputError as error:
        return update | {"failure": ["not_found", "no_such_entity", str(error)]}
    update["node"] = context.task.id_of(node)
    try:
        wanted = context.paper or state.get("explain") or context.prior.probabilities[node].max() < EASY
        if context.model is not None and wanted:
            trusted = runtime.context.prepare().strength > 0
            update["consult"] = bool(trusted or context.paper or state.get("explain"))
    except ModelError as error:
        update["failure"] = list(ending(error))
    return update


def react(state: LabellerState, runtime: Runtime[Trainer]) -> dict[str, Any]:
    trainer, node = runtime.context, str(state["node"])
    examples, count = (
        examples_for(trainer.context, node),
        trainer.context.options.paths if trainer.context.writes else 1,
    )
    starts = [new_path(node, sample, examples) for sample in range(count)]
    return {"paths": trainer.loop.batch(list(starts), {"max_concurrency": count})}
