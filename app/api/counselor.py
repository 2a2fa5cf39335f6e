"""Question answering from Python."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphwright.agents.budget import Limits
from graphwright.agents.models import ModelSpec, sizes
from graphwright.api.settings import Mode, ModelSettings, Size
from graphwright.graph_tools.errors import GraphwrightError, InputError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io import load
from graphwright.graph_tools.query.allowance import in_turn
from graphwright.graph_tools.query.grading import rows_in
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.migration import read_stored
from graphwright.graph_tools.query.program import call
from graphwright.graph_tools.query.proof import prove

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

    from graphwright.agents.counselor.context import CounselorContext
    from graphwright.agents.counselor.route import Route
    from graphwright.agents.models.base import Model
    from graphwright.workflows.bound import Workflow

_PAPER_OPERATIONS = ("retrieve", "feature", "neighbors", "degree")
_PAPER_PREVIEW = 100


def graph_counselor(
    graph: Any,
    model: ModelSpec = None,
    *,
    mode: Mode = "auto",
    memory: str | Path | bool | None = None,
    roles: Mapping[str, ModelSpec] | None = None,
    limits: Limits | None = None,
    cache: bool = False,
    show_prompts: bool = False,
    checkpointer: Any = None,
    min_confidence: float | None = None,
    model_size: Size | None = None,
    embedder: str | None = None,
) -> Workflow:
    """A compiled LangGraph that takes `{"question": ...}` and returns the answer with its evidence.

    `graph` is anything that `load` takes. `model` is a `--model` string or a LangChain chat model, and
    `roles` gives the planner, thought, executor or reflector its own. `cache` keeps model replies on disk.
    `memory` is the folder that `teach` wrote to, or False to use no lessons. Below `min_confidence` a
    reading is offered, but not given as the answer. The input may also carry `history`: the earlier results.
    `model_size`, "small" or "large", overrides the size that is found for the executor's model.
    `embedder` names the sentence-transformers model of this graph's searches.
    """
    settings = ModelSettings(
        model, mode, memory, limits, cache, show_prompts, None, roles, min_confidence, model_size, embedder
    )
    return counselor_for(graph, settings, checkpointer)


def counselor_for(graph: Any, settings: ModelSettings, checkpointer: Any = None) -> Workflow:
    from graphwright.workflows.counselor.graph import build

    return build(counselor_context(load(graph), settings), checkpointer)


def counselor_context(graph: Graph, settings: ModelSettings) -> CounselorContext:
    from graphwright.agents.counselor.context import CounselorContext
    from graphwright.agents.counselor.experience import Experience
    from graphwright.agents.memory import open_memory
    from graphwright.graph_tools.query.tools import Toolbox
    from graphwright.graph_tools.search.index import search_with

    search_with(graph, settings.embedder)
    route, models = _route(settings)
    toolbox = Toolbox(graph, _PAPER_PREVIEW) if settings.paper else Toolbox(graph)
    operations = _PAPER_OPERATIONS if settings.paper else tuple(toolbox.tools)
    experience, limits = Experience(graph, open_memory(graph, settings.memory)), settings.limits or Limits()
    return CounselorContext(route, models, toolbox, operations, experience, limits, settings.min_confidence)


def _route(settings: ModelSettings) -> tuple[Route, dict[str, Model]]:
    """The route that these models call for, and the model of each role that makes calls on it."""
    from graphwright.agents.counselor.route import ROLES
    from graphwright.agents.counselor.routes import route_for

    given = settings.roles or {}
    if strangers := set(given) - set(ROLES):
        raise InputError(f"There is no role {min(strangers)!r}. The roles are {', '.join(ROLES)}.")
    loaded = {role: settings.load(spec) for role, spec in given.items()}
    if len(loaded) < len(ROLES):
        loaded = dict.fromkeys(ROLES, settings.load(settings.model)) | loaded
    models = {role: model for role, model in loaded.items() if model}
    small = set()
    if executor := None if settings.paper else models.get("executor"):
        verdicts = {executor.name: settings.is_small(executor)}
        verdicts |= {m.name: sizes.is_small(m) for m in models.values() if m.name != executor.name}
        small = {role for role, model in models.items() if verdicts[model.name]}
    route = route_for(paper=settings.paper, small=small, capable=models.keys() - small)
    if idle := [role for role in ROLES if role in given and role in models and role not in route.callers]:
        callers = ", ".join(route.callers) or "no role, since the executor has no model"
        raise InputError(
            f"The {idle[0]} would never call its model, {models[idle[0]].name}. On the {route.name} route "
            f"with these models, calls are made by: {callers}. Leave that model out, or use paper mode."
        )
    return route, {role: model for role, model in models.items() if role in route.callers}


def run(graph: Any, program: str) -> dict[str, Any]:
    """Replay an answer's `program`, with no model. The result has `answer` and `evidence` as answers do."""
    graph = load(graph)
    parsed = read_stored(graph, program)
    return {"program": parsed.versioned, **in_turn(lambda: prove(graph, Interpreter(graph).run(parsed)))}


def sql(graph: Any, query: str) -> dict[str, Any]:
    """Run one SELECT over the graph's tables, with no model. The result has the same fields as `run`'s."""
    from graphwright.graph_tools.query.sql.dialects import marked

    graph = load(graph)
    return run(graph, call("sql", marked(graph, query)).text)


def cypher(graph: Any, query: str) -> dict[str, Any]:
    """Run one read-only Cypher query, with no model. The result has the same fields as `run`'s."""
    return run(graph, call("cypher", query).text)


def to_frame(result: Mapping[str, Any]) -> Any:
    """A result's rows as a pandas data frame. A plain list is one column, "answer"."""
    if result.get("status", "answered") != "answered":
        raise InputError(f"This result has no rows. {result['text']}")
    if (table := result["table"]) and table["total"] > len(table["rows"]):
        raise InputError(
            f"This result holds {len(table['rows']):,} of its {table['total']:,} rows. "
            "Narrow its query, or write them all with `graphwright run GRAPH PROGRAM --out FILE`."
        )
    try:
        pandas = import_module("pandas")
    except ImportError:
        raise GraphwrightError("A data frame needs pandas: pip install pandas.") from None
    return pandas.DataFrame(
        rows_in(result), columns=result["table"]["columns"] if result["table"] else ["answer"]
    )


def tools(graph: Any) -> list[BaseTool]:
    """The schema, and the LangChain tools that the workflows use, for an agent of your own."""
    from graphwright.graph_tools.query.tools import Toolbox, schema_tool

    graph = load(graph)
    return [*Toolbox(graph, whole_text=True).tools.values(), schema_tool(graph)]


def read_ahead(context: CounselorContext) -> None:
    """For a door that now waits for its first question."""
    if context.route.name == "small":
        from graphwright.agents.counselor.small.reading_ahead import read_schema

        # Not a daemon: the process crashes if it ends while llama.cpp is reading.
        threading.Thread(target=read_schema, args=(context,), daemon=False).start()
