"""`POST /protect`: whom to protect, or what a plan would come to, under the server's own spread."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from graphwright.api.protection import question_of
from graphwright.api.services import Services
from graphwright.graph_tools.forecasting.planning import assess, assess_without_rates

Id = Annotated[str, Field(max_length=10_000)] | int


class PlanRequest(BaseModel):
    """The arguments of `plan_protection`, with `nodes` for the infected, as in `/flow`."""

    # A misspelt part of a plan would otherwise be left out without a word.
    model_config = ConfigDict(extra="forbid")

    count: int = Field(0, ge=0)
    protect: list[Id] = []
    close: list[Annotated[str, Field(max_length=1_000)]] = Field([], max_length=200)
    nodes: list[Id] | None = None
    interval: int | None = Field(None, ge=0, le=10_000)
    initial: int | None = Field(None, ge=1)
    isolate: bool = False
    steps: int | None = Field(None, ge=1, le=1_000)
    runs: int | None = Field(None, ge=2, le=20_000)
    seed: int = Field(0, ge=0)


def routes(services: Services) -> APIRouter:
    router, graph, spread = APIRouter(), services.graph, services.spread

    @router.post("/protect")
    def protect(asked: PlanRequest) -> dict[str, Any]:
        """Choose `count` nodes to protect, or try a plan, with no model."""
        start = asked.nodes, asked.interval, asked.initial
        question = question_of(graph, spread, asked.count, asked.protect, asked.close, *start)
        question = replace(question, **asked.model_dump(include={"isolate", "steps", "runs", "seed"}))
        if (flow := services.workflows.get("flow")) is None:
            contacts = spread.contacts(graph, under_way=question.infected is not None)
            return assess_without_rates(contacts, question, reported=spread.reported)
        context = flow.context
        if question.infected is not None:
            context, nodes = context.at(question.infected, question.interval)
            question = replace(question, infected=nodes)
        return assess(context.contacts, context.forecaster(), question)

    return router
