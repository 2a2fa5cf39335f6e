"""The wiring. In paper mode the predictor gets no tools."""

from __future__ import annotations

from typing import Any

from langgraph.graph import END, START, StateGraph

from graphwright.agents.predictor.context import PredictorContext
from graphwright.workflows.bound import Workflow, compiled
from graphwright.workflows.flow.nodes import analyse, predictor, prepare
from graphwright.workflows.flow.state import FlowState, Prediction, Snapshot


def build(context: PredictorContext, checkpointer: Any = None) -> Workflow:
    graph = StateGraph(
        FlowState, context_schema=PredictorContext, input_schema=Snapshot, output_schema=Prediction
    )
    for node in (prepare, analyse, predictor):
        graph.add_node(node.__name__, node, input_schema=FlowState)
    graph.add_edge(START, "prepare")
    first = "predictor" if context.paper else "analyse"
    graph.add_conditional_edges("prepare", _onward(first), ["analyse", "predictor", END])
    graph.add_conditional_edges("analyse", _onward("predictor"), ["predictor", END])
    graph.add_edge("predictor", END)
    return compiled(
        graph, "flow_predictor", context, checkpointer, paper=context.paper, models=[context.model]
    )


def _onward(node: str) -> Any:
    return lambda state: END if state["status"] == "error" else node
