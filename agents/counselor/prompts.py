"""What a writing model is told about the graph and the state. It does not grow with the graph's size."""

from __future__ import annotations

from typing import Any

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.opening import SHOWN_LABELS
from graphwright.agents.counselor.state import Proposal, QuestionState, known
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
    state: QuestionState,
    context: CounselorContext,
    budget: Budget,
    **extra: Any,
) -> dict[str, Any]:
    model = context.models[role].model
    assert model is not None
    return budget.write(model, _brief(role, template, state, context, **extra), schema, tokens)


def _brief(role: str, template: str, state: QuestionState, context: CounselorContext, **extra: Any) -> Prompt:
    attempt = state["steps"][state["start"] :]
    return render(
        role,
        f"counselor/{template}",
        state=state,
        paper=context.paper,
        **outline(context, state["labels"]),
        glossary=[] if context.paper else _glossary(state, context),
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


def describe(proposal: Proposal, state: QuestionState) -> str:
    if proposal["status"] != "answered":
        return f"no answer ({proposal['status']}): {proposal['text']}"
    for fact in known(state).values():
        if fact["program"] == proposal["program"]:
            return f"{fact['handle']} = {fact['program'].partition(': ')[2]} -> {fact['preview']}"
    return f"{', '.join(map(quoted, proposal['answer'][:100]))} (written out, not computed)"


def _glossary(state: QuestionState, context: CounselorContext) -> list[str]:
    glossary, asked = context.experience.glossary(), state["question"].lower()
    described = sorted(glossary.descriptions.items(), key=lambda pair: pair[0][1] not in state["labels"])
    lines = [
        f"The user describes the {kind} {quoted(name)} as {quoted(text[:300])}."
        for (kind, name), text in described
    ]
    aliases = [
        f"{quoted(alias)} means {quoted(name)}." for alias, name in glossary.aliases.items() if alias in asked
    ]
    return lines[:SHOWN_LABELS] + aliases[:10]
