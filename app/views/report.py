"""One run as one HTML file, which needs no server and no network."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from string import Template
from typing import Any

import numpy as np

from graphwright.agents.labeller.bench import Bench
from graphwright.graph_tools.progress import progress
from graphwright.graph_tools.store import Graph
from graphwright.jobs.outputs import writing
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

_STYLES = ("theme.css", "page.css", "drawing.css")


def report_answer(path: str, graph: Graph, answer: Mapping[str, Any]) -> None:
    ids = [*answer["names"], *(suggestion["id"] for suggestion in answer["suggestions"])]
    _write(path, graph, ids, {"kind": "answer", "result": answer})


def report_label(path: str, graph: Graph, bench: Bench, result: Mapping[str, Any]) -> None:
    grounds = grounds_of(graph, bench, result["node"])
    ids = [*(node["id"] for node in grounds["scene"]["nodes"]), *(node["id"] for node in grounds["similar"])]
    _write(path, graph, ids, {"kind": "label", "result": result, "grounds": grounds})


def report_forecast(
    path: str, graph: Graph, workflow: Workflow, snapshot: Mapping[str, Any], result: Mapping[str, Any]
) -> None:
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
    _write(path, graph, ids, view | {"scene": scene, "stops": stops, "frames": frames})


def _write(path: str, graph: Graph, ids: Sequence[str], view: dict[str, Any]) -> None:
    about = {"title": title_of(graph), "nodes": graph.node_count, "edges": graph.edge_count}
    view["graph"] = about | {"directed": graph.directed}
    view["details"] = [details_of(graph, row) for row in known_rows(graph, ids).tolist()]
    script, style = bundle("report.js"), "".join(assets()[name] for name in _STYLES)
    policy = f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; base-uri 'none'"
    # Without a "<", no text in the data can end its element or open a comment.
    data = json.dumps(view, separators=(",", ":")).replace("<", "\\u003c")
    page = Template(assets()["report.html"]).substitute(policy=policy, style=style, script=script, data=data)
    with writing(path) as file:
        file.write(page)


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
