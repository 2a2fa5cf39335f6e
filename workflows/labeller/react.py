"""The ReAct loop, for one path: the agent acts, the graph is observed, and so on until it answers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from graphwright.agents.budget import Budget, budgeted
from graphwright.agents.labeller import agent as role
from graphwright.agents.labeller.context import LabellerContext
from graphwright.agents.labeller.observations import Observation, get_feature, get_neighbors, overview
from graphwright.agents.labeller.path import ReasoningPath
from graphwright.workflows.bound import Workflow, compiled

Update = dict[str, Any]


def build_loop(context: LabellerContext) -> Workflow:
    graph = StateGraph(ReasoningPath, context_schema=LabellerContext)
    graph.add_node("agent", agent)
    graph.add_node("observe", observe)
    in_one_observation = not context.paper or context.options.single_prompt
    graph.add_edge(START, "observe" if in_one_observation else "agent")
    graph.add_conditional_edges("agent", lambda path: END if _over(path) else "observe", ["observe", END])
    graph.add_conditional_edges("observe", lambda path: END if _over(path) else "agent", ["agent", END])
    # Several paths run side by side in one node, so they cannot share its checkpoint.
    return compiled(graph, "react", context, checkpointer=False, paper=context.paper, models=[context.model])


def agent(state: ReasoningPath, runtime: Runtime[LabellerContext]) -> Update:
    return _budgeted(_act, state, runtime.context)


def observe(state: ReasoningPath, runtime: Runtime[LabellerContext]) -> Update:
    return _budgeted(_observe, state, runtime.context)


def _act(path: ReasoningPath, context: LabellerContext, budget: Budget) -> Update:
    if not context.writes:
        return {"scores": role.score(path, context, budget)}
    turn = role.act(path, context, budget)
    return {
        "turns": [*path["turns"], turn],
        "label": turn["argument"] if turn["action"] == "answer" else None,
    }


def _observe(path: ReasoningPath, context: LabellerContext, budget: Budget) -> Update:
    if not path["turns"]:
        seen = overview(context, path["node"])
        return {"opening": seen.text, **_learned(path, seen)}
    *earlier, turn = path["turns"]
    if turn["action"] == "get_feature":
        seen = get_feature(context, turn["argument"])
    else:
        seen = get_neighbors(context, turn["argument"], path["node"])
    text = (
        role.summarise(seen.text, path, context, budget)
        if context.paper and context.options.short_term
        else seen.text
    )
    return {"turns": [*earlier, turn | {"observation": text}], **_learned(path, seen)}


def _learned(path: ReasoningPath, seen: Observation) -> Update:
    return {
        "seen": list(dict.fromkeys(path["seen"] + seen.nodes)),
        "rests_on": path["rests_on"] | seen.labels,
    }


def _over(path: ReasoningPath) -> bool:
    return path["label"] is not None or bool(path["scores"] or path["failure"])


def _budgeted(
    step: Callable[[ReasoningPath, LabellerContext, Budget], Update],
    path: ReasoningPath,
    context: LabellerContext,
) -> Update:
    return budgeted(context.limits, path, partial(step, path, context), lambda end: {"failure": list(end)})
