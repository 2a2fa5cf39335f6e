"""The agent's model calls: choosing an action, and the two kinds of memory."""

from __future__ import annotations

from typing import Any

from graphwright.agents.budget import Meter
from graphwright.agents.labeller.bench import Bench
from graphwright.agents.labeller.path import Path, Turn
from graphwright.agents.models.base import GREEDY, JsonSchema, Prompt, Sampling
from graphwright.agents.schemas import note, one_of, record, text
from graphwright.agents.templates import render

LESSON_PARTS = ("plan", "action", "reasoning", "other")
_TEMPERATURE, _TOP_P = 0.4, 0.6


def act(path: Path, bench: Bench, meter: Meter) -> Turn:
    """Only actions that would show something new are offered, and the last step must answer."""
    done = {(turn["action"], turn["argument"]) for turn in path["turns"]}
    if path["opening"]:
        done |= {("get_feature", path["node"]), ("get_neighbors", path["node"])}
    steps_left = bench.steps - len(path["turns"])
    actions = []
    for name in ("get_feature", "get_neighbors") if steps_left > 1 else ():
        if nodes := [node for node in path["seen"] if (name, node) not in done]:
            actions.append(record(name=one_of([name]), node=one_of(nodes)))
    if done or not actions:
        actions.append(record(name=one_of(["answer"]), label=one_of(bench.task.classes)))
    schema = record(thought=text(300), action={"anyOf": actions})
    reply = _write("agent", "act", schema, 250, path, bench, meter, steps_left=steps_left)
    action = reply["action"]
    argument = action["label" if action["name"] == "answer" else "node"]
    return Turn(thought=note(reply["thought"]), action=action["name"], argument=argument, observation="")


def score(path: Path, bench: Bench, meter: Meter) -> list[float]:
    assert bench.model is not None
    options = [name.replace("_", " ") for name in bench.task.classes]
    return meter.score(bench.model, _prompt("agent", "score", path, bench), options)


def summarise(observation: str, path: Path, bench: Bench, meter: Meter) -> str:
    """Short-term memory."""
    schema = record(summary=text(300))
    return note(
        _write("summariser", "summarise", schema, 200, path, bench, meter, seen=observation)["summary"]
    )


def distil(path: Path, truth: str, bench: Bench, meter: Meter) -> dict[str, str]:
    """Long-term memory."""
    schema = record(**dict.fromkeys(LESSON_PARTS, text(160)))
    reply = _write("distiller", "distil", schema, 400, path, bench, meter, truth=truth)
    return {part: note(reply[part]) for part in LESSON_PARTS}


def _write(
    role: str,
    template: str,
    schema: JsonSchema,
    tokens: int,
    path: Path,
    bench: Bench,
    meter: Meter,
    **extra: Any,
) -> dict[str, Any]:
    assert bench.model is not None
    samples = bench.paper or bench.options.paths > 1
    sampling = Sampling(_TEMPERATURE, _TOP_P, path["sample"]) if samples else GREEDY
    return meter.write(bench.model, _prompt(role, template, path, bench, **extra), schema, tokens, sampling)


def _prompt(role: str, template: str, path: Path, bench: Bench, **extra: Any) -> Prompt:
    task = bench.task
    classes = list(zip(task.classes, task.descriptions, strict=True))
    title = task.title(task.node(path["node"]))
    return render(
        role, f"labeller/{template}", path=path, classes=classes, title=title, acts=bench.steps > 1, **extra
    )
