"""The tools and the workflows over the Model Context Protocol, on stdio."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from itertools import count
from typing import Any

import anyio
from jsonschema import Draft202012Validator
from langchain_core.tools import BaseTool
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from graphwright.agents.budget import SERVING
from graphwright.api.counselor import run
from graphwright.api.services import Services
from graphwright.graph_tools.errors import GraphwrightError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.allowance import in_turn
from graphwright.graph_tools.query.guidance.describing import tables_of
from graphwright.graph_tools.query.migration import read_stored
from graphwright.graph_tools.query.previews import describe_schema
from graphwright.graph_tools.query.proof import prove
from graphwright.graph_tools.query.tools import Toolbox, call_tool
from graphwright.graph_tools.search.pieces import prose_attributes
from graphwright.graph_tools.stopping import STOP, check_stop
from graphwright.server.privacy import told
from graphwright.workflows.bound import PURPOSES, Workflow

_ITEMS = 100
"""Longer lists are cut, since the whole reply goes into the client's context."""
_GUESS = (
    "This is a guess, and not the answer. Show the user its words and the unused words of the question. "
    "If they accept it, give its program to run, unless it was read from citations."
)

_INSTRUCTIONS = (
    "These tools read one graph, and never change it. Call schema first: it gives the types, the relations "
    "and the SQL tables. Then use sql for counts, totals and joins, cypher for patterns and paths, and "
    "search to find nodes by what their text says. retrieve finds a node by its name, however it is spelt. "
    "ask takes a question in English, and gives the answer with its evidence, or declines. "
    "Give any result's program to run, for its evidence."
)
_HEARTBEAT = 5.0
"""Seconds between signs of life, which keep a client from giving up on a long call."""

_Report = Callable[[str], None]


@dataclass(frozen=True)
class _Offer:
    description: str
    schema: dict[str, Any]
    call: Callable[[dict[str, Any], _Report], types.CallToolResult]


def serve_stdio(services: Services, *, operations: bool = False) -> None:
    offers = _offers(services, operations)

    async def list_tools(*_: Any) -> types.ListToolsResult:
        safe = types.ToolAnnotations(read_only_hint=True)
        listed = [
            types.Tool(name=name, description=offer.description, input_schema=offer.schema, annotations=safe)
            for name, offer in offers.items()
        ]
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: Any, request: types.CallToolRequestParams) -> types.CallToolResult:
        STOP.set(stop := threading.Event())
        SERVING.set(True)
        reports = count(1)

        async def report(message: str) -> None:
            await context.session.report_progress(next(reports), message=message)

        async def keep_alive() -> None:
            while True:
                await anyio.sleep(_HEARTBEAT)
                await report("Still working.")

        def from_thread(message: str) -> None:
            anyio.from_thread.run(report, message)

        call = partial(_call, services, offers, request.name, request.arguments or {}, from_thread)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(keep_alive)
            try:
                reply = await anyio.to_thread.run_sync(call, abandon_on_cancel=True)
            finally:
                stop.set()  # The client may have cancelled the call, or gone.
                tasks.cancel_scope.cancel()
        return reply

    async def main() -> None:
        server: Server[Any] = Server(
            "graphwright",
            version=version("graphwright"),
            instructions=_INSTRUCTIONS,
            on_list_tools=list_tools,
            on_call_tool=call_tool,
        )
        async with stdio_server() as (read, write):
            await server.run(read, write, server.create_initialization_options())

    anyio.run(main)


def _offers(services: Services, operations: bool) -> dict[str, _Offer]:
    graph, toolbox = services.graph, Toolbox(services.graph, whole_text=True)
    program = {"type": "object", "properties": {"program": {"type": "string"}}, "required": ["program"]}
    about = "The graph's types, relations and attributes, and the tables that sql reads. Call it first."
    schema = _Offer(about, {"type": "object"}, lambda *_: _schema(services))
    return {
        "schema": schema,
        **({"tables": schema} if operations else {}),
        **{name: _workflow(workflow) for name, workflow in services.workflows.items()},
        **{
            name: _operation(graph, toolbox, toolbox.tools[name])
            for name in (toolbox.tools if operations else _suited(services))
        },
        "run": _Offer(
            "Replay a result's program, for its rows and its evidence.",
            program,
            lambda given, _: _reply(_brief(run(graph, given["program"]))),
        ),
    }


def _suited(services: Services) -> list[str]:
    """With the schema, run and three workflows, 12 tools at most: models choose worse among more."""
    names = ["sql", "cypher", "search", "retrieve"]
    names += ["similar"] if prose_attributes(services.graph.unified.node_attributes) else []
    return names + (["try_plan", "whom_to_protect"] if "flow" in services.workflows else [])


def _reply(content: dict[str, Any], text: str | None = None, *, failed: bool = False) -> types.CallToolResult:
    said = types.TextContent(type="text", text=text or json.dumps(content, ensure_ascii=False))
    return types.CallToolResult(content=[said], structured_content=content, is_error=failed)


def _failure(message: str) -> types.CallToolResult:
    return _reply({"error": message}, message, failed=True)


def _schema(services: Services) -> types.CallToolResult:
    """That of the graph without its hidden labels."""
    described = describe_schema(services.shown.schema, _ITEMS)
    tables = [table["definition"] for table in tables_of(services.shown, 3 * _ITEMS)]
    missing = [f"{name} is not available. {why}" for name, why in services.unsupported.items()]
    content = {"schema": described, "tables": tables, "unsupported": dict(services.unsupported)}
    return _reply(content, "\n".join([described, "Tables for sql:", *tables, *missing]))


def _operation(graph: Graph, toolbox: Toolbox, tool: BaseTool) -> _Offer:
    def call(arguments: dict[str, Any], _: _Report) -> types.CallToolResult:
        reply = call_tool(tool, arguments)
        text = str(reply.content)
        if reply.status == "error":
            return _failure(text)
        program = reply.artifact["program"]
        proof = in_turn(lambda: prove(graph, toolbox.interpreter.run(read_stored(graph, program))))
        rows = "table" if proof["table"] else "answer"
        found = _brief({rows: proof[rows], "program": program})
        handle, _equals, preview = text.partition(" = ")
        if tool.name in ("sql", "cypher"):
            return _reply({"handle": handle} | found, f"{text}\n{json.dumps(found, ensure_ascii=False)}")
        return _reply({"handle": handle, "preview": preview} | found, text)

    assert isinstance(tool.args_schema, dict)
    return _Offer(tool.description, tool.args_schema, call)


def _workflow(workflow: Workflow) -> _Offer:
    def call(arguments: dict[str, Any], report: _Report) -> types.CallToolResult:
        result: dict[str, Any] = {}
        modes = ["updates", "values"]
        for mode, chunk in workflow.stream(
            arguments, stream_mode=modes, output_keys=workflow.output_channels
        ):
            check_stop()
            if mode == "values":
                result = chunk
            else:
                report(f"Finished: {', '.join(chunk)}.")
        return _reply(_brief(result), failed=result["status"] == "error")

    return _Offer(PURPOSES[workflow.get_name()], workflow.get_input_jsonschema(), call)


def _call(
    services: Services, offers: dict[str, _Offer], name: str, arguments: dict[str, Any], report: _Report
) -> types.CallToolResult:
    if name not in offers:
        return _failure(
            f"There is no such tool. The tools are {', '.join(offers)}. "
            "A server started with --operations has one for each operation."
        )
    given = {key: value for key, value in arguments.items() if value is not None}
    if fault := next(Draft202012Validator(offers[name].schema).iter_errors(given), None):
        return _failure(fault.message[:2000])
    try:
        return offers[name].call(given, report)
    except GraphwrightError as error:
        return _failure(told(error, services)[1])


def _brief(result: dict[str, Any]) -> dict[str, Any]:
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
    return brief
