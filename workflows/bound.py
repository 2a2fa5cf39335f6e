"""A compiled graph that brings its own context, so that every way of calling it just works."""

from __future__ import annotations

from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import DEFAULT_RECURSION_LIMIT
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.json_schema import dereference_refs
from langgraph.graph.state import CompiledStateGraph, StateGraph

from graphwright.agents.models.base import Model
from graphwright.graph_tools.progress import log
from graphwright.graph_tools.stopping import check_stop
from graphwright.workflows.inputs import as_fields

PURPOSES = {
    "graph_counselor": "Answer a question in English from the graph, with its program and evidence. "
    "For a follow-up, give history.",
    "graph_agent": "Label one node, with a confidence and the reason. Give its id, or for a new node "
    "its text, columns and neighbours.",
    "flow_predictor": "Given the ids infected at an interval, predict who is infected some steps later "
    "or was earlier.",
}
"""What a model that calls a workflow is told of it."""

_RECURSION_LIMIT = 1_000_000
"""Unless the caller sets one, runs end by their own limits."""


class Workflow(CompiledStateGraph[Any, Any, Any, Any]):
    """`invoke`, `batch` and `astream_events` all go through `stream` or `astream`."""

    def __init__(self, *, context: Any, **parts: Any) -> None:
        super().__init__(**parts)
        self.context = context

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Iterator[Any]:
        stream: Iterator[Any] = super().stream(self._whole(input), _as_given(config), **self._bound(options))
        return stream

    def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> AsyncIterator[Any]:
        check_stop()
        stream: AsyncIterator[Any] = super().astream(
            self._whole(input), _as_given(config), **self._bound(options)
        )
        return stream

    def transform(
        self, input: Iterator[Any], config: RunnableConfig | None = None, **options: Any
    ) -> Iterator[Any]:
        """In a chain that streams, the next link gets the result, and not each node's update."""
        yield from deque(super().transform(input, config, **self._results() | options), 1)

    async def atransform(
        self, input: AsyncIterator[Any], config: RunnableConfig | None = None, **options: Any
    ) -> AsyncIterator[Any]:
        states = [state async for state in super().atransform(input, config, **self._results() | options)]
        for state in states[-1:]:
            yield state

    def _results(self) -> dict[str, Any]:
        return {"stream_mode": "values", "output_keys": self.output_channels}

    async def abatch(
        self, inputs: list[Any], config: Any = None, *, return_exceptions: bool = False, **options: Any
    ) -> list[Any]:
        """An exception is raised only once every input has ended, so that no work outlives the call."""
        results = await super().abatch(inputs, config, return_exceptions=True, **options)
        for result in results:
            if isinstance(result, Exception) and not return_exceptions:
                raise result
        return results

    def as_tool(self, args_schema: Any = None, **options: Any) -> BaseTool:
        """LangChain's own would demand the optional inputs. The roles' steps are left out of the result."""
        if args_schema is not None or options.get("arg_types"):
            return super().as_tool(args_schema, **options)

        def call(config: RunnableConfig, **given: Any) -> dict[str, Any]:
            result = self.invoke(given, config)
            return {key: value for key, value in result.items() if key not in ("steps", "trace")}

        schema = dereference_refs(self.get_input_jsonschema())
        return StructuredTool.from_function(
            call,
            name=options.get("name") or self.name,
            description=options.get("description") or PURPOSES[self.get_name()],
            args_schema={key: value for key, value in schema.items() if key != "$defs"},
        )

    def get_context_jsonschema(self) -> None:
        """The context is bound, so there is nothing for a client to set."""

    def _whole(self, input: Any) -> Any:
        """A field that is left out is None, and not whatever a checkpointed thread held from its last run."""
        fields, input = self.builder.schemas[self.builder.input_schema], as_fields(self.get_name(), input)
        return dict.fromkeys(fields) | input if isinstance(input, dict) else input

    def _bound(self, options: dict[str, Any]) -> dict[str, Any]:
        if isinstance(given := options.get("context"), type(self.context)):
            return options
        if given:
            log.warning(f"The context is not used, since it is not the `context` of a {self.name}.")
        return options | {"context": self.context}


def compiled(
    graph: StateGraph[Any, Any, Any, Any],
    name: str,
    context: object,
    checkpointer: Any,
    *,
    paper: bool,
    models: Iterable[Model | None],
) -> Workflow:
    """The mode and the models' names go into traces."""
    names = dict.fromkeys(model.name if model else "none" for model in models)
    metadata = {"mode": "paper" if paper else "auto", "model": ", ".join(names) or "none"}
    plain = graph.compile(checkpointer, name=name).with_config(
        metadata=metadata, recursion_limit=_RECURSION_LIMIT
    )
    return Workflow(context=context, **vars(plain))


def _as_given(config: RunnableConfig | None) -> RunnableConfig | None:
    """Under `batch` or inside a chain, LangChain fills in every key, with a limit of 25 that nobody chose."""
    if (
        config
        and config.get("recursion_limit") == DEFAULT_RECURSION_LIMIT
        and config.keys() >= {"tags", "callbacks"}
    ):
        config = config.copy()
        del config["recursion_limit"]
    return config
