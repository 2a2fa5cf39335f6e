"""What a writing model is told about the graph and the state. It does not grow with the graph's size."""

from __future__ import annotations

from typing import Any

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.paper.state import SHOWN_LABELS, PaperState
from graphwright.agents.counselor.state import Proposal
from graphwright.agents.models.base import JsonSchema, Prompt
from graphwright.agents.schemas import text
from graphwright.agents.templates import render
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.previews import describe_relation, describe_type

NOTE = text(400)


def ask(
    role: str,
    template: str,
    schema: JsonSchema,
    tokens: int,
    state: PaperState,
    context: CounselorContext,
    budget: Budget,
    **extra: Any,
) -> dict[str, Any]:
    return budget.write(context.models[role], _brief(role, template, state, context, **extra), schema, tokens)


def _brief(role: str, template: str, state: PaperState, context: CounselorContext, **extra: Any) -> Prompt:
    attempt = state["steps"][state["start"] :]
    return render(
        role,
        f"counselor/{template}",
        state=state,
        **outline(context, state["labels"]),
        earlier=[
            fact
            for fact in state["facts"]
            if not any(step["text"].startswith(f"{fact['handle']} = ") for step in attempt)
        ],
        attempt=attempt,
        steps_left=context.steps - state["turns"],
        **extra,
    )


def outline(context: CounselorContext, labels: list[str]) -> dict[str, Any]:
    """The schema and the operations, for a prompt. Of a large schema, these `labels` are shown first."""
    schema, place = context.graph.schema, {name: rank for rank, name in enumerate(labels)}
    types = sorted(schema.types, key=lambda t: place.get(t.name, len(place)))
    relations = sorted(schema.relations, key=lambda r: place.get(r.name, len(place)))
    return {
        "directed": schema.directed is not False,
        "types": [describe_type(node_type) for node_type in types[:SHOWN_LABELS]],
        "relations": [describe_relation(relation) for relation in relations[:SHOWN_LABELS]],
        "unlisted": max(0, len(relations) - SHOWN_LABELS) + max(0, len(types) - SHOWN_LABELS),
        "operations": [OPERATIONS[name] for name in context.operations],
    }


def describe(proposal: Proposal, state: PaperState) -> str:
    if proposal["status"] != "answered":
        return f"no answer ({proposal['status']}): {proposal['text']}"
    for fact in state["facts"]:
        if fact["program"] == proposal["program"]:
            return f"{fact['handle']} = {fact['program'].partition(': ')[2]} -> {fact['preview']}"
    return f"{', '.join(map(quoted, proposal['answer'][:100]))} (written out, not computed)"
