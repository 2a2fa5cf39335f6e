"""The last node: from the prior and the paths' votes to a label, a confidence and the true reason."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from langgraph.runtime import Runtime

from graphwright.agents.labeller.calibration import Shares
from graphwright.agents.labeller.context import LabellerContext
from graphwright.agents.labeller.path import ReasoningPath
from graphwright.agents.labeller.practice import Trainer
from graphwright.agents.models.base import Usage
from graphwright.agents.trace import Step
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.workflows.labeller.state import LabellerState

Row = dict[str, Any]


def decide(state: LabellerState, runtime: Runtime[Trainer]) -> Row:
    trainer, context, paths = runtime.context, runtime.context.context, state["paths"]
    spent = {"steps": _steps(paths), "usage": asdict(sum((Usage(**p["usage"]) for p in paths), Usage()))}
    done = [path for path in paths if not path["failure"]]
    failure = state["failure"] or (paths[0]["failure"] if paths and not done else None)
    if failure and (context.paper or failure[0] == "not_found" or state["failure"]):
        return unlabelled(str(state.get("node")), failure[0], failure[2]) | spent
    node = context.task.node(state["node"])
    if not done:
        [row] = by_prior(context, [node])
        if failure:
            row |= {"status": failure[0], "decided_by": "prior (agent failed)"}
            row["reason"] = f"{row['reason']} The agent gave no answer: {failure[2]}"
        return row | spent
    row = _voted(trainer, node, done)
    if lost := [path["failure"][2] for path in paths if path["failure"]]:
        row["reason"] += f" {len(lost)} of {len(paths)} paths gave no vote: {lost[0]}"
    return row | spent


def _voted(trainer: Trainer, node: int, done: list[ReasoningPath]) -> Row:
    context, classes = trainer.context, trainer.context.task.classes
    votes = done[0]["scores"] or [sum(p["label"] == name for p in done) / len(done) for name in classes]
    if context.paper:
        # Laplace's rule, so that one path's vote is not taken for certainty.
        shares = (np.array(votes) * len(done) + 1 / len(classes)) / (len(done) + 1)
        tied = [path["label"] for path in done if votes[classes.index(str(path["label"]))] == max(votes)]
        label = classes.index(str(tied[0]))
        return _row(context, node, shares, label, "agent", _argument(done, classes[label]))
    return _weighed(trainer, node, done, votes)


def by_prior(context: LabellerContext, nodes: Sequence[int]) -> list[Row]:
    shares = context.prior.probabilities[list(nodes)]
    labels = shares.argmax(axis=1)
    reasons = context.prior.reasons(np.array(nodes, dtype=np.int64), labels)
    return [
        _row(context, node, row, int(label), "prior", reason)
        for node, row, label, reason in zip(nodes, shares, labels, reasons, strict=True)
    ]


def unlabelled(node: str, status: str, reason: str) -> Row:
    row = {"node": node, "status": status, "label": None, "confidence": 0.0, "decided_by": "none"}
    return row | {"reason": reason, "probabilities": {}, "steps": [], "usage": asdict(Usage())}


def _weighed(trainer: Trainer, node: int, done: list[ReasoningPath], votes: list[float]) -> Row:
    context, trust = trainer.context, trainer.prepare()
    classes, prior = context.task.classes, context.prior.probabilities[node]
    shares = trust.combine(prior, votes) if trust.strength else prior
    label, liked, expected = (int(np.argmax(x)) for x in (shares, trust.evidence(votes), prior))
    argument = _argument(done, classes[label if label != expected else liked])
    if label != expected:
        overruled = f"This outweighs the prior's {quoted(classes[expected])} ({prior[expected]:.2f})."
        return _row(context, node, shares, label, "agent", f"{argument} {overruled}")
    reason = context.prior.reason(node, label)
    if liked == label:
        by = "prior and agent" if trust.strength else "prior"
        return _row(context, node, shares, label, by, f"{reason} The agent agrees: {argument}")
    doubt = f"The agent prefers {quoted(classes[liked])}, but has not earned the trust to overrule this."
    return _row(context, node, shares, label, "prior", f"{reason} {doubt}")


def _argument(done: list[ReasoningPath], label: str) -> str:
    backers = [path for path in done if path["label"] == label]
    if not backers:
        return f"Given the text and the neighbours, the model's scores favour {quoted(label)}."
    tally = f" ({len(backers)} of {len(done)} paths)" if len(done) > 1 else ""
    return (backers[0]["turns"][-1]["thought"] or "The agent gave no reason.") + tally


def _row(
    context: LabellerContext, node: int, shares: Shares, label: int, decided_by: str, reason: str
) -> Row:
    classes = context.task.classes
    return unlabelled(context.task.id_of(node), "answered", reason) | {
        "label": classes[label],
        "confidence": round(float(shares[label]), 4),
        "decided_by": decided_by,
        "probabilities": dict(zip(classes, np.round(shares.astype(float), 4).tolist(), strict=True)),
    }


def _steps(paths: list[ReasoningPath]) -> list[Step]:
    steps = []
    for number, path in enumerate(paths, 1):
        lines = [("observe", path["opening"])]
        for turn in path["turns"]:
            action = f"{turn['action']}[{quoted(turn['argument'])}]"
            lines += [("thought", turn["thought"]), ("action", action), ("observe", turn["observation"])]
        prefix = f"Path {number}: " if len(paths) > 1 else ""
        steps += [Step(role=role, text=prefix + text) for role, text in lines if text]
    return steps
