"""The one wiring. It is given the four roles of the route that was chosen for the context."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from langgraph.graph import END, START, StateGraph

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.route import ROLES
from graphwright.agents.counselor.text.roles import with_reader
from graphwright.workflows.bound import Workflow, compiled
from graphwright.workflows.counselor import nodes
from graphwright.workflows.counselor.state import Answer, Question


def build(context: CounselorContext, checkpointer: Any = None) -> Workflow:
    if context.route.reader and context.prose:
        context = replace(context, route=with_reader(context.route, context.route.reader))
    route = context.route
    graph: Any = StateGraph(
        route.state, context_schema=CounselorContext, input_schema=Question, output_schema=Answer
    )
    roles = {name: partial(nodes.acting, getattr(route, name)) for name in ROLES}
    for name, node in {"prepare": nodes.prepare, **roles, "finish": nodes.finish}.items():
        graph.add_node(name, node, input_schema=route.state)
    graph.add_edge(START, "prepare")
    graph.add_conditional_edges("prepare", _onward("planner"), ["planner", "finish"])
    graph.add_conditional_edges("planner", _onward("thought"), ["thought", "reflector", "finish"])
    graph.add_conditional_edges("thought", _onward("executor"), ["executor", "finish"])
    graph.add_conditional_edges("executor", _onward("planner"), ["planner", "reflector", "finish"])
    graph.add_conditional_edges("reflector", _onward("planner"), ["planner", "finish"])
    graph.add_edge("finish", END)
    models = context.models.values()
    return compiled(graph, "graph_counselor", context, checkpointer, paper=route.is_paper, models=models)


def _onward(otherwise: str) -> Any:
    """A proposal goes to the reflector, unless it is settled. The route's whole state is passed."""

    def target(state: Any) -> str:
        if state["proposal"] is None:
            return otherwise
        return "finish" if state["settled"] else "reflector"

    return target
