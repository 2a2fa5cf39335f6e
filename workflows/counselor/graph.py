"""The wiring. Paper mode and auto mode are settings of this one state machine."""

from __future__ import annotations

from typing import Any

from langgraph.graph import END, START, StateGraph

from graphwright.agents.counselor.desk import Desk
from graphwright.workflows.bound import Workflow, compiled
from graphwright.workflows.counselor import nodes
from graphwright.workflows.counselor.outcome import finish
from graphwright.workflows.counselor.state import Answer, Question, State


def build(desk: Desk, checkpointer: Any = None) -> Workflow:
    graph = StateGraph(State, context_schema=Desk, input_schema=Question, output_schema=Answer)
    for node in (nodes.prepare, nodes.planner, nodes.thought, nodes.executor, nodes.reflector, finish):
        graph.add_node(node.__name__, node, input_schema=State)
    graph.add_edge(START, "prepare")
    graph.add_conditional_edges("prepare", _onward("planner"), ["planner", "finish"])
    graph.add_conditional_edges("planner", _after_planner, ["thought", "executor", "reflector", "finish"])
    graph.add_conditional_edges("thought", _onward("executor"), ["executor", "finish"])
    graph.add_conditional_edges("executor", _onward("planner"), ["planner", "reflector", "finish"])
    graph.add_conditional_edges("reflector", _onward("planner"), ["planner", "finish"])
    graph.add_edge("finish", END)
    models = [seat.model for seat in desk.seats.values()]
    return compiled(graph, "graph_counselor", desk, checkpointer, paper=desk.paper, models=models)


def _onward(otherwise: str) -> Any:
    def route(state: State) -> str:
        if state["proposal"] is None:
            return otherwise
        return "reflector" if state["doubt"] and not state["settled"] else "finish"

    return route


def _after_planner(state: State) -> str:
    return str(_onward("thought" if state["doubt"] else "executor")(state))
