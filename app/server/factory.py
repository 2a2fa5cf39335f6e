"""Puts the routes and their guards together."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError

from graphwright.agents.models import ModelSpec
from graphwright.api.counselor import read_ahead
from graphwright.api.services import services_for
from graphwright.graph_tools.errors import GraphwrightError
from graphwright.server import labels, page, plans, search, teaching
from graphwright.server.access import Access
from graphwright.server.limits import BATCH_AT_ONCE, Limiter, Requests, ServerLimits
from graphwright.server.privacy import told
from graphwright.server.runnables import workflow_routes


def create_app(
    graph: Any,
    model: ModelSpec = None,
    *,
    api_key: str | None = None,
    allowed_hosts: Sequence[str] = (),
    allow_teaching: bool = False,
    server_limits: ServerLimits | None = None,
    **settings: Any,
) -> FastAPI:
    """A FastAPI app with `/ask`, `/classify`, `/flow` and the page. Run it, or mount it in your own.

    `api_key` defaults to `GRAPHWRIGHT_API_KEY`. Without a key, a request must be addressed to localhost, an
    IP address or one of `allowed_hosts` ("*" for any). `settings` are `history` and the keywords of the
    three workflows' factories, except `options` and `checkpointer`.
    """
    key = (os.environ.get("GRAPHWRIGHT_API_KEY", "") if api_key is None else api_key).strip()
    services, limits = services_for(graph, model, **settings), server_limits or ServerLimits()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        # LangGraph runs nodes in the loop's default pool, which otherwise has only a few threads.
        threads = ThreadPoolExecutor(limits.concurrency * BATCH_AT_ONCE + 8, "graphwright")
        asyncio.get_running_loop().set_default_executor(threads)
        read_ahead(services.workflows["ask"].context)
        yield

    # The interactive docs would load scripts from a CDN.
    app = FastAPI(title="Graphwright", version="1", docs_url=None, redoc_url=None, lifespan=lifespan)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.exception_handler(GraphwrightError)
    async def explained(_: Request, error: GraphwrightError) -> JSONResponse:
        status, detail = told(error, services)
        return JSONResponse({"detail": detail}, status)

    # LangServe lets pydantic's own error through for an input of a batch.
    @app.exception_handler(ValidationError)
    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError | ValidationError) -> JSONResponse:
        """FastAPI's own reply repeats the input, which may be large or not JSON at all."""
        faults: list[Any] = [f if isinstance(f, dict) else {"msg": str(f)} for f in error.errors()[:10]]
        detail: list[dict[str, Any]] = [
            {"loc": f.get("loc", []), "msg": f.get("msg"), "type": f.get("type", "invalid")} for f in faults
        ]
        return JSONResponse({"detail": detail}, 422)

    app.include_router(workflow_routes(services))
    app.include_router(page.routes(services, allow_teaching=allow_teaching, needs_key=bool(key)))
    app.include_router(labels.routes(services, allow_teaching=allow_teaching))
    app.include_router(plans.routes(services))
    app.include_router(search.routes(services))
    app.include_router(teaching.routes(services.experience, allow_teaching=allow_teaching))
    app.state.requests = Requests()
    app.add_middleware(Limiter, limits=limits, requests=app.state.requests)
    app.add_middleware(Access, key=key, hosts=("localhost", *allowed_hosts))
    return app
