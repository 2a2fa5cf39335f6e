"""The last node: from the prior and the paths' votes to a label, a confidence and the true reason."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from langgraph.runtime import Runtime

from graphwright.agents.labeller.bench import Bench
from graphwright.agents.labeller.path import Path
from graphwright.agents.labeller.trust import Shares
from graphwright.agents.models.base import Usage
from graphwright.agents.trace import Step
from graphwright.graph_tools.operations.base import quoted
from graphwright.workflows.labeller.practice import Coach
from graphwright.workflows.labeller.state import State

Row = dict[str, Any]


def decide(state: State, runtime: Runtime[Coach]) -> Row:
    coach, bench, paths = runtime.context, runtime.context.bench, state["paths"]
    spent = {"steps": _steps(paths), "usage": asdict(sum((Usage(**p["usage"]) for p in paths), Usage()))}
    done = [path for path in paths if not path["failure"]]
    failure = state["failure"] or (paths[0]["failure"] if paths and not done else None)
    if failure and (bench.paper or failure[0] == "not_found" or state["failure"]):
        return unlabelled(str(state.get("node")), failure[0], failure[2]) | spent
    node = bench.task.node(state["node"])
    if not done:
        [row] = by_prior(bench, [node])
        if failure:
            row |= {"status": failure[0], "decided_by": "prior (agent failed)"}
            row["reason"] = f"{row['reason']} The agent gave no answer: {failure[2]}"
        return row | spent
    row = _voted(coach, node, done)
    if lost := [path["failure"][2] for path in paths if path["failure"]]:
        row["reason"] += f" {len(lost)} of {len(paths)} paths gave no vote: {lost[0]}"
    return row | spent


def _voted(coach: Coach, node: int, done: list[Path]) -> Row:
    bench, classes = coach.bench, coach.bench.task.classes
    votes = done[0]["scores"] or [sum(p["label"] == name for p in done) / len(done) for name in classes]
    if bench.paper:
        # Laplace's rule, so that one path's vote is not taken for certainty.
        shares = (np.array(votes) * len(done) + 1 / len(classes)) / (len(done) + 1)
        tied = [path["label"] for path in done if votes[classes.index(str(path["label"]))] == max(votes)]
        label = classes.index(str(tied[0]))
        return _row(bench, node, shares, label, "agent", _argument(done, classes[label]))
    return _weighed(coach, node, done, votes)


def by_prior(bench: Bench, nodes: Sequence[int]) -> list[Row]:
    shares = bench.prior.probabilities[list(nodes)]
    labels = shares.argmax(axis=1)
    reasons = bench.prior.reasons(np.array(nodes, dtype=np.int64), labels)
    return [
        _row(bench, node, row, int(label), "prior", reason)
        for node, row, label, reason in zip(nodes, shares, labels, reasons, strict=True)
    ]


def unlabelled(node: str, status: str, reason: str) -> Row:
    row = {"node": node, "status": status, "label": None, "confidence": 0.0, "decided_by": "none"}
    return row | {"reason": reason, "probabilities": {}, "steps": [], "usage": asdict(Usage())}


def _weighed(coach: Coach, node: int, done: list[Path], votes: list[float]) -> Row:
    bench, trust = coach.bench, coach.prepare()
    classes, prior = bench.task.classes, bench.prior.probabilities[node]
    shares = trust.combine(prior, votes) if trust.strength else prior
    label, liked, expected = (int(np.argmax(x)) for x in (shares, trust.evidence(votes), prior))
    argument = _argument(done, classes[label if label != expected else liked])
    if label != expected:
        overruled = f"This outweighs the prior's {quoted(classes[expected])} ({prior[expected]:.2f})."
        return _row(bench, node, shares, label, "agent", f"{argument} {overruled}")
    reason = bench.prior.reason(node, label)
    if liked == label:
        by = "prior and agent" if trust.strength else "prior"
        return _row(bench, node, shares, label, by, f"{reason} The agent agrees: {argument}")
    doubt = f"The agent prefers {quoted(classes[liked])}, but has not earned the trust to overrule this."
    return _row(bench, node, shares, label, "prior", f"{reason} {doubt}")


def _argument(done: list[Path], label: str) -> str:
    backers = [path for path in done if path["label"] == label]
    if not backers:
        return f"Given the text and the neighbours, the model's scores favour {quoted(label)}."
    tally = f" ({len(backers)} of {len(done)} paths)" if len(done) > 1 else ""
    return (backers[0]["turns"][-1]["thought"] or "The agent gave no reason.") + tally


def _row(bench: Bench, node: int, shares: Shares, label: int, decided_by: str, reason: str) -> Row:
    classes = bench.task.classes
    return unlabelled(bench.task.id_of(node), "answered", reason) | {
        "label": classes[label],
        "confidence": round(float(shares[label]), 4),
        "decided_by": decided_by,
        "probabilities": dict(zip(classes, np.round(shares.astype(float), 4).tolist(), strict=True)),
    }


def _steps(paths: list[Path]) -> list[Step]:
    steps = []
    for number, path in enumerate(paths, 1):
        lines = [("observe", path["opening"])]
        for turn in path["turns"]:
            action = f"{turn['action']}[{quoted(turn['argument'])}]"
            lines += [("thought", turn["thought"]), ("action", action), ("observe", turn["observation"])]
        prefix = f"Path {number}: " if len(paths) > 1 else ""
        steps += [Step(role=role, text=prefix + text) for role, text in lines if text]
    return steps
