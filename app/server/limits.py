"""What one request may ask for and take: body, batch, concurrency and time. A hang-up stops its run."""

from __future__ import annotations

import asyncio
import json
import math
import threading
from dataclasses import astuple, dataclass
from typing import Any, NoReturn

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.stopping import STOP
from graphwright.server.access import own_path

BATCH_AT_ONCE = 8

_DEPTH = 20
_WORKFLOWS = ("/ask/", "/classify/", "/flow/")
_FILTERS = tuple(f"{way}_{what}" for way in ("include", "exclude") for what in ("names", "types", "tags"))


@dataclass(frozen=True, kw_only=True)
class ServerLimits:
    body_bytes: int = 4_000_000
    batch_size: int = 64
    concurrency: int = 64
    """POST requests in progress. One more is refused, not queued."""
    seconds: float = 600

    def __post_init__(self) -> None:
        if min(astuple(self)) <= 0:
            raise InputError("Each of the server's limits must be above zero.")


class _Refused(Exception):
    def __init__(self, status: int, detail: str) -> None:
        self.status, self.detail = status, detail


class Limiter:
    def __init__(self, app: ASGIApp, limits: ServerLimits) -> None:
        self._app, self._limits, self._running = app, limits, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            await self._app(scope, receive, send)
            return
        self._running += 1
        try:
            if self._running > self._limits.concurrency:
                raise _Refused(503, f"The server is at its concurrency limit of {self._limits.concurrency}.")
            body = await self._body(scope, receive)
            if body is not None:
                await self._run(scope, self._checked(body, own_path(scope)), receive, send)
        except _Refused as refusal:
            headers = {"Retry-After": "1"} if refusal.status == 503 else None
            await JSONResponse({"detail": refusal.detail}, refusal.status, headers)(scope, receive, send)
        finally:
            self._running -= 1

    async def _body(self, scope: Scope, receive: Receive) -> bytes | None:
        """None if the client has gone."""
        most, body = self._limits.body_bytes, bytearray()
        too_large = _Refused(413, f"The request body is over the size limit of {most:,} bytes.")
        stated = Headers(scope=scope).get("content-length", "")
        if stated.isdecimal() and int(stated) > most:
            raise too_large
        try:
            async with asyncio.timeout(min(60, self._limits.seconds)):
                while (message := await receive())["type"] == "http.request":
                    body += message.get("body", b"")
                    if len(body) > most:
                        raise too_large
                    if not message.get("more_body"):
                        return bytes(body)
        except TimeoutError:
            raise _Refused(408, "The request body did not arrive within the time limit.") from None
        return None

    def _checked(self, body: bytes, path: str) -> bytes:
        try:
            value = json.loads(body, parse_int=_whole, parse_float=_finite, parse_constant=_finite)
            if not isinstance(value, dict) or _depth(value) > _DEPTH:
                raise ValueError(f"it must be one object, nested at most {_DEPTH} deep")
            if path.startswith(_WORKFLOWS):
                value = self._inputs_alone(value)
            return json.dumps(value, ensure_ascii=False).encode()
        except (ValueError, RecursionError) as error:
            raise _Refused(422, f"The body is not usable JSON: {ascii(str(error))[1:-1][:200]}.") from None

    def _inputs_alone(self, body: dict[str, Any]) -> dict[str, Any]:
        """Configuration is the server's, so whatever a client sends of it is dropped."""
        if not isinstance(body.get("inputs", []), list):
            raise ValueError("inputs must be a list")
        if len(body.get("inputs", [])) > self._limits.batch_size:
            raise _Refused(413, f"The batch is over the size limit of {self._limits.batch_size} inputs.")
        return {key: body[key] for key in ("input", "inputs", *_FILTERS) if key in body} | {"config": {}}

    async def _run(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        stop, waiting = threading.Event(), [body]
        started = finished = False

        async def replay() -> Message:
            if waiting:
                return {"type": "http.request", "body": waiting.pop()}
            return await asyncio.Future()

        async def watched(message: Message) -> None:
            nonlocal started, finished
            started = True
            finished = message["type"] == "http.response.body" and not message.get("more_body")
            await send(message)

        token = STOP.set(stop)
        work = asyncio.ensure_future(self._app(scope, replay, watched))
        STOP.reset(token)
        hang_up = asyncio.ensure_future(receive())
        try:
            done, _ = await asyncio.wait(
                (work, hang_up), timeout=self._limits.seconds, return_when="FIRST_COMPLETED"
            )
            if work in done or finished:
                await work
                return
        finally:
            stop.set()
            hang_up.cancel()
            work.cancel()
        if done:
            return
        detail = f"The request is over the time limit of {self._limits.seconds:g} seconds."
        if not started:
            raise _Refused(503, detail)
        event = f"event: error\r\ndata: {json.dumps({'status_code': 503, 'message': detail})}\r\n\r\n"
        await send({"type": "http.response.body", "body": event.encode()})


def _whole(text: str) -> int:
    return int(text) if len(text) < 19 else _too_large()


def _finite(text: str) -> float:
    return float(text) if abs(float(text)) < 1e18 and not math.isnan(float(text)) else _too_large()


def _too_large() -> NoReturn:
    raise ValueError("a number is too large, or is not a number")


def _depth(value: Any) -> int:
    parts = value.values() if isinstance(value, dict) else value
    return 1 + max((_depth(part) for part in parts if isinstance(part, dict | list)), default=0)
