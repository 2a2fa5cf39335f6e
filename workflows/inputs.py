"""Turns a plain string, or a chat's messages, into a workflow's own input."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.prompt_values import PromptValue

from graphwright.graph_tools.errors import InputError

_FROM_TEXT: dict[str, Callable[[str], dict[str, Any]]] = {
    "graph_counselor": lambda text: {"question": text},
    "graph_agent": lambda text: {"node": text},
    "flow_predictor": lambda text: {
        "direction": "forward",
        "nodes": [node.strip() for node in text.split(",")],
        "interval": 0,
        "steps": 1,
    },
}


def as_fields(workflow: str, given: Any) -> Any:
    """The user's last message is the input. Fields that are given beside `messages` come first."""
    if isinstance(given, PromptValue):
        given = given.to_messages()
    if isinstance(given, str | BaseMessage | list):
        given = {"messages": given}
    if not isinstance(given, Mapping) or given.get("messages") is None:
        return given
    try:
        messages = convert_to_messages(each if isinstance(each := given["messages"], list) else [each])
    except (ValueError, TypeError, KeyError, NotImplementedError):
        raise InputError(
            '"messages" must be a list of chat messages, each with a role and content.'
        ) from None
    turns: list[dict[str, Any]] = []
    for message in messages:
        if message.type == "human":
            turns.append({"question": str(message.text)})
        elif message.type == "ai" and turns and message.text:
            turns[-1]["answer"] = [str(message.text)]
    fields = _FROM_TEXT[workflow](turns.pop()["question"] if turns else "")
    if turns and "question" in fields:
        fields["history"] = [turn for turn in turns if turn["question"].strip()]
    return fields | {key: value for key, value in given.items() if key != "messages" and value is not None}
