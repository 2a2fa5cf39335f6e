"""Turns a model's text into a valid reply, or into a `BadReply` that tells the model what to mend."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from graphwright.agents.models.base import BadReply, JsonSchema, Usage

CUT_OFF = "The reply was cut off before it ended. Write a shorter one."
BOUNDS = ("maxLength", "minLength", "maxItems", "minItems", "maximum", "minimum", "contentMediaType")
"""Keywords that some providers reject in a request's schema."""
_MAX_PROBLEM_LENGTH = 400
_OBJECT_START = re.compile(r'\{\s*["}]')


def without(schema: JsonSchema, keywords: Collection[str]) -> JsonSchema:
    """The schema less these keywords, at any depth."""
    result = {key: value for key, value in schema.items() if key not in keywords}
    for key in ("properties", "$defs"):
        if key in result:
            result[key] = {name: without(part, keywords) for name, part in result[key].items()}
    if "anyOf" in result:
        result["anyOf"] = [without(part, keywords) for part in result["anyOf"]]
    if "items" in result:
        result["items"] = without(result["items"], keywords)
    return result


def validated(value: Any, schema: JsonSchema, usage: Usage) -> dict[str, Any]:
    from jsonschema import Draft202012Validator

    if not isinstance(value, dict):
        raise BadReply("The reply must be one JSON object.", usage)
    # A length only keeps a small local model from rambling.
    errors = Draft202012Validator(without(schema, ("maxLength",))).iter_errors(value)
    if problems := [_explain(error) for error in errors]:
        raise BadReply(f"The reply does not have the required form. {' '.join(problems[:3])}", usage)
    return value


def parsed(text: str, schema: JsonSchema, usage: Usage) -> dict[str, Any]:
    """The last valid object in the text. What comes before it is taken as thinking or drafts."""
    answer = without_thinking(text)
    if not answer:
        raise BadReply("The reply was empty. Reply with one JSON object.", usage)
    mistake = None
    for value in reversed(list(_objects(answer))):
        try:
            return validated(value, schema, usage)
        except BadReply as error:
            mistake = mistake or error
    raise mistake or BadReply("The reply was not complete, valid JSON. Reply with one JSON object.", usage)


def without_thinking(text: str) -> str:
    text = text.strip()
    if text.startswith(("{", "```")):
        return text  # Any tag in here is inside a string.
    _, closed, answer = text.partition("</think>")
    if closed:
        return answer.strip()
    return "" if text.startswith("<think>") else text


def _objects(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(strict=False, parse_constant=str)
    position = 0
    while start := _OBJECT_START.search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
            yield value
        except json.JSONDecodeError as error:
            # Skip what was read, or a part of a broken object could pass for the whole.
            position = max(error.pos, start.start() + 1)
        except (RecursionError, ValueError):
            return


def _explain(error: Any) -> str:
    while error.context:
        # Of an anyOf's branches, the one that was meant has the right type and the fewest faults.
        branches: dict[int, list[Any]] = {}
        for fault in error.context:
            branches.setdefault(fault.relative_schema_path[0], []).append(fault)
        error = min(branches.values(), key=_distance)[0]
    place = error.json_path.removeprefix("$").removeprefix(".") or "the top level"
    message = error.message
    if len(message) > _MAX_PROBLEM_LENGTH:
        message = f"{message[: _MAX_PROBLEM_LENGTH - 60]} ... {message[-55:]}"
    return f"At {place}: {message}."


def _distance(faults: list[Any]) -> tuple[bool, bool, int]:
    wrong_type = any(fault.validator == "type" and not fault.relative_path for fault in faults)
    wrong_tag = any(
        fault.validator == "const" or (fault.validator == "enum" and len(fault.validator_value) == 1)
        for fault in faults
    )
    return wrong_type, wrong_tag, len(faults)
