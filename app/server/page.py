"""The page at `/`, and the routes that it reads."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter

from graphwright.api.services import Services


def routes(services: Services, *, allow_teaching: bool, needs_key: bool) -> APIRouter:
    router = APIRouter()

    @router.get("/schema")
    def schema() -> dict[str, Any]:
        return asdict(services.graph.schema) | {"unsupported": dict(services.unsupported)}

    return router
