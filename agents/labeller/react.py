"""The ReAct loop's steps, for one path: the agent acts and the graph is observed, until it answers."""

from __future__ import annotations

from functools import partial
from typing import Any, Literal, cast

from graphwright.agents.budget import Budget, budgeted
from graphwright.agents.labeller import agent as role
from graphwright.agents.labeller.briefing import briefing
from graphwright.agents.labeller.context import LabellerContext
from graphwright.agents.labeller.observations import Observation, get_feature, get_neighbors, overview
from graphwright.agents.labeller.path import ReasoningPath

Update = dict[str, Any]


def next_step(path: ReasoningPath, context: LabellerContext) -> Literal["agent", "observe"] | None:
    """None when the path has ended."""
    if path["label"] is not None or path["scores"] or path["failure"]:
        return None
    acts_first = context.paper and not context.options.single_prompt and not path["turns"]
    return "agent" if path["observed"] or acts_first else "observe"


def advance(context: LabellerContext, path: ReasoningPath) -> ReasoningPath:
    if (step := next_step(path, context)) is None:
        return path
    act = partial(_observe if step == "observe" else _act, path, context)
    update = budgeted(context.limits, path, act, lambda end: {"failure": list(end)})
    return cast(ReasoningPath, {**path, **update, "observed": step == "observe"})


def _act(path: ReasoningPath, context: LabellerContext, budget: Budget) -> Update:
    if not context.writes:
        return {"scores": role.score(path, context, budget)}
    turn, chances = role.act(path, context, budget)
    return {
        "turns": [*path["turns"], turn],
        "label": turn["argument"] if turn["action"] == "answer" else None,
        "chances": chances,
    }


def _observe(path: ReasoningPath, context: LabellerContext, budget: Budget) -> Update:
    if not path["turns"]:
        seen = (briefing if context.writes and not context.paper else overview)(context, path["node"])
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
