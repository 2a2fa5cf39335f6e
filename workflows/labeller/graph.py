"""The wiring: the prior decides an easy node, and otherwise the agent's paths run and vote."""

from __future__ import annotations

from functools import partial
from typing import Any

from langchain_core.runnables.config import ContextThreadPoolExecutor
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from graphwright.agents.budget import ending
from graphwright.agents.labeller.demonstrations import examples_for
from graphwright.agents.labeller.path import new_path
from graphwright.agents.labeller.practice import Trainer
from graphwright.agents.labeller.react import advance, next_step
from graphwright.graph_tools.errors import InputError, ModelError
from graphwright.graph_tools.labelling.newcomers import is_new
from graphwright.workflows.bound import Workflow, compiled
from graphwright.workflows.labeller.many import LabellerWorkflow
from graphwright.workflows.labeller.outcome import decide
from graphwright.workflows.labeller.state import Labelled, LabellerState, NodeToLabel


def build(trainer: Trainer, checkpointer: Any = None) -> Workflow:
    graph = StateGraph(
        LabellerState, context_schema=Trainer, input_schema=NodeToLabel, output_schema=Labelled
    )
    for name, node in {"prepare": prepare, "agent": step, "observe": step, "decide": decide}.items():
        graph.add_node(name, node, input_schema=LabellerState)
    graph.add_edge(START, "prepare")
    graph.add_conditional_edges("prepare", _onward, ["agent", "observe", "decide"])
    graph.add_conditional_edges("agent", _onward, ["observe", "decide"])
    graph.add_conditional_edges("observe", _onward, ["agent", "decide"])
    graph.add_edge("decide", END)
    context = trainer.context
    plain = compiled(graph, "graph_agent", trainer, checkpointer, paper=context.paper, models=[context.model])
    return LabellerWorkflow(**vars(plain))


def prepare(state: LabellerState, runtime: Runtime[Trainer]) -> dict[str, Any]:
    context = runtime.context.context
    update: dict[str, Any] = {"steps": [], "paths": [], "failure": None}
    if is_new(state):
        return update
    try:
        node = context.task.wanted_node(state.get("node"))
    except InputError as error:
        return update | {"failure": ["not_found", "no_such_entity", str(error)]}
    update["node"] = context.task.id_of(node)
    if node in context.task.corrected:
        return update
    try:
        insisted = context.paper or state.get("explain")
        wanted = context.model is not None and (insisted or not context.is_easy([node])[0])
        if wanted and (runtime.context.prepare().strength > 0 or insisted):
            examples, count = (
                examples_for(context, update["node"]),
                context.options.paths if context.writes else 1,
            )
            update["paths"] = [new_path(update["node"], sample, examples) for sample in range(count)]
    except ModelError as error:
        update["failure"] = list(ending(error))
    return update


def step(state: LabellerState, runtime: Runtime[Trainer]) -> dict[str, Any]:
    """The paths go side by side, and in step: all act, or all observe."""
    with ContextThreadPoolExecutor(len(state["paths"])) as pool:
        return {"paths": list(pool.map(partial(advance, runtime.context.context), state["paths"]))}


def _onward(state: LabellerState, runtime: Runtime[Trainer]) -> str:
    return next(filter(None, (next_step(path, runtime.context.context) for path in state["paths"])), "decide")
