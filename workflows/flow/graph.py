"""The wiring. In paper mode the predictor gets no tools."""

from __future__ import annotations

from typing import Any

from langgraph.graph import END, START, StateGraph

from graphwright.agents.predictor.lab import Lab
from graphwright.workflows.bound import Workflow, compiled
from graphwright.workflows.flow.nodes import analyse, predictor, prepare
from graphwright.workflows.flow.state import Prediction, Snapshot, State


def build(lab: Lab, checkpointer: Any = None) -> Workflow:
    graph = StateGraph(State, context_schema=Lab, input_schema=Snapshot, output_schema=Prediction)
    for node in (prepare, analyse, predictor):
        graph.add_node(node.__name__, node, input_schema=State)
    graph.add_edge(START, "prepare")
    first = "predictor" if lab.paper else "analyse"
    graph.add_conditional_edges("prepare", _onward(first), ["analyse", "predictor", END])
    graph.add_conditional_edges("analyse", _onward("predictor"), ["predictor", END])
    graph.add_edge("predictor", END)
    return compiled(graph, "flow_predictor", lab, checkpointer, paper=lab.paper, models=[lab.model])


def _onward(node: str) -> Any:
    return lambda state: END if state["status"] == "error" else node
