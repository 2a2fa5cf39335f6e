"""The executor's typed calls: their schema, and running them through the LangChain tools."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from typing_extensions import TypedDict

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.models.base import JsonSchema
from graphwright.agents.schemas import one_of, optional, record, text
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.operations.base import Parameter, listed, quoted
from graphwright.graph_tools.query.previews import clip
from graphwright.graph_tools.query.program import Program
from graphwright.graph_tools.query.tools import call_tool, parameter_schema

Call = dict[str, Any]
"""`operation`, and an argument for each of its parameters. A result is given by its handle."""

MAX_CALLS = 12
HANDLE: JsonSchema = text(8)


class Fact(TypedDict):
    """A handle: a name for a program. Facts outlive the attempt that found them."""

    handle: str
    program: str
    call: str
    preview: str


class Ran(NamedTuple):
    lines: list[str]
    facts: list[Fact]
    """Those known before, and the new ones."""
    actions: list[str]
    """Equal for calls that do the same."""


def call_schema(context: CounselorContext) -> JsonSchema:
    def argument(parameter: Parameter) -> JsonSchema:
        schema = HANDLE if parameter.kind == "result" else parameter_schema(context.graph, parameter)
        schema = text(300) if schema == {"type": "string"} else schema
        return optional(schema) if parameter.optional else schema

    return {
        "anyOf": [
            record(operation=one_of([name]), **{p.name: argument(p) for p in OPERATIONS[name].parameters})
            for name in context.operations
        ]
    }


def calls_for(program: Program) -> list[Call]:
    """The calls that build a program, numbered as `run_calls` will number them."""
    calls: list[Call] = []
    handles: dict[Program, str] = {}

    def visit(part: Program) -> str:
        if part not in handles:
            names = [parameter.name for parameter in OPERATIONS[part.operation].parameters]
            values = [visit(a) if isinstance(a, Program) else a for a in part.arguments]
            calls.append({"operation": part.operation, **dict(zip(names, values, strict=True))})
            handles[part] = f"r{len(calls)}"
        return handles[part]

    visit(program)
    return calls


def run_calls(
    calls: list[Call], context: CounselorContext, known: Sequence[Fact] = (), taken: int = 0
) -> Ran:
    """Each call takes the next handle, even if it fails, so that later calls can count on the numbering."""
    facts, lines, actions = {fact["handle"]: fact for fact in known}, [], []
    for number, given in enumerate(calls, taken + 1):
        name, handle = given["operation"], f"r{number}"
        parameters = [p for p in OPERATIONS[name].parameters if given.get(p.name) not in (None, p.default)]
        shown = f"{name}({', '.join(_spell(p, given[p.name], n) for n, p in enumerate(parameters))})"
        arguments = {p.name: given[p.name] for p in parameters}
        inputs = {p.name: given[p.name] for p in parameters if p.kind == "result"}
        if missing := [wanted for wanted in inputs.values() if wanted not in facts]:
            failure = (
                f"There is no result {quoted(clip(missing[0], 40))}. The handles are {listed(list(facts))}."
            )
            lines.append(f"{handle} = {shown} failed: {failure}")
            actions.append(shown)
            continue
        arguments |= {key: facts[wanted]["program"] for key, wanted in inputs.items()}
        actions.append(json.dumps([name, arguments], sort_keys=True))
        reply = call_tool(context.toolbox.tools[name], arguments)
        if reply.status == "error":
            lines.append(f"{handle} = {shown} failed: {reply.text}")
            continue
        facts[handle] = Fact(
            handle=handle, program=reply.artifact["program"], call=shown, preview=reply.artifact["preview"]
        )
        lines.append(f"{handle} = {shown} -> {reply.artifact['preview']}")
    return Ran(lines, list(facts.values()), actions)


def _spell(parameter: Parameter, value: Any, position: int) -> str:
    plain = parameter.kind == "result" and str(value).isalnum()
    written = clip(str(value) if plain else json.dumps(value, ensure_ascii=False), 320)
    return f"{parameter.name}={written}" if position and parameter.optional else written
