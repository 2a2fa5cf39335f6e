"""One run as one HTML file, which needs no server and no network."""

from __future__ import annotations

import base64
import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from html import escape
from string import Template
from typing import Any

import numpy as np

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.labeller.context import LabellerContext
from graphwright.agents.labeller.practice import Trainer
from graphwright.agents.predictor.context import PredictorContext
from graphwright.api.hiding import without_hidden_labels
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.progress import progress
from graphwright.jobs.outputs import check_output, writing
from graphwright.views.assets import assets, bundle
from graphwright.views.scenes import (
    SPREAD_NODES,
    details_of,
    grounds_of,
    known_rows,
    shares_of,
    spread_scene,
    title_of,
)
from graphwright.workflows.bound import Workflow

FRAMES = 12

_STYLES = ("theme.css", "page.css", "drawing.css", "rows.css")

Attributes = str | Sequence[str]
"""Names, as a list or joined by commas, or "all"."""


@dataclass(frozen=True)
class Report:
    """A result and its page. A notebook displays the page."""

    result: Mapping[str, Any]
    html: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page as one HTML file."""
        check_output(os.fspath(path))
        with writing(os.fspath(path)) as file:
            file.write(self.html)

    def _repr_html_(self) -> str:
        # The sandbox keeps the page and the notebook out of each other's reach.
        frame = 'title="Graphwright" sandbox="allow-scripts" style="width: 100%; height: 680px; border: 0"'
        return f'<iframe {frame} srcdoc="{escape(self.html)}"></iframe>'


def show(
    workflow: Workflow,
    inputs: Mapping[str, Any],
    result: Mapping[str, Any] | None = None,
    *,
    attributes: Attributes = (),
) -> Report:
    """Runs one of the three workflows on `inputs`, and draws the result beside its evidence.

    The report displays itself in a notebook, and `save` writes it as a file. Give a `result` that you
    already have for these inputs to draw that one. It holds only the values that an answer read, unless
    `attributes` names more of the nodes' attributes, or is "all".
    """
    context = getattr(workflow, "context", None)
    if not isinstance(context, CounselorContext | Trainer | PredictorContext):
        raise InputError(
            "show takes a workflow and its input, as in "
            'show(graph_counselor(graph), {"question": "..."}), and then perhaps the result.'
        )
    done = workflow.invoke(dict(inputs)) if result is None else result
    if isinstance(context, CounselorContext):
        return report_answer(context.graph, done, attributes)
    if isinstance(context, Trainer):
        labelling = context.latest().context
        return report_label(labelling.task.graph, labelling, done, attributes)
    if done["reason"] == "bad_input":
        raise InputError(done["text"])
    snapshot = {"direction": done["direction"]} | {name: int(inputs[name]) for name in ("interval", "steps")}
    snapshot |= {name: inputs[name] for name in ("protect", "close") if name in inputs}
    return report_forecast(
        context.graph, workflow, snapshot | {"nodes": list(inputs["nodes"])}, done, attributes
    )


def report_answer(graph: Graph, answer: Mapping[str, Any], attributes: Attributes = ()) -> Report:
    ids = [*answer["names"], *(suggestion["id"] for suggestion in answer["suggestions"])]
    # A model's steps hold the rows that it looked at, and what it said of them, on its way to the answer.
    held = {**answer, "steps": []} if answer["usage"]["calls"] and attributes != "all" else answer
    return Report(answer, _page(graph, ids, {"kind": "answer", "result": held}, attributes))


def report_label(
    graph: Graph, context: LabellerContext, result: Mapping[str, Any], attributes: Attributes = ()
) -> Report:
    graph = without_hidden_labels(graph, context.task)
    grounds = grounds_of(graph, context, result["node"])
    ids = [*(node["id"] for node in grounds["scene"]["nodes"]), *(node["id"] for node in grounds["similar"])]
    return Report(
        result, _page(graph, ids, {"kind": "label", "result": result, "grounds": grounds}, attributes)
    )


def report_forecast(
    graph: Graph,
    workflow: Workflow,
    snapshot: Mapping[str, Any],
    result: Mapping[str, Any],
    attributes: Attributes = (),
) -> Report:
    """Runs the workflow again for each frame before the last."""
    known, shares = [str(node).strip() for node in snapshot["nodes"]], shares_of(result)
    likely = sorted((node for node in shares if shares[node]), key=lambda node: -shares[node])
    scene = spread_scene(graph, known, likely[:SPREAD_NODES])
    ids = [node["id"] for node in scene["nodes"]]

    def drawn_part(forecast: Mapping[str, Any]) -> dict[str, Any]:
        every = shares_of(forecast)
        return {**forecast, "probabilities": {node: every.get(node, 0.0) for node in ids}}

    stops = np.unique(np.linspace(0, snapshot["steps"], FRAMES + 1).round().astype(int)).tolist()
    frames = {
        steps: drawn_part(workflow.invoke({**snapshot, "steps": steps, "explain": False}))
        for steps in progress(stops[1:-1] if result["status"] == "answered" else [], "Forecasting each frame")
    }
    view = {"kind": "forecast", "result": drawn_part(result), "snapshot": {**snapshot, "nodes": known}}
    return Report(
        result, _page(graph, ids, view | {"scene": scene, "stops": stops, "frames": frames}, attributes)
    )


def chosen_attributes(graph: Graph, attributes: Attributes) -> list[str]:
    if attributes == "all":
        return list(graph.node_attributes)
    names = attributes.split(",") if isinstance(attributes, str) else attributes
    names = [name.strip() for name in names if name.strip()]
    if unknown := [name for name in names if name not in graph.node_attributes]:
        known = ", ".join(list(graph.node_attributes)[:60]) or "none"
        raise InputError(f"The nodes have no attribute {unknown[0]!r} for the report. They have: {known}.")
    return list(dict.fromkeys(names))


def _page(graph: Graph, ids: Sequence[str], view: dict[str, Any], attributes: Attributes) -> str:
    chosen = chosen_attributes(graph, attributes)
    about = {"title": title_of(graph), "nodes": graph.node_count, "edges": graph.edge_count}
    view["graph"] = about | {"directed": graph.directed}
    view["details"] = [details_of(graph, row, chosen) for row in known_rows(graph, ids).tolist()]
    # Without a "<", no text in the data can end its element or open a comment.
    return json.dumps(view, separators=(",", ":")).replace("<", "\\u003c").join(report_frame())


@cache
def report_frame() -> tuple[str, str]:
    """A report's text before its data, and after."""
    script, style = bundle("report.js"), "".join(assets()[name] for name in _STYLES)
    policy = f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; base-uri 'none'"
    before, after = (Template(part) for part in assets()["report.html"].split("$data"))
    return before.substitute(policy=policy, style=style), after.substitute(script=script)


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
