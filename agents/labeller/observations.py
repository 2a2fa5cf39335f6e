"""The agent's actions, on the shared tools. The label of the node in question is never shown."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphwright.agents.labeller.context import LabellerContext
from graphwright.graph_tools.embeddings import embed
from graphwright.graph_tools.labelling.task import HIDDEN
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.previews import clip
from graphwright.graph_tools.query.program import call, parse
from graphwright.graph_tools.query.results import Result, Values, nodes_behind
from graphwright.graph_tools.query.tools import call_tool

NEIGHBOURS = 10
_COMPARED = 200
_GUESSES = 3


@dataclass(frozen=True)
class Observation:
    text: str
    nodes: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)


def get_feature(context: LabellerContext, node: str, length: int = 2000) -> Observation:
    result = _use(context, "feature", node, attribute="text")
    assert isinstance(result, Values)
    text = " ".join(result.values.to_pylist())
    return Observation(f"Text of {quoted(node)}: {quoted(clip(text, length))}" if text else "It has no text.")


def get_neighbors(context: LabellerContext, node: str, target: str, most: int = NEIGHBOURS) -> Observation:
    """The most related first: by title, and in auto mode those with a known label before the rest."""
    task, row, hidden = context.task, context.task.node(node), context.task.node(target)
    members = nodes_behind(_use(context, "neighbors", node)).members
    members = members[members != row]
    if not len(members):
        return Observation("It has no neighbours.")
    known = (task.labels[members] != HIDDEN) & (members != hidden)
    first = np.argsort(~known, kind="stable") if not context.paper else np.arange(len(members))
    first = first[:_COMPARED]
    vectors = embed([task.title(row), *task.graph.names_of(members[first])])
    chosen = first[
        np.argsort(-(vectors[1:] @ vectors[0]) - 2 * known[first] * (not context.paper), kind="stable")
    ]
    outgoing = task.graph.targets[task.graph.edges_at(np.array([row]), "out")]
    lines, ids, labels = [], [], {}
    for at in chosen[:most]:
        other = int(members[at])
        ids.append(task.id_of(other))
        line = f"- {quoted(ids[-1])}: {quoted(clip(task.title(other), 120))}"
        if task.directed:
            line += " (outgoing link)" if other in outgoing else " (incoming link)"
        if known[at]:
            labels[ids[-1]] = task.classes[task.labels[other]]
            line += f", labelled {quoted(labels[ids[-1]])}"
        lines.append(line)
    head = f"Neighbours of {quoted(node)} ({len(lines)} of {len(members):,}):"
    return Observation("\n".join([head, *lines]), ids, labels)


def overview(context: LabellerContext, node: str) -> Observation:
    """The text, the neighbours and the prior in one observation. A small model gets less, and no prior."""
    feature = get_feature(context, node, 2000 if context.writes else 400)
    around = get_neighbors(context, node, node, NEIGHBOURS if context.writes else 4)
    parts = [feature.text, around.text]
    if context.writes and not context.paper:
        shares = context.prior.probabilities[context.task.node(node)]
        best = np.argsort(-shares, kind="stable")[:_GUESSES]
        guesses = ", ".join(f"{quoted(context.task.classes[c])} {shares[c]:.2f}" for c in best)
        parts.append(f"A statistical prior from the text, the links and the known labels gives: {guesses}.")
    return Observation("\n".join(parts), around.nodes, around.labels)


def _use(context: LabellerContext, tool: str, node: str, **arguments: Any) -> Result:
    arguments["of"] = call("retrieve", node).text
    reply = call_tool(context.toolbox.tools[tool], arguments)
    return context.toolbox.interpreter.run(parse(reply.artifact["program"]))
