"""The workflows over HTTP. LangServe is used in this file alone."""

from __future__ import annotations

from fastapi import FastAPI
from langserve import add_routes

from graphwright.workflows.bound import Workflow
from graphwright.workflows.counselor.state import Answer, Question


def create_app(counselor: Workflow) -> FastAPI:
    app = FastAPI(title="Graphwright", docs_url=None, redoc_url=None)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    add_routes(app, counselor, path="/ask", input_type=Question, output_type=Answer, config_keys=())
    return app
