"""Question answering from Python."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphwright.agents.budget import Limits
from graphwright.agents.models import ModelSpec, resolve_spec
from graphwright.api.settings import FORMER_DEFAULT, Mode, ModelSettings, is_slow
from graphwright.graph_tools.errors import GraphwrightError, InputError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io import load
from graphwright.graph_tools.query.allowance import in_turn
from graphwright.graph_tools.query.grading import rows_in
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.program import call, parse
from graphwright.graph_tools.query.proof import prove

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

    from graphwright.agents.counselor.context import CounselorContext
    from graphwright.workflows.bound import Workflow

SMALL_MODEL_WEIGHT = 0.1
"""What a model that only scores has earned on solved questions. See docs/methods/questions.md."""

_PAPER_PREVIEW = 100


def graph_counselor(
    graph: Any,
    model: ModelSpec = None,
    *,
    mode: Mode = "auto",
    memory: str | Path | bool | None = None,
    roles: Mapping[str, ModelSpec] | None = None,
    model_weight: float | None = None,
    limits: Limits | None = None,
    cache: bool = False,
    show_prompts: bool = False,
    checkpointer: Any = None,
    min_confidence: float | None = None,
) -> Workflow:
    """A compiled LangGraph that takes `{"question": ...}` and returns the answer with its evidence.

    `graph` is anything that `load` takes. `model` is a `--model` string or a LangChain chat model, and
    `roles` gives the planner, thought, executor or reflector its own. At `model_weight` 1 the model is in
    charge; below that it only scores the candidate programs. `cache` keeps model replies on disk.
    `memory` is the folder that `teach` wrote to, or False to use no lessons. Below `min_confidence` a
    reading is offered, but not given as the answer. The input may also carry `history`: the earlier results.
    """
    from graphwright.workflows.counselor.graph import build

    settings = ModelSettings(
        model, mode, memory, limits, cache, show_prompts, model_weight, roles, min_confidence
    )
    return build(counselor_context(load(graph), settings), checkpointer)


def counselor_context(graph: Graph, settings: ModelSettings) -> CounselorContext:
    from graphwright.agents.counselor.context import PAPER_OPERATIONS, ROLES, CounselorContext, RoleModel
    from graphwright.agents.counselor.experience import Experience
    from graphwright.agents.memory import open_memory
    from graphwright.graph_tools.query.tools import Toolbox

    paper, roles = settings.paper, settings.roles or {}
    experience = Experience(graph, open_memory(graph, settings.memory))
    if strangers := set(roles) - set(ROLES):
        raise InputError(f"There is no role {min(strangers)!r}. The roles are {', '.join(ROLES)}.")

    def assign(spec: ModelSpec) -> RoleModel:
        spec = resolve_spec(spec)
        loaded = settings.load(spec)
        if paper or loaded is None:
            return RoleModel(loaded, 1.0)
        usual = SMALL_MODEL_WEIGHT if spec == FORMER_DEFAULT else 1.0
        weights = (settings.model_weight, experience.model_weight(loaded.name), usual)
        return RoleModel(loaded, next(weight for weight in weights if weight is not None), is_slow(spec))

    models = {role: assign(spec) for role, spec in roles.items()}
    if len(models) < len(ROLES):
        models = dict.fromkeys(ROLES, assign(settings.model)) | models
    toolbox = Toolbox(graph, _PAPER_PREVIEW) if paper else Toolbox(graph)
    operations = PAPER_OPERATIONS if paper else tuple(toolbox.tools)
    limits = settings.limits or Limits()
    return CounselorContext(
        toolbox, experience.rank, experience, models, operations, limits, paper, settings.min_confidence
    )


def run(graph: Any, program: str) -> dict[str, Any]:
    """Replay an answer's `program`, with no model. The result has `answer` and `evidence` as answers do."""
    parsed, graph = parse(program), load(graph)
    return {"program": parsed.versioned, **in_turn(lambda: prove(graph, Interpreter(graph).run(parsed)))}


def sql(graph: Any, query: str) -> dict[str, Any]:
    """Run one SELECT over the graph's tables, with no model. The result has the same fields as `run`'s."""
    from graphwright.graph_tools.query.sql.dialects import marked

    graph = load(graph)
    return run(graph, call("sql", marked(graph, query)).text)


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
    """The LangChain tools that the workflows use, for an agent of your own."""
    from graphwright.graph_tools.query.tools import Toolbox

    return list(Toolbox(load(graph)).tools.values())
