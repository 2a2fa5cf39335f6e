"""The wiring. Paper mode and auto mode are settings of this one state machine."""

from __future__ import annotations

from functools import partial
from typing import Any

from langgraph.graph import END, START, StateGraph

from graphwright.agents.counselor.context import CounselorContext
from graphwright.workflows.bound import Workflow, compiled
from graphwright.workflows.counselor import nodes
from graphwright.workflows.counselor.state import Answer, CounselorState, Question


def build(context: CounselorContext, checkpointer: Any = None) -> Workflow:
    graph = StateGraph(
        CounselorState, context_schema=CounselorContext, input_schema=Question, output_schema=Answer
    )
    roles = {name: partial(nodes.acting, role) for name, role in nodes.ROLES.items()}
    steps: dict[str, Any] = {"prepare": nodes.prepare, **roles, "finish": nodes.finish}
    for name, node in steps.items():
        graph.add_node(name, node, input_schema=CounselorState)
    graph.add_edge(START, "prepare")
    graph.add_conditional_edges("prepare", _onward("planner"), ["planner", "finish"])
    graph.add_conditional_edges("planner", _after_planner, ["thought", "executor", "reflector", "finish"])
    graph.add_conditional_edges("thought", _onward("executor"), ["executor", "finish"])
    graph.add_conditional_edges("executor", _onward("planner"), ["planner", "reflector", "finish"])
    graph.add_conditional_edges("reflector", _onward("planner"), ["planner", "finish"])
    graph.add_edge("finish", END)
    models = [assigned.model for assigned in context.models.values()]
    return compiled(graph, "graph_counselor", context, checkpointer, paper=context.paper, models=models)


def _onward(otherwise: str) -> Any:
    def route(state: CounselorState) -> str:
        if state["proposal"] is None:
            return otherwise
        return "reflector" if state["doubt"] and not state["settled"] else "finish"

    return route


def _after_planner(state: CounselorState) -> str:
    return str(_onward("thought" if state["doubt"] else "executor")(state))
