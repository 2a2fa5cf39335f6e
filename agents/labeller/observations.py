"""The agent's actions, on the shared tools. The label of the node in question is never shown."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphwright.agents.labeller.context import LabellerContext
from graphwright.graph_tools.embedders import embed_texts
from graphwright.graph_tools.labelling.task import HIDDEN
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.previews import clip
from graphwright.graph_tools.query.program import call, parse
from graphwright.graph_tools.query.results import Result, Values, nodes_behind
from graphwright.graph_tools.query.tools import call_tool

NEIGHBOURS = 10
_COMPARED = 200
_COLUMNS = 40
_KNOWN = 0.2


@dataclass(frozen=True)
class Observation:
    text: str
    nodes: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)


def get_feature(context: LabellerContext, node: str, length: int = 2000) -> Observation:
    result = _use(context, "feature", node, attribute="text")
    assert isinstance(result, Values)
    text = " ".join(result.values.to_pylist())
    said = f"Text of {quoted(node)}: {quoted(clip(text, length))}" if text else "It has no text."
    # Columns may be private, so a model sees only those that the user named.
    features, row = context.task.features, context.task.node(node)
    cells = [(column.name, column.text_at(row)) for column in features.used[: _COLUMNS * features.named]]
    shown = ", ".join(f"{quoted(name)}: {quoted(clip(cell, 100))}" for name, cell in cells if cell)
    return Observation(f"{said}\nIts columns: {clip(shown, length)}" if shown else said)


def get_neighbors(context: LabellerContext, node: str, target: str, most: int = NEIGHBOURS) -> Observation:
    """The most related first: by title, or in auto mode by text, with a known label counting for a little."""
    task, row, hidden = context.task, context.task.node(node), context.task.node(target)
    members = nodes_behind(_use(context, "neighbors", node)).members
    members = members[members != row]
    if not len(members):
        return Observation("It has no neighbours.")
    known = (task.labels[members] != HIDDEN) & (members != hidden)
    first = np.argsort(~known, kind="stable") if not context.paper else np.arange(len(members))
    first = first[:_COMPARED]
    if context.paper:
        vectors = embed_texts(task.embedder, [task.title(row), *task.graph.names_of(members[first])])
    else:
        vectors = context.prior.vectors[[row, *members[first]]]
    chosen = first[
        np.argsort(-(vectors[1:] @ vectors[0]) - _KNOWN * known[first] * (not context.paper), kind="stable")
    ]
    edges = np.concatenate([task.graph.edges_at(np.array([row]), way) for way in ("out", "in")])
    outgoing = task.graph.targets[edges[task.graph.sources[edges] == row]]
    guessing = context.writes and not context.paper
    guesses, chances = context.prior.guesses(members, hidden) if guessing else (members, members)
    lines, ids, labels = [], [], {}
    for at in chosen[:most]:
        other = int(members[at])
        ids.append(task.id_of(other))
        line = f"- {quoted(ids[-1])}: {quoted(clip(task.title(other), 120))}"
        if task.directed:
            line += " (outgoing link)" if other in outgoing else " (incoming link)"
        if len(task.graph.relation_names) > 1 and not context.paper:
            joining = edges[(task.graph.sources[edges] == other) | (task.graph.targets[edges] == other)]
            line += f", by {quoted(clip(task.graph.relation_names[task.graph.relations[joining[0]]], 60))}"
        if known[at]:
            labels[ids[-1]] = task.classes[task.labels[other]]
            line += f", labelled {quoted(labels[ids[-1]])}"
        elif guessing and other != hidden and task.is_like_labelled[other]:
            line += f", guessed {quoted(task.classes[guesses[at]])} ({chances[at]:.2f})"
        lines.append(line)
    head = f"Neighbours of {quoted(node)} ({len(lines)} of {len(members):,}):"
    return Observation("\n".join([head, *lines]), ids, labels)


def overview(context: LabellerContext, node: str) -> Observation:
    """The text and the neighbours in one observation. A small model gets less."""
    feature = get_feature(context, node, 2000 if context.writes else 400)
    around = get_neighbors(context, node, node, NEIGHBOURS if context.writes else 4)
    return Observation(f"{feature.text}\n{around.text}", around.nodes, around.labels)


def _use(context: LabellerContext, tool: str, node: str, **arguments: Any) -> Result:
    arguments["of"] = call("retrieve", node).text
    reply = call_tool(context.toolbox.tools[tool], arguments)
    return context.toolbox.interpreter.run(parse(reply.artifact["program"]))
