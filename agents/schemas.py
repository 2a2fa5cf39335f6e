"""JSON schemas for typed replies, in the subset that strict structured output accepts."""

from __future__ import annotations

from collections.abc import Iterable

from graphwright.agents.models.base import JsonSchema
from graphwright.graph_tools.query.previews import clip

BOOLEAN: JsonSchema = {"type": "boolean"}


def record(**properties: JsonSchema) -> JsonSchema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def text(length: int) -> JsonSchema:
    """The length only binds a local model, which might otherwise never stop."""
    return {"type": "string", "maxLength": length}


def one_of(choices: Iterable[str]) -> JsonSchema:
    return {"type": "string", "enum": list(choices)}


def optional(schema: JsonSchema) -> JsonSchema:
    return {"anyOf": [*schema.get("anyOf", [schema]), {"type": "null"}]}


def many(items: JsonSchema, most: int) -> JsonSchema:
    return {"type": "array", "items": items, "maxItems": most}


def note(written: str) -> str:
    """A model's free text on one line, so that it cannot pass for a result in the next prompt."""
    return clip(" ".join(written.split()), 2000)
