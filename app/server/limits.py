"""What one request may ask for and take: body, batch, concurrency and time. A hang-up stops its run."""

from __future__ import annotations

import asyncio
import json
import math
import threading
from contextlib import suppress
from contextvars import copy_context
from dataclasses import astuple, dataclass
from typing import Any, NoReturn

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphwright.agents.budget import SERVING
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.stopping import STOP
from graphwright.server.access import own_path
from graphwright.server.privacy import MODEL_RUNS

BATCH_AT_ONCE = 8

_DEPTH = 20
_SMALL_BODY = 65_536
_LAST_WORDS = 5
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


class Requests:
    """Those in progress. Each holds its place until its work has ended, though its client may have left."""

    def __init__(self) -> None:
        self.running: dict[asyncio.Future[None], asyncio.Event] = {}

    def end_all(self) -> None:
        for ended in self.running.values():
            ended.set()


class Limiter:
    def __init__(self, app: ASGIApp, limits: ServerLimits, requests: Requests) -> None:
        self._app, self._limits, self._running, self._uploaded = app, limits, requests.running, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            await self._app(scope, receive, send)
            return
        try:
            if (body := await self._body(scope, receive)) is None:
                return
            if len(self._running) >= self._limits.concurrency:
                raise _Refused(503, f"The server is at its concurrency limit of {self._limits.concurrency}.")
            await self._run(scope, self._checked(body, own_path(scope)), receive, send)
        except _Refused as refusal:
            headers = {"Retry-After": "1"} if refusal.status == 503 else None
            await JSONResponse({"detail": refusal.detail}, refusal.status, headers)(scope, receive, send)

    async def _body(self, scope: Scope, receive: Receive) -> bytes | None:
        """None if the client has gone. Uploads hold no place, but share a limit on memory."""
        most, body, held = self._limits.body_bytes, bytearray(), 0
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
                    self._uploaded, held = self._uploaded + len(body) - held, len(body)
                    if held > _SMALL_BODY and self._uploaded > most * self._limits.concurrency:
                        raise _Refused(503, "The server is receiving too many large requests.")
        except TimeoutError:
            raise _Refused(408, "The request body did not arrive within the time limit.") from None
        finally:
            self._uploaded -= held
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
        if not isinstance(excluded := body.get("exclude_types") or [], list):
            raise ValueError("exclude_types must be a list")
        kept = {key: body[key] for key in ("input", "inputs", *_FILTERS) if key in body}
        return kept | {"config": {}, "exclude_types": [*excluded, *MODEL_RUNS]}

    async def _run(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        """The work is told to stop, and is not cancelled: its threads would go on, uncounted."""
        exchange, context = _Exchange(body, send), copy_context()
        context.run(STOP.set, exchange.stop)
        context.run(SERVING.set, True)
        work = asyncio.create_task(exchange.serve(self._app, scope), context=context)
        self._running[work] = closing = asyncio.Event()
        work.add_done_callback(self._running.pop)
        hang_up, closed = asyncio.ensure_future(receive()), asyncio.ensure_future(closing.wait())
        try:
            waited: list[asyncio.Future[Any]] = [work, hang_up, closed]
            done, _ = await asyncio.wait(waited, timeout=self._limits.seconds, return_when="FIRST_COMPLETED")
            if work in done or exchange.finished:
                await work
                return
        finally:
            exchange.end()
            hang_up.cancel()
            closed.cancel()
        if hang_up in done:
            return
        late = f"The request is over the time limit of {self._limits.seconds:g} seconds."
        detail = "The server is shutting down." if done else late
        if not exchange.started:
            raise _Refused(503, detail)
        event = f"event: error\r\ndata: {json.dumps({'status_code': 503, 'message': detail})}\r\n\r\n"
        with suppress(TimeoutError):
            await asyncio.wait_for(send({"type": "http.response.body", "body": event.encode()}), _LAST_WORDS)


class _Exchange:
    """One request as the routes see it. Once it has ended, what they send goes nowhere."""

    def __init__(self, body: bytes, send: Send) -> None:
        self.stop, self.started, self.finished = threading.Event(), False, False
        self._waiting, self._send = [body], send
        self._sending: asyncio.Future[None] | None = None

    async def serve(self, app: ASGIApp, scope: Scope) -> None:
        try:
            await app(scope, self._receive, self._pass_on)
        except Exception:
            if not self.stop.is_set():
                raise

    def end(self) -> None:
        self.stop.set()
        if self._sending is not None:
            self._sending.cancel()  # A client that has stopped reading would hold it for ever.

    async def _receive(self) -> Message:
        if self._waiting:
            return {"type": "http.request", "body": self._waiting.pop()}
        return await asyncio.Future()

    async def _pass_on(self, message: Message) -> None:
        if self.stop.is_set():
            return
        self.started = True
        self._sending = sending = asyncio.ensure_future(self._sent(message))
        await asyncio.wait([sending])
        if not sending.cancelled():
            sending.result()

    async def _sent(self, message: Message) -> None:
        await self._send(message)
        self.finished = message["type"] == "http.response.body" and not message.get("more_body")


def _whole(text: str) -> int:
    return int(text) if len(text) < 19 else _too_large()


def _finite(text: str) -> float:
    return float(text) if abs(float(text)) < 1e18 and not math.isnan(float(text)) else _too_large()


def _too_large() -> NoReturn:
    raise ValueError("a number is too large, or is not a number")


def _depth(value: Any) -> int:
    parts = value.values() if isinstance(value, dict) else value
    return 1 + max((_depth(part) for part in parts if isinstance(part, dict | list)), default=0)
