"""The workflows' routes. LangServe is used in this file alone."""

from __future__ import annotations

import logging
import re
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from fastapi import APIRouter, Depends, HTTPException, Request
from langchain_core.runnables import AddableDict, RunnableConfig
from langserve import add_routes
from langserve.serialization import WellKnownLCSerializer

from graphwright.api.services import Services
from graphwright.server.limits import BATCH_AT_ONCE
from graphwright.server.privacy import public_event
from graphwright.workflows.bound import Workflow
from graphwright.workflows.counselor.state import Answer, Question
from graphwright.workflows.flow.state import Prediction, Snapshot
from graphwright.workflows.labeller.state import Labelled, NodeToLabel

_TYPES: dict[str, tuple[Any, Any]] = {
    "ask": (Question, Answer),
    "classify": (NodeToLabel, Labelled),
    "flow": (Snapshot, Prediction),
}
_ENDPOINTS: Any = (
    *("invoke", "batch", "stream", "stream_events", "stream_log"),
    *("playground", "input_schema", "output_schema", "config_schema"),
)
_PLAYGROUND_FILE = re.compile(r"((assets/)?[\w-]{1,80}\.\w{1,8})?", re.ASCII)


class _Serializer(WellKnownLCSerializer):  # type: ignore[misc]
    def dumps(self, sent: Any) -> bytes:
        return bytes(super().dumps(public_event(sent)))


class _Served(Workflow):
    """LangChain's clients add up a stream's chunks, so these add up to the result: steps, then the rest."""

    def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> AsyncIterator[Any]:
        if "stream_mode" in options:
            return super().astream(input, config, **options)
        states = super().astream(input, config, **self._results() | options)
        return _in_parts(states, "trace" if "trace" in self.output_channels else "steps")


def _served(workflow: Workflow) -> Any:
    """It keeps its own class too: the labeller's follows corrections, and labels a batch together."""
    return type(type(workflow).__name__, (_Served, type(workflow)), {})(**vars(workflow))


async def _in_parts(states: Any, key: str) -> AsyncIterator[dict[str, Any]]:
    sent, state = 0, {}
    async with aclosing(states):
        async for state in states:
            if new := state.get(key, [])[sent:]:
                sent += len(new)
                yield AddableDict({key: new})
    yield AddableDict(state | {key: []})


def workflow_routes(services: Services) -> APIRouter:
    logging.getLogger("sse_starlette.sse").addFilter(_is_not_a_hang_up)
    router = APIRouter()
    for name, workflow in services.workflows.items():
        add_routes(
            router,
            _served(workflow),
            path=f"/{name}",
            input_type=_TYPES[name][0],
            output_type=_TYPES[name][1],
            config_keys=(),
            enabled_endpoints=_ENDPOINTS,
            per_req_config_modifier=_server_config,
            serializer=_Serializer(),
            dependencies=[Depends(_check_playground_file)],
        )
    for name, why in services.unsupported.items():
        router.add_api_route(
            f"/{name}/{{rest:path}}", _refusal(name, why), methods=["GET", "POST"], include_in_schema=False
        )
    return router


def _is_not_a_hang_up(record: logging.LogRecord) -> bool:
    """When a client leaves in mid-stream, LangServe yields it one more event, which Python objects to."""
    return not (record.exc_info and "ignored GeneratorExit" in str(record.exc_info[1]))


async def _check_playground_file(request: Request) -> None:
    """LangServe opens whatever is named, and fails on a folder or an impossible name."""
    if not _PLAYGROUND_FILE.fullmatch(request.path_params.get("file_path", "")):
        raise HTTPException(404, "There is no such file.")


def _server_config(config: dict[str, Any], request: Request) -> dict[str, Any]:
    return config | {"max_concurrency": BATCH_AT_ONCE}


def _refusal(name: str, why: str) -> Any:
    async def refuse() -> None:
        raise HTTPException(409, f"This server cannot offer /{name}. {why}")

    return refuse
