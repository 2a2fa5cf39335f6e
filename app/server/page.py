"""The page at `/`, and the routes that it reads. Those that are not `async` run in a thread."""

from __future__ import annotations

from pathlib import PurePath
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from graphwright.api.counselor import cypher, run, sql
from graphwright.api.services import Services
from graphwright.api.spread import find_sources
from graphwright.graph_tools.query.allowance import in_turn
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.program import MAX_LENGTH
from graphwright.server.teaching import check_allowed
from graphwright.views import edges, scenes, searching
from graphwright.views.assets import assets
from graphwright.views.overview import Overview
from graphwright.views.report import report_frame

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_MEDIA = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_TABLES = 200
_CONTACTS = ("weight", "time", "interval_length", "time_scale", "after")

Text = Annotated[str, Field(max_length=10_000)]


class OneNode(BaseModel):
    id: Text


class SomeNodes(BaseModel):
    ids: list[Text] = Field(max_length=2000)


class Typed(BaseModel):
    texts: list[Text]


class Drawn(BaseModel):
    ids: list[Text] = Field(max_length=scenes.SPREAD_NODES)


class EdgePage(OneNode):
    relation: Text
    direction: edges.Direction
    skip: int = Field(0, ge=0)


class SpreadRequest(BaseModel):
    known: list[Text] = Field(max_length=scenes.SPREAD_NODES)
    likely: list[Text] = Field(max_length=scenes.SPREAD_NODES, description="The likeliest first.")


class Search(BaseModel):
    text: str = Field("", max_length=300)
    skip: int = Field(0, ge=0)


class Outbreak(BaseModel):
    nodes: list[Text] = Field(min_length=1)
    interval: int = Field(ge=0, le=10_000)
    diffusion: str | None = None
    rates: dict[str, float] = {}


class QueryRequest(BaseModel):
    query: str = Field(max_length=MAX_LENGTH)


class RunRequest(BaseModel):
    program: str = Field(max_length=MAX_LENGTH + len("v1: "))


def routes(services: Services, *, allow_teaching: bool, needs_key: bool) -> APIRouter:
    router, graph, overview = APIRouter(), services.shown, Overview(services)
    files = assets()

    def row_of(node_id: str) -> int:
        if not len(rows := scenes.known_rows(graph, [node_id])):
            raise HTTPException(404, f"There is no node with the id {quoted(node_id[:100])}.")
        return int(rows[0])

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
        return scenes.details_of(graph, row_of(asked.id))

    @router.post("/view/edges")
    def edge_groups(asked: OneNode) -> list[edges.Group]:
        """How many edges a node has, by relation and direction."""
        return edges.groups_at(graph, row_of(asked.id))

    @router.post("/view/neighbours")
    def neighbours(asked: EdgePage) -> list[edges.Neighbour]:
        """A page of a node's edges with one relation and direction."""
        return edges.neighbours_at(graph, row_of(asked.id), asked.relation, asked.direction, asked.skip)

    @router.post("/view/scene")
    def scene(asked: Drawn) -> scenes.Scene:
        """Each id that is in the graph, and the edges among them."""
        return scenes.scene_among(graph, scenes.known_rows(graph, asked.ids))

    @router.post("/view/nodes")
    def nodes(asked: SomeNodes) -> list[scenes.Node]:
        """The name and type of each id that is in the graph."""
        return scenes.nodes_at(graph, scenes.known_rows(graph, asked.ids))

    @router.post("/view/ids")
    def ids(asked: Typed) -> list[str]:
        """Ids or names as they were typed, with the id in place of a name that one node has."""
        return scenes.ids_meant(graph, asked.texts)

    @router.post("/view/namesakes")
    def namesakes(asked: Drawn) -> list[str]:
        """Those ids whose node cannot be told by its name."""
        rows = scenes.known_rows(graph, asked.ids)
        named = zip(rows.tolist(), graph.ids_of(rows), graph.names_of(rows), strict=True)
        return [node for row, node, name in named if graph.name_index.find(name).nodes.tolist() != [row]]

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

    @router.post("/view/details")
    def details(asked: SomeNodes) -> list[scenes.Details]:
        """For a report: each id that is in the graph, without its attributes."""
        return [scenes.details_of(graph, row, ()) for row in scenes.known_rows(graph, asked.ids).tolist()]

    @router.post("/view/search")
    def search(asked: Search) -> searching.Matches:
        """Nodes by their id, name or text."""
        return searching.search(graph, asked.text, asked.skip)

    @router.post("/view/sources")
    def sources(asked: Outbreak) -> dict[str, Any]:
        """The origins of a snapshot, each with its best guess and its likeliest candidates."""
        if "flow" not in services.workflows:
            raise HTTPException(409, f"This server cannot trace a spread. {services.unsupported['flow']}")
        spread = services.spread
        known: dict[str, Any] = {
            "diffusion": asked.diffusion,
            "rates": asked.rates,
            "reported": 1 if spread.reported == "fit" else spread.reported,
            **{name: getattr(spread, name) for name in _CONTACTS},
        }
        found = find_sources(services.graph, asked.nodes, steps=asked.interval or None, **known)
        rows = scenes.known_rows(graph, [candidate["node"] for candidate in found["candidates"]])
        names = dict(zip(graph.ids_of(rows), graph.names_of(rows), strict=True))
        groups: list[dict[str, Any]] = [
            {"guess": names.get(guess, guess), "candidates": []} for guess in found["origins"]
        ]
        for candidate in found["candidates"]:
            name = names.get(node := candidate["node"], node)
            groups[candidate["origin"]]["candidates"].append(
                {"id": node, "name": name, "share": candidate["probability"]}
            )
        said = {name: found[name] for name in ("count_probability", "notes")}
        return said | {"groups": groups, "unexplained": len(found["unexplained"])}

    @router.get("/view/lessons")
    def lessons() -> list[dict[str, str]]:
        """The latest lessons first, with what each program finds in `words`."""
        check_allowed(allow_teaching)
        return overview.lessons()

    @router.get("/view/tables")
    def tables() -> list[dict[str, Any]]:
        """The first tables that SQL sees."""
        from graphwright.graph_tools.query.guidance.describing import tables_of

        return tables_of(graph, _TABLES)

    @router.get("/view/report")
    def report() -> dict[str, str]:
        """A report, before and after the place of its data."""
        return dict(zip(("before", "after"), report_frame(), strict=True))

    @router.post("/sql")
    def query(asked: QueryRequest) -> Response:
        """Run one SELECT over the graph's tables, with no model."""
        return in_turn(lambda: JSONResponse(sql(services.graph, asked.query)))

    @router.post("/cypher")
    def match(asked: QueryRequest) -> Response:
        """Run one read-only Cypher query, with no model."""
        return in_turn(lambda: JSONResponse(cypher(services.graph, asked.query)))

    @router.post("/run")
    def replay(asked: RunRequest) -> Response:
        """Replay an answer's program, with no model."""
        return in_turn(lambda: JSONResponse(run(services.graph, asked.program)))

    return router
