"""Paper mode: the model predicts from the graph and training rows alone, one part of the graph at a time."""

from __future__ import annotations

import json
from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import reverse_cuthill_mckee

from graphwright.agents.budget import Budget, OverBudget
from graphwright.agents.models.failures import ContextOverflow
from graphwright.agents.predictor.context import PredictorContext
from graphwright.agents.schemas import many, one_of, record
from graphwright.agents.templates import render
from graphwright.graph_tools.forecasting.records import Query
from graphwright.graph_tools.graph.arrays import Indices

_PART, _SLOW_PART = 250, 40
_EXAMPLES, _SLOW_EXAMPLES = 6, 2
_CONTACTS = 20


def predict(query: Query, context: PredictorContext, budget: Budget) -> list[str]:
    assert context.model is not None
    graph, size = context.graph, _SLOW_PART if context.slow else _PART
    if graph.node_count > size * context.limits.calls:
        raise OverBudget("calls", context.limits.calls)
    # Forward, what matters is who can infect a node; backward, whom it may have infected.
    contacts = (context.network.reverse if query.direction == "forward" else context.network).matrix
    steps = {}
    if context.network.schedule:
        for interval in range(*sorted((query.interval, query.target))):
            met = context.network.exposure(interval)
            steps[interval] = met if query.direction == "forward" else met.T.tocsr()
        contacts = sum(steps.values(), 0 * contacts)
    # This order keeps neighbours together, so that few contacts lead out of a part.
    order, examples, predicted = reverse_cuthill_mckee(contacts), _examples(query, context), []

    def listed(nodes: Indices, within: Indices) -> str:
        return json.dumps(
            graph.ids_of(np.intersect1d(nodes, within)), ensure_ascii=False, separators=(",", ":")
        )

    def meetings(node: int, others: Indices) -> str:
        if not context.network.schedule:
            return listed(others, others)
        now = {t: met.indices[met.indptr[node] : met.indptr[node + 1]] for t, met in steps.items()}
        return "; ".join(f"at {t} {listed(some, others)}" for t, some in now.items() if len(some)) or "[]"

    start = 0
    while start < graph.node_count:
        part = np.sort(order[start : start + size])
        around = [contacts.indices[contacts.indptr[n] : contacts.indptr[n + 1]][:_CONTACTS] for n in part]
        ids, in_view = graph.ids_of(part), np.unique(np.concatenate([part, *around]))
        prompt = render(
            "predictor",
            "predictor/in_context",
            forward=query.direction == "forward",
            timed=bool(context.network.schedule),
            contacts=list(zip(ids, map(meetings, part, around), strict=True)),
            examples=[
                (a, listed(known, in_view), b, listed(hidden, part)) for a, known, b, hidden in examples
            ],
            interval=query.interval,
            known=listed(query.nodes, in_view),
            wanted=query.target,
        )
        # The choices are the part's own ids, so a reply with any other is refused and asked for again.
        schema = record(infected=many(one_of(ids), len(ids)))
        tokens = len(ids) * (max(map(len, ids)) + 3)
        try:
            predicted += budget.write(context.model, prompt, schema, tokens, whole=True)["infected"]
            start += len(part)
        except ContextOverflow:
            # Cutting the prompt would drop contacts and infected nodes, and so ask another question.
            if not (size := len(part) // 2):
                raise
    return list(dict.fromkeys(predicted))


def _examples(query: Query, context: PredictorContext) -> list[tuple[int, Indices, int, Indices]]:
    """From each run, the pair of snapshots nearest to the query in gap and then in time."""
    found = []
    for run in context.history:
        nearest = sorted(run.snapshots, key=lambda interval: abs(interval - query.interval))[:60]
        pairs = [p if query.direction == "forward" else p[::-1] for p in combinations(sorted(nearest), 2)]
        distances = [(abs(abs(b - a) - query.steps), abs(a - query.interval)) for a, b in pairs]
        if pairs:
            distance, (a, b) = min(zip(distances, pairs, strict=True))
            found.append((distance, (a, run.snapshots[a], b, run.snapshots[b])))
    return [row for _, row in sorted(found, key=lambda pair: pair[0])][
        : _SLOW_EXAMPLES if context.slow else _EXAMPLES
    ]
