"""What a writing model is told about the graph and the case. It does not grow with the graph's size."""

from __future__ import annotations

from typing import Any

from graphwright.agents.counselor.case import Case, Proposal, known
from graphwright.agents.counselor.desk import Desk
from graphwright.agents.counselor.opening import SHOWN_LABELS
from graphwright.agents.models.base import Prompt
from graphwright.agents.templates import render
from graphwright.graph_tools.operations import OPERATIONS
from graphwright.graph_tools.operations.base import quoted
from graphwright.graph_tools.previews import describe_relation, describe_type


def brief(role: str, template: str, case: Case, desk: Desk, **extra: Any) -> Prompt:
    attempt = case["steps"][case["start"] :]
    return render(
        role,
        f"counselor/{template}",
        case=case,
        paper=desk.paper,
        **outline(desk, case["labels"]),
        glossary=[] if desk.paper else _glossary(case, desk),
        earlier=[
            fact
            for fact in case["facts"]
            if not any(step["text"].startswith(f"{fact['handle']} = ") for step in attempt)
        ],
        attempt=attempt,
        steps_left=desk.steps - case["turns"],
        **extra,
    )


def outline(desk: Desk, labels: list[str]) -> dict[str, Any]:
    """The schema and the operations, for a prompt. Of a large schema, these `labels` are shown first."""
    schema, place = desk.graph.schema, {name: rank for rank, name in enumerate(labels)}
    types = sorted(schema.types, key=lambda t: place.get(t.name, len(place)))
    relations = sorted(schema.relations, key=lambda r: place.get(r.name, len(place)))
    return {
        "directed": schema.directed is not False,
        "types": [describe_type(node_type) for node_type in types[:SHOWN_LABELS]],
        "relations": [describe_relation(relation) for relation in relations[:SHOWN_LABELS]],
        "unlisted": max(0, len(relations) - SHOWN_LABELS) + max(0, len(types) - SHOWN_LABELS),
        "operations": [OPERATIONS[name] for name in desk.operations],
    }


def describe(proposal: Proposal, case: Case) -> str:
    if proposal["status"] != "answered":
        return f"no answer ({proposal['status']}): {proposal['text']}"
    for fact in known(case).values():
        if fact["program"] == proposal["program"]:
            return f"{fact['handle']} = {fact['program'].partition(': ')[2]} -> {fact['preview']}"
    return f"{', '.join(map(quoted, proposal['answer'][:100]))} (written out, not computed)"


def _glossary(case: Case, desk: Desk) -> list[str]:
    glossary, asked = desk.counsel.glossary(), case["question"].lower()
    described = sorted(glossary.descriptions.items(), key=lambda pair: pair[0][1] not in case["labels"])
    lines = [
        f"The user describes the {kind} {quoted(name)} as {quoted(text[:300])}."
        for (kind, name), text in described
    ]
    aliases = [
        f"{quoted(alias)} means {quoted(name)}." for alias, name in glossary.aliases.items() if alias in asked
    ]
    return lines[:SHOWN_LABELS] + aliases[:10]
