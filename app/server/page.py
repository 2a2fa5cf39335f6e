"""The page at `/`, and the routes that it reads. Those that are not `async` run in a thread."""

from __future__ import annotations

from pathlib import PurePath
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel, Field

from graphwright.api.services import Services
from graphwright.api.teaching import give_feedback
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.questions import MAX_QUESTION
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.program import MAX_LENGTH
from graphwright.views import scenes
from graphwright.views.assets import assets
from graphwright.views.overview import Overview

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_MEDIA = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

Text = Annotated[str, Field(max_length=10_000)]


class OneNode(BaseModel):
    id: Text


class SomeNodes(BaseModel):
    ids: list[Text] = Field(max_length=2000)


class SpreadRequest(BaseModel):
    known: list[Text] = Field(max_length=scenes.SPREAD_NODES)
    likely: list[Text] = Field(max_length=scenes.SPREAD_NODES, description="The likeliest first.")


class Feedback(BaseModel):
    """A program confirms an answer. An answer alone corrects it."""

    question: str = Field(min_length=1, max_length=MAX_QUESTION)
    answer: list[Text] | None = Field(None, max_length=1000)
    program: str | None = Field(None, min_length=1, max_length=MAX_LENGTH)


class Taught(BaseModel):
    learned: bool
    reason: str | None


def routes(services: Services, *, allow_teaching: bool, needs_key: bool) -> APIRouter:
    router, graph, overview = APIRouter(), services.graph, Overview(services)
    files = assets()

    @router.get("/", include_in_schema=False)
    async def page() -> Response:
        return Response(files["index.html"], 200, {"Content-Security-Policy": _POLICY}, "text/html")

    @router.get("/static/{name}", include_in_schema=False)
    async def static(name: str) -> Response:
        if name not in files or (media := _MEDIA.get(PurePath(name).suffix)) is None:
            raise HTTPException(404, "There is no such file.")
        return Response(files[name], 200, {"Content-Security-Policy": _POLICY}, media)

    @router.get("/schema")
    def schema(questions: bool = True) -> dict[str, Any]:
        """What the graph holds and the server offers. Suggested questions are worked out once."""
        suggested = {"questions": overview.questions()} if questions else {}
        return overview.facts() | {"teaching": allow_teaching, "needs_key": needs_key} | suggested

    @router.post("/view/node")
    def node(asked: OneNode) -> scenes.Details:
        """One node's attributes."""
        if not len(rows := scenes.known_rows(graph, [asked.id])):
            raise HTTPException(404, f"There is no node with the id {quoted(asked.id[:100])}.")
        return scenes.details_of(graph, int(rows[0]))

    @router.post("/view/nodes")
    def nodes(asked: SomeNodes) -> list[scenes.Node]:
        """The name and type of each id that is in the graph."""
        return scenes.nodes_at(graph, scenes.known_rows(graph, asked.ids))

    @router.post("/view/grounds")
    def grounds(asked: OneNode) -> scenes.Grounds:
        """A node's neighbours and the most similar labelled nodes, with their visible labels."""
        if services.labeller is None:
            raise HTTPException(409, f"This server cannot label nodes. {services.unsupported['classify']}")
        return scenes.grounds_of(graph, services.labeller, asked.id)

    @router.post("/view/spread")
    def spread(asked: SpreadRequest) -> scenes.Scene:
        """The part of the graph on which to draw a forecast."""
        return scenes.spread_scene(graph, asked.known, asked.likely)

    @router.post("/feedback")
    def feedback(given: Feedback) -> Taught:
        """Teach the memory one question."""
        if not allow_teaching:
            raise HTTPException(403, "This server does not take feedback. Start it with --allow-teaching.")
        if given.answer is None and given.program is None:
            raise InputError("Give the right answer, or the program that computes it.")
        reason = give_feedback(services.experience, given.question, given.answer, given.program)
        return Taught(learned=reason is None, reason=reason)

    return router
