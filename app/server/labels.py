"""The routes that list the labels, and correct them. None calls a model."""

from __future__ import annotations

import io
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel, ConfigDict, Field

from graphwright.agents.labeller.corrections import Correction, Corrections
from graphwright.agents.labeller.practice import Trainer
from graphwright.api.services import Services
from graphwright.jobs.labels import label_table
from graphwright.jobs.outputs import print_csv
from graphwright.server.teaching import check_allowed
from graphwright.workflows.labeller.outcome import by_prior, known

Text = Annotated[str, Field(max_length=10_000)]

_FIELDS = ("label", "labels", "confidence", "reason")


class Listing(BaseModel):
    model_config = ConfigDict(extra="forbid")

    source: Literal["predicted", "corrected", "given"] = "predicted"
    skip: int = Field(0, ge=0)
    limit: int = Field(50, ge=1, le=500)


class CorrectedNode(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: Text | int


class NewLabel(CorrectedNode):
    label: Text | int | Annotated[list[Text | int], Field(max_length=200)]
    new_class: bool = Field(False, description="Allow a label that is not yet one of the classes.")


def routes(services: Services, *, allow_teaching: bool) -> APIRouter:
    router = APIRouter(prefix="/labels")

    def trainer() -> Trainer:
        if services.trainer is None:
            raise HTTPException(409, f"This server cannot label nodes. {services.unsupported['classify']}")
        return services.trainer

    def corrections() -> Corrections:
        check_allowed(allow_teaching)
        kept = trainer().corrections
        assert kept is not None
        return kept

    @router.post("/list")
    def listing(asked: Listing) -> dict[str, Any]:
        """A page of the nodes with one source of label. Predicted ones come least sure first."""
        context = trainer().latest().context
        task, corrected = context.task, np.array(sorted(context.task.corrected), dtype=np.int64)
        groups = {
            "predicted": task.unlabelled,
            "corrected": corrected,
            "given": np.setdiff1d(task.labelled, corrected),
        }
        nodes, is_guess = groups[asked.source], asked.source == "predicted"
        if is_guess and len(nodes):
            sureness = context.prior.choices(context.prior.probabilities[nodes])[1]
            nodes = nodes[np.argsort(sureness, kind="stable")]
        page = nodes[min(asked.skip, len(nodes)) :][: asked.limit].tolist()
        rows = by_prior(context, page) if is_guess else [known(task, node) for node in page]
        return {
            "total": len(nodes),
            "counts": {source: len(group) for source, group in groups.items()},
            "classes": task.classes,
            "multi_label": task.sets is not None,
            "rows": [
                {"id": row["node"], "title": task.title(node), "source": asked.source}
                | {name: row[name] for name in _FIELDS}
                for node, row in zip(page, rows, strict=True)
            ],
        }

    @router.post("/csv")
    def table() -> Response:
        """Every node, as `classify --all --model none` writes it."""
        context, file = trainer().latest().context, io.StringIO()
        rows = by_prior(context, context.task.unlabelled.tolist())
        print_csv(file, *label_table(context.task, rows, every=True))
        headers = {"Content-Disposition": 'attachment; filename="labels.csv"'}
        return Response(file.getvalue(), headers=headers, media_type="text/csv")

    @router.post("/correct")
    def correct(given: NewLabel) -> Correction:
        """Correct or confirm one node's label."""
        return corrections().keep([(given.id, given.label)], new_class=given.new_class)[0]

    @router.post("/undo")
    def undo(given: CorrectedNode) -> Correction:
        """Take back one node's correction."""
        return corrections().undo([given.id])[0]

    return router
