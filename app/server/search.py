"""`POST /search`."""

from __future__ import annotations

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from graphwright.api.searching import search
from graphwright.api.services import Services


class SearchRequest(BaseModel):
    text: str
    k: int = 10
    type: str | None = None
    vector: list[float] | None = None


def routes(services: Services) -> APIRouter:
    router = APIRouter()

    @router.post("/search")
    def find(asked: SearchRequest) -> dict[str, Any]:
        """The nodes that best fit a text, with no model. Words alone serve until the text is embedded."""
        return search(services.graph, asked.text, asked.k, type=asked.type, vector=asked.vector, wait=False)

    return router
