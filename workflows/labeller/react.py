"""The ReAct loop, for one path: the agent acts, the graph is observed, and so on until it answers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from graphwright.agents.budget import Meter, metered
from graphwright.agents.labeller import agent as role
from graphwright.agents.labeller.bench import Bench
from graphwright.agents.labeller.observations import Observation, get_feature, get_neighbors, overview
from graphwright.agents.labeller.path import Path
from graphwright.workflows.bound import Workflow, compiled

Update = dict[str, Any]


def build_loop(bench: Bench) -> Workflow:
    graph = StateGraph(Path, context_schema=Bench)
    graph.add_node("agent", agent)
    graph.add_node("observe", observe)
    in_one_observation = not bench.paper or bench.options.single_prompt
    graph.add_edge(START, "observe" if in_one_observation else "agent")
    graph.add_conditional_edges("agent", lambda path: END if _over(path) else "observe", ["observe", END])
    graph.add_conditional_edges("observe", lambda path: END if _over(path) else "agent", ["agent", END])
    # Several paths run side by side in one node, so they cannot share its checkpoint.
    return compiled(graph, "react", bench, checkpointer=False, paper=bench.paper, models=[bench.model])


def agent(state: Path, runtime: Runtime[Bench]) -> Update:
    return _metered(_act, state, runtime.context)


def observe(state: Path, runtime: Runtime[Bench]) -> Update:
    return _metered(_observe, state, runtime.context)


def _act(path: Path, bench: Bench, meter: Meter) -> Update:
    if not bench.writes:
        return {"scores": role.score(path, bench, meter)}
    turn = role.act(path, bench, meter)
    return {
        "turns": [*path["turns"], turn],
        "label": turn["argument"] if turn["action"] == "answer" else None,
    }


def _observe(path: Path, bench: Bench, meter: Meter) -> Update:
    if not path["turns"]:
        seen = overview(bench, path["node"])
        return {"opening": seen.text, **_learned(path, seen)}
    *earlier, turn = path["turns"]
    if turn["action"] == "get_feature":
        seen = get_feature(bench, turn["argument"])
    else:
        seen = get_neighbors(bench, turn["argument"], path["node"])
    text = (
        role.summarise(seen.text, path, bench, meter)
        if bench.paper and bench.options.short_term
        else seen.text
    )
    return {"turns": [*earlier, turn | {"observation": text}], **_learned(path, seen)}


def _learned(path: Path, seen: Observation) -> Update:
    return {
        "seen": list(dict.fromkeys(path["seen"] + seen.nodes)),
        "rests_on": path["rests_on"] | seen.labels,
    }


def _over(path: Path) -> bool:
    return path["label"] is not None or bool(path["scores"] or path["failure"])


def _metered(step: Callable[[Path, Bench, Meter], Update], path: Path, bench: Bench) -> Update:
    return metered(bench.limits, path, partial(step, path, bench), lambda end: {"failure": list(end)})
