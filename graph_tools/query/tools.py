"""The operations as LangChain tools. The workflows and users' own agents call the same ones."""

from __future__ import annotations

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, StructuredTool, ToolException

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.interpreter import Interpreter, program_for
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.operations.attributes import attribute_names
from graphwright.graph_tools.query.operations.base import Operation, Parameter, quoted
from graphwright.graph_tools.query.operations.texts import Found
from graphwright.graph_tools.query.previews import PREVIEW_CHARACTERS, PREVIEW_ITEMS, describe_schema, preview
from graphwright.graph_tools.query.program import Program, call, parse
from graphwright.graph_tools.query.results import nodes_behind

MAX_CHOICES = 100
"""Longer lists of relations, types or attributes stay out of schemas: hosted models limit their enums."""

_KEPT_HANDLES = 10_000
_READING = ("feature", "sql", "cypher", "search", "similar")
_READ_CHARACTERS = 100_000
_READ_HITS = 50


def parameter_schema(graph: Graph, parameter: Parameter) -> dict[str, Any]:
    """The JSON schema of one argument, with the choices that this graph allows."""
    if parameter.kind == "count":
        return {"type": "integer"}
    if parameter.kind == "value":
        return {"anyOf": [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]}
    by_kind: dict[str, Sequence[str]] = {
        "type": graph.type_names,
        "relation": graph.relation_names,
        "attribute": attribute_names(graph),
    }
    choices = by_kind.get(parameter.kind, parameter.choices)
    # Strict structured output refuses enum values with quotes or line breaks in them.
    if 0 < len(choices) <= MAX_CHOICES and all(len(c) < 100 and quoted(c) == f'"{c}"' for c in choices):
        return {"type": "string", "enum": list(choices)}
    return {"type": "string"}


def schema_tool(graph: Graph) -> BaseTool:
    def schema() -> str:
        from graphwright.graph_tools.query.guidance.describing import tables_of

        tables = [table["definition"] for table in tables_of(graph, 300)]
        return "\n".join([describe_schema(graph.unified.schema), "Tables for sql:", *tables])

    return StructuredTool.from_function(
        schema, description="The graph's types, relations, attributes and tables. Call it first."
    )


def call_tool(tool: BaseTool, arguments: dict[str, Any]) -> ToolMessage:
    """As an agent calls it, so that the reply has a status and an artifact as well as text."""
    reply: ToolMessage = tool.invoke(
        {"type": "tool_call", "id": tool.name, "name": tool.name, "args": arguments}
    )
    return reply


class Toolbox:
    """One graph's tools. A tool's reply is `handle = preview`, and its artifact holds the program.

    A handle is a digest of its program, so callers that share a toolbox cannot disturb each other.
    With `whole_text`, the operations that ask for text are given it uncut, up to a limit for a reply.
    """

    def __init__(self, graph: Graph, preview_items: int = PREVIEW_ITEMS, *, whole_text: bool = False) -> None:
        self.graph = graph.unified
        self.interpreter = Interpreter(graph)
        self._preview_items, self._whole_text = preview_items, whole_text
        self._programs: OrderedDict[str, Program] = OrderedDict()
        self._lock = threading.Lock()
        self.tools = {name: self._tool(operation) for name, operation in OPERATIONS.items()}

    def preview(self, program: Program, items: int | None = None) -> str:
        result, characters = self.interpreter.run(program), PREVIEW_CHARACTERS
        if self._whole_text and program.operation in _READING:
            items, characters = items or _READ_HITS * isinstance(result, Found), _READ_CHARACTERS
        return preview(self.graph, result, items or self._preview_items, characters)

    def _tool(self, operation: Operation) -> BaseTool:
        def use(**arguments: Any) -> tuple[str, dict[str, str]]:
            try:
                return self._use(operation, arguments)
            except ProgramError as error:
                raise ToolException(str(error)) from error

        properties = {}
        for parameter in operation.parameters:
            hint = " Give the handle that an earlier tool returned." * (parameter.kind == "result")
            description = parameter.description + hint
            properties[parameter.name] = parameter_schema(self.graph, parameter) | {
                "description": description
            }
        required = [parameter.name for parameter in operation.parameters if not parameter.optional]
        return StructuredTool(
            name=operation.name,
            description=operation.description,
            args_schema={"type": "object", "properties": properties, "required": required},
            func=use,
            response_format="content_and_artifact",
            handle_tool_error=True,
        )

    def _use(self, operation: Operation, arguments: dict[str, Any]) -> tuple[str, dict[str, str]]:
        for parameter in operation.parameters:
            if parameter.kind == "result" and isinstance(arguments.get(parameter.name), str):
                arguments[parameter.name] = self._resolve(arguments[parameter.name])
        program = call(operation.name, **arguments)
        shown = self.preview(program)
        if operation.name == "retrieve":
            # Pin the node that was found, so that replaying the program never has to guess.
            [node] = nodes_behind(self.interpreter.run(program)).members
            if not self.graph.name_index.find(*program.arguments).exact:
                shown += f" (no exact match for {quoted(program.arguments[0])}; this is the closest)"
            program = program_for(self.graph, int(node))
        return f"{self._handle(program)} = {shown}", {"program": program.versioned, "preview": shown}

    def _handle(self, program: Program) -> str:
        handle = "h" + hashlib.blake2b(program.text.encode(), digest_size=6).hexdigest()
        with self._lock:
            self._programs[handle] = program
            self._programs.move_to_end(handle)
            if len(self._programs) > _KEPT_HANDLES:
                self._programs.popitem(last=False)
        return handle

    def _resolve(self, reference: str) -> Program:
        if "(" in reference:
            return parse(reference)
        with self._lock:
            program = self._programs.get(reference.strip())
        if program is None:
            raise ProgramError(
                f"{quoted(reference[:100])} is not a handle. "
                "Pass one that a tool returned; retrieve finds a node."
            )
        return program
