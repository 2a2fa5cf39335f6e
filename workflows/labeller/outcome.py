"""The last node: from the prior and the paths' votes to a label, a confidence and the true reason."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from langgraph.runtime import Runtime

from graphwright.agents.labeller.calibration import Shares, votes_of
from graphwright.agents.labeller.context import LabellerContext
from graphwright.agents.labeller.path import ReasoningPath
from graphwright.agents.labeller.practice import Trainer
from graphwright.agents.models.base import Usage
from graphwright.agents.trace import Step
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.labelling.newcomers import Newcomer, described, is_new, read_newcomer
from graphwright.graph_tools.labelling.prior import Verdict
from graphwright.graph_tools.labelling.task import JOINER, Task, UnknownNode
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.stopping import check_stop
from graphwright.workflows.labeller.state import LabellerState

Row = dict[str, Any]

_BLOCK = 1024
_NOTHING = asdict(Usage())


def decide(state: LabellerState, runtime: Runtime[Trainer]) -> Row:
    trainer, context, paths = runtime.context, runtime.context.context, state["paths"]
    if is_new(state) and not state["failure"]:
        return label_new(context, [state])[0]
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
    votes = done[0]["scores"] or np.mean([votes_of(path, classes) for path in done], axis=0).tolist()
    if context.paper:
        # Laplace's rule, so that one path's vote is not taken for certainty.
        shares = (np.array(votes) * len(done) + 1 / len(classes)) / (len(done) + 1)
        tied = [path["label"] for path in done if votes[classes.index(str(path["label"]))] == max(votes)]
        label = classes.index(str(tied[0]))
        return _row(context, node, shares, label, "agent", _argument(done, classes[label]))
    return _weighed(trainer, node, done, votes)


def by_prior(context: LabellerContext, nodes: Sequence[int]) -> list[Row]:
    """A label that a person gave stands."""
    task, rows = context.task, {}
    if rest := [node for node in nodes if node not in task.corrected]:
        found = zip(rest, task.graph.ids_of(np.array(rest)), context.prior.verdicts(rest), strict=True)
        rows = {node: row_of(context, name, verdict) for node, name, verdict in found}
    return [rows.get(node) or known(task, node) for node in nodes]


def known(task: Task, node: int) -> Row:
    """The row of a node whose label the graph or a person gave."""
    label, before = task.label_of(node), task.corrected.get(node)
    labels = [label] if task.sets is None else [task.classes[c] for c in np.flatnonzero(task.sets[node])]
    row = unlabelled(task.id_of(node), "answered", "") | {"label": label, "labels": labels}
    if before is None:
        return row | {"confidence": None, "decided_by": "graph"}
    over = "" if before in ("", label) else f", in place of the graph's {quoted(before)}"
    return row | {
        "confidence": 1.0,
        "decided_by": "user",
        "reason": f"A user {'confirmed' if before == label else 'gave'} this label{over}.",
        "probabilities": {name: float(name in labels) for name in task.classes},
    }


def label_new(context: LabellerContext, inputs: Sequence[Mapping[str, Any]]) -> list[Row]:
    """The prior's labels for nodes that are not in the graph. Nothing is refitted, and nothing is kept."""
    names = ["new" if given.get("node") is None else str(given["node"]) for given in inputs]
    rows: dict[int, Row] = {}
    for start in range(0, len(inputs), _BLOCK):
        check_stop()
        read: dict[int, Newcomer] = {}
        for at in range(start, min(start + _BLOCK, len(inputs))):
            try:
                read[at] = read_newcomer(context.task, inputs[at])
            except InputError as error:
                rows[at] = unlabelled(
                    names[at], "not_found" if isinstance(error, UnknownNode) else "error", str(error)
                )
        if read:
            verdicts = context.prior.verdicts_for_new(described(context.prior.features, list(read.values())))
            rows |= {
                at: row_of(context, names[at], verdict) for at, verdict in zip(read, verdicts, strict=True)
            }
    return [rows[at] for at in range(len(inputs))]


def row_of(context: LabellerContext, node: str, verdict: Verdict, decided_by: str = "prior") -> Row:
    classes = context.task.classes
    labels = [classes[label] for label in verdict.labels]
    return unlabelled(node, "answered", verdict.reason) | {
        "label": JOINER.join(labels),
        "labels": labels,
        "confidence": round(verdict.confidence, 4),
        "decided_by": decided_by,
        "probabilities": dict(
            zip(classes, np.round(verdict.probabilities.astype(float), 4).tolist(), strict=True)
        ),
    }


def unlabelled(node: str, status: str, reason: str) -> Row:
    row: Row = {
        "node": node,
        "status": status,
        "label": None,
        "labels": [],
        "confidence": 0.0,
        "decided_by": "none",
    }
    return row | {"reason": reason, "probabilities": {}, "steps": [], "usage": dict(_NOTHING)}


def _weighed(trainer: Trainer, node: int, done: list[ReasoningPath], votes: list[float]) -> Row:
    context, weighting = trainer.context, trainer.prepare()
    classes, prior = context.task.classes, context.prior.probabilities[node]
    shares = weighting.combine(prior, votes) if weighting.strength else prior
    label, liked, expected = (int(np.argmax(x)) for x in (shares, weighting.evidence(votes), prior))
    argument = _argument(done, classes[label if label != expected else liked])
    if label != expected:
        overruled = f"This outweighs the prior's {quoted(classes[expected])} ({prior[expected]:.2f})."
        return _row(context, node, shares, label, "agent", f"{argument} {overruled}")
    reason = context.prior.reason(node, label)
    if liked == label:
        by = "prior and agent" if weighting.strength else "prior"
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
    verdict = Verdict([label], float(shares[label]), np.asarray(shares, np.float32), reason)
    return row_of(context, context.task.id_of(node), verdict, decided_by)


def _steps(paths: list[ReasoningPath]) -> list[Step]:
    steps = []
    for number, path in enumerate(paths, 1):
        lines = [("observe", path["opening"])]
        for turn in path["turns"]:
            action = f"{turn['action']}[{quoted(turn['argument'])}]"
            lines += [("thought", turn["thought"]), ("action", action), ("observe", turn["observation"])]
        if len(path["chances"]) > 1:
            chances = ", ".join(f"{quoted(name)} {chance:.2f}" for name, chance in path["chances"].items())
            lines.append(("thought", f"Its estimate: {chances}."))
        prefix = f"Path {number}: " if len(paths) > 1 else ""
        steps += [Step(role=role, text=prefix + text) for role, text in lines if text]
    return steps
