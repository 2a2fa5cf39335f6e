"""A compiled graph that brings its own context, so that every way of calling it just works."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph.state import CompiledStateGraph

Workflow = CompiledStateGraph[Any, Any, Any, Any]

_RECURSION_LIMIT = 1_000_000
"""Runs end by their own limits. LangChain would otherwise impose 25 under `batch` or inside a chain."""


class _Bound(Workflow):
    """`invoke`, `batch` and `astream_events` all go through these two methods."""

    default_context: Any

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Iterator[Any]:
        stream: Iterator[Any] = super().stream(input, _unlimited(config), **self._with_context(options))
        return stream

    def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> AsyncIterator[Any]:
        stream: AsyncIterator[Any] = super().astream(input, _unlimited(config), **self._with_context(options))
        return stream

    def get_context_jsonschema(self) -> None:
        """The context is bound, so there is nothing for a client to set."""

    def copy(self, update: dict[str, Any] | None = None) -> Any:
        copied = super().copy(update)
        copied.default_context = self.default_context
        return copied

    def _with_context(self, options: dict[str, Any]) -> dict[str, Any]:
        return options | {"context": self.default_context}


def bind(compiled: Workflow, context: object, **metadata: str) -> Workflow:
    """`metadata` goes into traces."""
    compiled.__class__ = _Bound
    assert isinstance(compiled, _Bound)
    compiled.default_context = context
    return compiled.with_config(metadata=metadata)


def _unlimited(config: RunnableConfig | None) -> RunnableConfig:
    return {**(config or {}), "recursion_limit": _RECURSION_LIMIT}
