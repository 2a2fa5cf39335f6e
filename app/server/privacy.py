"""Keeps the provider's words and the server's settings from clients."""

from __future__ import annotations

import os
from typing import Any

from graphwright.agents.budget import for_client
from graphwright.api.services import Services
from graphwright.graph_tools.errors import GraphwrightError, InputError
from graphwright.graph_tools.home import home_path
from graphwright.graph_tools.stopping import Stopped

MODEL_RUNS = ["chat_model", "llm"]
"""Left out of streams. They hold the provider's settings, headers and errors."""

_FAILED = "This step failed."


def told(error: GraphwrightError, services: Services) -> tuple[int, str]:
    """The HTTP status and the message. A fault of the server's own files is not the client's to see."""
    places = (home_path(), services.experience.memory.folder, services.graph.name)
    names_a_place = any(os.sep in str(place) and str(place) in str(error) for place in places)
    if isinstance(error, Stopped):
        return 503, str(error)
    if isinstance(error, InputError) and not names_a_place:
        return 422, str(error)
    return 503, for_client(error)


def public_event(sent: Any) -> Any:
    """An event or a patch of a run's log, less the model's name and the text of exceptions."""
    if isinstance(sent, dict) and sent.keys() == {"ops"}:
        return {"ops": [part for patch in sent["ops"] for part in _public_patch(patch)]}
    if isinstance(sent, dict) and {"event", "run_id", "data"} <= sent.keys():
        return _unnamed(sent) | ({"data": {"error": _FAILED}} if "error" in sent["data"] else {})
    return sent


def _public_patch(patch: dict[str, Any]) -> list[dict[str, Any]]:
    match patch["path"].split("/"):
        case ["", "logs", _]:
            run = _unnamed(patch["value"])
            if run["type"] != "tool":
                return [patch | {"value": run}]
            # RemoteRunnable takes any object of this type for a ToolMessage, so the type follows by itself.
            typed = {"op": "add", "path": f"{patch['path']}/type", "value": run.pop("type")}
            return [patch | {"value": run}, typed]
        case ["", "logs", _, "error"] | ["", "error"]:
            return [patch | {"value": _FAILED}]
    return [patch]


def _unnamed(run: dict[str, Any]) -> dict[str, Any]:
    kept = {k: v for k, v in run.get("metadata", {}).items() if k == "mode" or k.startswith("langgraph_")}
    return run | {"metadata": kept}
