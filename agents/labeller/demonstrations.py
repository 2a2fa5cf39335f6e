"""Trajectories on labelled nodes, kept in the experience memory and chosen as examples for other nodes."""

from __future__ import annotations

import json
import random
from typing import NotRequired

from typing_extensions import TypedDict

from graphwright.agents.labeller.agent import REFLECTION_PARTS
from graphwright.agents.labeller.context import LabellerContext
from graphwright.agents.labeller.path import ReasoningPath, Turn
from graphwright.agents.memory import Experience
from graphwright.agents.memory.records import RecordFormat
from graphwright.graph_tools.labelling.task import Task
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.previews import clip

ALPHA = 20


class Trajectory(TypedDict):
    agent: list[str]
    node: str
    title: str
    classes: list[str]
    truth: str
    label: str | None
    scores: list[float]
    turns: list[Turn]
    lesson: dict[str, str] | None
    """The distilled reflection, under the name that memories store it by."""
    rests_on: dict[str, str]
    chances: NotRequired[dict[str, float]]


_TRAJECTORY = RecordFormat(Trajectory, version=1)


def remember(context: LabellerContext, path: ReasoningPath, reflection: dict[str, str] | None) -> Trajectory:
    """Failures are kept too: they measure the agent, and they need not be paid for again."""
    task, row = context.task, context.task.node(path["node"])
    truth = task.classes[task.labels[row]]
    data: Trajectory = {
        "agent": _agent(context),
        "node": path["node"],
        "title": task.title(row),
        "classes": list(task.classes),
        "truth": truth,
        "label": path["label"],
        "scores": path["scores"],
        "chances": path["chances"],
        "turns": path["turns"],
        "lesson": reflection,
        "rests_on": path["rests_on"] | {path["node"]: truth},
    }
    text = task.title(row) or path["node"] if path["turns"] else ""
    bonus = len(path["turns"]) / ALPHA
    context.memory.add(_scope(task), _key(context, path["node"]), text, _TRAJECTORY.data(data), bonus)
    return data


def recall(context: LabellerContext, node: str) -> Trajectory | None:
    found = context.memory.get(_scope(context.task), _key(context, node))
    data = None if found is None else _still_true(context, found)
    return data if data and data["node"] == node else None


def examples_for(context: LabellerContext, node: str) -> list[str]:
    options, scope = context.options, _scope(context.task)
    if not options.examples or options.single_prompt or not context.writes:
        return []

    def usable(experience: Experience) -> bool:
        data = _still_true(context, experience)
        if data is None or node in data["rests_on"] or not data["turns"]:
            return False
        return options.failures or data["label"] == data["truth"]

    if options.selection in ("score", "similarity"):
        title = context.task.title(context.task.node(node)) or node
        found = context.memory.search(
            scope, title, options.examples, keep=usable, bonus=options.selection == "score"
        )
        chosen = [experience for experience, _ in found]
    else:
        chosen = list(filter(usable, context.memory.all(scope)))
        random.Random(node if options.selection == "random" else 0).shuffle(chosen)
    read = map(_TRAJECTORY.read, chosen[: options.examples])
    return [_shown(data, options.long_term) for data in read if data is not None]


def _scope(task: Task) -> str:
    return f"classify:{task.column}"


def _agent(context: LabellerContext) -> list[str]:
    """One agent's record says nothing of another's."""
    assert context.model is not None
    style = "auto" if not context.paper else "paper" if context.options.short_term else "paper, unsummarised"
    return [context.model.name, style if context.writes else "scores"]


def _key(context: LabellerContext, node: str) -> str:
    return json.dumps([*_agent(context), node])


def _still_true(context: LabellerContext, experience: Experience) -> Trajectory | None:
    """This agent's trajectory, if every label that it rests on is still visible, and unchanged."""
    task, data = context.task, _TRAJECTORY.read(experience)
    if (
        data is None
        or data["agent"] != _agent(context)
        or data["rests_on"].get(data["node"]) != data["truth"]
    ):
        return None
    if context.writes:
        fits = data["label"] in task.classes and not data["scores"]
    else:
        fits = data["classes"] == list(task.classes) and len(data["scores"]) == len(task.classes)
    return data if fits and task.shows(data["rests_on"]) else None


def _shown(data: Trajectory, distilled: bool) -> str:
    wrong = f", wrongly answered as {quoted(str(data['label']))}" * (data["label"] != data["truth"])
    lines = [f"{quoted(data['title'])} is {quoted(data['truth'])}{wrong}."]
    if distilled and data["lesson"]:
        return "\n".join(
            [*lines, *(f"{part.capitalize()}: {data['lesson'].get(part, '')}" for part in REFLECTION_PARTS)]
        )
    for turn in data["turns"]:
        lines += [f"Thought: {turn['thought']}", f"Action: {turn['action']}[{quoted(turn['argument'])}]"]
        lines += [f"Observation: {clip(turn['observation'], 1500)}"] * bool(turn["observation"])
    return "\n".join(lines)
