"""Auto mode's first observation: all that a capable model needs to settle a node in one call."""

from __future__ import annotations

import numpy as np

from graphwright.agents.labeller.context import LabellerContext
from graphwright.agents.labeller.observations import Observation, get_feature, get_neighbors
from graphwright.graph_tools.labelling.task import HIDDEN
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.previews import clip

_IN_DOUBT = 4
_LIKELY = 0.04
_GUESSES = 6
_SIMILAR = 6
_EXAMPLES = 2
_TITLE = 100


def briefing(context: LabellerContext, node_id: str) -> Observation:
    task, prior = context.task, context.prior
    node = task.node(node_id)
    around = get_neighbors(context, node_id, node_id)
    parts, labels = [get_feature(context, node_id, 1500).text, around.text], dict(around.labels)

    def cited(other: int) -> str:
        labels[task.id_of(other)] = task.label_of(other)
        return quoted(clip(task.title(other), _TITLE))

    known = task.labels[prior.links.around(node)]
    if len(known := known[known != HIDDEN]) > len(around.labels):
        counts = np.bincount(known)
        commonest = [c for c in np.argsort(-counts, kind="stable")[:_GUESSES] if counts[c]]
        tally = ", ".join(f"{counts[c]:,} {quoted(task.classes[c])}" for c in commonest)
        parts.append(f"Of all its {len(known):,} labelled neighbours: {tally}.")
    [similar] = prior.likeness.nearest(prior.features.nodes.take(np.array([node])), _SIMILAR)
    if similar:
        parts.append("The labelled nodes with the most similar text:")
        parts += [f"- {cited(other)}, labelled {quoted(task.label_of(other))}" for other, _ in similar]
    shares = prior.probabilities[node]
    best = np.argsort(-shares, kind="stable")[:_GUESSES].tolist()
    guesses = ", ".join(f"{quoted(task.classes[c])} {shares[c]:.2f}" for c in best)
    parts.append(f"A statistical prior from the text, the links and the known labels gives: {guesses}.")
    for code in (c for at, c in enumerate(best[:_IN_DOUBT]) if at < 2 or shares[c] >= _LIKELY):
        members = np.setdiff1d(np.flatnonzero(task.labels == code), [node, *(other for other, _ in similar)])
        closeness = prior.vectors[members] @ prior.vectors[node]
        closest = [at for at in np.argsort(-closeness, kind="stable")[:_EXAMPLES] if closeness[at] > 0]
        said = [quoted(context.meanings[code])] if code in context.meanings else []
        if closest:
            said.append(f"Examples: {'; '.join(cited(int(members[at])) for at in closest)}.")
        if said:
            parts.append(f"About the class {quoted(task.classes[code])}: {' '.join(said)}")
    return Observation("\n".join(parts), around.nodes, labels)
