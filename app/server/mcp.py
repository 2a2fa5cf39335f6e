"""The tools and the workflows over the Model Context Protocol, on stdio."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import anyio
from jsonschema import Draft202012Validator
from langchain_core.tools import BaseTool
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from graphwright.agents.budget import SERVING
from graphwright.api.counselor import run, tools
from graphwright.api.services import Services
from graphwright.graph_tools.errors import GraphwrightError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.guidance.describing import tables_of
from graphwright.graph_tools.query.previews import describe_schema
from graphwright.graph_tools.query.tools import call_tool
from graphwright.graph_tools.stopping import STOP
from graphwright.server.privacy import told
from graphwright.workflows.bound import PURPOSES, Workflow

_ITEMS = 100
"""Longer lists are cut, since the whole reply goes into the client's context."""
_GUESS = (
    "This is a guess, and not the answer. Show the user its words and the unused words of the question. "
    "If they accept it, give its program to run."
)


@dataclass(frozen=True)
class _Offer:
    description: str
    schema: dict[str, Any]
    call: Callable[[dict[str, Any]], tuple[str, bool]]
    """Returns the reply, and whether it reports a failure."""


def serve_stdio(services: Services) -> None:
    offers = _offers(services)

    async def list_tools(*_: Any) -> types.ListToolsResult:
        safe = types.ToolAnnotations(read_only_hint=True)
        listed = [
            types.Tool(name=name, description=offer.description, input_schema=offer.schema, annotations=safe)
            for name, offer in offers.items()
        ]
        return types.ListToolsResult(tools=listed)

    async def call_tool(_: Any, request: types.CallToolRequestParams) -> types.CallToolResult:
        STOP.set(stop := threading.Event())
        SERVING.set(True)
        call = partial(_call, services, offers, request.name, request.arguments or {})
        try:
            text, failed = await anyio.to_thread.run_sync(call, abandon_on_cancel=True)
        finally:
            stop.set()  # The client may have cancelled the call, or gone.
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    async def main() -> None:
        about = (
            "Call schema first. Then use ask, or chain the graph operations by the handles that they return."
        )
        server: Server[Any] = Server(
            "graphwright", instructions=about, on_list_tools=list_tools, on_call_tool=call_tool
        )
        async with stdio_server() as (read, write):
            await server.run(read, write, server.create_initialization_options())

    anyio.run(main)


def _offers(services: Services) -> dict[str, _Offer]:
    lines = [describe_schema(services.shown.schema, _ITEMS)]
    lines += [f"{name} is not available. {why}" for name, why in services.unsupported.items()]
    program = {"type": "object", "properties": {"program": {"type": "string"}}, "required": ["program"]}
    return {
        "schema": _Offer(
            "The graph's types, relations and attributes.",
            {"type": "object"},
            lambda _: ("\n".join(lines), False),
        ),
        "tables": _Offer(
            "The tables that the sql tool reads.",
            {"type": "object"},
            lambda _: (
                "\n".join(table["definition"] for table in tables_of(services.shown, 3 * _ITEMS)),
                False,
            ),
        ),
        # The schema above is that of the graph without its hidden labels.
        **{t.name: _operation(services.graph, t) for t in tools(services.graph) if t.name != "schema"},
        "run": _Offer(
            "Replay an answer's program.",
            program,
            lambda given: (_brief(run(services.graph, given["program"])), False),
        ),
        **{name: _workflow(workflow) for name, workflow in services.workflows.items()},
    }


def _operation(graph: Graph, tool: BaseTool) -> _Offer:
    def call(arguments: dict[str, Any]) -> tuple[str, bool]:
        reply = call_tool(tool, arguments)
        if tool.name in ("sql", "cypher") and reply.status != "error":
            return f"{reply.content}\n{_brief(run(graph, reply.artifact['program']), 'table')}", False
        return str(reply.content), reply.status == "error"

    assert isinstance(tool.args_schema, dict)
    return _Offer(tool.description, tool.args_schema, call)


def _workflow(workflow: Workflow) -> _Offer:
    def call(arguments: dict[str, Any]) -> tuple[str, bool]:
        result = workflow.invoke(arguments)
        return _brief(result), result["status"] == "error"

    return _Offer(PURPOSES[workflow.get_name()], workflow.get_input_jsonschema(), call)


def _call(
    services: Services, offers: dict[str, _Offer], name: str, arguments: dict[str, Any]
) -> tuple[str, bool]:
    if name not in offers:
        return f"There is no such tool. The tools are {', '.join(offers)}.", True
    given = {key: value for key, value in arguments.items() if value is not None}
    if fault := next(Draft202012Validator(offers[name].schema).iter_errors(given), None):
        return fault.message[:2000], True
    try:
        return offers[name].call(given)
    except GraphwrightError as error:
        return told(error, services)[1], True


def _brief(result: dict[str, Any], *only: str) -> str:
    result = {key: result[key] for key in (*only, "program")} if only else result
    brief = {key: value for key, value in result.items() if key not in ("steps", "trace")}
    if table := brief.get("table"):
        brief["table"] = table | {"rows": table["rows"][:_ITEMS]}
    if reading := brief.get("reading"):
        cut = {name: reading[name][:_ITEMS] for name in ("answer", "rows")}
        brief["reading"] = {"note": _GUESS} | reading | cut
    for key, value in list(brief.items()):
        if isinstance(value, list | dict) and len(value) > _ITEMS:
            brief[f"{key}_left_out"] = len(value) - _ITEMS
            if isinstance(value, list):
                brief[key] = value[:_ITEMS]
            else:
                pairs = (
                    sorted(value.items(), key=lambda p: -p[1])
                    if key == "probabilities"
                    else list(value.items())
                )
                brief[key] = dict(pairs[:_ITEMS])
    return json.dumps(brief, ensure_ascii=False)
