"""A compiled graph that brings its own context, so that every way of calling it just works."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable, Iterator
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph.state import CompiledStateGraph, StateGraph

from graphwright.agents.models.base import Model

Workflow = CompiledStateGraph[Any, Any, Any, Any]

_RECURSION_LIMIT = 1_000_000
"""Runs end by their own limits. LangChain would otherwise impose 25 under `batch` or inside a chain."""


class _Bound(Workflow):
    """`invoke`, `batch` and `astream_events` all go through these two methods."""

    default_context: Any

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Iterator[Any]:
        stream: Iterator[Any] = super().stream(
            self._whole(input), _unlimited(config), **self._with_context(options)
        )
        return stream

    def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> AsyncIterator[Any]:
        stream: AsyncIterator[Any] = super().astream(
            self._whole(input), _unlimited(config), **self._with_context(options)
        )
        return stream

    def get_context_jsonschema(self) -> None:
        """The context is bound, so there is nothing for a client to set."""

    def copy(self, update: dict[str, Any] | None = None) -> Any:
        copied = super().copy(update)
        copied.default_context = self.default_context
        return copied

    def _whole(self, input: Any) -> Any:
        """A field that is left out is None, and not whatever a checkpointed thread held from its last run."""
        fields = self.builder.schemas[self.builder.input_schema]
        return dict.fromkeys(fields) | input if isinstance(input, dict) else input

    def _with_context(self, options: dict[str, Any]) -> dict[str, Any]:
        return options | {"context": self.default_context}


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
    workflow = graph.compile(checkpointer, name=name)
    workflow.__class__ = _Bound
    assert isinstance(workflow, _Bound)
    workflow.default_context = context
    names = dict.fromkeys(model.name if model else "none" for model in models)
    return workflow.with_config(metadata={"mode": "paper" if paper else "auto", "model": ", ".join(names)})


def _unlimited(config: RunnableConfig | None) -> RunnableConfig:
    return {**(config or {}), "recursion_limit": _RECURSION_LIMIT}
