"""Language-model agents for your own graph, with answers that you can check.

The names in `__all__` are the public interface. Everything in the subpackages is internal.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from graphwright.agents.budget import Limits
    from graphwright.agents.labeller.options import AgentOptions
    from graphwright.api.accepting import accept
    from graphwright.api.corrections import correct_labels, corrections, undo_correction
    from graphwright.api.counselor import graph_counselor, run, sql, to_frame, tools
    from graphwright.api.examples import example
    from graphwright.api.flow import flow_predictor
    from graphwright.api.labelling import graph_agent
    from graphwright.api.lessons import lessons, undo_lesson
    from graphwright.api.links import likely_links
    from graphwright.api.protection import plan_protection
    from graphwright.api.searching import retriever, search
    from graphwright.api.spread import choose_seeds, find_sources, simulate
    from graphwright.api.storing import refresh, save
    from graphwright.api.teaching import teach
    from graphwright.graph_tools.errors import GraphwrightError, InputError, ModelError
    from graphwright.graph_tools.graph.store import Graph
    from graphwright.graph_tools.io import load
    from graphwright.graph_tools.io.line_lists import LineList
    from graphwright.server import ServerLimits, create_app
    from graphwright.views.report import show

__all__ = [
    "AgentOptions",
    "Graph",
    "GraphwrightError",
    "InputError",
    "Limits",
    "LineList",
    "ModelError",
    "ServerLimits",
    "accept",
    "choose_seeds",
    "correct_labels",
    "corrections",
    "create_app",
    "cypher",
    "example",
    "find_sources",
    "flow_predictor",
    "graph_agent",
    "graph_counselor",
    "lessons",
    "likely_links",
    "load",
    "plan_protection",
    "refresh",
    "retriever",
    "run",
    "save",
    "search",
    "show",
    "simulate",
    "sql",
    "teach",
    "to_frame",
    "tools",
    "undo_correction",
    "undo_lesson",
]

# Each name is imported on first use, so that `graphwright --help` waits for no library.
_HOMES = {
    "agents.budget": ("Limits",),
    "agents.labeller.options": ("AgentOptions",),
    "api.accepting": ("accept",),
    "api.corrections": ("correct_labels", "corrections", "undo_correction"),
    "api.examples": ("example",),
    "api.flow": ("flow_predictor",),
    "graph_tools.io.line_lists": ("LineList",),
    "api.links": ("likely_links",),
    "api.protection": ("plan_protection",),
    "api.searching": ("retriever", "search"),
    "api.storing": ("refresh", "save"),
    "api.spread": ("choose_seeds", "find_sources", "simulate"),
    "server": ("ServerLimits", "create_app"),
    "api.teaching": ("teach",),
    "api.labelling": ("graph_agent",),
    "api.counselor": ("cypher", "graph_counselor", "run", "sql", "to_frame", "tools"),
    "api.lessons": ("lessons", "undo_lesson"),
    "graph_tools.errors": ("GraphwrightError", "InputError", "ModelError"),
    "graph_tools.io": ("load",),
    "graph_tools.graph.store": ("Graph",),
    "views.report": ("show",),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"graphwright.{module}"), name)
    raise AttributeError(f"module 'graphwright' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
