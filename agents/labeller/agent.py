"""The agent's model calls: choosing an action, and the two kinds of memory."""

from __future__ import annotations

from typing import Any

from graphwright.agents.budget import Budget
from graphwright.agents.labeller.context import LabellerContext
from graphwright.agents.labeller.path import ReasoningPath, Turn
from graphwright.agents.models.base import GREEDY, BadReply, JsonSchema, Prompt, Sampling, Usage
from graphwright.agents.schemas import many, note, one_of, record, text
from graphwright.agents.templates import render

REFLECTION_PARTS = ("plan", "action", "reasoning", "other")
_TEMPERATURE, _TOP_P = 0.4, 0.6
_ESTIMATED = 4
_MOST_WEIGHED = 400


def act(path: ReasoningPath, context: LabellerContext, budget: Budget) -> tuple[Turn, dict[str, float]]:
    """The turn and, if it answers, the chance that it gives each class.

    Only actions that would show something new are offered, and the last step must answer.
    """
    done = {(turn["action"], turn["argument"]) for turn in path["turns"]}
    if path["opening"]:
        done |= {("get_feature", path["node"]), ("get_neighbors", path["node"])}
    steps_left = context.steps - len(path["turns"])
    actions = []
    # A strict schema may hold 1,000 choices in all, and an estimate lists the classes again.
    weighs = not context.paper and len(context.task.classes) <= _MOST_WEIGHED
    for name in ("get_feature", "get_neighbors") if steps_left > 1 else ():
        if nodes := [node for node in path["seen"] if (name, node) not in done]:
            actions.append(record(name=one_of([name]), node=one_of(nodes)))
    if done or not actions:
        actions.append(record(name=one_of(["answer"]), label=one_of(context.task.classes)))
        if weighs:
            chance = record(label=one_of(context.task.classes), percent={"type": "number"})
            actions.append(record(name=one_of(["estimate"]), chances=many(chance, _ESTIMATED)))
    schema = record(thought=text(300), action={"anyOf": actions})
    reply = _write(
        "agent",
        "act",
        schema,
        350 if weighs else 250,
        path,
        context,
        budget,
        steps_left=steps_left,
        weighs=weighs,
    )
    action, thought = reply["action"], note(reply["thought"])
    if "node" in action:
        return Turn(thought=thought, action=action["name"], argument=action["node"], observation=""), {}
    chances = {action["label"]: 1.0} if "label" in action else _chances(action["chances"])
    label = max(chances, key=chances.__getitem__)
    return Turn(thought=thought, action="answer", argument=label, observation=""), chances


def _chances(stated: list[dict[str, Any]]) -> dict[str, float]:
    """Models also give fractions, and percentages that add up to more than 100."""
    chances = {item["label"]: float(item["percent"]) for item in stated if 0 < item["percent"] <= 100}
    if not chances:
        raise BadReply("The estimate gave no class a chance from 0 to 100.", Usage())
    total = sum(chances.values())
    whole = max(total, 1 if total <= 1.01 else 100)
    return {label: round(chance / whole, 4) for label, chance in chances.items()}


def score(path: ReasoningPath, context: LabellerContext, budget: Budget) -> list[float]:
    assert context.model is not None
    options = [name.replace("_", " ") for name in context.task.classes]
    return budget.score(context.model, _prompt("agent", "score", path, context), options)


def summarise(observation: str, path: ReasoningPath, context: LabellerContext, budget: Budget) -> str:
    """Short-term memory."""
    schema = record(summary=text(300))
    return note(
        _write("summariser", "summarise", schema, 200, path, context, budget, seen=observation)["summary"]
    )


def distil(path: ReasoningPath, truth: str, context: LabellerContext, budget: Budget) -> dict[str, str]:
    """Long-term memory."""
    schema = record(**dict.fromkeys(REFLECTION_PARTS, text(160)))
    reply = _write("distiller", "distil", schema, 400, path, context, budget, truth=truth)
    return {part: note(reply[part]) for part in REFLECTION_PARTS}


def _write(
    role: str,
    template: str,
    schema: JsonSchema,
    tokens: int,
    path: ReasoningPath,
    context: LabellerContext,
    budget: Budget,
    **extra: Any,
) -> dict[str, Any]:
    assert context.model is not None
    samples = context.paper or context.options.paths > 1
    sampling = Sampling(_TEMPERATURE, _TOP_P, path["sample"]) if samples else GREEDY
    return budget.write(
        context.model, _prompt(role, template, path, context, **extra), schema, tokens, sampling
    )


def _prompt(role: str, template: str, path: ReasoningPath, context: LabellerContext, **extra: Any) -> Prompt:
    task = context.task
    classes = list(zip(task.classes, task.descriptions, strict=True))
    title = task.title(task.node(path["node"]))
    return render(
        role, f"labeller/{template}", path=path, classes=classes, title=title, acts=context.steps > 1, **extra
    )
