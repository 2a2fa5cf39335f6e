"""The wiring: the prior decides an easy node, and otherwise the agent's paths run and vote."""

from __future__ import annotations

from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from graphwright.agents.budget import ending
from graphwright.agents.labeller.demonstrations import examples_for
from graphwright.agents.labeller.path import new_path
from graphwright.graph_tools.errors import InputError, ModelError
from graphwright.workflows.bound import Workflow, compiled
from graphwright.workflows.labeller.outcome import decide
from graphwright.workflows.labeller.practice import EASY, Coach
from graphwright.workflows.labeller.state import Labelled, NodeToLabel, State


def build(coach: Coach, checkpointer: Any = None) -> Workflow:
    graph = StateGraph(State, context_schema=Coach, input_schema=NodeToLabel, output_schema=Labelled)
    for node in (prepare, react, decide):
        graph.add_node(node.__name__, node, input_schema=State)
    graph.add_edge(START, "prepare")
    graph.add_conditional_edges(
        "prepare", lambda s: "react" if s["consult"] else "decide", ["react", "decide"]
    )
    graph.add_edge("react", "decide")
    graph.add_edge("decide", END)
    bench = coach.bench
    return compiled(graph, "graph_agent", coach, checkpointer, paper=bench.paper, models=[bench.model])


def prepare(state: State, runtime: Runtime[Coach]) -> dict[str, Any]:
    bench = runtime.context.bench
    update: dict[str, Any] = {"steps": [], "paths": [], "consult": False, "failure": None}
    try:
        node = bench.task.node(state.get("node"))
    except InputError as error:
        return update | {"failure": ["not_found", "no_such_entity", str(error)]}
    update["node"] = bench.task.id_of(node)
    try:
        wanted = bench.paper or state.get("explain") or bench.prior.probabilities[node].max() < EASY
        if bench.model is not None and wanted:
            trusted = runtime.context.prepare().strength > 0
            update["consult"] = bool(trusted or bench.paper or state.get("explain"))
    except ModelError as error:
        update["failure"] = list(ending(error))
    return update


def react(state: State, runtime: Runtime[Coach]) -> dict[str, Any]:
    coach, node = runtime.context, str(state["node"])
    examples, count = examples_for(coach.bench, node), coach.bench.options.paths if coach.bench.writes else 1
    starts = [new_path(node, sample, examples) for sample in range(count)]
    return {"paths": coach.loop.batch(list(starts), {"max_concurrency": count})}
